#include "plugin/pack/layer_call.h"

#include "plugin/pack/constants.h"

/* Each writer prints designated initializers, each followed by a comma. */
struct writer {
	FILE *file;
	struct qp_constants *constants;
};

static void number(struct writer w, const char *field, int32_t value)
{
	fprintf(w.file, " .%s = %d,", field, value);
}

static void axes(struct writer w, const char *field, const int32_t *values)
{
	fprintf(w.file, " .%s = {", field);
	for (int axis = 0; axis < QP_MAX_RANK; axis++)
		fprintf(w.file, " %d%s", values[axis], axis + 1 < QP_MAX_RANK ? "," : " },");
}

static void table(struct writer w, const char *field, const void *data, size_t bytes)
{
	fprintf(w.file, "\n\t\t.%s = (const void *)(qp_constants + %zu),", field,
	        qp_constants_add(w.constants, data, bytes));
}

static void rescale(struct writer w, const char *field, struct qp_rescale r)
{
	fprintf(w.file, " .%s = { %d, %d },", field, r.multiplier, r.exponent);
}

static void range(struct writer w, struct qp_range out)
{
	fprintf(w.file, " .out = { %d, %d, %d },", out.zero, out.min, out.max);
}

static void extent(struct writer w, const char *field, struct qp_extent e)
{
	fprintf(w.file, " .%s = { %d, %d, %d },", field, e.height, e.width, e.channels);
}

static void window_axis(struct writer w, const char *field, struct qp_axis a)
{
	fprintf(w.file, " .%s = { %d, %d, %d, %d },", field, a.kernel, a.stride, a.dilation, a.pad);
}

static void window(struct writer w, const struct qp_window *p)
{
	fputs("\n\t\t.window = {", w.file);
	number(w, "batch", p->batch);
	extent(w, "in", p->in);
	extent(w, "out", p->out);
	window_axis(w, "y", p->y);
	window_axis(w, "x", p->x);
	fputs(" },", w.file);
}

static void operand(struct writer w, const char *field, const struct qp_operand *p)
{
	fprintf(w.file, "\n\t\t.%s = {", field);
	axes(w, "strides", p->strides);
	number(w, "zero", p->zero);
	rescale(w, "rescale", p->rescale);
	fputs(" },", w.file);
}

static void view(struct writer w, const char *field, const struct qp_view *p)
{
	fprintf(w.file, "\n\t\t.%s = {", field);
	number(w, "offset", p->offset);
	axes(w, "strides", p->strides);
	fputs(" },", w.file);
}

static void write_conv(struct writer w, const struct qp_layer *layer)
{
	const struct qp_conv *p = &layer->conv;
	size_t channels = (size_t)p->window.out.channels;

	number(w, "groups", p->groups);
	number(w, "in_zero", p->in_zero);
	range(w, p->out);
	window(w, &p->window);
	table(w, "weights", p->weights, qp_layer_weight_count(layer));
	table(w, "bias", p->bias, channels * sizeof(*p->bias));
	table(w, "rescales", p->rescales, channels * sizeof(*p->rescales));
}

static void write_pool(struct writer w, const struct qp_layer *layer)
{
	range(w, layer->pool.out);
	window(w, &layer->pool.window);
}

static void write_mean(struct writer w, const struct qp_layer *layer)
{
	axes(w, "shape", layer->mean.shape);
	number(w, "reduced", (int32_t)layer->mean.reduced);
	number(w, "in_zero", layer->mean.in_zero);
	number(w, "out_zero", layer->mean.out_zero);
	rescale(w, "rescale", layer->mean.rescale);
}

static void write_binary(struct writer w, const struct qp_layer *layer)
{
	axes(w, "shape", layer->binary.shape);
	rescale(w, "rescale", layer->binary.rescale);
	range(w, layer->binary.out);
	operand(w, "a", &layer->binary.a);
	operand(w, "b", &layer->binary.b);
}

static void write_lookup(struct writer w, const struct qp_layer *layer)
{
	number(w, "count", layer->lookup.count);
	table(w, "table", layer->lookup.table, QP_BYTE_VALUES);
}

static void write_softmax(struct writer w, const struct qp_layer *layer)
{
	number(w, "rows", layer->softmax.rows);
	number(w, "depth", layer->softmax.depth);
	table(w, "exponentials", layer->softmax.exponentials, QP_BYTE_VALUES * sizeof(int32_t));
}

static void write_convert(struct writer w, const struct qp_layer *layer)
{
	number(w, "count", layer->convert.count);
	fprintf(w.file, " .scale = %af,", (double)layer->convert.scale);
	number(w, "zero", layer->convert.zero);
}

static void write_arg_max(struct writer w, const struct qp_layer *layer)
{
	number(w, "outer", layer->arg_max.outer);
	number(w, "depth", layer->arg_max.depth);
	number(w, "inner", layer->arg_max.inner);
	number(w, "index_bytes", layer->arg_max.index_bytes);
}

static void write_copy(struct writer w, const struct qp_layer *layer)
{
	number(w, "element_bytes", layer->copy.element_bytes);
	axes(w, "shape", layer->copy.shape);
	view(w, "from", &layer->copy.from);
	view(w, "to", &layer->copy.to);
}

static void write_pad(struct writer w, const struct qp_layer *layer)
{
	axes(w, "shape", layer->pad.shape);
	axes(w, "before", layer->pad.before);
	axes(w, "after", layer->pad.after);
	number(w, "value", layer->pad.value);
}

static void write_resize(struct writer w, const struct qp_layer *layer)
{
	const struct qp_resize *p = &layer->resize;

	number(w, "batch", p->batch);
	extent(w, "in", p->in);
	extent(w, "out", p->out);
	table(w, "rows", p->rows, (size_t)p->out.height * sizeof(*p->rows));
	table(w, "columns", p->columns, (size_t)p->out.width * sizeof(*p->columns));
}

static const struct {
	const char *function, *parameters;
	void (*write)(struct writer w, const struct qp_layer *layer);
} kernels[] = {
	[QP_CONV] = { "qp_plain_conv", "qp_conv", write_conv },
	[QP_DEPTHWISE] = { "qp_plain_depthwise", "qp_conv", write_conv },
	[QP_FULLY_CONNECTED] = { "qp_plain_conv", "qp_conv", write_conv },
	[QP_TRANSPOSE_CONV] = { "qp_plain_transpose_conv", "qp_conv", write_conv },
	[QP_AVERAGE_POOL] = { "qp_plain_average_pool", "qp_pool", write_pool },
	[QP_MAX_POOL] = { "qp_plain_max_pool", "qp_pool", write_pool },
	[QP_MEAN] = { "qp_plain_mean", "qp_mean", write_mean },
	[QP_ADD] = { "qp_plain_add", "qp_binary", write_binary },
	[QP_SUB] = { "qp_plain_sub", "qp_binary", write_binary },
	[QP_MUL] = { "qp_plain_mul", "qp_binary", write_binary },
	[QP_MAXIMUM] = { "qp_plain_maximum", "qp_binary", write_binary },
	[QP_MINIMUM] = { "qp_plain_minimum", "qp_binary", write_binary },
	[QP_PRELU] = { "qp_plain_prelu", "qp_binary", write_binary },
	[QP_LOOKUP] = { "qp_plain_lookup", "qp_lookup", write_lookup },
	[QP_SOFTMAX] = { "qp_plain_softmax", "qp_softmax", write_softmax },
	[QP_QUANTIZE] = { "qp_plain_quantize", "qp_convert", write_convert },
	[QP_DEQUANTIZE] = { "qp_plain_dequantize", "qp_convert", write_convert },
	[QP_ARG_MAX] = { "qp_plain_arg_max", "qp_arg_max", write_arg_max },
	[QP_COPY] = { "qp_plain_copy", "qp_copy", write_copy },
	[QP_PAD] = { "qp_plain_pad", "qp_pad", write_pad },
	[QP_RESIZE_NEAREST] = { "qp_plain_resize_nearest", "qp_resize", write_resize },
	[QP_RESIZE_BILINEAR] = { "qp_plain_resize_bilinear", "qp_resize", write_resize },
};

void qp_layer_write_parameters(FILE *file, const struct qp_layer *layer,
                               struct qp_constants *constants)
{
	fprintf(file, "&(const struct %s){", kernels[layer->kernel].parameters);
	kernels[layer->kernel].write((struct writer){ file, constants }, layer);
	fputs(" }", file);
}

void qp_layer_write_call(FILE *file, const struct qp_layer *layer, struct qp_constants *constants,
                         const char *first, const char *second, const char *output)
{
	fprintf(file, "\t%s(", kernels[layer->kernel].function);
	qp_layer_write_parameters(file, layer, constants);
	fprintf(file, ",\n\t\t%s, ", first);
	if (qp_layer_input_count(layer) == 2)
		fprintf(file, "%s, ", second);
	fprintf(file, "%s);\n", output);
}
