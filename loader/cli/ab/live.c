#include "loader/cli/ab/ab.h"
#include "loader/cli/output/results.h"

#include <stdlib.h>

static enum qplug_status write_report(const void *host, enum qplug_report_format format,
                                      FILE *stream, struct qplug_error *error)
{
	return qplug_host_report(host, format, stream, error);
}

static int serve(struct qplug_host *host, struct qp_results *results)
{
	const struct qplug_served *served;
	struct qplug_error error;

	while (!qplug_host_step(host, &served, &error)) {
		if (!served)
			return 0;
		if (qp_results_print(results, served))
			return EXIT_FAILURE;
	}
	return qp_fail("%s", error.message);
}

int qp_ab_live(struct qp_ab_options *options)
{
	struct qplug_error error;
	struct qplug_host *host;

	if (qplug_host_open(&options->host, &host, &error))
		return qp_fail("%s", error.message);

	struct qp_results results = { .json = options->report.json,
		                      .threshold = options->host.threshold,
		                      .read = qplug_source_stats(qplug_host_source(host)) };

	qp_stop_on_signal(qplug_host_source(host));

	int status = qp_report_output_open(&options->report) || serve(host, &results);

	qp_stop_on_signal(NULL);
	qp_results_free(&results);
	if (!status)
		status = qp_report_output_write(&options->report, write_report, host) |
		         (results.read->dropped > 0);
	qplug_host_close(host);
	return status;
}
