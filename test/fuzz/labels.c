/* Any bytes as a label file, as a model's metadata, and as the archive on a model's end. */
#include <stdlib.h>
#include <string.h>

#include "plugin/pack/manifest/labels/file.h"
#include "plugin/pack/manifest/outputs.h"
#include "plugin/pack/manifest/picture.h"

#define MAX_CLASSES 6

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void parse(const uint8_t *data, size_t size, uint32_t classes, bool for_detector)
{
	const struct qp_label_file file = { "fuzz", (const char *)data, size };
	const struct qplug_detector detector = { .class_count = classes };
	struct qp_problems notes = { 0 }, problems = { 0 };
	struct qplug_tensor output = { .detector = for_detector ? &detector : NULL };
	const bool read =
		for_detector
			? qp_object_labels_parse(file, &output, &notes.memory, &notes, &problems)
			: qp_labels_parse(file, classes, &output, &notes.memory, &notes, &problems);

	if (read ? !output.labels[classes - 1] || problems.count : problems.count != 1)
		__builtin_trap();
	qp_problems_release(&notes);
	qp_problems_release(&problems);
}

static void embed(const uint8_t *data, size_t size, int metadata_count)
{
	struct qp_tensor tensors[] = {
		{ .rank = 4, .shape = { 1, 2, 2, 3 }, .bytes = 12, .scale = 1 },
		{ .rank = 1, .shape = { 2 }, .bytes = 2 },
	};
	const struct qp_graph graph = {
		.tensors = tensors,
		.inputs = &(struct qp_port){ .tensor = 0 },
		.outputs = &(struct qp_port){ "scores", 1 },
		.input_count = 1,
		.output_count = 1,
		.file = data,
		.file_bytes = size,
		.metadata = &(struct qp_metadata){ "TFLITE_METADATA", data, size },
		.metadata_count = metadata_count,
	};
	const struct qp_embedded embedded = qp_metadata_read(&graph);
	struct qp_problems said = { 0 };
	const struct qp_manifest_source source = { &graph,    &(struct qp_pack_options){ 0 },
		                                   &embedded, &said.memory,
		                                   &said,     &said };
	struct qplug_tensor output = { "scores", .rank = 1, .shape = { 2 }, .elements = 2 };
	struct qplug_model_info info = { 0 };

	/* Nothing that a model carries may get it refused. */
	if (!qp_outputs_describe(&info, &output, &source))
		__builtin_trap();
	qp_picture_describe(&info, &source);
	if (!info.picture == !info.no_picture)
		__builtin_trap();
	qp_problems_release(&said);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	for (uint32_t classes = 1; classes <= MAX_CLASSES; classes++)
		parse(data, size, classes, false);
	parse(data, size, 2, true);
	embed(data, size, 0);
	embed(data, size, 1);
	return 0;
}
