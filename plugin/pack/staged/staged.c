#include "plugin/pack/staged/staged.h"

#include <stdlib.h>

#include "plugin/pack/digest.h"
#include "plugin/pack/layer_call.h"
#include "plugin/pack/manifest.h"
#include "plugin/pack/staged/plan.h"

#define EXPORTS_PER_FILE 40

struct writer {
	const struct qp_stage_plan *plan;
	struct qp_program *program;
	/* The C file being filled, and the export of each body that stages can share. */
	FILE *file;
	json_t *shared;

	/* The stage being written. */
	FILE *body;
	uint32_t constants[QP_STAGE_MAX_INPUTS + 1];
	int constant_count;
};

static void write_pad(struct writer *w, const struct qp_stage_call *call)
{
	const struct qp_window *window = &call->layer->conv.window;
	const int32_t *padded = call->output->tensor.shape;
	const struct qp_layer pad = {
		.kernel = QP_PAD,
		.pad = { .shape = { 1, 1, window->batch, window->in.height, window->in.width,
		                    window->in.channels },
		         .before = { [3] = window->y.pad, window->x.pad },
		         .after = { [3] = padded[1] - window->y.pad - window->in.height,
		                    padded[2] - window->x.pad - window->in.width },
		         .value = call->layer->conv.in_zero },
	};

	qp_layer_write_parameters(w->body, &pad, w->program->constants);
}

static void write_accumulation(struct writer *w, const struct qp_stage_call *call)
{
	const struct qp_conv *conv = &call->layer->conv;
	const struct qp_window *window = &conv->window;
	const int32_t *padded = call->inputs[0]->tensor.shape;

	fprintf(w->body,
	        "&(const struct qp_conv){ .groups = %d, .in_zero = %d,\n"
	        "\t\t.window = { .batch = %d, .in = { %d, %d, %d }, .out = { %d, %d, %d },"
	        " .y = { %d, %d, %d, 0 }, .x = { %d, %d, %d, 0 } } }",
	        conv->groups, conv->in_zero, padded[0], padded[1], padded[2], padded[3],
	        window->out.height, window->out.width, window->out.channels, window->y.kernel,
	        window->y.stride, window->y.dilation, window->x.kernel, window->x.stride,
	        window->x.dilation);
}

static void write_table(struct writer *w, const char *field, size_t offset)
{
	fprintf(w->body, "\n\t\t.%s = (const void *)(qp_constants + %zu),", field, offset);
}

static void write_requantization_fields(struct writer *w, const struct qp_conv *conv)
{
	const struct qp_extent out = conv->window.out;
	const size_t word_bytes = out.channels * sizeof(int32_t);
	struct qp_constants *constants = w->program->constants;
	struct qp_memory memory = { 0 };
	int32_t *multipliers = qp_allocate(&memory, word_bytes, 1);
	int8_t *shifts = qp_allocate(&memory, out.channels, 1);

	for (int32_t c = 0; c < out.channels; c++) {
		multipliers[c] = conv->rescales[c].multiplier;
		shifts[c] = (int8_t)(31 - conv->rescales[c].exponent);
	}
	fprintf(w->body, "{ .rows = %d, .channels = %d, .out = { %d, %d, %d },",
	        conv->window.batch * out.height * out.width, out.channels, conv->out.zero,
	        conv->out.min, conv->out.max);
	write_table(w, "bias", qp_constants_add(constants, conv->bias, word_bytes));
	write_table(w, "multipliers", qp_constants_add(constants, multipliers, word_bytes));
	write_table(w, "shifts", qp_constants_add(constants, shifts, out.channels));
	fputs(" }", w->body);
	qp_memory_release(&memory);
}

static void write_requantization(struct writer *w, const struct qp_stage_call *call)
{
	fputs("&(const struct qp_requantization)", w->body);
	write_requantization_fields(w, &call->layer->conv);
}

static void write_matrix(struct writer *w, const struct qp_stage_call *call)
{
	const struct qp_window *window = &call->layer->conv.window;

	fprintf(w->body, "&(const struct qp_matrix){ %d, %d }", window->in.channels,
	        window->out.channels);
}

static void write_product(struct writer *w, const struct qp_stage_call *call)
{
	const struct qp_conv *conv = &call->layer->conv;

	fprintf(w->body,
	        "&(const struct qp_product){ .depth = %d, .in_zero = %d,\n\t\t.requantization = ",
	        conv->window.in.channels, conv->in_zero);
	write_requantization_fields(w, conv);
	fputs(" }", w->body);
}

static void write_layer(struct writer *w, const struct qp_stage_call *call)
{
	qp_layer_write_parameters(w->body, call->layer, w->program->constants);
}

static const struct {
	const char *name, *function;
	void (*write_parameters)(struct writer *w, const struct qp_stage_call *call);
	/* Its offsets are push constants, so that stages of one shape share an export. */
	bool shared;
} roles[] = {
	[QP_ROLE_PAD] = { "pad", "qp_plain_pad", write_pad, true },
	[QP_ROLE_ACCUMULATE] = { "accumulate", "qp_stage_accumulate", write_accumulation, true },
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
static const char *address(struct writer *w, const struct qp_staged_tensor *tensor, bool pushed)
{
	struct qp_memory *memory = &w->program->memory;
	const char *base = tensor->binding == QP_IN_CONSTANTS ? "qp_constants" : "io->scratch";

	if (tensor->binding != QP_IN_CONSTANTS && tensor->binding != w->plan->scratch_binding)
		return qp_format(memory, "io->bindings[%d]", tensor->binding);
	if (!pushed)
		return qp_format(memory, "%s + %zu", base, tensor->offset);
	w->constants[w->constant_count] = (uint32_t)tensor->offset;
	return qp_format(memory, "%s + io->constants[%d]", base, w->constant_count++);
}

static void write_call(struct writer *w, const struct qp_stage_call *call)
{
	const bool pushed = roles[call->role].shared;
	const char *inputs[QP_STAGE_MAX_INPUTS] = { NULL };

	for (int i = 0; i < QP_STAGE_MAX_INPUTS && call->inputs[i]; i++)
		inputs[i] = address(w, call->inputs[i], pushed);

	const char *output = address(w, call->output, pushed);

	if (call->role == QP_ROLE_WHOLE) {
		qp_layer_write_call(w->body, call->layer, w->program->constants, inputs[0],
		                    inputs[1], output);
		return;
	}
	fprintf(w->body, "\t%s%s(", roles[call->role].function,
	        call->role == QP_ROLE_ACCUMULATE && call->layer->kernel == QP_DEPTHWISE
	                ? "_depthwise"
	                : "");
	roles[call->role].write_parameters(w, call);
	fputs(",\n\t\t", w->body);
	for (int i = 0; i < QP_STAGE_MAX_INPUTS && inputs[i]; i++)
		fprintf(w->body, "%s, ", inputs[i]);
	fprintf(w->body, "%s);\n", output);
}

/* The export with this body: an earlier stage's, or a new one. */
static int find_export(struct writer *w, const struct qp_stage_call *call, const char *body,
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

static json_t *describe_tensor(const struct qp_staged_tensor *tensor)
{
	json_t *json = qp_manifest_tensor(&tensor->tensor, tensor->tensor.name);

	json_object_set_new(json, "binding", json_integer(tensor->binding));
	json_object_set_new(json, "offset", json_integer((json_int_t)tensor->offset));
	if (tensor->index != QP_NO_TENSOR)
		json_object_set_new(json, "index", json_integer(tensor->index));
	return json;
}

static void write_stage(struct writer *w, const struct qp_stage_call *calls, int count)
{
	json_t *tensors = json_array(), *constants = json_array();
	char *body = NULL;
	size_t bytes = 0;

	w->constant_count = 0;
	w->body = open_memstream(&body, &bytes);
	if (!w->body)
		qp_out_of_memory();
	for (int i = 0; i < count; i++) {
		write_call(w, &calls[i]);
		if (!i || calls[i].output != calls[i - 1].output)
			json_array_append_new(tensors, describe_tensor(calls[i].output));
	}
	if (fclose(w->body))
		qp_out_of_memory();

	const int export = find_export(w, calls, body, bytes);

	free(body);
	if (w->constant_count)
		qp_program_allow_constants(w->program, export, w->constants, w->constant_count);
	for (int i = 0; i < w->constant_count; i++)
		json_array_append_new(constants, json_integer(w->constants[i]));
	json_array_append_new(w->program->steps,
	                      json_pack("{ss so si ss ss so}", "export",
	                                w->program->exports[export].name, "constants", constants,
	                                "operator", calls->layer->operator_index, "kind",
	                                calls->layer->operator_name, "role",
	                                roles[calls->role].name, "tensors", tensors));
}

bool qp_staged_write(const struct qp_graph *graph, struct qp_program *program,
                     struct qp_problems *problems)
{
	struct qp_stage_plan plan;

	if (!qp_stages_plan(graph, &plan, program->constants, &program->memory, problems))
		return false;

	struct writer writer = { &plan, program, .shared = json_object() };

	for (int first = 0, end = 0; first < plan.call_count; first = end) {
		while (end < plan.call_count && plan.calls[end].stage == plan.calls[first].stage)
			end++;
		write_stage(&writer, plan.calls + first, end - first);
	}
	json_decref(writer.shared);
	program->scratch_bytes = plan.scratch_bytes;
	return true;
}
