#include "loader/report/report.h"

enum qplug_status qp_report_write(struct qp_ab_report *report, enum qplug_report_format format,
                                  struct qplug_error *error)
{
	static void (*const writers[])(struct qp_ab_report *) = {
		[QPLUG_REPORT_TEXT] = qp_write_text,
		[QPLUG_REPORT_JSON] = qp_write_json,
		[QPLUG_REPORT_HTML] = qp_write_html,
	};

	if (format >= sizeof writers / sizeof *writers)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL, "there is no report format %u",
		               format);
	if (report->comparison) {
		qplug_tally_summarize(report->comparison->tally, &report->summary);
		qplug_tally_output(report->comparison->tally, report->summary.main_output,
		                   &report->main_output);
	}
	if (!report->summary.samples && !report->stream)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "there are no samples to compare");
	if (!report->summary.samples && format == QPLUG_REPORT_HTML)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "not written, since no sample was compared");

	locale_t before = qp_enter_plain_locale();

	if (!before)
		return QP_NO_MEMORY(error, NULL);
	writers[format](report);
	qp_leave_plain_locale(before);
	return report->lacked_memory ? QP_NO_MEMORY(error, NULL) : QPLUG_OK;
}

enum qplug_status qplug_comparison_report(const struct qplug_comparison *comparison,
                                          const struct qplug_source *source,
                                          enum qplug_report_format format, FILE *stream,
                                          struct qplug_error *error)
{
	struct qp_ab_report report = { .comparison = comparison,
		                       .dropped = source ? qplug_source_stats(source)->dropped : 0,
		                       .out = stream };

	for (int side = 0; source && side < 2; side++)
		report.borrowed[side] = qplug_source_stats(source)->borrowed[side];
	return qp_report_write(&report, format, error);
}
