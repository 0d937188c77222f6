#include "plugin/pack/tflite/tflite.h"

#include <errno.h>
#include <string.h>

#include "plugin/kernels/plain/fixed_point.h"
#include "plugin/pack/support/files.h"
#include "plugin/pack/support/intern.h"
#include "plugin/pack/support/model_limits.h"

/* Field numbers, table by table. */
enum {
	MODEL_VERSION = 0,
	MODEL_CODES = 1,
	MODEL_SUBGRAPHS = 2,
	MODEL_BUFFERS = 4,
	MODEL_METADATA = 6,
	MODEL_SIGNATURES = 7
};
enum {
	SUBGRAPH_TENSORS,
	SUBGRAPH_INPUTS,
	SUBGRAPH_OUTPUTS,
	SUBGRAPH_OPERATORS
};
enum {
	TENSOR_SHAPE = 0,
	TENSOR_TYPE = 1,
	TENSOR_BUFFER = 2,
	TENSOR_NAME = 3,
	TENSOR_QUANTIZATION = 4,
	TENSOR_VARIABLE = 5,
	TENSOR_SPARSITY = 6,
	TENSOR_SIGNATURE = 7,
	TENSOR_HAS_RANK = 8,
	TENSOR_EXTERNAL_BUFFER = 10
};
enum {
	QUANTIZATION_SCALES = 2,
	QUANTIZATION_ZERO_POINTS = 3,
	QUANTIZATION_DETAILS_TYPE = 4,
	QUANTIZATION_AXIS = 6
};
enum {
	OPERATOR_CODE,
	OPERATOR_INPUTS,
	OPERATOR_OUTPUTS,
	OPERATOR_OPTIONS_TYPE,
	OPERATOR_OPTIONS,
	OPERATOR_CUSTOM_OPTIONS
};
enum {
	CODE_SHORT_BUILTIN = 0,
	CODE_CUSTOM_NAME = 1,
	CODE_BUILTIN = 3
};
enum {
	BUFFER_DATA,
	BUFFER_OFFSET,
	BUFFER_SIZE
};
enum {
	SIGNATURE_INPUTS = 0,
	SIGNATURE_OUTPUTS = 1,
	SIGNATURE_NAME = 2,
	SIGNATURE_SUBGRAPH = 4
};
enum {
	CALLED_SUBGRAPH
};
enum {
	VARIABLE_CONTAINER,
	VARIABLE_NAME
};
/* Metadata and a signature's entries both pair a name with an index. */
enum {
	ENTRY_NAME,
	ENTRY_INDEX
};

enum {
	SCHEMA_VERSION = 3,
	MAX_NAME_BYTES = 1024,
	MAX_METADATA = 256,
	MAX_SIGNATURES = 256
};

struct model_reader {
	struct qp_tflite *model;
	struct qp_arena *memory;
	struct qp_table root, signature, subgraph;
	/* Where the tensors of the subgraph that is being read start among the model's. */
	int first_tensor;
};

static const char *read_name(const struct model_reader *r, struct qp_table table, int field)
{
	struct qp_vector text = qp_table_vector(table, field, 1);
	int length = text.count < MAX_NAME_BYTES ? (int)text.count : MAX_NAME_BYTES;

	return length ? qp_format(r->memory, "%.*s", length, (const char *)text.data) : "";
}

/* The entry of one of the root's lists that `table` refers to. */
static struct qp_table read_reference(const struct model_reader *r, int list, struct qp_table table,
                                      int field)
{
	struct qp_vector entries = qp_table_vector(r->root, list, 4);
	uint32_t index = (uint32_t)qp_table_integer(table, field, 4, 0);

	/* Buffer 0 stands for no data, even in a file without buffers. */
	if (index >= entries.count && (index || list != MODEL_BUFFERS))
		r->model->file.damaged = true;
	return qp_vector_table(entries, index);
}

static struct qp_vector read_buffer(const struct model_reader *r, struct qp_table table, int field)
{
	struct qp_flatbuffer *file = &r->model->file;
	struct qp_table buffer = read_reference(r, MODEL_BUFFERS, table, field);
	uint64_t offset = (uint64_t)qp_table_integer(buffer, BUFFER_OFFSET, 8, 0);
	uint64_t size = (uint64_t)qp_table_integer(buffer, BUFFER_SIZE, 8, 0);

	/* An offset above 1 places the data after the FlatBuffer, in the same file. */
	if (offset > 1 && size) {
		if (offset <= file->size && size <= file->size - offset)
			return (struct qp_vector){ file, file->bytes + offset, (size_t)size };
		file->damaged = true;
	}
	return qp_table_vector(buffer, BUFFER_DATA, 1);
}

static bool read_type(int stored, enum qplug_type *type)
{
	static const int codes[] = {
		[QPLUG_INT8] = QP_STORED_INT8,       [QPLUG_UINT8] = QP_STORED_UINT8,
		[QPLUG_INT32] = QP_STORED_INT32,     [QPLUG_INT64] = QP_STORED_INT64,
		[QPLUG_FLOAT32] = QP_STORED_FLOAT32, [QPLUG_INT16] = QP_STORED_INT16,
		[QPLUG_BOOL] = QP_STORED_BOOL
	};

	for (size_t i = 0; i < sizeof(codes) / sizeof(*codes); i++) {
		if (codes[i] == stored) {
			*type = (enum qplug_type)i;
			return true;
		}
	}
	return false;
}

/* Returns the flaw, if there is one. An unknown type counts as one byte. */
static const char *read_shape(const struct model_reader *r, struct qp_table table,
                              struct qp_tensor *tensor, struct qp_tensor_details *details)
{
	struct qp_vector shape = qp_table_vector(table, TENSOR_SHAPE, 4);
	struct qp_vector signature = qp_table_vector(table, TENSOR_SIGNATURE, 4);
	int64_t sizes[QP_MAX_RANK];

	if (shape.count > QP_MAX_RANK)
		return qp_format(r->memory, "has rank %zu, and the limit is %d", shape.count,
		                 QP_MAX_RANK);
	details->open_rank = !shape.count && !qp_table_integer(table, TENSOR_HAS_RANK, 1, 0);
	for (size_t axis = 0; axis < shape.count; axis++) {
		sizes[axis] = qp_vector_integer(shape, axis, 4);
		if (sizes[axis] == -1 || qp_vector_integer(signature, axis, 4) == -1)
			details->open_axes |= 1U << axis;
		if (sizes[axis] == -1)
			sizes[axis] = 1;
		if (sizes[axis] < 0)
			return "has a negative size";
	}
	if (!qp_tensor_resize(tensor, (int)shape.count, sizes))
		return qp_format(r->memory, "is larger than the limit of %d MiB",
		                 QP_MAX_MODEL_TENSOR_BYTES >> 20);
	return NULL;
}

static void read_tensor(const struct model_reader *r, struct qp_table table, int index)
{
	struct qp_tensor *tensor = &r->model->tensors[index];
	struct qp_tensor_details *details = &r->model->details[index];
	struct qp_table quantization = qp_table_child(table, TENSOR_QUANTIZATION);
	struct qp_vector data = read_buffer(r, table, TENSOR_BUFFER);

	details->stored_type = (int)qp_table_integer(table, TENSOR_TYPE, 1, 0);
	details->known_type = read_type(details->stored_type, &tensor->type);
	details->variable = qp_table_integer(table, TENSOR_VARIABLE, 1, 0);
	details->scales = qp_table_vector(quantization, QUANTIZATION_SCALES, 4);
	details->zero_points = qp_table_vector(quantization, QUANTIZATION_ZERO_POINTS, 8);
	details->quantized_axis = (int32_t)qp_table_integer(quantization, QUANTIZATION_AXIS, 4, 0);
	details->flaw = read_shape(r, table, tensor, details);
	tensor->name = read_name(r, table, TENSOR_NAME);
	tensor->storage = index;
	tensor->data = data.data;
	if (details->stored_type != QP_STORED_FLOAT32) {
		tensor->scale = qp_vector_float(details->scales, 0);
		tensor->zero_point = qp_saturate(qp_vector_integer(details->zero_points, 0, 8));
	}

	if (qp_table_child(table, TENSOR_SPARSITY).position)
		details->flaw = "is stored sparse; convert without Optimize.EXPERIMENTAL_SPARSITY";
	else if (qp_table_integer(quantization, QUANTIZATION_DETAILS_TYPE, 1, 0))
		details->flaw =
			"has custom or blockwise quantization; quantize per tensor or per channel";
	else if (qp_table_integer(table, TENSOR_EXTERNAL_BUFFER, 4, 0))
		details->flaw =
			"is kept in another file; convert with the weights inside the model";
	else if (!details->flaw && details->known_type && data.count && data.count != tensor->bytes)
		details->flaw = qp_format(
			r->memory,
			"holds %zu bytes where its shape needs %zu; it is compressed or damaged",
			data.count, tensor->bytes);
}

static int *read_tensor_indices(const struct model_reader *r, struct qp_vector list, int lowest)
{
	int *indices = qp_allocate(r->memory, list.count, sizeof(*indices));

	for (size_t i = 0; i < list.count; i++) {
		indices[i] = (int)qp_vector_integer(list, i, 4);
		if (indices[i] < lowest || indices[i] >= r->model->tensor_count - r->first_tensor)
			r->model->file.damaged = true;
		else if (indices[i] != QP_NO_TENSOR)
			indices[i] += r->first_tensor;
	}
	return indices;
}

static void read_operator(const struct model_reader *r, struct qp_table table,
                          struct qp_operator *stored)
{
	struct qp_table code = read_reference(r, MODEL_CODES, table, OPERATOR_CODE);
	struct qp_vector inputs = qp_table_vector(table, OPERATOR_INPUTS, 4);
	struct qp_vector outputs = qp_table_vector(table, OPERATOR_OUTPUTS, 4);
	/* Old files have only the short field, which cannot hold a new code. */
	int64_t short_builtin = qp_table_integer(code, CODE_SHORT_BUILTIN, 1, 0);
	int64_t builtin = qp_table_integer(code, CODE_BUILTIN, 4, 0);

	if (short_builtin > builtin)
		builtin = short_builtin;
	stored->name = qp_builtin_name(builtin);
	if (!stored->name)
		stored->name = qp_format(r->memory, "BUILTIN_%d", (int)builtin);
	stored->custom = qp_operator_is(stored, "CUSTOM");
	if (stored->custom)
		stored->name = read_name(r, code, CODE_CUSTOM_NAME);
	stored->inputs = read_tensor_indices(r, inputs, QP_NO_TENSOR);
	stored->outputs = read_tensor_indices(r, outputs, 0);
	stored->input_count = (int)inputs.count;
	stored->output_count = (int)outputs.count;
	stored->options_type = (uint8_t)qp_table_integer(table, OPERATOR_OPTIONS_TYPE, 1, 0);
	stored->custom_options = qp_table_vector(table, OPERATOR_CUSTOM_OPTIONS, 1);
	if (stored->options_type)
		stored->options = qp_table_child(table, OPERATOR_OPTIONS);
}

const char *qp_tflite_signature_names(const struct qp_tflite *model, struct qp_arena *memory)
{
	const char *names = model->signature_count ? "" : "none";

	for (int i = 0; i < model->signature_count; i++)
		names = qp_format(memory, "%s%s%s", names, i ? ", " : "", model->signatures[i]);
	return names;
}

/* The one named, or else serving_default, or else the first subgraph with its signature if any. */
static bool choose_signature(struct model_reader *r, struct qp_problems *problems)
{
	struct qp_tflite *model = r->model;
	const struct qp_vector list = qp_table_vector(r->root, MODEL_SIGNATURES, 4);
	const char *asked = model->packing.signature, *wanted = asked ? asked : "serving_default";
	int named = -1, first = -1;

	model->signature_count = list.count < MAX_SIGNATURES ? (int)list.count : MAX_SIGNATURES;
	model->signatures =
		qp_allocate(r->memory, (size_t)model->signature_count, sizeof(const char *));
	for (int i = model->signature_count - 1; i >= 0; i--) {
		const struct qp_table signature = qp_vector_table(list, (size_t)i);

		model->signatures[i] = read_name(r, signature, SIGNATURE_NAME);
		if (*wanted && strcmp(model->signatures[i], wanted) == 0)
			named = i;
		if (!qp_table_integer(signature, SIGNATURE_SUBGRAPH, 4, 0))
			first = i;
	}
	if (named < 0 && asked && *asked)
		return qp_problem(problems,
		                  "--signature %s: the model has no such signature; it has %s",
		                  asked, qp_tflite_signature_names(model, r->memory));

	const int chosen = named < 0 ? first : named;
	r->signature = qp_vector_table(list, (size_t)chosen);
	r->subgraph = read_reference(r, MODEL_SUBGRAPHS, r->signature, SIGNATURE_SUBGRAPH);
	r->model->subgraph_index = (size_t)qp_table_integer(r->signature, SIGNATURE_SUBGRAPH, 4, 0);
	model->packing.signature = chosen >= 0 && (chosen != first || model->signature_count > 1)
	                                   ? model->signatures[chosen]
	                                   : NULL;
	return true;
}

/* A port has the name that the signature gives it, or else its tensor's. */
static struct qp_port *read_ports(const struct model_reader *r, struct qp_vector list,
                                  int signature_field)
{
	const struct qp_tflite *model = r->model;
	struct qp_vector entries = qp_table_vector(r->signature, signature_field, 4);
	const char **names = qp_allocate(r->memory, (size_t)model->tensor_count, sizeof(*names));
	struct qp_port *ports = qp_allocate(r->memory, list.count, sizeof(*ports));
	const int *tensors = read_tensor_indices(r, list, 0);

	for (size_t i = 0; i < entries.count && i < QP_MAX_TENSORS; i++) {
		struct qp_table entry = qp_vector_table(entries, i);
		int64_t tensor = qp_table_integer(entry, ENTRY_INDEX, 4, 0);

		if (tensor >= 0 && tensor < model->tensor_count && !names[tensor])
			names[tensor] = read_name(r, entry, ENTRY_NAME);
	}
	for (size_t i = 0; i < list.count && !model->file.damaged; i++) {
		ports[i].tensor = tensors[i];
		ports[i].name =
			names[tensors[i]] ? names[tensors[i]] : model->tensors[tensors[i]].name;
	}
	return ports;
}

static void read_metadata(const struct model_reader *r)
{
	struct qp_tflite *model = r->model;
	struct qp_vector entries = qp_table_vector(r->root, MODEL_METADATA, 4);

	model->metadata_count = entries.count < MAX_METADATA ? (int)entries.count : MAX_METADATA;
	model->metadata =
		qp_allocate(r->memory, (size_t)model->metadata_count, sizeof(*model->metadata));
	for (int i = 0; i < model->metadata_count; i++) {
		struct qp_table entry = qp_vector_table(entries, (size_t)i);
		struct qp_vector data = read_buffer(r, entry, ENTRY_INDEX);

		model->metadata[i] = (struct qp_metadata){ read_name(r, entry, ENTRY_NAME),
			                                   data.data, data.count };
	}
}

static bool within(struct qp_problems *problems, size_t count, size_t limit, const char *things)
{
	return count <= limit || qp_problem(problems, "the model has %zu %s, and the limit is %zu",
	                                    count, things, limit);
}

/* A copy of a list with room for more. */
static void *extend(const struct model_reader *r, const void *items, int count, size_t more,
                    size_t size)
{
	void *longer = qp_allocate(r->memory, (size_t)count + more, size);

	return count ? memcpy(longer, items, (size_t)count * size) : longer;
}

/* Adds the subgraph's tensors and operators to the model's, and counts those operators. */
static bool read_subgraph(struct model_reader *r, struct qp_table subgraph, int *count,
                          struct qp_problems *problems)
{
	struct qp_tflite *model = r->model;
	struct qp_vector tensors = qp_table_vector(subgraph, SUBGRAPH_TENSORS, 4);
	struct qp_vector operators = qp_table_vector(subgraph, SUBGRAPH_OPERATORS, 4);
	size_t operands = qp_table_vector(subgraph, SUBGRAPH_INPUTS, 4).count +
	                  qp_table_vector(subgraph, SUBGRAPH_OUTPUTS, 4).count;
	const int first = r->first_tensor = model->tensor_count;

	if (!within(problems, tensors.count, QP_MAX_TENSORS, "tensors") ||
	    !within(problems, operators.count, QP_MAX_OPERATORS, "operators"))
		return false;
	for (size_t i = 0; i < operators.count && operands <= QP_MAX_OPERANDS; i++)
		operands +=
			qp_table_vector(qp_vector_table(operators, i), OPERATOR_INPUTS, 4).count +
			qp_table_vector(qp_vector_table(operators, i), OPERATOR_OUTPUTS, 4).count;
	if (!within(problems, operands, QP_MAX_OPERANDS, "or more operands"))
		return false;

	model->tensors = extend(r, model->tensors, first, tensors.count, sizeof(*model->tensors));
	model->details = extend(r, model->details, first, tensors.count, sizeof(*model->details));
	model->operators = extend(r, model->operators, model->operator_count, operators.count,
	                          sizeof(*model->operators));
	model->tensor_count += (int)tensors.count;
	for (size_t i = 0; i < tensors.count; i++)
		read_tensor(r, qp_vector_table(tensors, i), first + (int)i);
	for (size_t i = 0; i < operators.count; i++)
		read_operator(r, qp_vector_table(operators, i),
		              &model->operators[(size_t)model->operator_count + i]);
	*count = (int)operators.count;
	return true;
}

static bool read_setup(struct model_reader *r, struct qp_problems *problems)
{
	struct qp_tflite *model = r->model;
	const int own_tensors = model->tensor_count;
	int calls = 0;

	for (int i = 0; i < model->operator_count; i++) {
		if (!qp_operator_is(&model->operators[i], "CALL_ONCE"))
			continue;
		if (calls++)
			return qp_problem(problems, "the model has several CALL_ONCE operators");
		if (!read_subgraph(r,
		                   read_reference(r, MODEL_SUBGRAPHS, model->operators[i].options,
		                                  CALLED_SUBGRAPH),
		                   &model->setup_count, problems))
			return false;
	}
	model->setup_tensor_count = model->tensor_count - own_tensors;
	return true;
}

/* Makes every operator use the first handle of its variable. */
static void merge_handles(const struct model_reader *r)
{
	const struct qp_tflite *model = r->model;
	int *shifts = qp_allocate(r->memory, (size_t)model->tensor_count, sizeof(*shifts));
	json_t *known = json_object();

	for (int i = 0; i < model->operator_count + model->setup_count; i++) {
		const struct qp_operator *stored = &model->operators[i];

		for (int j = 0; j < stored->input_count; j++)
			if (stored->inputs[j] != QP_NO_TENSOR)
				stored->inputs[j] += shifts[stored->inputs[j]];
		if (!qp_operator_is(stored, "VAR_HANDLE") || stored->output_count != 1)
			continue;
		const int handle = stored->outputs[0];
		const char *name = qp_format(r->memory, "%s\n%s",
		                             read_name(r, stored->options, VARIABLE_CONTAINER),
		                             read_name(r, stored->options, VARIABLE_NAME));

		shifts[handle] = (int)qp_intern(known, name, strlen(name), (size_t)handle) - handle;
	}
	json_decref(known);
}

static bool read_graph(struct model_reader *r, struct qp_problems *problems)
{
	struct qp_tflite *model = r->model;
	struct qp_vector inputs = qp_table_vector(r->subgraph, SUBGRAPH_INPUTS, 4);
	struct qp_vector outputs = qp_table_vector(r->subgraph, SUBGRAPH_OUTPUTS, 4);

	if (!read_subgraph(r, r->subgraph, &model->operator_count, problems))
		return false;
	model->input_count = (int)inputs.count;
	model->output_count = (int)outputs.count;
	model->inputs = read_ports(r, inputs, SIGNATURE_INPUTS);
	model->outputs = read_ports(r, outputs, SIGNATURE_OUTPUTS);
	if (!read_setup(r, problems))
		return false;
	if (!model->file.damaged)
		merge_handles(r);
	return true;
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
	struct model_reader r = { .model = model, .memory = memory };

	model->packing = packing;
	model->file = (struct qp_flatbuffer){ .bytes = bytes, .size = size };
	r.root = qp_flatbuffer_root(&model->file, "TFL3");
	if (!r.root.position && !model->file.damaged) {
		qp_problem(problems, "not a TFLite model: %s", describe_stranger(&model->file));
		return NULL;
	}
	int64_t version = qp_table_integer(r.root, MODEL_VERSION, 4, 0);
	read_metadata(&r);
	if (!choose_signature(&r, problems) || !read_graph(&r, problems))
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
	if (!within(problems, size, QP_MAX_MODEL_BYTES, "bytes"))
		return NULL;
	return parse(qp_duplicate(memory, bytes, size), size, packing, memory, problems);
}

struct qp_tflite *qp_tflite_open(const char *path, struct qplug_packing packing,
                                 struct qp_arena *memory, struct qp_problems *problems)
{
	size_t size;
	const char *bytes = qp_read_whole(path, QP_MAX_MODEL_BYTES, &size, memory);

	if (bytes) {
		struct qp_tflite *model = parse(bytes, size, packing, memory, problems);

		if (model)
			model->path = path;
		return model;
	}
	if (errno == EFBIG)
		qp_problem(problems, "the file is larger than the limit of %d MiB",
		           QP_MAX_MODEL_BYTES >> 20);
	else
		qp_problem(problems, "cannot read: %s", strerror(errno));
	return NULL;
}

bool qp_operator_is(const struct qp_operator *stored, const char *name)
{
	return !stored->custom && strcmp(stored->name, name) == 0;
}

struct qp_tensor qp_stored_tensor(const struct qp_tensor *tensor,
                                  const struct qp_tensor_details *details)
{
	struct qp_tensor stored = *tensor;

	if (tensor->type == QPLUG_INT8 && details->stored_type == QP_STORED_UINT8) {
		stored.type = QPLUG_UINT8;
		stored.zero_point -= INT8_MIN;
	}
	return stored;
}

int qp_assigned_handle(const struct qp_operator *stored)
{
	return qp_operator_is(stored, "ASSIGN_VARIABLE") && stored->input_count ? stored->inputs[0]
	                                                                        : QP_NO_TENSOR;
}
