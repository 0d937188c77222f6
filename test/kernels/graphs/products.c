/* Layers of int16 or int32, products of two tensors, and LSTMs. */
#include <math.h>
#include <string.h>

#include "test/kernels/graphs/families.h"

/* Out to int16 or int32, perhaps through more layers of int16, and back. */
void add_wide(struct graph_builder *b)
{
	b->wanted = between(b, 0, 5) ? QPLUG_INT16 : QPLUG_INT32;
	add_convolution(b, PICK(b, QP_FULLY_CONNECTED, QP_FULLY_CONNECTED, QP_CONV), zero_point(b));
	for (int more = b->wanted == QPLUG_INT16 ? between(b, 0, 3) : 0; more > 0; more--) {
		if (between(b, 0, 1))
			add_convolution(b, between(b, QP_CONV, QP_FULLY_CONNECTED), 0);
		else
			add_halves(b);
	}
	b->wanted = QPLUG_INT8;
	add_narrowing(b);
}

/* Every pixel of a row with every pixel of another or, as in SVDF, each with its own. */
void add_matmul(struct graph_builder *b)
{
	const bool pairs = !between(b, 0, 2);

	if (pairs && between(b, 0, 1)) {
		b->wanted = QPLUG_INT16;
		add_convolution(b, QP_FULLY_CONNECTED, zero_point(b));
		b->wanted = QPLUG_INT8;
	}
	const enum qplug_type type = b->graph->tensors[b->current].type;
	const int32_t stacks = b->shape[0] * b->shape[1], rows = b->shape[2], depth = b->shape[3];
	const bool by_itself = rows < 100 && between(b, 0, 1);
	const int32_t columns = pairs || by_itself ? rows : channel_count(b);
	struct qp_layer layer = { .kernel = QP_MATMUL };
	int32_t *bias = qp_allocate(&b->graph->memory, columns, sizeof(*bias));

	for (int32_t i = 0; i < columns; i++)
		bias[i] = between(b, -50000, 50000);
	layer.matmul = (struct qp_matmul){
		.each = { { 1, 1, 1, stacks, pairs ? 1 : rows, columns },
		          { { [3] = rows * depth, pairs ? 0 : depth, pairs ? depth : 0 },
		            zero_point(b),
		            { 0 } },
		          { { [3] = by_itself ? rows * depth : 0, 0, depth },
		            type == QPLUG_INT8 ? zero_point(b) : 0,
		            { 0 } },
		          random_rescale(b, (type == QPLUG_INT8 ? 0.01 : 1e-7) / sqrt(depth),
		                         !between(b, 0, 5)),
		          random_range(b),
		          (enum qp_type)type },
		.depth = depth,
		.bias = between(b, 0, 1) ? bias : NULL,
	};
	layer.inputs[1] =
		by_itself ? b->current
			  : add_constant(b, type, 1, (struct qp_extent){ 1, columns, depth });
	append_layer(b, layer, 1, (struct qp_extent){ stacks, pairs ? 1 : rows, columns });
	b->earlier = b->current;
}

static uint16_t *sigmoid_points(const struct graph_builder *b)
{
	uint16_t *points = qp_allocate(&b->graph->memory, QP_SIGMOID_POINTS, sizeof(*points));

	for (int i = 0; i < QP_SIGMOID_POINTS; i++)
		points[i] = (uint16_t)fmin(65536 / (1 + exp(-i / 24.0)), UINT16_MAX);
	return points;
}

void append_cells(struct graph_builder *b, struct qp_layer layer, enum qplug_type type,
                  int32_t rows)
{
	/* A cell of float32 starts with the same fields. */
	struct qp_lstm_cell *p = &layer.lstm_cell;
	const struct qp_extent each = { 1, 1, p->units },
			       gates = { 1, 1, QP_GATE_COUNT * p->units };
	const enum qplug_type wide = b->graph->tensors[b->current].type;

	layer.operator_name = "RANDOM";
	layer.input_count = layer.output_count = 3;
	layer.inputs[0] = b->current;
	layer.outputs[1] = add_constant(b, wide, p->batch, each);
	layer.outputs[2] = qp_graph_add_tensor(b->graph, type, rows, each);
	for (int32_t t = 0; t < rows / p->batch; t++) {
		layer.operator_index = b->graph->layer_count;
		p->first_row = p->row_step == 1 ? t * p->batch : t;
		layer.inputs[1] = add_constant(b, wide, p->batch, gates);
		layer.inputs[2] = layer.outputs[1];
		layer.outputs[0] = qp_graph_add_tensor(b->graph, type, p->batch, each);
		layer.outputs[1] = qp_graph_add_tensor(b->graph, wide, p->batch, each);
		qp_graph_append(b->graph, &layer);
	}
	b->earlier = b->current = layer.outputs[PICK(b, 0, 1, 2, 2)];
	memcpy(b->shape, b->graph->tensors[b->current].shape, sizeof(b->shape));
}

void add_cells(struct graph_builder *b)
{
	const int32_t rows = b->shape[0] * b->shape[1] * b->shape[2], steps = rows % 2 ? 1 : 2;
	const int32_t batch = rows / steps, units = channel_count(b), shift = between(b, -4, 14);
	const enum qplug_type type = PICK(b, QPLUG_INT8, QPLUG_INT16);
	const int32_t clip = PICK(b, INT16_MAX, between(b, 1, INT16_MAX));
	struct qp_layer product = { .kernel = QP_FULLY_CONNECTED,
		                    .conv = { input_window(b), .groups = 1 } };
	struct qp_layer layer = {
		.kernel = QP_LSTM_CELL,
		.lstm_cell = { batch,
		               units,
		               0,
		               PICK(b, 1, steps),
		               (enum qp_type)type,
		               random_rescale(b, 0x1p-15, false),
		               random_rescale(b, 0x1p-17, !between(b, 0, 5)),
		               random_rescale(b, type == QPLUG_INT8 ? 0x1p-23 : 0x1p-15, false),
		               { 3 << (shift > 0 ? shift : 0), shift < 0 ? -shift : 0 },
		               { 0, -clip, clip },
		               type == QPLUG_INT8 ? random_range(b) : qp_range_of(QP_INT16, 0),
		               sigmoid_points(b) },
	};

	product.conv.window.out.channels = QP_GATE_COUNT * units;
	b->wanted = QPLUG_INT16;
	add_weights(b, product);
	b->wanted = QPLUG_INT8;
	append_cells(b, layer, type, rows);
	if (b->graph->tensors[b->current].type != QPLUG_INT8)
		add_narrowing(b);
}
