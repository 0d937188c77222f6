/* The manifest's parser, and what trusts it, on buffers of exactly the sizes that it gives. */
#include "loader/library/manifest/manifest.h"

#include <qplug/qplug.h>
#include <stdlib.h>
#include <string.h>

#define MAX_TRIED_BYTES (1 << 16)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static volatile size_t sink;

static void use_edges(const struct qplug_model_info *info, void *input, const void *output)
{
	static const uint8_t rgb[5 * 7 * 3];
	struct qplug_score top[3];

	(void)qplug_picture_prepare(info, &(struct qplug_pixels){ rgb, 5, 7, 3, 0 }, input, NULL);
	qplug_known_input(&(uint32_t){ 1 }, info->inputs[0].type == QPLUG_FLOAT32, input,
	                  info->inputs[0].bytes);
	qplug_tensor_quantize(&info->inputs[0], &(float){ 1e30F }, 1, input);
	sink = qplug_is_classifier(info);
	for (size_t i = qplug_top(info, output, top, 3); i-- > 0;)
		sink = top[i].label ? strlen(top[i].label) : 0;
}

static void check_stage(const struct qplug_model_info *info, const struct qplug_stage *stage)
{
	size_t lengths[QPLUG_ABI_MAX_BINDINGS];
	size_t count = 0;

	for (size_t i = 0; i < info->input_count; i++)
		lengths[count++] = info->inputs[i].bytes;
	for (size_t i = 0; i < info->output_count; i++)
		lengths[count++] = info->outputs[i].bytes;
	lengths[count++] = info->scratch_bytes;
	for (size_t i = 0; i < stage->tensor_count; i++) {
		const struct qplug_stage_tensor *place = &stage->tensors[i];

		if (place->binding >= count || place->offset > lengths[place->binding] ||
		    place->tensor.bytes > lengths[place->binding] - place->offset)
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	struct qp_parsed_manifest manifest;
	const struct qplug_model_info *info = &manifest.keys.info;
	struct qplug_error error;

	if (qp_manifest_parse(&manifest, "fuzzed", text, &error) == QPLUG_OK &&
	    info->inputs[0].bytes + info->outputs[0].bytes < MAX_TRIED_BYTES) {
		void *input = malloc(info->inputs[0].bytes);
		void *output = calloc(1, info->outputs[0].bytes);

		use_edges(info, input, output);
		for (size_t i = 0; i < info->stage_count; i++)
			check_stage(info, &info->stages[i]);
		free(input);
		free(output);
	}
	qp_manifest_free(&manifest);
	free(text);
	return 0;
}
