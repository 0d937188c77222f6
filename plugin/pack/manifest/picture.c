#include "plugin/pack/manifest/picture.h"

#include <internal/manifest_keys.h>
#include <internal/output_kind.h>
#include <math.h>

#define RANGE_TOLERANCE 0.02
#define ADVICE "give the model with the --mean and --std used in training"
/* A picture with fewer shades than this is lost, whatever the model. */
#define FEWEST_SHADES 16
#define YOLO_PAD_SHADE 114

/* The real values that the input can hold; both 0 if nothing says. */
struct real_range {
	double low, high;
};

bool qp_picture_geometry(const struct qp_graph *graph, struct qplug_picture *picture)
{
	if (graph->input_count != 1)
		return false;

	const struct qp_tensor *input = &graph->tensors[graph->inputs[0].tensor];

	if (!(input->type == QPLUG_INT8 || input->type == QPLUG_UINT8 ||
	      input->type == QPLUG_INT16 || input->type == QPLUG_FLOAT32) ||
	    (input->rank != 3 && (input->rank != 4 || input->shape[0] != 1)))
		return false;

	const int32_t *shape = input->shape + input->rank - 3;

	const bool channels_last = shape[2] == 1 || shape[2] == 3;

	picture->height = shape[channels_last ? 0 : 1];
	picture->width = shape[channels_last ? 1 : 2];
	picture->channels = shape[channels_last ? 2 : 0];
	picture->channels_first = !channels_last && picture->channels > 1;
	return picture->width > 1 && picture->height > 1 &&
	       (picture->channels == 1 || picture->channels == 3);
}

static struct real_range span(double scale, int first_less_zero)
{
	return (struct real_range){ scale * first_less_zero,
		                    scale * (first_less_zero + UINT8_MAX) };
}

static struct real_range find_range(const struct qp_graph *graph)
{
	const struct qp_tensor *input = &graph->tensors[graph->inputs[0].tensor];
	int tensor = input->storage;

	if (input->type == QPLUG_INT16)
		return (struct real_range){ (double)input->scale * INT16_MIN,
			                    (double)input->scale * INT16_MAX };
	if (input->type != QPLUG_FLOAT32)
		return span(input->scale,
		            (input->type == QPLUG_INT8 ? INT8_MIN : 0) - input->zero_point);
	/* A float input has the range of the QUANTIZE that reads it, perhaps after a transpose. */
	for (int i = 0; i < graph->layer_count; i++) {
		const struct qp_layer *layer = &graph->layers[i];

		if (layer->inputs[0] == tensor && layer->kernel == QP_QUANTIZE)
			return span(layer->convert.scale, INT8_MIN - layer->convert.zero);
		if (layer->inputs[0] == tensor && layer->kernel == QP_COPY)
			tensor = layer->outputs[0];
	}
	return (struct real_range){ 0 };
}

static bool is_usual(struct real_range range)
{
	static const struct real_range usual[] = { { 0, 1 }, { -1, 1 }, { 0, 255 } };

	for (size_t i = 0; i < sizeof(usual) / sizeof(*usual); i++)
		if (fabs(range.low - usual[i].low) <= RANGE_TOLERANCE * usual[i].high &&
		    fabs(range.high - usual[i].high) <= RANGE_TOLERANCE * usual[i].high)
			return true;
	return false;
}

static bool suits(const float *values, int count, int channels, float above)
{
	if (count != 1 && count != 3)
		return false;
	for (int i = 0; i < count; i++)
		if (!isfinite(values[i]) || values[i] <= above ||
		    (channels == 1 && values[i] != values[0]))
			return false;
	return true;
}

static bool set_normalization(struct qplug_picture *picture, const struct qp_normalization *values)
{
	const int channels = (int)picture->channels;

	if (!suits(values->mean, values->mean_count, channels, -INFINITY) ||
	    !suits(values->std, values->std_count, channels, 0))
		return false;
	for (int i = 0; i < channels; i++) {
		picture->mean[i] = values->mean[values->mean_count == 1 ? 0 : i];
		picture->std[i] = values->std[values->std_count == 1 ? 0 : i];
	}
	picture->normalized = true;
	return true;
}

static struct real_range pixel_range(const struct qp_normalization *values)
{
	return (struct real_range){ -values->mean[0] / values->std[0],
		                    (UINT8_MAX - values->mean[0]) / values->std[0] };
}

static double overlap(struct real_range a, struct real_range b)
{
	return fmin(a.high, b.high) - fmax(a.low, b.low);
}

/* The usual slips: values in 0..1 units, or values for a model with another range. */
static bool keeps_shades(const struct qp_normalization *values, struct real_range range)
{
	const struct real_range pixels = pixel_range(values);
	const double widest = fmax(pixels.high - pixels.low, range.high - range.low);

	return range.low == range.high ||
	       overlap(pixels, range) / widest * UINT8_MAX >= FEWEST_SHADES;
}

static void note_clipping(const struct qp_normalization *values, struct real_range range,
                          struct qp_problems *notes)
{
	const struct real_range pixels = pixel_range(values);

	if (range.low < range.high && overlap(pixels, range) < (pixels.high - pixels.low) / 2)
		qp_problem(notes,
		           "most pixels will be clipped: this mean and std give %.3g..%.3g, and "
		           "the input holds %.3g..%.3g",
		           pixels.low, pixels.high, range.low, range.high);
}

/* The values that turn p into the byte p - 128. */
static struct qp_normalization filling(struct real_range range)
{
	const double std = UINT8_MAX / (range.high - range.low);

	return (struct qp_normalization){ { (float)(0 - range.low * std) }, { (float)std }, 1, 1 };
}

/* An int16 input that reaches 255 takes 0..255. One that reaches 1 may take 0..1 or -1..1. */
static bool holds_pixels(const struct qp_tensor *input)
{
	return input->type == QPLUG_INT16 &&
	       fabs((double)input->scale * INT16_MAX / UINT8_MAX - 1) <= RANGE_TOLERANCE;
}

/* Says how pixels become values, or returns why that is not known. */
static const char *choose_values(struct qplug_picture *picture,
                                 const struct qp_manifest_source *source)
{
	const struct qp_graph *graph = source->graph;
	const struct qp_tensor *input = &graph->tensors[graph->inputs[0].tensor];
	const struct qp_embedded *embedded = source->embedded;
	const struct qp_normalization *stored = &embedded->normalization;
	const struct real_range range = find_range(graph);

	if (embedded->damaged || stored->mean_count || stored->std_count) {
		if (!set_normalization(picture, stored) || !keeps_shades(stored, range))
			return "the model's metadata gives no usable mean and "
			       "standard deviation; " ADVICE;
		note_clipping(stored, range, source->notes);
		return NULL;
	}
	if (holds_pixels(input)) {
		set_normalization(picture, &(struct qp_normalization){ { 0 }, { 1 }, 1, 1 });
		return NULL;
	}
	if (range.low == range.high || input->type == QPLUG_INT16)
		return "nothing in the model says how pixels become values; " ADVICE
		       ", such as --mean 0 --std 255 for 0..1, or --mean 127.5 --std 127.5 for "
		       "-1..1";

	const struct qp_normalization values = filling(range);

	if (!is_usual(range))
		return qp_format(source->memory,
		                 "the input's range, %.3g..%.3g, does not say how pixels become "
		                 "values; " ADVICE
		                 " (--mean %.4g --std %.4g would fill that range)",
		                 range.low, range.high, values.mean[0], values.std[0]);
	if (input->type == QPLUG_FLOAT32)
		set_normalization(picture, &values);
	return NULL;
}

/* Only a model that says nothing of places can do without the picture's edges. */
static void choose_resize(struct qplug_picture *picture, const struct qplug_model_info *info,
                          const struct qp_pack_options *options)
{
	for (size_t i = 0; !options->resize && i < info->output_count; i++) {
		const struct qplug_detector *detector = info->outputs[i].detector;

		if (detector ? detector->layout == QPLUG_LAYOUT_YOLOV5 ||
		                       detector->layout == QPLUG_LAYOUT_YOLOV8
		             : qp_yolo_by_shape(&info->outputs[i], picture).class_count) {
			picture->resize = QPLUG_RESIZE_PAD;
			picture->pad_shade = YOLO_PAD_SHADE;
		} else if (!qp_is_vector(&info->outputs[i]) &&
		           picture->resize == QPLUG_RESIZE_CROP) {
			picture->resize = QPLUG_RESIZE_SQUASH;
		}
	}
	for (unsigned i = 0; options->resize && qp_resize_name(i); i++)
		if (strcmp(qp_resize_name(i), options->resize) == 0)
			picture->resize = i;
	if (options->has_pad_shade) {
		picture->resize = QPLUG_RESIZE_PAD;
		picture->pad_shade = options->pad_shade;
	}
}

bool qp_picture_describe(struct qplug_model_info *info, const struct qp_manifest_source *source)
{
	static const char no_picture[] =
		"the model does not have one input in the shape of a grey or RGB picture";
	const struct qp_graph *graph = source->graph;
	const struct qp_pack_options *options = source->options;
	struct qp_problems *problems = source->problems;
	const struct qp_normalization *given = &options->normalization;
	struct qplug_picture *picture = qp_allocate(source->memory, 1, sizeof(*picture));
	const char *stated = options->resize          ? "--resize"
	                     : options->has_pad_shade ? "--pad"
	                     : options->bgr           ? "--bgr"
	                                              : NULL;

	if (!qp_picture_geometry(graph, picture)) {
		info->no_picture = qp_format(source->memory, "%s; give it tensors, as .npy or .bin",
		                             no_picture);
		return !(given->mean_count || stated) ||
		       qp_problem(problems, "%s; leave out %s", no_picture,
		                  stated ? stated : "--mean and --std");
	}

	if (options->bgr && picture->channels == 1)
		return qp_problem(problems, "the model takes grey pictures; leave out --bgr");
	picture->bgr = options->bgr;
	choose_resize(picture, info, options);
	info->picture = picture;
	if (given->mean_count) {
		if (!set_normalization(picture, given))
			return qp_problem(problems, "the model takes grey pictures; give --mean "
			                            "and --std one value each");
		const struct real_range range = find_range(graph), pixels = pixel_range(given);

		if (!keeps_shades(given, range))
			return qp_problem(
				problems,
				"--mean and --std turn pixels into %.3g..%.3g, but the input holds "
				"%.3g..%.3g, which would leave a picture almost no shades; give "
				"the values used in training, in 0..255 units",
				pixels.low, pixels.high, range.low, range.high);
		note_clipping(given, range, source->notes);
		return true;
	}

	info->no_picture = choose_values(picture, source);
	if (!info->no_picture)
		return true;
	info->picture = NULL;
	return !stated || qp_problem(problems, "%s has no effect: %s", stated, info->no_picture);
}
