/* Whether to trust a comparison, and whether B may replace A. */
#include "loader/compare/truth/truth.h"
#include "loader/report/report.h"

#include <math.h>

#define GATE_FAILS(error, ...) QP_FAIL(error, QPLUG_ERROR_FAILED, "the gate fails", __VA_ARGS__)

static bool uses_threshold(const struct qplug_tally *tally)
{
	struct qplug_tally_output output;

	for (size_t i = 0; qplug_tally_output(tally, i, &output); i++)
		if (!isnan(output.threshold))
			return true;
	return false;
}

void qplug_comparison_warn(const struct qplug_comparison *comparison, const struct qplug_log *log)
{
	const struct qplug_truth *truth = comparison->options.truth;
	struct qplug_tally_summary summary;

	qplug_tally_summarize(comparison->tally, &summary);
	if (truth)
		truth->form->warn(truth, log);
	if (comparison->options.threshold.set && !uses_threshold(comparison->tally))
		qp_log(log, "the threshold has no part in how these outputs are compared");
	if (*qp_say_lacking_clips(&summary).text)
		qp_log(log, "%s", qp_say_lacking_clips(&summary).text);
	for (int side = 0; side < 2; side++) {
		const struct qp_phrase doubt = qp_say_doubt(&summary, side);

		if (*doubt.text)
			qp_log(log, "%s", doubt.text);
	}
}

enum qplug_status qplug_comparison_gate(const struct qplug_comparison *comparison,
                                        struct qplug_error *error)
{
	struct qplug_tally_summary summary;

	qplug_tally_summarize(comparison->tally, &summary);
	if (!summary.labelled && !comparison->of_boxes)
		return QP_FAIL(
			error, QPLUG_ERROR_ARGUMENT, NULL,
			"--gate needs true classes: put the inputs in folders named by label, "
			"or list them in a file for --truth");
	if (comparison->of_boxes && isnan(summary.map[0].value))
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "--gate needs true boxes, and these pictures have none");
	if (*qp_say_lacking_clips(&summary).text)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "--gate needs both clips of the wake word and sound without it");
	if (summary.shift[0] || summary.shift[1])
		return GATE_FAILS(error, "the classes of %s look shifted against the true ones",
		                  summary.shift[0] && summary.shift[1]
		                          ? "both models"
		                          : comparison->paths[!summary.shift[0]]);
	if (summary.verdict == QPLUG_VERDICT_A || summary.wake.worse[1])
		return GATE_FAILS(error, "%s is significantly less accurate", comparison->paths[1]);
	if (comparison->of_clips && summary.at_chance[1])
		return GATE_FAILS(error, "%s never hears the wake word", comparison->paths[1]);
	if (summary.at_chance[0] && summary.at_chance[1])
		return GATE_FAILS(error, "neither model beats chance on these samples");
	return QPLUG_OK;
}
