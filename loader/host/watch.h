/* Keeps a slot serving the newest sound version of a file, from a thread of its own. */
#ifndef QP_HOST_WATCH_H
#define QP_HOST_WATCH_H

#include "loader/host/metrics.h"

#include <qplug/host.h>
#include <sys/stat.h>

struct qp_watch;

/* The file's state, to be taken before it is first opened. Any later write changes it. */
struct stat qp_watch_look(const char *path);
/*
 * Versions after the one that was `seen` replace side 0's incumbent, or side 1's candidate. Each
 * swap and each refusal goes to the source's log and to any metrics. Those, the slot and the
 * options must outlive the watch.
 */
enum qplug_status qp_watch_start(struct qplug_slot *slot, const struct qplug_host_options *options,
                                 struct qp_metrics *metrics, int side, const struct stat *seen,
                                 struct qp_watch **result, struct qplug_error *error);
/* Closes the model on the watch's thread, since unloading may have to wait for a load. */
void qp_watch_retire(struct qp_watch *watch, struct qplug_model *model);
/* Lets a trial that is under way end first. The watch may be NULL. */
void qp_watch_stop(struct qp_watch *watch);

#endif
