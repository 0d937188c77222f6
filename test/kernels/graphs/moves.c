/* Copies, resizing and state. */
#include <string.h>

#include "test/kernels/graphs/families.h"

void add_copy(struct graph_builder *b)
{
	const struct qp_window w = input_window(b);
	const int32_t in[QP_MAX_RANK] = { 1, 1, w.batch, w.in.height, w.in.width, w.in.channels };
	const int turn = PICK(b, 0, 0, 1, 2);
	const enum qplug_type type = b->graph->tensors[b->current].type;
	struct qp_copy p = {
		(int32_t)qplug_type_bytes(type), { 1, 1, w.batch }, qp_dense_box(in), { 0 }
	};

	for (int i = 0; i < 3; i++) {
		int32_t size = in[3 + (i + turn) % 3];
		int32_t stride = qp_dense_box(in).strides[3 + (i + turn) % 3];
		bool reverses = !between(b, 0, 5);

		p.shape[3 + i] = between(b, 0, 2) ? size : between(b, 1, size);
		p.from.strides[3 + i] = reverses ? -stride : stride;
		p.from.offset += stride * (reverses ? size - 1 : size - p.shape[3 + i]);
	}
	p.to = qp_dense_box(p.shape);
	append_layer(b, (struct qp_layer){ .kernel = QP_COPY, .copy = p }, w.batch,
	             (struct qp_extent){ p.shape[3], p.shape[4], p.shape[5] });
	retype(b, b->current, type);
}

struct qp_resize_tap *resize_taps(const struct graph_builder *b, int32_t in, int32_t out)
{
	struct qp_resize_tap *all = qp_allocate(&b->graph->memory, out, sizeof(*all));

	for (int32_t i = 0; i < out; i++)
		all[i] = (struct qp_resize_tap){ i * in / out,
			                         between(b, 0, 3)
			                                 ? qp_clamp(i * in / out + 1, 0, in - 1)
			                                 : between(b, 0, in - 1),
			                         PICK(b, 512, 256, between(b, 0, 1023)) };
	return all;
}

struct qp_real_tap *real_resize_taps(const struct graph_builder *b,
                                     const struct qp_resize_tap *taps, int32_t count)
{
	struct qp_real_tap *all = qp_allocate(&b->graph->memory, count, sizeof(*all));

	for (int32_t i = 0; i < count; i++)
		all[i] = (struct qp_real_tap){ taps[i].low, taps[i].high,
			                       (float)taps[i].fraction /
			                               (float)PICK(b, 1024, 1031) };
	return all;
}

void add_resize(struct graph_builder *b, enum qp_kernel_id kernel)
{
	const struct qp_window w = input_window(b);
	const struct qp_extent out = { w.in.height * between(b, 1, 3),
		                       PICK(b, w.in.width * 2, between(b, 1, 20)), w.in.channels };
	const struct qp_resizing p = { w.batch, w.in, out, resize_taps(b, w.in.height, out.height),
		                       resize_taps(b, w.in.width, out.width) };
	struct qp_layer layer = { .kernel = kernel, .resizing = p };

	if (kernel == QP_RESIZE_BILINEAR && between(b, 0, 1))
		layer = (struct qp_layer){ .kernel = QP_RESIZE_REAL,
			                   .real_resizing = {
						   w.batch, w.in, out, QP_INT8,
						   real_resize_taps(b, p.rows, out.height),
						   real_resize_taps(b, p.columns, out.width) } };
	append_layer(b, layer, w.batch, out);
}

void add_interleaving(struct graph_builder *b)
{
	const int32_t pixels = (int32_t)b->graph->tensors[b->current].bytes / 3;
	const int32_t height = pixels % 2 ? 1 : 2;
	struct qp_copy p = { 1,
		             { 1, 1, 1, height, pixels / height, 3 },
		             { 0, { 0, 0, 0, pixels / height, 1, pixels } },
		             { 0 } };

	p.to = qp_dense_box(p.shape);
	if (pixels)
		append_layer(b, (struct qp_layer){ .kernel = QP_COPY, .copy = p }, 1,
		             (struct qp_extent){ height, pixels / height, 3 });
}

static int add_run(struct graph_builder *b, int32_t count)
{
	return qp_graph_add_tensor(b->graph, QPLUG_INT8, 1, (struct qp_extent){ 1, 1, count });
}

struct run_end {
	int tensor;
	int32_t offset;
};

/* Returns the tensor written. */
static int copy_run(struct graph_builder *b, struct run_end from, struct run_end to, int32_t count)
{
	const struct qp_layer owner = { .operator_index = b->graph->layer_count };
	struct qp_layer copy = qp_graph_copy(b->graph, &owner, from.tensor, to.tensor,
	                                     (const int32_t[]){ 1, 1, 1, 1, 1, count });

	copy.copy.from.offset = from.offset;
	copy.copy.to.offset = to.offset;
	qp_graph_append(b->graph, &copy);
	return to.tensor;
}

void add_memory(struct graph_builder *b)
{
	const int32_t row = b->shape[2] * b->shape[3], fresh = b->shape[0] * b->shape[1] * row;
	const int32_t past = between(b, 1, 6) * row,
		      dropped = PICK(b, 0, fresh, between(b, 0, fresh));
	const int32_t held = past + dropped, cut = fresh - dropped;
	const int state = add_run(b, held), read = add_run(b, held);
	const struct qp_extent extent = { (past + fresh) / row, b->shape[2], b->shape[3] };
	const int window = qp_graph_add_tensor(b->graph, QPLUG_INT8, 1, extent);
	int8_t *initial = qp_allocate(&b->graph->memory, held, 1);

	random_bytes(b->state, initial, held);
	b->graph->tensors[state].is_state = true;
	b->graph->tensors[state].initial = between(b, 0, 3) ? initial : NULL;
	b->graph->warm_up_samples += past / fresh + 1;
	copy_run(b, (struct run_end){ state, 0 }, (struct run_end){ read, 0 }, held);
	copy_run(b, (struct run_end){ read, between(b, 0, 9) ? dropped : 0 },
	         (struct run_end){ window, 0 }, past);
	copy_run(b, (struct run_end){ b->current, 0 }, (struct run_end){ window, past }, fresh);
	const int kept = copy_run(b, (struct run_end){ window, between(b, 0, 9) ? cut : 0 },
	                          (struct run_end){ add_run(b, held), 0 }, held);

	copy_run(b, (struct run_end){ kept, 0 }, (struct run_end){ state, 0 }, held);
	b->current = b->earlier = between(b, 0, 9) ? window : read;
	memcpy(b->shape, b->graph->tensors[b->current].shape, sizeof(b->shape));
}
