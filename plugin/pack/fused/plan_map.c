/* Turns an elementwise layer or a copy into the fewest loops over the longest runs. */
#include <string.h>

#include "plugin/kernels/plain/softmax.h"
#include "plugin/pack/fused/task.h"

struct axis {
	int32_t count, steps[QP_ROLE_COUNT];
};

static int32_t element_bytes(const struct qp_job *job, enum qp_role role)
{
	return (int32_t)qp_type_bytes(job->graph->tensors[qp_layer_tensor(job->layer, role)].type);
}

/* A distance in elements of the dense tensor, as bytes where it lives. */
static int32_t distance(const struct qp_job *job, enum qp_role role, int32_t elements)
{
	const struct qp_home *home = job->homes[role];

	if (!home)
		return 0;
	if (!home->row_bytes)
		return elements * element_bytes(job, role);
	return elements / home->row_bytes * home->pitch + elements % home->row_bytes;
}

static bool follows_on(const struct axis *outer, const struct axis *inner)
{
	for (enum qp_role role = 0; role < QP_ROLE_COUNT; role++)
		if (outer->steps[role] != (int64_t)inner->steps[role] * inner->count)
			return false;
	return true;
}

static int join_axes(const struct qp_job *job, const struct qp_box *box, struct axis *axes)
{
	int count = 0;

	for (int i = 0; i < QP_MAX_RANK; i++) {
		struct axis axis = { .count = box->shape[i] };

		if (axis.count == 1)
			continue;
		for (enum qp_role role = 0; role < QP_ROLE_COUNT; role++)
			axis.steps[role] = distance(job, role, box->views[role].strides[i]);
		if (count && follows_on(&axes[count - 1], &axis))
			axis.count *= axes[--count].count;
		axes[count++] = axis;
	}
	return count;
}

static bool is_run(const struct qp_job *job, const struct axis *axis)
{
	for (enum qp_role role = 0; role < QP_ROLE_COUNT; role++)
		if (axis->steps[role] && axis->steps[role] != element_bytes(job, role))
			return false;
	return true;
}

/* Whether the last two axes turn the planes of a colour picture into its pixels. */
static bool interleaves(const struct qp_traits *traits, const struct axis *pixels)
{
	const struct axis *planes = pixels + 1;

	return planes->count == 3 && planes->steps[QP_RESULT] == 1 &&
	       pixels->steps[QP_RESULT] == 3 && pixels->steps[QP_FIRST] == 1 &&
	       pixels->count >= traits->vector_bytes;
}

static void plan_loops(const struct qp_job *job, const struct qp_traits *traits,
                       struct qp_task *task)
{
	const struct qp_box box = qp_layer_box(job->graph, job->layer);
	struct qp_tuned_map *p = &task->map;
	struct axis axes[QP_MAX_RANK];
	int count = join_axes(job, &box, axes);

	for (enum qp_role role = 0; role < QP_ROLE_COUNT; role++)
		task->offsets[role] = distance(job, role, box.views[role].offset);
	p->run = 1;
	if (job->layer->kernel == QP_COPY && count >= 2 && interleaves(traits, &axes[count - 2])) {
		p->operation = QP_MAP_INTERLEAVE;
		p->offset = axes[--count].steps[QP_FIRST];
		p->run = axes[--count].count;
	} else if (count && is_run(job, &axes[count - 1])) {
		p->run = axes[--count].count;
		p->a.repeats = !axes[count].steps[QP_FIRST];
		p->b.repeats = !axes[count].steps[QP_SECOND];
	}
	for (int loop = 0; loop < QP_MAX_LOOPS; loop++)
		p->counts[loop] = 1;
	/* The kernel's first and last loops are its cheapest. */
	for (int i = 0; i < count; i++) {
		int loop = i ? QP_MAX_LOOPS - count + i : 0;

		p->counts[loop] = axes[i].count;
		p->a.steps[loop] = axes[i].steps[QP_FIRST];
		p->b.steps[loop] = axes[i].steps[QP_SECOND];
		p->out_steps[loop] = axes[i].steps[QP_RESULT];
	}
}

/* The table takes on both encodings. If it then only flips bits, no table is needed. */
static void plan_lookup(struct qp_job *job, int32_t in_flip, int32_t out_flip, struct qp_task *task)
{
	uint8_t *table = qp_allocate(&job->memory, QP_BYTE_VALUES, 1);
	bool only_flips = true;

	for (int i = 0; i < QP_BYTE_VALUES; i++) {
		table[i] = job->layer->lookup.table[i ^ in_flip] ^ out_flip;
		only_flips &= table[i] == (i ^ table[0]);
	}
	task->map.operation = only_flips ? QP_MAP_MOVE : QP_MAP_LOOKUP;
	task->map.a.flip = only_flips ? table[0] : 0;
	if (!only_flips)
		task->weights = (struct qp_blob){ table, QP_BYTE_VALUES };
}

static void plan_pairs(struct qp_job *job, const struct qp_traits *traits, struct qp_task *task)
{
	const struct qp_softmax one = { 1, 2, job->layer->softmax.exponentials };
	const int32_t out_flip = qp_encoding(job, traits, QP_RESULT);
	uint8_t *tables = qp_allocate(&job->memory, 2, QP_BYTE_VALUES);

	for (int distance = 0; distance < QP_BYTE_VALUES; distance++) {
		int8_t in[] = { INT8_MAX, (int8_t)(INT8_MAX - distance) }, out[2];

		qp_plain_softmax(&one, in, out);
		tables[distance] = (uint8_t)(out[0] ^ out_flip);
		tables[QP_BYTE_VALUES + distance] = (uint8_t)(out[1] ^ out_flip);
	}
	task->map.operation = QP_MAP_PAIRS;
	task->map.a.flip = qp_encoding(job, traits, QP_FIRST) ^ traits->flip;
	task->weights = (struct qp_blob){ tables, 2 * QP_BYTE_VALUES };
}

static void plan_convert(const struct qp_job *job, const struct qp_traits *traits,
                         struct qp_tuned_map *p)
{
	const struct qp_convert *convert = &job->layer->convert;

	memcpy(&p->scale_bits, &convert->scale, sizeof(p->scale_bits));
	if (job->layer->kernel == QP_QUANTIZE) {
		p->operation = QP_MAP_QUANTIZE;
		p->out = qp_plan_output(job, traits,
		                        (struct qp_range){ convert->zero, INT8_MIN, INT8_MAX });
	} else {
		p->operation = QP_MAP_DEQUANTIZE;
		p->a.flip = qp_encoding(job, traits, QP_FIRST) ^ QP_TO_UNSIGNED;
		p->a.zero = convert->zero + QP_TO_UNSIGNED;
	}
}

static void plan_operand(const struct qp_operand *operand, int32_t encoding,
                         struct qp_map_input *input)
{
	input->flip = encoding ^ QP_TO_UNSIGNED;
	input->zero = operand->zero + QP_TO_UNSIGNED;
	input->rescale = qp_tuned_rescale(operand->rescale);
}

static void plan_binary(struct qp_job *job, const struct qp_traits *traits, struct qp_task *task)
{
	static const enum qp_map_operation operations[] = {
		[QP_ADD] = QP_MAP_ADD,         [QP_SUB] = QP_MAP_SUB,
		[QP_MUL] = QP_MAP_MUL,         [QP_MAXIMUM] = QP_MAP_MAXIMUM,
		[QP_MINIMUM] = QP_MAP_MINIMUM, [QP_PRELU] = QP_MAP_PRELU,
	};
	const struct qp_binary *binary = &job->layer->binary;
	struct qp_tuned_map *p = &task->map;

	p->operation = job->plane.proved ? QP_MAP_LINEAR : operations[job->layer->kernel];
	plan_operand(&binary->a, qp_encoding(job, traits, QP_FIRST), &p->a);
	plan_operand(&binary->b, qp_encoding(job, traits, QP_SECOND), &p->b);
	p->out = qp_plan_output(job, traits, binary->out);
	switch (p->operation) {
	case QP_MAP_LINEAR:
		p->a.rescale.multiplier = job->plane.a_multiplier;
		p->b.rescale.multiplier = job->plane.b_multiplier;
		p->offset = job->plane.offset;
		p->shift = job->plane.shift;
		break;
	case QP_MAP_PRELU:
		p->b.rescale = qp_tuned_rescale(binary->rescale);
		break;
	case QP_MAP_MAXIMUM:
	case QP_MAP_MINIMUM:
		p->out = qp_plan_output(job, traits, (struct qp_range){ 0, INT8_MIN, INT8_MAX });
		break;
	default:
		p->out = qp_plan_one_scale(job, traits, &task->scales);
	}
}

void qp_plan_map(struct qp_job *job, const struct qp_traits *traits, struct qp_task *task)
{
	const int32_t in_flip = qp_encoding(job, traits, QP_FIRST);
	const int32_t out_flip = qp_encoding(job, traits, QP_RESULT);
	struct qp_tuned_map *p = &task->map;

	*p = (struct qp_tuned_map){ .operation = QP_MAP_MOVE, .a.flip = in_flip ^ out_flip };
	plan_loops(job, traits, task);
	if (job->layer->kernel == QP_LOOKUP)
		plan_lookup(job, in_flip, out_flip, task);
	else if (job->layer->kernel == QP_SOFTMAX)
		plan_pairs(job, traits, task);
	else if (job->layer->kernel == QP_QUANTIZE || job->layer->kernel == QP_DEQUANTIZE)
		plan_convert(job, traits, p);
	else if (job->layer->kernel != QP_COPY)
		plan_binary(job, traits, task);
	task->shares = p->counts[0] > 1 ? p->counts[0] : qp_divide_up(p->run, traits->vector_bytes);
}
