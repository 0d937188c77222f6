/* Keeps a host's counts in a file, from a thread of its own, so that no answer waits for a disk. */
#ifndef QP_HOST_METRICS_H
#define QP_HOST_METRICS_H

#include "loader/host/counts.h"

#include <qplug/host.h>

struct qp_metrics;

/* Writes the first file. `first` is A if there is no slot. All three must outlive the result. */
enum qplug_status qp_metrics_open(const struct qplug_host_options *options, struct qplug_slot *slot,
                                  struct qplug_model *first, struct qp_metrics **result,
                                  struct qplug_error *error);

/* The rest do nothing for NULL. Any thread may count. */
void qp_metrics_count(struct qp_metrics *metrics, enum qp_host_count what, int arm, uint64_t more);
/* So many samples took that long together. */
void qp_metrics_time(struct qp_metrics *metrics, int arm, size_t samples, uint64_t nanoseconds);
/* Counts a rare thing, and has the file written at once. */
void qp_metrics_announce(struct qp_metrics *metrics, enum qp_host_count what, int arm);
/* Writes the last file. */
void qp_metrics_close(struct qp_metrics *metrics);

#endif
