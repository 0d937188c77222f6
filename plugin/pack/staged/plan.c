#include "plugin/pack/staged/plan.h"

#include <assert.h>

#include "plugin/kernels/runtime/step.h"
#include "plugin/pack/program/scratch.h"
#include "plugin/pack/staged/tensors.h"

struct planner {
	const struct qp_graph *graph;
	struct qp_stage_plan *plan;
	/* The graph's tensors, then those that stages add. */
	struct qp_staged_tensor **tensors;
	int tensor_count;
	const struct qp_layer *layer;
	struct qp_constants *constants;
	struct qp_arena *memory;
	struct qp_problems *problems;
};

static struct qp_staged_tensor *add_tensor(struct planner *p, struct qp_tensor tensor)
{
	struct qp_staged_tensor *added = qp_allocate(p->memory, 1, sizeof(*added));

	*added = (struct qp_staged_tensor){ tensor, QP_NO_TENSOR, p->plan->scratch_binding,
		                            .last = -1 };
	p->tensors =
		qp_grow(p->memory, p->tensors, p->tensor_count, sizeof(struct qp_staged_tensor *));
	p->tensors[p->tensor_count++] = added;
	return added;
}

static struct qp_staged_tensor *add_weights(struct planner *p, const void *weights)
{
	struct qp_staged_tensor *added = add_tensor(p, (struct qp_tensor){ 0 });

	added->binding = QP_IN_CONSTANTS;
	added->offset = qp_constants_add(p->constants, weights, qp_layer_weight_count(p->layer));
	return added;
}

static struct qp_staged_tensor *add_vector(struct planner *p, const char *name,
                                           enum qplug_type type, int32_t count)
{
	return add_tensor(p, (struct qp_tensor){ name, type, .rank = 1, .shape = { count },
	                                         .bytes = count * qplug_type_bytes(type) });
}

/* An int32 for each element of the layer's result. */
static struct qp_staged_tensor *add_sums(struct planner *p, const char *name)
{
	struct qp_tensor sums = p->graph->tensors[p->layer->outputs[0]];

	sums.name = name;
	sums.is_state = false;
	sums.type = QPLUG_INT32;
	sums.bytes = qp_tensor_elements(&p->graph->tensors[p->layer->outputs[0]]) * sizeof(int32_t);
	return add_tensor(p, sums);
}

static void use(struct qp_staged_tensor *tensor, int stage)
{
	if (tensor->last < 0)
		tensor->first = stage;
	tensor->last = stage;
}

static void add_call(struct planner *p, struct qp_stage_call call)
{
	struct qp_stage_plan *plan = p->plan;

	call.layer = p->layer;
	if (plan->call_count) {
		const struct qp_stage_call *last = &plan->calls[plan->call_count - 1];
		const bool joins = call.role == QP_ROLE_WHOLE && last->role == QP_ROLE_WHOLE &&
		                   call.layer->operator_index == last->layer->operator_index;

		call.stage = last->stage + !joins;
	}
	for (int i = 0; i < QP_MAX_LAYER_OPERANDS && call.inputs[i]; i++)
		use(call.inputs[i], call.stage);
	for (int i = 0; i < QP_MAX_LAYER_OPERANDS && call.outputs[i]; i++)
		use(call.outputs[i], call.stage);
	plan->calls = qp_grow(p->memory, plan->calls, plan->call_count, sizeof(call));
	plan->calls[plan->call_count++] = call;
}

#define ADD_CALL(planner, its_role, its_output, ...)                                               \
	add_call(planner, (struct qp_stage_call){ .role = (its_role),                              \
	                                          .inputs = { __VA_ARGS__ },                       \
	                                          .outputs = { its_output } })

/* Holds the input and all that the windows reach. */
static int64_t padded_size(struct qp_axis axis, int64_t in, int64_t out)
{
	const int64_t reach = (out - 1) * axis.stride + (axis.kernel - 1LL) * axis.dilation + 1;

	return reach > axis.pad + in ? reach : axis.pad + in;
}

static bool plan_window(struct planner *p, struct qp_staged_tensor *in,
                        struct qp_staged_tensor *out)
{
	const struct qp_window *w = &p->layer->conv.window;
	const int64_t shape[] = { w->batch, padded_size(w->y, w->in.height, w->out.height),
		                  padded_size(w->x, w->in.width, w->out.width), w->in.channels };
	struct qp_staged_tensor *padded = add_tensor(p, in->tensor);
	struct qp_staged_tensor *sums = add_sums(p, "accumulators");

	padded->tensor.name = "padded";
	padded->tensor.data = NULL;
	padded->tensor.is_state = false;
	if (!qp_tensor_resize(&padded->tensor, 4, shape))
		return qp_problem(p->problems,
		                  "operator %d (%s): its padded input passes the limit on a "
		                  "tensor's size; pack without --stages",
		                  p->layer->operator_index, p->layer->operator_name);
	ADD_CALL(p, QP_ROLE_PAD, padded, in);
	ADD_CALL(p,
	         p->layer->kernel == QP_DEPTHWISE ? QP_ROLE_ACCUMULATE_DEPTHWISE
	                                          : QP_ROLE_ACCUMULATE,
	         sums, padded, add_weights(p, p->layer->conv.weights));
	ADD_CALL(p, QP_ROLE_REQUANTIZE, out, sums);
	return true;
}

static bool is_pointwise(const struct qp_layer *layer)
{
	const struct qp_window *w = &layer->conv.window;

	return layer->kernel != QP_DEPTHWISE && layer->conv.groups == 1 && w->y.kernel == 1 &&
	       w->x.kernel == 1 && w->y.stride == 1 && w->x.stride == 1;
}

static void plan_product(struct planner *p, struct qp_staged_tensor *in,
                         struct qp_staged_tensor *out)
{
	const struct qp_conv *conv = &p->layer->conv;
	const size_t depth = conv->window.in.channels, channels = conv->window.out.channels;
	struct qp_arena memory = { 0 };
	int8_t *transposed = qp_allocate(&memory, depth, channels);

	for (size_t c = 0; c < channels; c++)
		for (size_t k = 0; k < depth; k++)
			transposed[k * channels + c] = conv->weights[c * depth + k];

	struct qp_staged_tensor *weights = add_weights(p, transposed);
	struct qp_staged_tensor *sums =
		add_vector(p, "column_sums", QPLUG_INT32, (int32_t)channels);

	ADD_CALL(p, QP_ROLE_COLUMN_SUMS, sums, weights);
	ADD_CALL(p, QP_ROLE_PRODUCT, out, in, weights, sums);
	qp_arena_free(&memory);
}

static void plan_softmax(struct planner *p, struct qp_staged_tensor *in,
                         struct qp_staged_tensor *out)
{
	const int32_t rows = p->layer->softmax.rows;
	struct qp_staged_tensor *maxima = add_vector(p, "maxima", QPLUG_INT8, rows);
	struct qp_staged_tensor *sums = add_vector(p, "exponential_sums", QPLUG_INT32, rows);

	ADD_CALL(p, QP_ROLE_MAXIMUM, maxima, in);
	ADD_CALL(p, QP_ROLE_EXPONENTIAL_SUM, sums, in, maxima);
	ADD_CALL(p, QP_ROLE_NORMALIZE, out, in, maxima, sums);
}

static void plan_whole(struct planner *p)
{
	struct qp_stage_call call = { .role = QP_ROLE_WHOLE };

	for (int i = 0; i < p->layer->input_count; i++)
		call.inputs[i] = p->tensors[p->layer->inputs[i]];
	for (int i = 0; i < p->layer->output_count; i++)
		call.outputs[i] = p->tensors[p->layer->outputs[i]];
	add_call(p, call);
}

/* The commonest int8 layers are cut into stages. Any other is one call of its plain kernel. */
static bool plan_layer(struct planner *p)
{
	const struct qp_layer *layer = p->layer;
	struct qp_staged_tensor *in = p->tensors[layer->inputs[0]],
				*out = p->tensors[layer->outputs[0]];
	struct qp_staged_tensor *sums;

	if (!qp_layer_has_type(p->graph, layer, QPLUG_INT8)) {
		plan_whole(p);
		return true;
	}
	switch (layer->kernel) {
	case QP_CONV:
	case QP_DEPTHWISE:
	case QP_FULLY_CONNECTED:
		/* No stage takes off a zero point of the weights. */
		if (layer->conv.weight_zero)
			plan_whole(p);
		else if (is_pointwise(layer))
			plan_product(p, in, out);
		else
			return plan_window(p, in, out);
		break;
	case QP_AVERAGE_POOL:
		sums = add_sums(p, "sums");
		ADD_CALL(p, QP_ROLE_POOL_SUM, sums, in);
		ADD_CALL(p, QP_ROLE_DIVIDE, out, sums);
		break;
	case QP_SOFTMAX:
		plan_softmax(p, in, out);
		break;
	default:
		plan_whole(p);
	}
	return true;
}

static void bind_ports(struct planner *p, const struct qp_port *ports, int count, int first)
{
	for (int i = 0; i < count; i++)
		p->tensors[p->graph->tensors[ports[i].tensor].storage]->binding = first + i;
}

static void place_tensors(struct planner *p)
{
	struct qp_buffer *buffers = qp_allocate(p->memory, p->tensor_count, sizeof(*buffers));

	for (int i = 0; i < p->tensor_count; i++) {
		struct qp_staged_tensor *t = p->tensors[i];

		if (t->last < 0 || t->binding != p->plan->scratch_binding)
			continue;
		if (t->tensor.data) {
			t->binding = QP_IN_CONSTANTS;
			t->offset = qp_constants_add(p->constants, t->tensor.data, t->tensor.bytes);
		} else if (t->tensor.is_state) {
			t->binding++;
			t->offset = p->plan->state_bytes;
			p->plan->state_bytes += qp_align(t->tensor.bytes);
		} else {
			buffers[i] = (struct qp_buffer){ t->tensor.bytes, QP_ALIGNMENT, t->first,
				                         .last = t->last };
		}
	}
	p->plan->scratch_bytes = qp_scratch_plan(buffers, p->tensor_count);
	for (int i = 0; i < p->tensor_count; i++)
		if (buffers[i].bytes)
			p->tensors[i]->offset = buffers[i].offset;
}

bool qp_stages_plan(const struct qp_graph *graph, struct qp_stage_plan *plan,
                    struct qp_constants *constants, struct qp_arena *memory,
                    struct qp_problems *problems)
{
	struct planner p = { graph, plan, .constants = constants, .memory = memory,
		             .problems = problems };
	const int *indices = qp_staged_indices(graph, memory);

	*plan = (struct qp_stage_plan){ .scratch_binding =
		                                graph->input_count + graph->output_count };
	assert(graph->tensor_count > 0);
	for (int i = 0; i < graph->tensor_count; i++)
		add_tensor(&p, graph->tensors[indices[i] == QP_NO_TENSOR ? i : indices[i]])->index =
			indices[i];
	bind_ports(&p, graph->inputs, graph->input_count, 0);
	bind_ports(&p, graph->outputs, graph->output_count, graph->input_count);
	for (p.layer = graph->layers; p.layer < graph->layers + graph->layer_count; p.layer++)
		if (!plan_layer(&p))
			return false;
	place_tensors(&p);
	plan->tensors = p.tensors;
	return true;
}
