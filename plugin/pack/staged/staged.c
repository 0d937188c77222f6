#include "plugin/pack/staged/staged.h"

#include <stdlib.h>
#include <string.h>

#include "plugin/kernels/staged/stages.h"
#include "plugin/pack/program/describe.h"
#include "plugin/pack/program/print.h"
#include "plugin/pack/staged/plan.h"
#include "plugin/pack/support/intern.h"

#define EXPORTS_PER_FILE 40

struct stage_writer {
	const struct qp_stage_plan *plan;
	struct qp_program *program;
	/* The C file being filled, and the export of each body that stages can share. */
	FILE *file;
	json_t *shared;

	/* The stage being written. */
	FILE *body;
	uint32_t constants[QP_MAX_LAYER_OPERANDS + 1];
	int constant_count;
};

QP_DEFINE_PARAMETER_TYPE(requantization_type, qp_requantization, QP_REQUANTIZATION_FIELDS);
QP_DEFINE_PARAMETER_TYPE(product_type, qp_product, QP_PRODUCT_FIELDS);
QP_DEFINE_PARAMETER_TYPE(matrix_type, qp_matrix, QP_MATRIX_FIELDS);

static void write_parameters_of(struct stage_writer *w, const struct qp_layer *layer)
{
	qp_print_parameters(w->body, qp_layer_kernel(layer)->parameters, layer->parameters,
	                    w->program->constants);
}

static void write_pad(struct stage_writer *w, const struct qp_stage_call *call)
{
	const struct qp_window *window = &call->layer->conv.window;
	const int32_t *padded = call->outputs[0]->tensor.shape;
	const struct qp_layer pad = {
		.kernel = QP_PAD,
		.pad = { .shape = { 1, 1, window->batch, window->in.height, window->in.width,
		                    window->in.channels },
		         .before = { [3] = window->y.pad, window->x.pad },
		         .after = { [3] = padded[1] - window->y.pad - window->in.height,
		                    padded[2] - window->x.pad - window->in.width },
		         .value = call->layer->conv.in_zero },
	};

	write_parameters_of(w, &pad);
}

/* Its input is already padded, and its weights are an operand. */
static void write_accumulation(struct stage_writer *w, const struct qp_stage_call *call)
{
	const struct qp_conv *conv = &call->layer->conv;
	const int32_t *padded = call->inputs[0]->tensor.shape;
	struct qp_layer sums = { .kernel = call->layer->kernel,
		                 .conv = { conv->window, conv->groups, .in_zero = conv->in_zero } };

	sums.conv.window.in = (struct qp_extent){ padded[1], padded[2], padded[3] };
	sums.conv.window.y.pad = sums.conv.window.x.pad = 0;
	write_parameters_of(w, &sums);
}

static struct qp_requantization requantization_of(struct stage_writer *w,
                                                  const struct qp_conv *conv)
{
	const struct qp_extent out = conv->window.out;
	int32_t *multipliers = qp_allocate(&w->program->memory, out.channels, sizeof(*multipliers));
	int8_t *shifts = qp_allocate(&w->program->memory, out.channels, 1);

	for (int32_t c = 0; c < out.channels; c++) {
		multipliers[c] = conv->rescales[c].multiplier;
		shifts[c] = (int8_t)(31 - conv->rescales[c].exponent);
	}
	return (struct qp_requantization){
		.rows = conv->window.batch * out.height * out.width,
		.channels = out.channels,
		.out = conv->out,
		.bias = conv->bias,
		.multipliers = multipliers,
		.shifts = shifts,
	};
}

static void write_requantization(struct stage_writer *w, const struct qp_stage_call *call)
{
	const struct qp_requantization p = requantization_of(w, &call->layer->conv);

	qp_print_parameters(w->body, &requantization_type, &p, w->program->constants);
}

static void write_matrix(struct stage_writer *w, const struct qp_stage_call *call)
{
	const struct qp_window *window = &call->layer->conv.window;
	const struct qp_matrix p = { window->in.channels, window->out.channels };

	qp_print_parameters(w->body, &matrix_type, &p, w->program->constants);
}

static void write_product(struct stage_writer *w, const struct qp_stage_call *call)
{
	const struct qp_conv *conv = &call->layer->conv;
	const struct qp_product p = { conv->window.in.channels, conv->in_zero,
		                      requantization_of(w, conv) };

	qp_print_parameters(w->body, &product_type, &p, w->program->constants);
}

static void write_layer(struct stage_writer *w, const struct qp_stage_call *call)
{
	write_parameters_of(w, call->layer);
}

static const struct {
	const char *name, *function;
	void (*write_parameters)(struct stage_writer *w, const struct qp_stage_call *call);
	/* Its offsets are push constants, so that stages of one shape share an export. */
	bool shared;
} roles[] = {
	[QP_ROLE_PAD] = { "pad", "qp_plain_pad", write_pad, true },
	[QP_ROLE_ACCUMULATE] = { "accumulate", "qp_stage_accumulate", write_accumulation, true },
	[QP_ROLE_ACCUMULATE_DEPTHWISE] = { "accumulate", "qp_stage_accumulate_depthwise",
	                                   write_accumulation, true },
	[QP_ROLE_REQUANTIZE] = { "requantize", "qp_stage_requantize", write_requantization, false },
	[QP_ROLE_COLUMN_SUMS] = { "column_sums", "qp_stage_column_sums", write_matrix, true },
	[QP_ROLE_PRODUCT] = { "product", "qp_stage_product", write_product, false },
	[QP_ROLE_POOL_SUM] = { "sum", "qp_stage_pool_sum", write_layer, false },
	[QP_ROLE_DIVIDE] = { "divide", "qp_stage_divide", write_layer, false },
	[QP_ROLE_MAXIMUM] = { "maximum", "qp_stage_maximum", write_layer, false },
	[QP_ROLE_EXPONENTIAL_SUM] = { "exponential_sum", "qp_stage_exponential_sum", write_layer,
	                              false },
	[QP_ROLE_NORMALIZE] = { "normalize", "qp_stage_normalize", write_layer, false },
	[QP_ROLE_WHOLE] = { .name = "whole" },
};

/* A C expression. */
static const char *address(struct stage_writer *w, const struct qp_staged_tensor *tensor,
                           bool pushed)
{
	struct qp_arena *memory = &w->program->memory;
	const char *base = tensor->binding == QP_IN_CONSTANTS ? "qp_constants" : "io->scratch";

	if (tensor->binding > w->plan->scratch_binding)
		base = "io->state";
	else if (tensor->binding != QP_IN_CONSTANTS && tensor->binding != w->plan->scratch_binding)
		return qp_format(memory, "io->bindings[%d]", tensor->binding);
	if (!pushed)
		return qp_format(memory, "%s + %zu", base, tensor->offset);
	w->constants[w->constant_count] = (uint32_t)tensor->offset;
	return qp_format(memory, "%s + io->constants[%d]", base, w->constant_count++);
}

static void write_call(struct stage_writer *w, const struct qp_stage_call *call)
{
	const bool pushed = roles[call->role].shared;
	const char *inputs[QP_MAX_LAYER_OPERANDS] = { NULL },
		   *outputs[QP_MAX_LAYER_OPERANDS] = { NULL };

	for (int i = 0; i < QP_MAX_LAYER_OPERANDS && call->inputs[i]; i++)
		inputs[i] = address(w, call->inputs[i], pushed);
	for (int i = 0; i < QP_MAX_LAYER_OPERANDS && call->outputs[i]; i++)
		outputs[i] = address(w, call->outputs[i], pushed);
	if (call->role == QP_ROLE_WHOLE) {
		qp_print_layer(w->body, call->layer, w->program->constants, inputs, outputs);
		return;
	}
	fprintf(w->body, "\t%s(", roles[call->role].function);
	roles[call->role].write_parameters(w, call);
	fputs(",\n\t\t", w->body);
	for (int i = 0; i < QP_MAX_LAYER_OPERANDS && inputs[i]; i++)
		fprintf(w->body, "%s, ", inputs[i]);
	fprintf(w->body, "%s);\n", outputs[0]);
}

/* The export with this body: an earlier stage's, or a new one. */
static int find_export(struct stage_writer *w, const struct qp_stage_call *call, const char *body,
                       size_t bytes)
{
	int export = w->program->export_count;

	if (roles[call->role].shared)
		export = (int)qp_intern(w->shared, body, bytes, export);
	if (export < w->program->export_count)
		return export;
	if (!w->file || export % EXPORTS_PER_FILE == 0) {
		w->file =
			qp_program_add_source(w->program, "stages_%d.c", export / EXPORTS_PER_FILE);
		fputs("#include \"plugin/kernels/runtime/step.h\"\n"
		      "#include \"plugin/kernels/staged/stages.h\"\n",
		      w->file);
	}
	fprintf(w->file,
	        "\n/* main_dispatch_%d */\n"
	        "QP_HIDDEN void qp_portable_step_%d(const struct qp_step_io *io)\n"
	        "{\n\tif (io->part)\n\t\treturn;\n%s}\n",
	        call->stage, export, body);
	return qp_program_add_export(w->program, "main_dispatch_%d", call->stage);
}

static void describe_stage(struct stage_writer *w, const struct qp_stage_call *calls, int count,
                           int export)
{
	struct qp_program *program = w->program;
	struct qplug_stage_tensor *tensors = NULL;
	size_t tensor_count = 0;

	for (int i = 0; i < count; i++) {
		for (int j = 0; j < QP_MAX_LAYER_OPERANDS && calls[i].outputs[j]; j++) {
			const struct qp_staged_tensor *output = calls[i].outputs[j];

			if (i && output == calls[i - 1].outputs[j])
				continue;
			tensors =
				qp_grow(&program->memory, tensors, tensor_count, sizeof(*tensors));
			tensors[tensor_count++] = (struct qplug_stage_tensor){
				.tensor = qp_describe_tensor(&output->tensor, output->tensor.name),
				.binding = output->binding,
				.offset = output->offset,
				.index = output->index,
			};
		}
	}
	program->stages = qp_grow(&program->memory, program->stages, program->stage_count,
	                          sizeof(*program->stages));
	program->stages[program->stage_count++] = (struct qplug_stage){
		.export_name = program->exports[export].name,
		.constant_count = w->constant_count,
		.constants = qp_duplicate(&program->memory, w->constants, sizeof(w->constants)),
		.operator_index = calls->layer->operator_index,
		.kind = calls->layer->operator_name,
		.role = roles[calls->role].name,
		.tensor_count = tensor_count,
		.tensors = tensors,
	};
}

static void write_stage(struct stage_writer *w, const struct qp_stage_call *calls, int count)
{
	char *body = NULL;
	size_t bytes = 0;

	w->constant_count = 0;
	w->body = open_memstream(&body, &bytes);
	if (!w->body)
		qp_out_of_memory();
	for (int i = 0; i < count; i++)
		write_call(w, &calls[i]);
	if (fclose(w->body))
		qp_out_of_memory();

	const int export = find_export(w, calls, body, bytes);

	free(body);
	if (w->constant_count)
		qp_program_allow_constants(w->program, export, w->constants, w->constant_count);
	describe_stage(w, calls, count, export);
}

static void write_reset(struct stage_writer *w, const struct qp_graph *graph)
{
	const struct qp_stage_plan *plan = w->plan;
	uint8_t *state = qp_allocate(&w->program->memory, plan->state_bytes, 1);

	for (int i = 0; i < graph->tensor_count; i++)
		if (plan->tensors[i]->binding > plan->scratch_binding && graph->tensors[i].initial)
			memcpy(state + plan->tensors[i]->offset, graph->tensors[i].initial,
			       graph->tensors[i].bytes);
	qp_print_reset(w->file, "portable", state, plan->state_bytes, w->program->constants);
}

bool qp_staged_write(const struct qp_graph *graph, struct qp_program *program,
                     struct qp_problems *problems)
{
	struct qp_stage_plan plan;

	if (!qp_stages_plan(graph, &plan, program->constants, &program->memory, problems))
		return false;

	struct stage_writer writer = { &plan, program, .shared = json_object() };

	for (int first = 0, end = 0; first < plan.call_count; first = end) {
		while (end < plan.call_count && plan.calls[end].stage == plan.calls[first].stage)
			end++;
		write_stage(&writer, plan.calls + first, end - first);
	}
	json_decref(writer.shared);
	program->scratch_bytes = plan.scratch_bytes;
	program->state_bytes = plan.state_bytes;
	if (!qp_program_check(program, 0, problems))
		return false;
	if (plan.state_bytes)
		write_reset(&writer, graph);
	return true;
}
