/* For --draw: a PNG of each sample, with its boxes. */
#ifndef QP_CLI_OUTPUT_DRAWINGS_H
#define QP_CLI_OUTPUT_DRAWINGS_H

#include "loader/cli/common/common.h"

/* Set the first two, and zero the rest. */
struct qp_drawings {
	const char *folder; /* NULL if none are asked for */
	const struct qplug_host_options *options;
	json_t *names; /* those that are taken, each with the last number that was put after it */
	bool holds_input;
};

/* Each returns 0 on success. */
int qp_drawings_open(struct qp_drawings *drawings, const struct qplug_model *model);
int qp_drawings_write(struct qp_drawings *drawings, const struct qplug_served *served);
void qp_drawings_close(struct qp_drawings *drawings);

#endif
