/* Reading a manifest, and holding its keys against each other. */
#include "loader/library/manifest/manifest.h"

#include <internal/output_kind.h>

#include "loader/base/error.h"
#include "loader/library/manifest/infer.h"

/* The reader allocated the tensor, so it may be written. */
static void measure(struct qp_key_reader *reader, const struct qplug_tensor *read)
{
	struct qplug_tensor *tensor = (struct qplug_tensor *)read;

	tensor->bytes = qplug_type_bytes(tensor->type);
	for (uint32_t i = 0; i < tensor->rank; i++) {
		tensor->bytes *= tensor->shape[i];
		if (!qp_key_expect(reader, tensor->bytes <= QP_MAX_TENSOR_BYTES, "shape",
		                   "under 2 GiB"))
			tensor->bytes = 0;
	}
	tensor->elements = tensor->bytes / qplug_type_bytes(tensor->type);
	qp_key_expect(reader, tensor->scale >= 0, "scale", "0 or more");
}

static void check_tensors(struct qp_key_reader *reader, const char *key,
                          const struct qplug_tensor *tensors, size_t count)
{
	qp_key_expect(reader, count > 0, key, "at least one tensor");
	for (size_t i = 0; i < count; i++) {
		measure(reader, &tensors[i]);
		qp_key_expect(reader, tensors[i].bytes > 0, "shape", "free of zeros");
	}
}

static bool detector_fits(const struct qplug_model_info *info, const struct qplug_tensor *output)
{
	const struct qplug_detector *detector = output->detector;

	if (detector->layout != QPLUG_LAYOUT_SSD)
		return !detector->part_count &&
		       detector->class_count == qp_layout_classes(output, detector->layout);

	bool fits = detector->part_count == 3 && output->rank == 3 && output->shape[2] == 4;

	for (uint32_t i = 0; fits && i < detector->part_count; i++)
		fits = detector->parts[i] < info->output_count &&
		       info->outputs[detector->parts[i]].elements ==
		               (i == QPLUG_PART_COUNT ? 1 : output->elements / 4);
	return fits;
}

static void check_outputs(struct qp_key_reader *reader, struct qplug_model_info *info)
{
	struct qplug_tensor *outputs = (struct qplug_tensor *)info->outputs;

	if (info->labels) {
		qp_key_expect(reader,
		              info->label_count == outputs[0].elements &&
		                      (!outputs[0].label_count ||
		                       outputs[0].label_count == info->label_count),
		              "labels", "one for each element of the first output");
		outputs[0].labels = info->labels;
		outputs[0].label_count = info->label_count;
	}
	for (struct qplug_tensor *output = outputs; output < outputs + info->output_count;
	     output++) {
		qp_infer_kind(reader, info, output);
		qp_key_expect(reader,
		              output->kind == QPLUG_KIND_BOXES
		                      ? output->detector && detector_fits(info, output)
		                      : !output->detector,
		              "detector", "for an output of boxes, and fit its shape");
		qp_key_expect(reader,
		              output->labels ? qp_labels_fit(output, output->label_count)
		                             : !output->label_ids,
		              "labels", "one for each class of their output");
	}
}

static void check_picture(struct qp_key_reader *reader, const struct qplug_model_info *info)
{
	const struct qplug_picture *picture = info->picture;
	const struct qplug_tensor *input = &info->inputs[0];
	const uint64_t elements = (uint64_t)picture->width * picture->height * picture->channels;

	for (uint32_t i = 0; picture->normalized && i < picture->channels; i++)
		qp_key_expect(reader, picture->std[i] != 0, "std", "other than 0");
	qp_key_expect(reader, picture->channels != 2, "channels", "1 or 3");
	qp_key_expect(reader, info->input_count == 1 && input->elements == elements, "picture",
	              "the size of the only input");
	qp_key_expect(reader,
	              qplug_type_bytes(input->type) == 1 ||
	                      ((input->type == QPLUG_FLOAT32 || input->type == QPLUG_INT16) &&
	                       picture->normalized),
	              "picture",
	              "for an input of 8 bits, or of floats or int16 with `mean` and `std`");
}

static void check_sound(struct qp_key_reader *reader, const struct qplug_model_info *info)
{
	const struct qplug_sound *sound = info->sound;

	qp_key_expect(
		reader,
		info->input_count == 1 &&
			(info->inputs->type == QPLUG_INT8 || info->inputs->type == QPLUG_FLOAT32) &&
			info->inputs->elements % QPLUG_SOUND_CHANNELS == 0,
		"sound", "for one int8 or float32 input of whole frames");
	qp_key_expect(reader,
	              !sound->wake_word || (sound->window > 0 && sound->cutoff >= 0 &&
	                                    sound->cutoff <= 1 && info->outputs->elements == 1),
	              "wake_word", "for one score, with a `window` and a `cutoff` from 0 to 1");
}

static bool lies_in_its_binding(const struct qplug_model_info *info,
                                const struct qplug_stage_tensor *written)
{
	const size_t end = written->offset + written->tensor.bytes;
	const size_t scratch = info->input_count + info->output_count;

	if (written->binding < info->input_count)
		return end <= info->inputs[written->binding].bytes;
	if (written->binding < scratch)
		return end <= info->outputs[written->binding - info->input_count].bytes;
	if (written->binding == scratch + 1)
		return end <= info->state_bytes;
	return written->binding == scratch && end <= info->scratch_bytes;
}

static void check_stage(struct qp_key_reader *reader, const struct qplug_model_info *info,
                        const struct qplug_stage *stage)
{
	qp_key_expect(reader, stage->constant_count <= QPLUG_ABI_MAX_CONSTANTS, "constants",
	              "a short list");
	for (size_t i = 0; i < stage->tensor_count; i++) {
		measure(reader, &stage->tensors[i].tensor);
		qp_key_expect(reader, lies_in_its_binding(info, &stage->tensors[i]), "tensors",
		              "inside their bindings");
	}
}

static void check_model(struct qp_key_reader *reader, struct qplug_model_info *info)
{
	check_tensors(reader, "inputs", info->inputs, info->input_count);
	check_tensors(reader, "outputs", info->outputs, info->output_count);
	qp_key_expect(reader,
	              info->input_count + info->output_count + !!info->state_bytes <
	                      QPLUG_ABI_MAX_BINDINGS,
	              "inputs", "at most 63, with the outputs and any state");
	qp_key_expect(reader, info->isa_count > 0, "isas", "at least one CPU path");
	qp_key_expect(reader, !info->staged || info->stages, "stages", "a list");
	qp_key_expect(reader, info->staged || info->steps, "steps", "a list");
	*(info->staged ? &info->step_count : &info->stage_count) = 0;
	if (reader->status) /* The rest refers to the tensors. */
		return;

	check_outputs(reader, info);
	if (info->sound)
		check_sound(reader, info);
	if (info->picture)
		check_picture(reader, info);
	else if (!info->no_picture)
		info->no_picture = "it takes tensors, not pictures";
	for (size_t i = 0; i < info->stage_count; i++)
		check_stage(reader, info, &info->stages[i]);
	for (size_t i = 0; i < info->tensor_count; i++)
		measure(reader, &info->tensors[i].tensor);
	if (info->staged)
		qp_infer_uint8(info);
}

enum qplug_status qp_manifest_parse(struct qp_parsed_manifest *manifest, const char *name,
                                    const char *text, struct qplug_error *error)
{
	struct qp_key_reader reader = { .name = name, .arena = &manifest->arena, .error = error };
	json_error_t syntax;
	const json_t *format;

	*manifest = (struct qp_parsed_manifest){ .keys.info.manifest = text };
	manifest->json = json_loads(text, JSON_REJECT_DUPLICATES, &syntax);
	if (!manifest->json)
		return QP_FAIL(error, QPLUG_ERROR_DAMAGED, name,
		               "the manifest is damaged at byte %d: %s", syntax.position,
		               syntax.text);
	format = json_object_get(manifest->json, "format");
	if (!qp_key_expect(&reader, json_integer_value(format) > 0, "format", "1 or more"))
		return reader.status;
	if (json_integer_value(format) > QPLUG_MANIFEST_FORMAT)
		return QP_FAIL(error, QPLUG_ERROR_UNSUPPORTED, name,
		               "has manifest format %lld; this loader knows up to %d",
		               json_integer_value(format), QPLUG_MANIFEST_FORMAT);
	qp_keys_read(&reader, qp_manifest_keys, manifest->json, &manifest->keys);
	if (!reader.status)
		check_model(&reader, &manifest->keys.info);
	return reader.status;
}

void qp_manifest_free(struct qp_parsed_manifest *manifest)
{
	json_decref(manifest->json);
	qp_arena_free(&manifest->arena);
}
