/* From a file to a model: what the file is, its metadata, and the order of reading. */
#include <string.h>

#include "plugin/pack/support/model_bytes.h"
#include "plugin/pack/support/model_limits.h"
#include "plugin/pack/tflite/reader.h"

enum {
	SCHEMA_VERSION = 3,
	MAX_METADATA = 256
};

static void read_metadata(const struct qp_reader *r)
{
	struct qp_tflite *model = r->model;
	struct qp_vector entries = qp_table_vector(r->root, MODEL_METADATA, 4);

	model->metadata_count = entries.count < MAX_METADATA ? (int)entries.count : MAX_METADATA;
	model->metadata =
		qp_allocate(r->memory, (size_t)model->metadata_count, sizeof(*model->metadata));
	for (int i = 0; i < model->metadata_count; i++) {
		struct qp_table entry = qp_vector_table(entries, (size_t)i);
		struct qp_vector data = qp_read_buffer(r, entry, ENTRY_INDEX);

		model->metadata[i] = (struct qp_metadata){ qp_read_name(r, entry, ENTRY_NAME),
			                                   data.data, data.count };
	}
}

/* Names the files that people most often have in place of a model. */
static const char *describe_stranger(const struct qp_flatbuffer *file)
{
	static const char keras[] = "it is an archive or a Keras model; unpack or convert it first";
	static const char download[] =
		"it is a web page or a Git LFS pointer; download the file itself";
	static const struct {
		const char *start, *description;
	} kinds[] = {
		{ "\177ELF",
		  "it is an ELF file, perhaps a plugin; give the model that it was packed from" },
		{ "PK\3\4", keras },
		{ "\211HDF", keras },
		{ "\37\213", keras },
		{ "<", download },
		{ "\n\n", download },
		{ "version https", download },
	};

	for (size_t i = 0; i < sizeof(kinds) / sizeof(*kinds); i++) {
		size_t length = strlen(kinds[i].start);

		if (file->size >= length && memcmp(file->bytes, kinds[i].start, length) == 0)
			return kinds[i].description;
	}
	return file->size ? "it lacks the identifier TFL3; give a .tflite file"
	                  : "the file is empty";
}

static struct qp_tflite *parse(const void *bytes, size_t size, struct qplug_packing packing,
                               struct qp_arena *memory, struct qp_problems *problems)
{
	struct qp_tflite *model = qp_allocate(memory, 1, sizeof(*model));
	struct qp_reader r = { .model = model, .memory = memory };

	model->packing = packing;
	model->file = (struct qp_flatbuffer){ .bytes = bytes, .size = size };
	r.root = qp_flatbuffer_root(&model->file, "TFL3");
	if (!r.root.position && !model->file.damaged) {
		qp_problem(problems, "not a TFLite model: %s", describe_stranger(&model->file));
		return NULL;
	}
	int64_t version = qp_table_integer(r.root, MODEL_VERSION, 4, 0);
	read_metadata(&r);
	if (!qp_choose_signature(&r, problems) ||
	    !qp_read_subgraph(&r, r.subgraph, &model->operator_count, problems))
		return NULL;
	qp_read_ports(&r);
	if (!qp_read_variables(&r, problems))
		return NULL;
	if (model->file.damaged || !r.subgraph.position)
		qp_problem(problems, QP_DAMAGED_MODEL);
	else if (version != SCHEMA_VERSION)
		qp_problem(problems,
		           "the model has schema version %d, expected %d; convert it again",
		           (int)version, SCHEMA_VERSION);
	else if (qp_tflite_choose_ports(model, memory, problems))
		return model;
	return NULL;
}

struct qp_tflite *qp_tflite_read(const void *bytes, size_t size, struct qplug_packing packing,
                                 struct qp_arena *memory, struct qp_problems *problems)
{
	if (!qp_within_limit(problems, size, QP_MAX_MODEL_BYTES, "bytes"))
		return NULL;
	return parse(qp_duplicate(memory, bytes, size), size, packing, memory, problems);
}

struct qp_tflite *qp_tflite_open(const char *path, struct qplug_packing packing,
                                 struct qp_arena *memory, struct qp_problems *problems)
{
	size_t size;
	const void *bytes = qp_read_model(path, &size, memory, problems);
	struct qp_tflite *model = bytes ? parse(bytes, size, packing, memory, problems) : NULL;

	if (model)
		model->path = path;
	return model;
}
