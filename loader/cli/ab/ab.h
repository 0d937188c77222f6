/* The two ways in which `qplug ab` compares. Each returns the exit status. */
#ifndef QP_CLI_AB_AB_H
#define QP_CLI_AB_AB_H

#include "loader/cli/models/options.h"
#include "loader/cli/output/report.h"

struct qp_ab_options {
	struct qplug_host_options host;
	struct qp_model_options model;
	struct qp_report_output report;
	const char *truth;
	bool gate;
	bool no_labels;
};

/* Answers a stream, and reports at its end. */
int qp_ab_live(struct qp_ab_options *options);
int qp_ab_recorded(struct qp_ab_options *options);

#endif
