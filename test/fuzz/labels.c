/* Any bytes as a label file, as a model's metadata, and as the archive on a model's end. */
#include <stdlib.h>
#include <string.h>

#include "plugin/pack/labels.h"
#include "plugin/pack/picture.h"

#define MAX_CLASSES 6

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void parse(const uint8_t *data, size_t size, size_t classes)
{
	struct qp_problems notes = { 0 }, problems = { 0 };
	json_t *labels = qp_labels_parse((struct qp_label_file){ "fuzz", (const char *)data, size },
	                                 classes, &notes, &problems);

	if (labels ? json_array_size(labels) != classes || problems.count : problems.count != 1)
		__builtin_trap();
	json_decref(labels);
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
		.outputs = &(struct qp_port){ .tensor = 1 },
		.input_count = 1,
		.file = data,
		.file_bytes = size,
		.metadata = &(struct qp_metadata){ "TFLITE_METADATA", data, size },
		.metadata_count = metadata_count,
	};
	const struct qp_embedded embedded = qp_metadata_read(&graph);
	struct qp_problems said = { 0 };
	json_t *manifest = json_object();

	qp_labels_describe(manifest, &graph, NULL, &embedded, &said, &said);
	qp_picture_describe(manifest, &graph, &(struct qp_pack_options){ 0 }, &embedded, &said,
	                    &said);
	if (!json_object_get(manifest, "picture") == !json_object_get(manifest, "no_picture"))
		__builtin_trap();
	json_decref(manifest);
	qp_problems_release(&said);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	for (size_t classes = 1; classes <= MAX_CLASSES; classes++)
		parse(data, size, classes);
	embed(data, size, 0);
	embed(data, size, 1);
	return 0;
}
