/* Resizing. Where each output row and column comes from is worked out here, once. */
#include <math.h>

#include "plugin/kernels/plain/fixed_point.h"
#include "plugin/pack/ops/parts/moves.h"

struct mode {
	enum qp_kernel_id kernel;
	bool align_corners, half_pixel_centers;
};

/* `from` input cells span as much as `to` output cells. */
struct ratio {
	int32_t from, to;
};

static struct qp_resize_tap nearest(struct mode mode, struct ratio ratio, int32_t index,
                                    int32_t size)
{
	float scale = (float)ratio.from / (float)ratio.to;
	float position = ((float)index + (mode.half_pixel_centers ? 0.5f : 0)) * scale;
	int32_t source =
		qp_clamp((int64_t)(mode.align_corners ? roundf(position) : position), 0, size - 1);

	return (struct qp_resize_tap){ source, source, 0 };
}

static struct qp_resize_tap bilinear(struct mode mode, struct ratio ratio, int32_t index,
                                     int32_t size)
{
	int64_t step = (INT64_C(1024) * ratio.from + ratio.to / 2) / ratio.to;
	int64_t position = index * step + (mode.half_pixel_centers ? step / 2 - 512 : 0);
	int64_t low = position / 1024;

	return (struct qp_resize_tap){ (int32_t)low,
		                       qp_clamp((position + 1023) / 1024, 0, size - 1),
		                       (int32_t)(position - 1024 * low) };
}

/* NULL after a refusal. */
static const struct qp_resize_tap *sample_axis(struct qp_op *op, struct mode mode, int32_t in,
                                               int32_t out)
{
	struct qp_resize_tap *samples = qp_op_table(op, out, sizeof(*samples));
	int32_t corner = mode.align_corners && out > 1;
	struct ratio ratio = { in - corner, out - corner };

	for (int32_t i = 0; samples && i < out; i++) {
		samples[i] =
			(mode.kernel == QP_RESIZE_NEAREST ? nearest : bilinear)(mode, ratio, i, in);
		if (samples[i].low >= in) {
			qp_record_refusal(
				op,
				"enlarging %d to %d makes TFLite Micro read outside its input, so "
				"no exact answer exists; enlarge in smaller steps",
				in, out);
			return NULL;
		}
	}
	return samples;
}

/* NULL after a refusal. */
static const struct qp_real_tap *sample_axis_in_float(struct qp_op *op, struct mode mode,
                                                      int32_t in, int32_t out)
{
	struct qp_real_tap *taps = qp_op_table(op, out, sizeof(*taps));
	const int32_t corner = mode.align_corners && out > 1;
	const float scale = (float)(in - corner) / (float)(out - corner);

	for (int32_t i = 0; taps && i < out; i++) {
		const float position = mode.half_pixel_centers ? ((float)i + 0.5f) * scale - 0.5f
		                                               : (float)i * scale;
		const int32_t low = qp_clamp((int64_t)floorf(position), 0, in - 1);

		taps[i] = (struct qp_real_tap){ low, qp_clamp((int64_t)ceilf(position), 0, in - 1),
			                        position - (float)low };
	}
	return taps;
}

static bool mix_in_float(struct qp_op *op, struct mode mode, const struct qp_resizing *sizes)
{
	const struct qp_real_resizing p = {
		sizes->batch,
		sizes->in,
		sizes->out,
		qp_tensor_type(op->in[0]),
		sample_axis_in_float(op, mode, sizes->in.height, sizes->out.height),
		sample_axis_in_float(op, mode, sizes->in.width, sizes->out.width),
	};

	return p.rows && p.columns &&
	       qp_op_emit(op, (struct qp_layer){ .kernel = QP_RESIZE_REAL, .real_resizing = p },
	                  op->in[0], NULL, op->out[0]);
}

/* The nearest neighbours along one axis, for elements wider than a byte. NULL after a refusal. */
static const struct qp_tensor *pick(struct qp_op *op, const struct qp_tensor *input, int axis,
                                    const struct qp_resize_tap *taps, int32_t count)
{
	int32_t *indices = input ? qp_op_table(op, count, sizeof(*indices)) : NULL;

	for (int32_t i = 0; indices && i < count; i++)
		indices[i] = taps[i].low;
	return indices ? qp_op_pick(op, input, axis, indices, count) : NULL;
}

static bool check_types(struct qp_op *op, struct mode mode)
{
	if (mode.kernel == QP_RESIZE_BILINEAR && op->in[0]->type == QPLUG_INT16)
		return qp_refuse_type(op, op->in[0]);
	return qp_op_quantized_or_real(op, op->in[0]);
}

static bool resize(struct qp_op *op, struct mode mode)
{
	const struct qp_tensor *input = op->in[0], *size = op->in[1];

	if (!check_types(op, mode) || !qp_op_rank(op, input, 4) ||
	    !qp_op_integers(op, size, "size", 2))
		return false;

	struct qp_layer layer = { .kernel = mode.kernel,
		                  .resizing = { .batch = input->shape[0],
		                                .in = qp_extent_of(input) } };
	struct qp_resizing *p = &layer.resizing;

	p->out = (struct qp_extent){ qp_integer_at(size, 0), qp_integer_at(size, 1),
		                     p->in.channels };
	if (!qp_op_result(op, op->out[0],
	                  (struct qp_shape){
				  4, { p->batch, p->out.height, p->out.width, p->out.channels } }))
		return false;
	if (mode.kernel == QP_RESIZE_BILINEAR && op->authority != QP_BY_TFLITE_MICRO)
		return mix_in_float(op, mode, p);
	p->rows = sample_axis(op, mode, p->in.height, p->out.height);
	p->columns = p->rows ? sample_axis(op, mode, p->in.width, p->out.width) : NULL;
	if (!p->columns || input->type == QPLUG_INT8)
		return p->columns && qp_op_emit(op, layer, input, NULL, op->out[0]);
	input = pick(op, pick(op, input, 2, p->columns, p->out.width), 1, p->rows, p->out.height);
	return input && qp_op_alias(op, input, op->out[0]);
}

static bool lower_resize_nearest(struct qp_op *op)
{
	enum {
		ALIGN_CORNERS,
		HALF_PIXEL_CENTERS
	};

	return resize(op, (struct mode){ QP_RESIZE_NEAREST, qp_option_byte(op, ALIGN_CORNERS),
	                                 qp_option_byte(op, HALF_PIXEL_CENTERS) });
}

static bool lower_resize_bilinear(struct qp_op *op)
{
	enum {
		ALIGN_CORNERS = 2,
		HALF_PIXEL_CENTERS
	};
	struct mode mode = { QP_RESIZE_BILINEAR, qp_option_byte(op, ALIGN_CORNERS),
		             qp_option_byte(op, HALF_PIXEL_CENTERS) };

	if (mode.align_corners && mode.half_pixel_centers)
		return qp_refuse(
			op,
			"align_corners and half_pixel_centers exclude each other; set only one");
	return resize(op, mode);
}

const struct qp_operator_kind qp_resize_operators[] = {
	{ "RESIZE_BILINEAR", { 2, 2 }, .lower = lower_resize_bilinear, .options_type = 15 },
	{ "RESIZE_NEAREST_NEIGHBOR", { 2, 2 }, .lower = lower_resize_nearest, .options_type = 74 },
	{ 0 },
};
