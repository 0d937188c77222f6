#include "loader/manifest.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "loader/digest.h"
#include "loader/error.h"

/*
 * After the first fault the readers go on, and give harmless values, so that they need no error
 * paths. Each takes a value and the key under which it was found, for the message.
 */
struct parser {
	const char *name;
	struct qp_heap *heap;
	struct qplug_error *error;
	enum qplug_status status;
};

#define MEMBER(object, key) json_object_get(object, key), key

static bool expect(struct parser *parser, bool holds, const char *key, const char *expectation)
{
	if (!holds && !parser->status)
		parser->status =
			QP_FAIL(parser->error, QPLUG_ERROR_DAMAGED, parser->name,
		                "the manifest is damaged: `%s` should be %s", key, expectation);
	return holds;
}

static int64_t integer(struct parser *parser, const json_t *json, const char *key, int64_t least,
                       int64_t most)
{
	const int64_t value = json_integer_value(json);
	const bool fits = json_is_integer(json) && value >= least && value <= most;

	return expect(parser, fits, key, "an integer within its limits") ? value : least;
}

static float real(struct parser *parser, const json_t *json, const char *key)
{
	const double value = json_number_value(json);
	const bool fits = json_is_number(json) && fabs(value) <= FLT_MAX;

	return expect(parser, fits, key, "a number") ? (float)value : 0;
}

static const char *text(struct parser *parser, const json_t *json, const char *key)
{
	return expect(parser, json_is_string(json), key, "text") ? json_string_value(json) : "";
}

static const char *digest(struct parser *parser, const json_t *json, const char *key)
{
	expect(parser, json_string_length(json) == QP_DIGEST_DIGITS, key, "a SHA-256 digest");
	return text(parser, json, key);
}

/* The value's position in a list that ends with NULL. */
static unsigned choice(struct parser *parser, const json_t *json, const char *key,
                       const char *const *names)
{
	const char *value = text(parser, json, key);

	for (unsigned i = 0; names[i]; i++)
		if (strcmp(value, names[i]) == 0)
			return i;
	expect(parser, false, key, "one of its known values");
	return 0;
}

/* Room for one item per element. After a fault the count is 0. */
static void *list(struct parser *parser, const json_t *json, const char *key, size_t item_bytes,
                  size_t *count)
{
	void *items = NULL;

	expect(parser, json_is_array(json), key, "a list");
	if (!parser->status) {
		items = qp_heap_array(parser->heap, json_array_size(json), item_bytes);
		if (!items)
			parser->status = QP_NO_MEMORY(parser->error, parser->name);
	}
	*count = items ? json_array_size(json) : 0;
	return items;
}

static const char *const *texts(struct parser *parser, const json_t *json, const char *key,
                                size_t *count)
{
	const char **items = (const char **)list(parser, json, key, sizeof(*items), count);

	for (size_t i = 0; i < *count; i++)
		items[i] = text(parser, json_array_get(json, i), key);
	return items;
}

/* Gives the rank. */
static uint32_t shape(struct parser *parser, const json_t *json, const char *key,
                      uint32_t sizes[QPLUG_MAX_RANK])
{
	const size_t rank = json_array_size(json);

	if (!expect(parser, json_is_array(json) && rank <= QPLUG_MAX_RANK, key, "a short list"))
		return 0;
	for (size_t i = 0; i < rank; i++)
		sizes[i] = (uint32_t)integer(parser, json_array_get(json, i), key, 0, INT32_MAX);
	return (uint32_t)rank;
}

static void read_tensor(struct parser *parser, const json_t *json, struct qplug_tensor *tensor)
{
	const char *type_names[QPLUG_FLOAT32 + 2] = { NULL };

	for (enum qplug_type type = 0; type <= QPLUG_FLOAT32; type++)
		type_names[type] = qplug_type_name(type);
	tensor->name = text(parser, MEMBER(json, "name"));
	tensor->type = choice(parser, MEMBER(json, "type"), type_names);
	tensor->rank = shape(parser, MEMBER(json, "shape"), tensor->shape);
	tensor->bytes = qplug_type_bytes(tensor->type);
	for (uint32_t i = 0; i < tensor->rank; i++) {
		tensor->bytes *= tensor->shape[i];
		if (!expect(parser, tensor->bytes <= QP_MAX_TENSOR_BYTES, "shape", "under 2 GiB"))
			tensor->bytes = 0;
	}
	tensor->elements = tensor->bytes / qplug_type_bytes(tensor->type);
}

static const struct qplug_tensor *read_edges(struct parser *parser, const json_t *json,
                                             const char *key, size_t *count)
{
	struct qplug_tensor *tensors = list(parser, json, key, sizeof(*tensors), count);

	expect(parser, *count > 0, key, "at least one tensor");
	for (size_t i = 0; i < *count; i++) {
		const json_t *item = json_array_get(json, i);

		read_tensor(parser, item, &tensors[i]);
		tensors[i].scale = real(parser, MEMBER(item, "scale"));
		tensors[i].zero_point =
			(int32_t)integer(parser, MEMBER(item, "zero_point"), INT32_MIN, INT32_MAX);
		expect(parser, tensors[i].scale >= 0, "scale", "0 or more");
		expect(parser, tensors[i].bytes > 0, "shape", "free of zeros");
	}
	return tensors;
}

static void read_channels(struct parser *parser, const json_t *json, const char *key,
                          uint32_t channels, float values[3])
{
	expect(parser, json_array_size(json) == channels, key, "one number for each channel");
	for (uint32_t i = 0; i < channels; i++)
		values[i] = real(parser, json_array_get(json, i), key);
}

static const struct qplug_picture *read_picture(struct parser *parser, const json_t *json,
                                                const struct qplug_model_info *info)
{
	static const char *const layouts[] = { "hwc", "chw", NULL };
	static const char *const resizes[] = { "crop", "squash", "pad", NULL };
	struct qplug_picture *picture = qp_heap_array(parser->heap, 1, sizeof(*picture));
	const struct qplug_tensor *input = &info->inputs[0];

	if (!picture) {
		parser->status = QP_NO_MEMORY(parser->error, parser->name);
		return NULL;
	}
	picture->width = (uint32_t)integer(parser, MEMBER(json, "width"), 1, INT32_MAX);
	picture->height = (uint32_t)integer(parser, MEMBER(json, "height"), 1, INT32_MAX);
	picture->channels = (uint32_t)integer(parser, MEMBER(json, "channels"), 1, 3);
	picture->channels_first = choice(parser, MEMBER(json, "layout"), layouts);
	picture->resize = choice(parser, MEMBER(json, "resize"), resizes);
	picture->normalized = json_object_get(json, "mean") || json_object_get(json, "std");
	if (picture->normalized) {
		read_channels(parser, MEMBER(json, "mean"), picture->channels, picture->mean);
		read_channels(parser, MEMBER(json, "std"), picture->channels, picture->std);
		for (uint32_t i = 0; i < picture->channels; i++)
			expect(parser, picture->std[i] != 0, "std", "other than 0");
	}
	expect(parser, picture->channels != 2, "channels", "1 or 3");
	expect(parser,
	       info->input_count == 1 && input->elements == (uint64_t)picture->width *
	                                                            picture->height *
	                                                            picture->channels,
	       "picture", "the size of the only input");
	expect(parser,
	       input->type == QPLUG_INT8 || input->type == QPLUG_UINT8 ||
	               (input->type == QPLUG_FLOAT32 && picture->normalized),
	       "picture", "for an input of 8 bits, or of floats with `mean` and `std`");
	return picture;
}

static const struct qplug_step *read_steps(struct parser *parser, const json_t *json,
                                           const char *key, size_t *count)
{
	struct qplug_step *steps = list(parser, json, key, sizeof(*steps), count);

	for (size_t i = 0; i < *count; i++) {
		const json_t *item = json_array_get(json, i);
		struct qplug_step *step = &steps[i];

		step->export_name = text(parser, MEMBER(item, "export"));
		step->operators = texts(parser, MEMBER(item, "operators"), &step->operator_count);
		step->rank = shape(parser, MEMBER(item, "shape"), step->shape);
		step->macs = (uint64_t)integer(parser, MEMBER(item, "macs"), 0, INT64_MAX);
		step->rows = (uint32_t)integer(parser, MEMBER(item, "rows"), 0, UINT32_MAX);
	}
	return steps;
}

static size_t binding_bytes(const struct qplug_model_info *info, size_t binding)
{
	if (binding < info->input_count)
		return info->inputs[binding].bytes;
	binding -= info->input_count;
	return binding < info->output_count ? info->outputs[binding].bytes : info->scratch_bytes;
}

static const struct qplug_stage_tensor *read_written(struct parser *parser, const json_t *json,
                                                     const char *key, size_t *count,
                                                     const struct qplug_model_info *info)
{
	const int64_t scratch = (int64_t)(info->input_count + info->output_count);
	struct qplug_stage_tensor *written = list(parser, json, key, sizeof(*written), count);

	for (size_t i = 0; i < *count; i++) {
		const json_t *item = json_array_get(json, i);
		struct qplug_stage_tensor *place = &written[i];

		read_tensor(parser, item, &place->tensor);
		place->binding = (uint32_t)integer(parser, MEMBER(item, "binding"), 0, scratch);
		place->offset = (size_t)integer(parser, MEMBER(item, "offset"), 0, INT32_MAX);
		place->index = -1;
		if (json_object_get(item, "index"))
			place->index =
				(int32_t)integer(parser, MEMBER(item, "index"), 0, INT32_MAX);
		expect(parser,
		       place->offset + place->tensor.bytes <= binding_bytes(info, place->binding),
		       key, "inside their bindings");
	}
	return written;
}

static const uint32_t *read_words(struct parser *parser, const json_t *json, const char *key,
                                  size_t *count)
{
	uint32_t *words = list(parser, json, key, sizeof(*words), count);

	expect(parser, *count <= QPLUG_ABI_MAX_CONSTANTS, key, "a short list");
	for (size_t i = 0; i < *count; i++)
		words[i] = (uint32_t)integer(parser, json_array_get(json, i), key, INT32_MIN,
		                             UINT32_MAX);
	return words;
}

static const struct qplug_stage *read_stages(struct parser *parser, const json_t *json,
                                             const char *key, struct qplug_model_info *info)
{
	struct qplug_stage *stages = list(parser, json, key, sizeof(*stages), &info->stage_count);

	for (size_t i = 0; i < info->stage_count; i++) {
		const json_t *item = json_array_get(json, i);
		struct qplug_stage *stage = &stages[i];

		stage->export_name = text(parser, MEMBER(item, "export"));
		stage->constants =
			read_words(parser, MEMBER(item, "constants"), &stage->constant_count);
		stage->operator_index =
			(int32_t)integer(parser, MEMBER(item, "operator"), -1, INT32_MAX);
		stage->kind = text(parser, MEMBER(item, "kind"));
		stage->role = text(parser, MEMBER(item, "role"));
		stage->tensors =
			read_written(parser, MEMBER(item, "tensors"), &stage->tensor_count, info);
	}
	return stages;
}

static void read_manifest(struct parser *parser, const json_t *json, struct qp_manifest *manifest)
{
	static const char *const forms[] = { "fused", "staged", NULL };
	const json_t *known = json_object_get(json, "known_answer");
	struct qplug_model_info *info = &manifest->info;

	info->name = text(parser, MEMBER(json, "name"));
	info->staged = choice(parser, MEMBER(json, "form"), forms);
	info->source_sha256 = digest(parser, MEMBER(json, "source_sha256"));
	info->inputs = read_edges(parser, MEMBER(json, "inputs"), &info->input_count);
	info->outputs = read_edges(parser, MEMBER(json, "outputs"), &info->output_count);
	expect(parser, info->input_count + info->output_count < QPLUG_ABI_MAX_BINDINGS, "inputs",
	       "at most 63, with the outputs");
	info->scratch_bytes =
		(size_t)integer(parser, MEMBER(json, "scratch_bytes"), 0, QP_MAX_TENSOR_BYTES);
	info->isas = texts(parser, MEMBER(json, "isas"), &info->isa_count);
	expect(parser, info->isa_count > 0, "isas", "at least one CPU path");
	manifest->constants_sha256 = digest(parser, MEMBER(json, "constants_sha256"));
	manifest->known_seed = (uint32_t)integer(parser, MEMBER(known, "seed"), 0, UINT32_MAX);
	manifest->known_sha256 = digest(parser, MEMBER(known, "sha256"));
	if (parser->status) /* The rest refers to the tensors. */
		return;

	if (json_object_get(json, "labels")) {
		info->labels = texts(parser, MEMBER(json, "labels"), &info->label_count);
		expect(parser, info->label_count == info->outputs[0].elements, "labels",
		       "one for each element of the first output");
	}
	if (json_object_get(json, "picture"))
		info->picture = read_picture(parser, json_object_get(json, "picture"), info);
	else if (json_object_get(json, "no_picture"))
		info->no_picture = text(parser, MEMBER(json, "no_picture"));
	else
		info->no_picture = "it takes tensors, not pictures";
	if (info->staged)
		info->stages = read_stages(parser, MEMBER(json, "stages"), info);
	else
		info->steps = read_steps(parser, MEMBER(json, "steps"), &info->step_count);
}

enum qplug_status qp_manifest_parse(struct qp_manifest *manifest, const char *name,
                                    const char *text, struct qplug_error *error)
{
	struct parser parser = { .name = name, .heap = &manifest->heap, .error = error };
	json_error_t syntax;
	int64_t format;

	*manifest = (struct qp_manifest){ .info.manifest = text };
	manifest->json = json_loads(text, JSON_REJECT_DUPLICATES, &syntax);
	if (!manifest->json)
		return QP_FAIL(error, QPLUG_ERROR_DAMAGED, name,
		               "the manifest is damaged at byte %d: %s", syntax.position,
		               syntax.text);
	format = integer(&parser, MEMBER(manifest->json, "format"), 0, INT32_MAX);
	if (!parser.status && format != QPLUG_MANIFEST_FORMAT)
		return QP_FAIL(error, QPLUG_ERROR_UNSUPPORTED, name,
		               "has manifest format %d; this loader knows format %d", (int)format,
		               QPLUG_MANIFEST_FORMAT);
	read_manifest(&parser, manifest->json, manifest);
	return parser.status;
}

void qp_manifest_free(struct qp_manifest *manifest)
{
	json_decref(manifest->json);
	qp_heap_free(&manifest->heap);
}
