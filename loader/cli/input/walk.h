/* The files under a folder, depth first, each folder's names in byte order. */
#ifndef QP_CLI_INPUT_WALK_H
#define QP_CLI_INPUT_WALK_H

struct qp_walk;

struct qp_walk *qp_walk_open(const char *folder);
/*
 * The next path, which the caller frees, or NULL at the end. It names anything but a folder or,
 * with an errno value in `error`, a folder that cannot be listed. Hidden names are passed over, and
 * symbolic links are followed, but never into a folder twice.
 */
char *qp_walk_next(struct qp_walk *walk, int *error);
void qp_walk_close(struct qp_walk *walk);

#endif
