#include "plugin/pack/picture.h"

#include <math.h>

#define RANGE_TOLERANCE 0.02
#define ADVICE "pack it with the --mean and --std used in training"
/* A picture with fewer shades than this is lost, whatever the model. */
#define FEWEST_SHADES 16

struct geometry {
	int width, height, channels;
	bool channels_first;
};

/* The real values that the input can hold; both 0 if nothing says. */
struct range {
	double low, high;
};

static bool fits(struct geometry geometry)
{
	return geometry.width > 1 && geometry.height > 1 &&
	       (geometry.channels == 1 || geometry.channels == 3);
}

static bool find_geometry(const struct qp_graph *graph, struct geometry *geometry)
{
	const struct qp_tensor *input = &graph->tensors[graph->inputs[0].tensor];

	if (graph->input_count != 1 || input->type == QP_INT32 || input->type == QP_INT64 ||
	    (input->rank != 3 && (input->rank != 4 || input->shape[0] != 1)))
		return false;

	const int32_t *shape = input->shape + input->rank - 3;

	*geometry = (struct geometry){ shape[1], shape[0], shape[2], .channels_first = false };
	if (shape[2] != 1 && shape[2] != 3)
		*geometry = (struct geometry){ shape[2], shape[1], shape[0], shape[0] > 1 };
	return fits(*geometry);
}

static struct range span(double scale, int first_less_zero)
{
	return (struct range){ scale * first_less_zero, scale * (first_less_zero + UINT8_MAX) };
}

static struct range find_range(const struct qp_graph *graph)
{
	const struct qp_tensor *input = &graph->tensors[graph->inputs[0].tensor];
	int tensor = input->storage;

	if (input->type != QP_FLOAT32)
		return span(input->scale,
		            (input->type == QP_INT8 ? INT8_MIN : 0) - input->zero_point);
	/* A float input has the range of the QUANTIZE that reads it, perhaps after a transpose. */
	for (int i = 0; i < graph->layer_count; i++) {
		const struct qp_layer *layer = &graph->layers[i];

		if (layer->inputs[0] == tensor && layer->kernel == QP_QUANTIZE)
			return span(layer->convert.scale, INT8_MIN - layer->convert.zero);
		if (layer->inputs[0] == tensor && layer->kernel == QP_COPY)
			tensor = layer->output;
	}
	return (struct range){ 0 };
}

static bool is_usual(struct range range)
{
	static const struct range usual[] = { { 0, 1 }, { -1, 1 }, { 0, 255 } };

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

static json_t *for_each_channel(const float *values, int count, int channels)
{
	json_t *list = json_array();

	for (int i = 0; i < channels; i++)
		json_array_append_new(list, json_real(values[count == 1 ? 0 : i]));
	return list;
}

static bool set_normalization(json_t *picture, const struct qp_normalization *values, int channels)
{
	if (!suits(values->mean, values->mean_count, channels, -INFINITY) ||
	    !suits(values->std, values->std_count, channels, 0))
		return false;
	json_object_set_new(picture, "mean",
	                    for_each_channel(values->mean, values->mean_count, channels));
	json_object_set_new(picture, "std",
	                    for_each_channel(values->std, values->std_count, channels));
	return true;
}

static struct range pixel_range(const struct qp_normalization *values)
{
	return (struct range){ -values->mean[0] / values->std[0],
		               (UINT8_MAX - values->mean[0]) / values->std[0] };
}

static double overlap(struct range a, struct range b)
{
	return fmin(a.high, b.high) - fmax(a.low, b.low);
}

/* The usual slips: values in 0..1 units, or values for a model with another range. */
static bool keeps_shades(const struct qp_normalization *values, struct range range)
{
	const struct range pixels = pixel_range(values);
	const double widest = fmax(pixels.high - pixels.low, range.high - range.low);

	return range.low == range.high ||
	       overlap(pixels, range) / widest * UINT8_MAX >= FEWEST_SHADES;
}

static void note_clipping(const struct qp_normalization *values, struct range range,
                          struct qp_problems *notes)
{
	const struct range pixels = pixel_range(values);

	if (range.low < range.high && overlap(pixels, range) < (pixels.high - pixels.low) / 2)
		qp_problem(notes,
		           "most pixels will be clipped: this mean and std give %.3g..%.3g, and "
		           "the input holds %.3g..%.3g",
		           pixels.low, pixels.high, range.low, range.high);
}

/* The values that turn p into the byte p - 128. */
static struct qp_normalization filling(struct range range)
{
	const double std = UINT8_MAX / (range.high - range.low);

	return (struct qp_normalization){ { (float)(0 - range.low * std) }, { (float)std }, 1, 1 };
}

/* Says how pixels become values, or returns why that is not known. */
static json_t *choose_values(json_t *picture, const struct qp_graph *graph, int channels,
                             const struct qp_embedded *embedded, struct qp_problems *notes)
{
	const struct qp_normalization *stored = &embedded->normalization;
	const struct range range = find_range(graph);

	if (embedded->damaged || stored->mean_count || stored->std_count) {
		if (!set_normalization(picture, stored, channels) || !keeps_shades(stored, range))
			return json_string("the model's metadata gives no usable mean and "
			                   "standard deviation; " ADVICE);
		note_clipping(stored, range, notes);
		return NULL;
	}
	if (range.low == range.high)
		return json_string("nothing in the model says how pixels become values; " ADVICE);

	const struct qp_normalization values = filling(range);

	if (!is_usual(range))
		return json_sprintf("the input's range, %.3g..%.3g, does not say how pixels become "
		                    "values; " ADVICE
		                    " (--mean %.4g --std %.4g would fill that range)",
		                    range.low, range.high, values.mean[0], values.std[0]);
	if (graph->tensors[graph->inputs[0].tensor].type == QP_FLOAT32)
		set_normalization(picture, &values, channels);
	return NULL;
}

bool qp_picture_describe(json_t *manifest, const struct qp_graph *graph,
                         const struct qp_pack_options *options, const struct qp_embedded *embedded,
                         struct qp_problems *notes, struct qp_problems *problems)
{
	static const char no_picture[] =
		"the model does not have one input in the shape of a grey or RGB picture";
	const struct qp_normalization *given = &options->normalization;
	struct geometry geometry;

	if (!find_geometry(graph, &geometry)) {
		json_object_set_new(
			manifest, "no_picture",
			json_sprintf("%s; give it tensors, as .npy or .bin", no_picture));
		return !(given->mean_count || options->resize) ||
		       qp_problem(problems, "%s; leave out --mean, --std and --resize", no_picture);
	}

	json_t *picture = json_pack("{si si si ss ss}", "width", geometry.width, "height",
	                            geometry.height, "channels", geometry.channels, "layout",
	                            geometry.channels_first ? "chw" : "hwc", "resize",
	                            options->resize ? options->resize : "crop");

	json_object_set_new(manifest, "picture", picture);
	if (given->mean_count) {
		if (!set_normalization(picture, given, geometry.channels))
			return qp_problem(problems, "the model takes grey pictures; give --mean "
			                            "and --std one value each");
		const struct range range = find_range(graph), pixels = pixel_range(given);

		if (!keeps_shades(given, range))
			return qp_problem(
				problems,
				"--mean and --std turn pixels into %.3g..%.3g, but the input holds "
				"%.3g..%.3g, which would leave a picture almost no shades; give "
				"the values used in training, in 0..255 units",
				pixels.low, pixels.high, range.low, range.high);
		note_clipping(given, range, notes);
		return true;
	}

	json_t *reason = choose_values(picture, graph, geometry.channels, embedded, notes);

	if (!reason)
		return true;
	json_object_del(manifest, "picture");
	json_object_set_new(manifest, "no_picture", reason);
	return !options->resize ||
	       qp_problem(problems, "--resize has no effect: %s", json_string_value(reason));
}
