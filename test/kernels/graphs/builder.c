#include "test/kernels/graphs/builder.h"

#include <math.h>
#include <string.h>

int32_t random_between(uint64_t *state, int32_t low, int32_t high)
{
	*state = *state * 6364136223846793005U + 1442695040888963407U;
	return (int32_t)(low +
	                 (int64_t)((*state >> 32) * (uint64_t)((int64_t)high - low + 1) >> 32));
}

void random_bytes(uint64_t *state, int8_t *bytes, size_t count)
{
	int style = random_between(state, 0, 9);

	for (size_t i = 0; i < count; i++) {
		int32_t noise = random_between(state, INT8_MIN, INT8_MAX);

		bytes[i] = (int8_t)(style == 0   ? INT8_MIN
		                    : style == 1 ? INT8_MAX
		                    : style == 2 ? (noise < 0 ? INT8_MIN : INT8_MAX)
		                                 : noise);
	}
}

void random_reals(uint64_t *state, void *reals, size_t count, float size)
{
	static const uint32_t odd[] = {
		0,          0x80000000, 0x00000123, 0x80400000, 0x7f7fffff,
		0xff7fffff, 0x7f800000, 0xff800000, 0xffc12345, 0x7f800001
	};
	const int style = random_between(state, 0, 9);

	for (size_t i = 0; i < count; i++) {
		const float noise =
			size * 0x1p-24f * (float)random_between(state, -(1 << 24), 1 << 24);
		const void *value = &noise;

		if (style == 0)
			value = &odd[random_between(state, 0, 1)];
		else if (style == 1 && random_between(state, 0, 1))
			value = &odd[random_between(state, 0, 3)];
		else if (style <= 3 && random_between(state, 0, (int32_t)count) < 3)
			value = &odd[random_between(state, 4, 9)];
		memcpy((uint8_t *)reals + i * sizeof(noise), value, sizeof(noise));
	}
}

int32_t between(const struct graph_builder *b, int32_t low, int32_t high)
{
	return random_between(b->state, low, high);
}

int32_t zero_point(const struct graph_builder *b)
{
	return PICK(b, -128, -128, 127, 0, between(b, -128, 127), between(b, -30, 30));
}

struct qp_range random_range(const struct graph_builder *b)
{
	int32_t zero = zero_point(b);

	return (struct qp_range){ zero, PICK(b, INT8_MIN, zero, between(b, INT8_MIN, zero)),
		                  PICK(b, INT8_MAX, INT8_MAX, between(b, zero, INT8_MAX)) };
}

struct qp_rescale random_rescale(const struct graph_builder *b, double real, bool wild)
{
	struct qp_rescale result = { between(b, 1 << 30, INT32_MAX), ilogb(real) + 1 };

	if (wild) {
		result.multiplier = PICK(b, 0, 1 << 30, 3 << 29, INT32_MAX, result.multiplier);
		result.exponent = PICK(b, result.exponent, result.exponent, between(b, -31, 31));
	}
	return result;
}

int32_t channel_count(const struct graph_builder *b)
{
	return PICK(b, 1, 3, 4, 8, 8, 16, 16, 24, 32, 40, 48, 64, 80, between(b, 1, 20),
	            between(b, 60, 70), between(b, 1, 140));
}

struct qp_window input_window(const struct graph_builder *b)
{
	const int32_t *shape = b->shape;

	return (struct qp_window){ shape[0],
		                   { shape[1], shape[2], shape[3] },
		                   { shape[1], shape[2], shape[3] },
		                   { 1, 1, 1, 0 },
		                   { 1, 1, 1, 0 } };
}

void append_layer(struct graph_builder *b, struct qp_layer layer, int32_t batch,
                  struct qp_extent out)
{
	layer.operator_name = "RANDOM";
	layer.operator_index = b->graph->layer_count;
	qp_layer_connect(&layer, b->current, qp_graph_add_tensor(b->graph, QPLUG_INT8, batch, out));
	layer.input_count = qp_layer_kernel(&layer)->input_count;
	qp_graph_append(b->graph, &layer);
	if (between(b, 0, 1))
		b->earlier = b->current;
	b->current = layer.outputs[0];
	memcpy(b->shape, b->graph->tensors[b->current].shape, sizeof(b->shape));
}

void retype(const struct graph_builder *b, int tensor, enum qplug_type type)
{
	b->graph->tensors[tensor].type = type;
	b->graph->tensors[tensor].bytes *= qplug_type_bytes(type);
}

void add_narrowing(struct graph_builder *b)
{
	const struct qp_window w = input_window(b);
	const struct qp_tensor *in = &b->graph->tensors[b->current];
	const struct qp_cast p = { qp_tensor_elements(in), (enum qp_type)in->type, QP_INT8, 0 };

	append_layer(b, (struct qp_layer){ .kernel = QP_CAST, .cast = p }, w.batch, w.in);
	b->earlier = b->current;
}

int add_constant(const struct graph_builder *b, enum qplug_type type, int32_t batch,
                 struct qp_extent extent)
{
	const int tensor = qp_graph_add_tensor(b->graph, type, batch, extent);
	int8_t *data = qp_allocate(&b->graph->memory, b->graph->tensors[tensor].bytes, 1);

	if (type == QPLUG_FLOAT32)
		random_reals(b->state, data, qp_tensor_elements(&b->graph->tensors[tensor]), 4);
	else
		random_bytes(b->state, data, b->graph->tensors[tensor].bytes);
	b->graph->tensors[tensor].data = data;
	return tensor;
}

struct qp_axis random_axis(const struct graph_builder *b, int32_t in, bool dilates, int32_t *out)
{
	struct qp_axis axis = { PICK(b, 1, 3, 3, 3, between(b, 1, 9)), PICK(b, 1, 1, 1, 2, 2, 3),
		                dilates ? PICK(b, 1, 1, 1, 1, 2, 3) : 1, 0 };
	if (b->branching)
		axis.stride = 1;
	if (dilates && !between(b, 0, 40))
		axis.dilation = PICK(b, 100, 3000, 50000);
	int32_t span = (axis.kernel - 1) * axis.dilation + 1;

	if (span <= in && !b->branching && !between(b, 0, 2)) {
		*out = (in - span) / axis.stride + 1;
		return axis;
	}
	*out = (in + axis.stride - 1) / axis.stride;
	axis.pad = qp_clamp((*out - 1) * axis.stride + span - in, 0, INT32_MAX) / 2;
	return axis;
}

void reshape(struct graph_builder *b)
{
	int32_t left = qp_tensor_elements(&b->graph->tensors[b->current]);

	for (int axis = 0; axis < 4; axis++) {
		int32_t size = axis == 0 ? PICK(b, 1, 1, 1, 2) : PICK(b, 1, between(b, 1, 20));

		while (left % size)
			size--;
		b->shape[axis] = size;
		left /= size;
	}
	b->shape[left > 200 ? between(b, 1, 2) : between(b, 1, 3)] *= left;
}
