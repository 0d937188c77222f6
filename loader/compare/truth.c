#include "loader/compare/truth.h"

enum {
	MAX_MISNAMINGS = 1000
};

void qplug_truth_close(struct qplug_truth *truth)
{
	if (truth)
		truth->form->close(truth);
}

enum qplug_status qplug_truth_find(struct qplug_truth *truth, const struct qplug_tally *tally,
                                   const struct qplug_sample *sample, size_t *index,
                                   struct qplug_error *error)
{
	*index = QPLUG_NO_CLASS;
	truth->misnamed = false;
	return truth->form->find(truth, tally, sample, index, error);
}

void qp_misnamings_add(struct qp_misnamings *misnamings, const char *place, const char *name)
{
	const size_t known = json_object_size(misnamings->names);
	struct qplug_error mismatch;
	size_t class;

	if (json_object_get(misnamings->names, name) ||
	    json_object_set_new_nocheck(misnamings->names, name, json_null()) ||
	    known >= MAX_MISNAMINGS ||
	    !qplug_tally_find_class(misnamings->tally, name, &class, &mismatch))
		return;
	if (known == 1)
		qp_log(misnamings->log, "%s", misnamings->first.message);
	if (known)
		qp_log(misnamings->log, "%s: %s", place, mismatch.message);
	else
		qp_error_set(&misnamings->first, mismatch.status, place, "%s", mismatch.message);
}

void qplug_truth_explain(struct qplug_truth *truth, const struct qplug_tally *tally,
                         const struct qplug_source_options *inputs, struct qplug_error *error)
{
	if (!truth || !truth->misnamed)
		return;

	struct qp_misnamings misnamings = { tally, &inputs->log, .names = json_object() };

	truth->form->survey(truth, inputs, &misnamings);
	if (json_object_size(misnamings.names) > 1)
		qp_error_set(error, QPLUG_ERROR_ARGUMENT, NULL, "%zu names match no one class; %s",
		             json_object_size(misnamings.names), truth->form->remedy);
	json_decref(misnamings.names);
}
