/* Keeps a slot serving the newest sound version of a file, from a thread of its own. */
#ifndef QP_HOST_WATCH_H
#define QP_HOST_WATCH_H

#include <qplug/media.h>

struct qp_watch;

/*
 * New versions replace the incumbent or, given a share, the candidate. Each swap and each refusal
 * goes to the log. The slot, the path and the log must outlive the watch.
 */
enum qplug_status qp_watch_start(struct qplug_slot *slot, const char *path,
                                 const struct qplug_share *share, const struct qplug_log *log,
                                 struct qp_watch **result, struct qplug_error *error);
/* Closes the model on the watch's thread, since unloading may have to wait for a load. */
void qp_watch_retire(struct qp_watch *watch, struct qplug_model *model);
/* Lets a trial that is under way end first. The watch may be NULL. */
void qp_watch_stop(struct qp_watch *watch);

#endif
