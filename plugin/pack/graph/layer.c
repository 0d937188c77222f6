#include "plugin/pack/graph/layer.h"

#define ARGUMENTS_1(list) (list)[0]
#define ARGUMENTS_2(list) ARGUMENTS_1(list), (list)[1]
#define ARGUMENTS_3(list) ARGUMENTS_2(list), (list)[2]
#define ARGUMENTS_4(list) ARGUMENTS_3(list), (list)[3]
#define ARGUMENTS_QP_MANY(list) (list)

#define DEFINE_TYPE(member, tag, FIELDS) QP_DEFINE_PARAMETER_TYPE(member##_type, tag, FIELDS);

#define DEFINE_FUNCTIONS(id, function, member, inputs, outputs, cost)                              \
	static void evaluate_##id(const struct qp_layer *layer, const void *const *in,             \
	                          void *const *out)                                                \
	{                                                                                          \
		function(&layer->member, ARGUMENTS_##inputs(in), ARGUMENTS_##outputs(out));        \
	}                                                                                          \
	static struct qp_cost cost_##id(const struct qp_layer *layer)                              \
	{                                                                                          \
		return cost(&layer->member);                                                       \
	}

#define DESCRIBE(id, function, member, inputs, outputs, cost)                                      \
	[id] = { #function, &member##_type, inputs, outputs, evaluate_##id, cost_##id },

QP_PLAIN_PARAMETERS(DEFINE_TYPE)
QP_PLAIN_KERNELS(DEFINE_FUNCTIONS)

static const struct qp_kernel kernels[] = { QP_PLAIN_KERNELS(DESCRIBE) };

const struct qp_kernel *qp_layer_kernel(const struct qp_layer *layer)
{
	return &kernels[layer->kernel];
}

void qp_layer_evaluate(const struct qp_layer *layer, const void *const *inputs,
                       void *const *outputs)
{
	kernels[layer->kernel].evaluate(layer, inputs, outputs);
}

void qp_layer_connect(struct qp_layer *layer, int input, int output)
{
	layer->inputs[0] = input;
	layer->outputs[0] = output;
	layer->input_count = layer->output_count = 1;
}

size_t qp_layer_weight_count(const struct qp_layer *layer)
{
	return (size_t)kernels[layer->kernel].cost(layer).weights;
}

uint64_t qp_layer_macs(const struct qp_layer *layer)
{
	return kernels[layer->kernel].cost(layer).macs;
}
