/* Copies that turn rows of bytes into columns. */
#include "plugin/kernels/tuned/transpose.h"
#include "plugin/pack/fused/step.h"

/* A smaller block is moved sooner byte by byte. */
#define MIN_SIDE 4
#define MIN_BLOCK_BYTES 64

/* Returns whether the copy has the two axes, and they are long enough. */
static bool find_loops(const struct qp_copy *copy, struct qp_tuned_transpose *p)
{
	struct qp_loop loops[QP_MAX_RANK];
	int count = 0, outer = 0;

	for (int axis = QP_LAST_AXIS; axis >= 0; axis--) {
		const struct qp_loop loop = { copy->shape[axis], copy->from.strides[axis],
			                      copy->to.strides[axis] };
		struct qp_loop *inner = &loops[qp_max(count - 1, 0)];

		if (count && loop.in_stride == (int64_t)inner->count * inner->in_stride &&
		    loop.out_stride == (int64_t)inner->count * inner->out_stride)
			inner->count *= loop.count;
		else if (loop.count > 1)
			loops[count++] = loop;
	}
	*p = (struct qp_tuned_transpose){ 0 };
	for (const struct qp_loop *loop = loops; loop < loops + count; loop++) {
		if (loop->out_stride == 1 && loop->in_stride != 1 && !p->rows.count)
			p->rows = *loop;
		else if (loop->in_stride == 1 && !p->columns.count)
			p->columns = *loop;
		else if (outer < QP_MAX_OUTER_LOOPS)
			p->outer[outer++] = *loop;
	}
	while (outer < QP_MAX_OUTER_LOOPS)
		p->outer[outer++].count = 1;
	return qp_min(p->rows.count, p->columns.count) >= MIN_SIDE &&
	       p->rows.count * p->columns.count >= MIN_BLOCK_BYTES;
}

static int match(const struct qp_graph *graph, const struct qp_layer *layers, int count,
                 const struct qp_traits *traits)
{
	struct qp_tuned_transpose p;

	(void)graph;
	(void)count;
	(void)traits;
	return layers->kernel == QP_COPY && layers->copy.element_bytes == 1 &&
	       find_loops(&layers->copy, &p);
}

static void plan(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	const struct qp_copy *copy = &step->layer->copy;
	struct qp_tuned_transpose *p = call->parameters;

	find_loops(copy, p);
	p->xor_mask = qp_encoding(step, traits, QP_FIRST) ^ qp_encoding(step, traits, QP_RESULT);
	call->offsets[QP_FIRST] = copy->from.offset;
	call->offsets[QP_RESULT] = copy->to.offset;
	call->shares = qp_divide_up(p->rows.count, traits->vector_bytes);
	for (int loop = 0; loop < QP_MAX_OUTER_LOOPS; loop++)
		call->shares *= p->outer[loop].count;
}

QP_DEFINE_PARAMETER_TYPE(parameters, qp_tuned_transpose, QP_TUNED_TRANSPOSE_FIELDS);

const struct qp_strategy qp_transpose_strategy = {
	.name = "transpose",
	.header = "transpose.h",
	.parameters = &parameters,
	.match = match,
	.cycles = qp_vector_cycles,
	.plan = plan,
};
