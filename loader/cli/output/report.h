/* A report on standard output and, for --html, as a page too. */
#ifndef QP_CLI_OUTPUT_REPORT_H
#define QP_CLI_OUTPUT_REPORT_H

#include "loader/cli/common/common.h"

/* Set the first two, and zero the rest. */
struct qp_report_output {
	const char *html; /* or NULL */
	bool json;
	struct qp_output_file *page;
};

typedef enum qplug_status qp_report_writer(const void *subject, enum qplug_report_format format,
                                           FILE *stream, struct qplug_error *error);

/* Each returns 0 on success. Open early, so that a bad path fails before the work is done. */
int qp_report_output_open(struct qp_report_output *output);
/* Prints the report even if the page cannot be written. */
int qp_report_output_write(struct qp_report_output *output, qp_report_writer *writer,
                           const void *subject);
/* Discards a page that was not written. */
void qp_report_output_close(struct qp_report_output *output);

#endif
