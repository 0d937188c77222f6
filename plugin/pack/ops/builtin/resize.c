/* Resizing. Where each output row and column comes from is worked out here, once. */
#include <math.h>

#include "plugin/kernels/plain/fixed_point.h"
#include "plugin/pack/ops/op.h"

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

static bool resize(struct qp_op *op, struct mode mode)
{
	const struct qp_tensor *input = op->in[0], *size = op->in[1];

	if (!qp_op_int8(op, input) || !qp_op_rank(op, input, 4) ||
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
	p->rows = sample_axis(op, mode, p->in.height, p->out.height);
	p->columns = p->rows ? sample_axis(op, mode, p->in.width, p->out.width) : NULL;
	return p->columns && qp_op_emit(op, layer, input, NULL, op->out[0]);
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
