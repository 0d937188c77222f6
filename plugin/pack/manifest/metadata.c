#include "plugin/pack/manifest/metadata.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <unzip.h>

#include "plugin/pack/tflite/flatbuffer.h"

/* Field numbers and values from TFLite's metadata_schema.fbs. */
enum {
	MODEL_SUBGRAPHS = 3,
	SUBGRAPH_INPUTS = 2,
	SUBGRAPH_OUTPUTS = 3,
	TENSOR_PROCESS_UNITS = 4,
	TENSOR_FILES = 6,
	UNIT_OPTIONS_TYPE = 0,
	UNIT_OPTIONS = 1,
	NORMALIZATION_MEAN = 0,
	NORMALIZATION_STD = 1,
	FILE_NAME = 0,
	FILE_TYPE = 2,

	OPTIONS_TYPE_NORMALIZATION = 1,
	FILE_TYPE_AXIS_LABELS = 2,
	FILE_TYPE_VALUE_LABELS = 3,
};

static struct qp_table first_of(struct qp_table table, int field)
{
	return qp_vector_table(qp_table_vector(table, field, 4), 0);
}

/* The first table in a list whose one-byte field `key` has this value; absent if there is none. */
static struct qp_table find_table(struct qp_vector list, int key, int value)
{
	for (size_t i = 0; i < list.count; i++)
		if (qp_table_integer(qp_vector_table(list, i), key, 1, 0) == value)
			return qp_vector_table(list, i);
	return (struct qp_table){ .buffer = list.buffer };
}

static int read_values(struct qp_table options, int field, float values[3])
{
	const struct qp_vector vector = qp_table_vector(options, field, sizeof(float));

	for (int i = 0; i < 3; i++)
		values[i] = qp_vector_float(vector, i);
	return (int)vector.count;
}

/* Of the first file of that type, if there is one. False if it is too long. */
static bool copy_name(struct qp_vector files, int type, char text[static QP_ZIPPED_NAME_BYTES])
{
	const struct qp_vector name =
		qp_table_vector(find_table(files, FILE_TYPE, type), FILE_NAME, 1);

	if (name.count && name.count < QP_ZIPPED_NAME_BYTES)
		*(char *)mempcpy(text, name.data, name.count) = '\0';
	return name.count < QP_ZIPPED_NAME_BYTES;
}

static void read_schema(const struct qp_metadata *metadata, size_t subgraph_index,
                        struct qp_embedded *embedded)
{
	struct qp_flatbuffer buffer = { .bytes = metadata->data, .size = metadata->bytes };
	const struct qp_table root = qp_flatbuffer_root(&buffer, "M001");
	const struct qp_table subgraph =
		qp_vector_table(qp_table_vector(root, MODEL_SUBGRAPHS, 4), subgraph_index);
	const struct qp_table unit = find_table(
		qp_table_vector(first_of(subgraph, SUBGRAPH_INPUTS), TENSOR_PROCESS_UNITS, 4),
		UNIT_OPTIONS_TYPE, OPTIONS_TYPE_NORMALIZATION);
	const struct qp_table options = qp_table_child(unit, UNIT_OPTIONS);
	const struct qp_vector outputs = qp_table_vector(subgraph, SUBGRAPH_OUTPUTS, 4);
	struct qp_normalization *normalization = &embedded->normalization;

	normalization->mean_count = read_values(options, NORMALIZATION_MEAN, normalization->mean);
	normalization->std_count = read_values(options, NORMALIZATION_STD, normalization->std);
	for (size_t i = 0; i < outputs.count && i < QPLUG_ABI_MAX_BINDINGS; i++) {
		const struct qp_vector files =
			qp_table_vector(qp_vector_table(outputs, i), TENSOR_FILES, 4);

		embedded->damaged |=
			!copy_name(files, FILE_TYPE_AXIS_LABELS, embedded->label_files[i]) ||
			!copy_name(files, FILE_TYPE_VALUE_LABELS, embedded->value_label_file);
	}
	if (buffer.damaged || !root.position || embedded->damaged)
		*embedded = (struct qp_embedded){ .damaged = true };
}

static void *open_model(void *opaque, const char *name, int mode)
{
	const struct qp_graph *graph = opaque;

	(void)name;
	(void)mode;
	return fmemopen((void *)graph->file, graph->file_bytes, "r");
}

static unzFile open_archive(const struct qp_graph *graph)
{
	zlib_filefunc_def functions;

	fill_fopen_filefunc(&functions);
	functions.zopen_file = open_model;
	functions.opaque = (void *)graph;
	return unzOpen2("", &functions);
}

/* Not label_colors.txt, which has a line for each class too, nor what macOS adds to an archive. */
static bool names_labels(const char *path)
{
	static const char *const patterns[] = { "*labels*",     "*label",      "*label.*",
		                                "*labelmap*",   "*label?map*", "*label?list*",
		                                "*label?names*" };
	const char *name = basename(path);

	for (size_t i = 0; i < sizeof(patterns) / sizeof(*patterns); i++)
		if (fnmatch(patterns[i], name, FNM_CASEFOLD | FNM_PERIOD) == 0)
			return true;
	return false;
}

/* A model may have labels zipped on and no metadata that names them. */
static void find_unnamed_labels(const struct qp_graph *graph, struct qp_embedded *embedded)
{
	unzFile archive = open_archive(graph);
	char name[QP_ZIPPED_NAME_BYTES] = "";
	unz_file_info info;
	int found = 0;

	if (!archive)
		return;
	for (int status = unzGoToFirstFile(archive); status == UNZ_OK;
	     status = unzGoToNextFile(archive))
		if (unzGetCurrentFileInfo(archive, &info, name, sizeof(name) - 1, NULL, 0, NULL,
		                          0) == UNZ_OK &&
		    names_labels(name) && !found++)
			memcpy(embedded->loose_label_file, name, sizeof(name));
	if (found > 1)
		embedded->loose_label_file[0] = '\0';
	unzClose(archive);
}

struct qp_embedded qp_metadata_read(const struct qp_graph *graph)
{
	struct qp_embedded embedded = { 0 };

	for (int i = 0; i < graph->metadata_count; i++) {
		if (strcmp(graph->metadata[i].name, "TFLITE_METADATA") == 0) {
			read_schema(&graph->metadata[i], graph->subgraph_index, &embedded);
			return embedded;
		}
	}
	find_unnamed_labels(graph, &embedded);
	return embedded;
}

char *qp_metadata_unzip(const struct qp_graph *graph, const char *name, size_t limit, size_t *bytes,
                        struct qp_arena *memory)
{
	unzFile archive = open_archive(graph);
	unz_file_info info;
	char *data = NULL;

	if (!archive)
		return NULL;
	if (unzLocateFile(archive, name, 1) == UNZ_OK &&
	    unzGetCurrentFileInfo(archive, &info, NULL, 0, NULL, 0, NULL, 0) == UNZ_OK &&
	    info.uncompressed_size <= limit && unzOpenCurrentFile(archive) == UNZ_OK) {
		*bytes = info.uncompressed_size;
		data = qp_allocate(memory, *bytes, 1);

		bool whole = unzReadCurrentFile(archive, data, *bytes) == (int)*bytes;

		/* Closing checks the CRC. */
		if (unzCloseCurrentFile(archive) != UNZ_OK || !whole)
			data = NULL;
	}
	unzClose(archive);
	return data;
}
