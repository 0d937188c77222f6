#include "loader/cli/output/report.h"

int qp_report_output_open(struct qp_report_output *output)
{
	if (output->html)
		output->page = qp_output_open(output->html);
	return output->html && !output->page;
}

int qp_report_output_write(struct qp_report_output *output, qp_report_writer *writer,
                           const void *subject)
{
	struct qplug_error error, page_error = { 0 };
	int status = 0;

	if (output->page &&
	    !writer(subject, QPLUG_REPORT_HTML, qp_output_stream(output->page), &page_error)) {
		status = qp_output_commit(output->page);
		output->page = NULL;
	}
	qp_progress_clear();
	/* If there can be no report at all, that is said once. */
	if (writer(subject, output->json ? QPLUG_REPORT_JSON : QPLUG_REPORT_TEXT, stdout, &error))
		return qp_fail("%s", error.message);
	if (page_error.status)
		status = qp_fail("%s: %s", output->html, page_error.message);
	return status | qp_flush_results();
}

void qp_report_output_close(struct qp_report_output *output)
{
	qp_output_discard(output->page);
}
