/* A host's counts in Prometheus's text format. */
#ifndef QP_HOST_PROMETHEUS_H
#define QP_HOST_PROMETHEUS_H

#include "loader/host/counts.h"

#include <qplug/model.h>
#include <stdio.h>

struct qp_host_state {
	const char *service; /* tells this host's series from those in other files */
	int arms;
	bool running;
	int64_t start_seconds;
	struct qplug_model *models[2]; /* NULL for a B that was withdrawn */
	struct qp_host_counts counts;
};

/* False for lack of memory. Checking the stream is left to the caller. */
bool qp_write_prometheus(FILE *out, const struct qp_host_state *state);

#endif
