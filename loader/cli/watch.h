/* Keeps a slot serving the newest sound version of a file, from a thread of its own. */
#ifndef QP_CLI_WATCH_H
#define QP_CLI_WATCH_H

#include <qplug/qplug.h>

struct qp_watch;

/* A slot that serves the file at `path`. Returns NULL after saying why. */
struct qplug_slot *qp_serve(const char *path, const struct qplug_slot_options *options);
/*
 * New versions replace the incumbent or, given a share, the candidate. Each swap and each refusal
 * is told on standard error. The slot and the path must outlive the watch.
 */
struct qp_watch *qp_watch_start(struct qplug_slot *slot, const char *path,
                                const struct qplug_share *share);
/* Closes the model on the watch's thread, since unloading may have to wait for a load. */
void qp_watch_retire(struct qp_watch *watch, struct qplug_model *model);
/* Lets a trial that is under way end first. The watch may be NULL. */
void qp_watch_stop(struct qp_watch *watch);

#endif
