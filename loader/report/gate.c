/* Whether to trust a comparison, and whether B may replace A. */
#include "loader/report/report.h"

void qplug_comparison_warn(const struct qplug_comparison *comparison, const struct qplug_log *log)
{
	struct qplug_tally_summary summary;

	qplug_tally_summarize(comparison->tally, &summary);
	for (int side = 0; side < 2; side++)
		if (summary.at_chance[side])
			qp_log(log, "%s", qp_say_chance(&summary, side).text);
}

enum qplug_status qplug_comparison_gate(const struct qplug_comparison *comparison,
                                        struct qplug_error *error)
{
	struct qplug_tally_summary summary;

	qplug_tally_summarize(comparison->tally, &summary);
	if (!summary.labelled)
		return QP_FAIL(
			error, QPLUG_ERROR_ARGUMENT, NULL,
			"--gate needs true classes: put the inputs in folders named by label");
	if (summary.verdict == QPLUG_VERDICT_A)
		return QP_FAIL(error, QPLUG_ERROR_FAILED, NULL,
		               "the gate fails: %s is significantly less accurate",
		               comparison->paths[1]);
	return QPLUG_OK;
}
