#include "loader/report/report.h"

#include <locale.h>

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

	/* A host's decimal commas would break the page's plots. */
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);

	if (!plain)
		return QP_NO_MEMORY(error, NULL);

	locale_t before = uselocale(plain);

	writers[format](report);
	uselocale(before);
	freelocale(plain);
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

	return qp_report_write(&report, format, error);
}
