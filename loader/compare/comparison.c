#include "loader/compare/comparison.h"
#include "loader/base/error.h"

#include "loader/compare/examples.h"

#include <internal/manifest_writer.h>
#include <internal/output_kind.h>
#include <stdlib.h>
#include <string.h>

static bool are_labels_astray(const struct qplug_comparison *comparison)
{
	bool alone[2] = { false, false };
	struct qplug_tally_output pair;

	for (size_t i = 0; qplug_tally_output(comparison->tally, i, &pair); i++) {
		bool labelled[2];

		for (int side = 0; side < 2; side++)
			labelled[side] = qplug_model_info(comparison->models[side])
			                         ->outputs[pair.indices[side]]
			                         .label_count;
		alone[labelled[1]] |= labelled[0] != labelled[1];
	}
	return alone[0] && alone[1];
}

static void survey_outputs(struct qplug_comparison *comparison)
{
	struct qplug_tally_output pair;
	size_t paired = 0;

	for (; qplug_tally_output(comparison->tally, paired, &pair); paired++) {
		comparison->of_boxes |= pair.kind == QPLUG_KIND_BOXES;
		comparison->of_clips |= pair.kind == QPLUG_KIND_EVENTS;
	}
	for (int side = 0; side < 2; side++) {
		const struct qplug_model_info *info = qplug_model_info(comparison->models[side]);

		comparison->unpaired_outputs[side] = info->output_count - paired;
		for (size_t i = 0; comparison->of_boxes && i < info->output_count; i++)
			comparison->unpaired_outputs[side] -= qp_is_detector_part(info, i);
	}
}

/* The caller frees it. NULL for lack of memory. */
static char *manifest_with_picture(const struct qplug_model_info *info)
{
	json_t *manifest = json_loads(info->manifest, 0, NULL);
	json_t *stated = json_object_get(manifest, "format");
	int format = (int)json_integer_value(stated);
	char *text = NULL;

	json_object_del(manifest, "no_picture");
	if (!json_object_set_new(manifest, "picture",
	                         qp_keys_write(qp_picture_keys, info->picture, &format)) &&
	    !json_integer_set(stated, format))
		text = json_dumps(manifest, JSON_COMPACT);
	json_decref(manifest);
	return text;
}

/* A tally reads manifests, and places boxes by their pictures, so it must see a borrowed one. */
static enum qplug_status open_tally(struct qplug_comparison *comparison, struct qplug_error *error)
{
	const struct qplug_tally_options rules = { .threshold = comparison->options.threshold,
		                                   .clips = comparison->options.clips };
	char *text = comparison->twin.info.picture ? manifest_with_picture(&comparison->twin.info)
	                                           : NULL;
	enum qplug_status status;

	if (comparison->twin.info.picture && !text)
		return QP_NO_MEMORY(error, NULL);
	comparison->twin.info.manifest = text;
	status = qplug_tally_open_with(comparison->infos[0], comparison->infos[1], &rules,
	                               &comparison->tally, error);
	comparison->twin.info.manifest = NULL;
	free(text);
	return status;
}

enum qplug_status qplug_comparison_open(struct qplug_model *const models[2],
                                        const struct qplug_comparison_options *options,
                                        struct qplug_comparison **comparison,
                                        struct qplug_error *error)
{
	struct qplug_comparison *opened = calloc(1, sizeof *opened);
	struct qplug_error refusal;
	enum qplug_status status = QPLUG_OK;

	*comparison = NULL;
	if (!opened)
		return QP_NO_MEMORY(error, NULL);
	if (options)
		opened->options = *options;
	for (int side = 0; side < 2; side++) {
		struct qplug_file *file = qplug_model_file(models[side]);

		opened->models[side] = models[side];
		opened->infos[side] = qp_twin_borrow(models, side, &opened->twin);
		opened->paths[side] = strdup(qplug_file_name(file));
		memcpy(opened->ids[side], qplug_file_sha256(file), sizeof opened->ids[side] - 1);
		opened->file_bytes[side] = qplug_file_size(file);
		opened->scratch_bytes[side] = qplug_model_info(models[side])->scratch_bytes;
	}
	if (!opened->paths[0] || !opened->paths[1])
		status = QP_NO_MEMORY(error, NULL);
	else if (open_tally(opened, &refusal))
		status = QP_FAIL(error, refusal.status, NULL, "%s and %s: %s", opened->paths[0],
		                 opened->paths[1], refusal.message);
	if (status) {
		qplug_comparison_close(opened);
		return status;
	}
	survey_outputs(opened);
	opened->labels_astray = are_labels_astray(opened);
	*comparison = opened;
	return QPLUG_OK;
}

const struct qplug_tally *qplug_comparison_tally(const struct qplug_comparison *comparison)
{
	return comparison->tally;
}

void qplug_comparison_close(struct qplug_comparison *comparison)
{
	if (!comparison)
		return;
	qp_examples_free(comparison);
	qp_confusions_free(&comparison->confusions);
	qplug_tally_close(comparison->tally);
	for (int side = 0; side < 2; side++) {
		free(comparison->paths[side]);
		free(comparison->outputs[side].storage);
	}
	free(comparison);
}

enum qplug_status qp_comparison_observe(struct qplug_comparison *comparison,
                                        const struct qp_observation *observation,
                                        struct qplug_outcome *outcome, struct qplug_error *error)
{
	const struct qplug_pair *pair = &observation->pair;
	const enum qplug_status status = qplug_tally_add(comparison->tally, pair, outcome, error);
	bool kept = true;

	if (status)
		return status;
	for (int side = 0;
	     pair->labelled && !comparison->of_boxes && !comparison->of_clips && side < 2; side++)
		if (outcome->classes[side] != pair->truth)
			kept &= qp_confusions_add(&comparison->confusions, side, pair->truth,
			                          outcome->classes[side]);
	kept &= qp_examples_consider(comparison, observation, outcome);
	return kept ? QPLUG_OK : QP_NO_MEMORY(error, NULL);
}
