#include "plugin/pack/manifest/detector.h"

#include <internal/manifest_keys.h>
#include <internal/output_kind.h>
#include <math.h>

#include "plugin/pack/manifest/picture.h"

#define FINEST_STRIDE 8

/* The layer that last changed an output's values, or NULL, and which of its results that is. */
struct origin {
	const struct qp_layer *layer;
	int result;
};

/* What a YOLO head gives for noise. */
struct probe {
	bool scores_fit; /* All lie from 0 to 1, and none follows the place as a keypoint would. */
	double farthest; /* of the centres' x */
};

static struct origin find_origin(const struct qp_graph *graph, int output)
{
	int tensor = graph->tensors[graph->outputs[output].tensor].storage;

	for (int i = graph->layer_count; i-- > 0;) {
		const struct qp_layer *layer = &graph->layers[i];

		for (int result = 0; result < layer->output_count; result++) {
			if (layer->outputs[result] != tensor)
				continue;
			if (!qp_operator_keeps_values(layer->operator_name))
				return (struct origin){ layer, result };
			tensor = layer->inputs[0];
		}
	}
	return (struct origin){ 0 };
}

enum qplug_activation qp_output_activation(const struct qp_graph *graph, int output)
{
	const struct qp_layer *layer = find_origin(graph, output).layer;

	return layer ? qp_activation_of(layer->operator_name) : QPLUG_ACTIVATION_OTHER;
}

struct qp_label_file qp_ultralytics_description(const struct qp_manifest_source *source)
{
	static const char *const names[] = { "metadata.json", "temp_meta.txt", "meta.txt" };
	struct qp_label_file file = { .name = "the model's own description" };

	for (size_t i = 0; !file.data && i < sizeof(names) / sizeof(*names); i++)
		file.data = qp_metadata_unzip(source->graph, names[i], QP_MAX_LABEL_BYTES,
		                              &file.bytes, source->memory);
	if (file.data && !memmem(file.data, file.bytes, "names", strlen("names")))
		file.data = NULL;
	return file;
}

/* Heads for poses, masks and turned boxes have a detector's shape, with more values. */
static bool states_other_task(const struct qp_manifest_source *source)
{
	const struct qp_label_file file = qp_ultralytics_description(source);
	const char *text =
		file.data ? qp_format(source->memory, "%.*s", (int)file.bytes, file.data) : "";
	const char *task =
		strstr(text, "'task':") ? strstr(text, "'task':") : strstr(text, "\"task\":");

	return task &&
	       strncmp(task + 7 + strspn(task + 7, " '\""), "detect", strlen("detect")) != 0;
}

/* Whatever order the exporter gave the four results, the operator has them in one. */
static struct qplug_detector find_ssd(const struct qp_graph *graph, int output)
{
	const struct origin boxes = find_origin(graph, output);
	struct qplug_detector detector = { .layout = QPLUG_LAYOUT_SSD };
	unsigned found = 0;

	if (!boxes.layer || boxes.layer->kernel != QP_SUPPRESS || boxes.result != QP_FOUND_BOXES ||
	    graph->tensors[graph->outputs[output].tensor].rank != 3)
		return detector;
	for (int i = 0; i < graph->output_count; i++) {
		const struct origin part = find_origin(graph, i);

		if (part.layer == boxes.layer && part.result != QP_FOUND_BOXES) {
			detector.parts[part.result - QP_FOUND_CLASSES] = i;
			found |= 1U << part.result;
		}
	}
	detector.part_count = __builtin_popcount(found);
	detector.class_count = detector.part_count == 3 ? boxes.layer->suppress.classes : 0;
	return detector;
}

static const uint8_t *answer_to_noise(const struct qp_graph *graph, int output,
                                      struct qp_arena *memory)
{
	void *noise = qp_allocate(memory, qp_graph_input_bytes(graph), 1);
	uint8_t *answer = qp_allocate(memory, qp_graph_output_bytes(graph), 1);

	qp_graph_noise(graph, 1, 1, noise);
	qp_graph_evaluate(graph, noise, answer);
	for (int i = 0; i < output; i++)
		answer += graph->tensors[graph->outputs[i].tensor].bytes;
	return answer;
}

static double real_value(const struct qplug_tensor *tensor, const uint8_t *data, size_t index)
{
	float real;

	if (!qplug_type_is_float(tensor->type))
		return (double)(qplug_integer_load(tensor->type, data, index) -
		                tensor->zero_point) *
		       tensor->scale;
	memcpy(&real, data + index * sizeof(real), sizeof(real));
	return real;
}

static struct probe probe_yolo(const struct qplug_tensor *output, int index,
                               const struct qplug_detector *detector, const struct qp_graph *graph)
{
	const bool in_columns = detector->layout == QPLUG_LAYOUT_YOLOV8;
	const size_t fields = output->shape[in_columns ? 1 : 2], count = output->elements / fields;
	const size_t columns = detector->width / FINEST_STRIDE;
	const size_t finest = columns * (detector->height / FINEST_STRIDE);
	const double slack = 0.01 + output->scale;
	struct qp_arena memory = { 0 };
	const uint8_t *data = answer_to_noise(graph, index, &memory);
	struct probe probe = { .scores_fit = true };

	for (size_t field = 0; field < fields; field++) {
		double slope = 0; /* the mean on the right, less that on the left */

		for (size_t i = 0; i < count; i++) {
			const double value = real_value(
				output, data, in_columns ? field * count + i : i * fields + field);

			if (field == 0)
				probe.farthest = fmax(probe.farthest, value);
			probe.scores_fit &= field < 4 || (value >= -slack && value <= 1 + slack);
			if (in_columns && i < finest)
				slope += (2 * (i % columns) < columns ? -2 : 2) * value /
				         (double)finest;
		}
		probe.scores_fit &= field < 4 || slope < 0.25;
	}
	qp_arena_free(&memory);
	return probe;
}

static bool keep(struct qplug_tensor *output, struct qplug_detector detector,
                 const struct qplug_picture *picture, struct qp_arena *memory)
{
	if (!detector.class_count || detector.class_count > QP_MAX_DETECTOR_CLASSES)
		return false;
	detector.width = picture->width;
	detector.height = picture->height;
	output->detector =
		memcpy(qp_allocate(memory, 1, sizeof(detector)), &detector, sizeof(detector));
	return true;
}

/* `asked` takes the user's word for what the values mean. */
static bool find_yolo(struct qplug_tensor *output, int index, const struct qplug_picture *picture,
                      bool asked, const struct qp_manifest_source *source)
{
	struct qplug_detector detector = qp_yolo_by_shape(output, picture);
	const bool narrow = qplug_type_bytes(output->type) == 1;

	if (!detector.class_count ||
	    (!asked && (source->graph->output_count > 1 || states_other_task(source) ||
	                (narrow && !qp_has_yolo_range(output)))))
		return false;

	const struct probe probe = probe_yolo(output, index, &detector, source->graph);

	detector.in_pixels = probe.farthest > 3;
	if (!asked &&
	    !(probe.scores_fit && (!detector.in_pixels || probe.farthest > picture->width / 4.0)))
		return false;
	return keep(output, detector, picture, source->memory);
}

void qp_detectors_find(struct qplug_tensor *outputs, const struct qp_manifest_source *source)
{
	struct qplug_picture picture = { 0 };

	if (!qp_picture_geometry(source->graph, &picture))
		return;
	for (int i = 0; i < source->graph->output_count; i++)
		if (!keep(&outputs[i], find_ssd(source->graph, i), &picture, source->memory))
			find_yolo(&outputs[i], i, &picture, false, source);
}

bool qp_detector_impose(struct qplug_tensor *output, int index,
                        const struct qp_manifest_source *source)
{
	const struct qplug_detector grid = { QPLUG_LAYOUT_FOMO,
		                             .class_count =
		                                     qp_layout_classes(output, QPLUG_LAYOUT_FOMO) };
	struct qplug_picture picture = { 0 };

	if (!qp_picture_geometry(source->graph, &picture))
		return qp_problem(source->problems,
		                  "the model takes no pictures, so it cannot give boxes");
	if (find_yolo(output, index, &picture, true, source) ||
	    (output->activation != QPLUG_ACTIVATION_OTHER &&
	     keep(output, grid, &picture, source->memory)))
		return true;
	return qp_problem(
		source->problems,
		"the output `%s` cannot be boxes: it is not from SSD's post-processing, a "
		"YOLOv5, YOLOv8 or YOLO11 head, or FOMO's grid of probabilities",
		output->name);
}

struct qplug_tensor *qp_detector_among(struct qplug_tensor *outputs,
                                       const struct qp_manifest_source *source)
{
	for (int i = 0; i < source->graph->output_count; i++)
		if (outputs[i].detector)
			return &outputs[i];
	return NULL;
}
