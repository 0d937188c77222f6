#include "loader/library/manifest/infer.h"

#include <internal/output_kind.h>

#include "loader/base/error.h"

/* Manifests of 0.1.0 state no activation, but name their last operators. */
static enum qplug_activation last_activation(const struct qplug_model_info *info)
{
	for (size_t i = info->output_count == 1 ? info->step_count + info->stage_count : 0;
	     i-- > 0;) {
		const char *const *names =
			info->staged ? &info->stages[i].kind : info->steps[i].operators;

		for (size_t j = info->staged ? 1 : info->steps[i].operator_count; j-- > 0;)
			if (!qp_operator_keeps_values(names[j]))
				return qp_activation_of(names[j]);
	}
	return QPLUG_ACTIVATION_OTHER;
}

/* Those manifests name no detectors either. A head of 52 "classes" is COCO's pose model. */
static void find_yolo(struct qp_key_reader *reader, const struct qplug_model_info *info,
                      struct qplug_tensor *output)
{
	if (!info->picture || info->output_count > 1 || output->labels ||
	    !qp_has_yolo_range(output))
		return;

	const struct qplug_detector found = qp_yolo_by_shape(output, info->picture);

	if (!found.class_count || found.class_count == 52 ||
	    found.class_count > QP_MAX_DETECTOR_CLASSES)
		return;

	struct qplug_detector *detector = qp_arena_array(reader->arena, 1, sizeof *detector);

	if (detector)
		output->detector = memcpy(detector, &found, sizeof found);
	else
		reader->status = QP_NO_MEMORY(reader->error, reader->name);
}

void qp_infer_kind(struct qp_key_reader *reader, const struct qplug_model_info *info,
                   struct qplug_tensor *output)
{
	if ((int)output->activation == QP_UNSTATED)
		output->activation = last_activation(info);
	if ((int)output->kind == QP_UNSTATED) {
		find_yolo(reader, info, output);
		output->kind = qp_default_kind(output);
	}
}

/* Without `tensors`, a legacy model shows in a conversion at a port that is no operator of its. */
static bool converts_legacy_ports(const struct qplug_model_info *info)
{
	const struct qplug_stage *first = info->stages, *end = first + info->stage_count;

	for (const struct qplug_stage *stage = first; stage < end; stage++) {
		if (strcmp(stage->kind, "QUANTIZE") != 0 || stage->tensor_count == 0)
			continue;
		if ((stage + 1 < end && stage->operator_index > stage[1].operator_index) ||
		    (stage->tensors->index < 0 && stage->tensors->tensor.type == QPLUG_UINT8 &&
		     stage->tensors->binding < info->input_count + info->output_count))
			return true;
	}
	return false;
}

/* Legacy uint8 runs as int8. */
void qp_infer_uint8(const struct qplug_model_info *info)
{
	uint8_t is_uint8[QPLUG_MAX_MODEL_TENSORS / 8];

	memset(is_uint8, !info->tensor_count && converts_legacy_ports(info) ? 0xff : 0,
	       sizeof is_uint8);
	for (size_t i = 0; i < info->tensor_count; i++)
		if (info->tensors[i].tensor.type == QPLUG_UINT8)
			is_uint8[info->tensors[i].index / 8] |= 1U << info->tensors[i].index % 8;
	for (size_t i = 0; i < info->stage_count; i++) {
		for (size_t j = 0; j < info->stages[i].tensor_count; j++) {
			struct qplug_stage_tensor *written =
				(struct qplug_stage_tensor *)&info->stages[i].tensors[j];
			const uint32_t index = (uint32_t)written->index;

			written->is_uint8 = written->tensor.type == QPLUG_INT8 &&
			                    index < QPLUG_MAX_MODEL_TENSORS &&
			                    is_uint8[index / 8] >> index % 8 & 1;
		}
	}
}
