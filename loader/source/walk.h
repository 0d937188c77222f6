/* The files under a folder, depth first, each folder's names in byte order. */
#ifndef QP_SOURCE_WALK_H
#define QP_SOURCE_WALK_H

struct qp_folder_walk;

/* NULL for lack of memory. */
struct qp_folder_walk *qp_walk_open(const char *folder);
/*
 * The next path, which the caller frees, or NULL at the end. It names anything but a folder or,
 * with an errno value in `error`, a folder that cannot be listed. Hidden names are passed over, and
 * symbolic links are followed, but never into a folder twice. After ENOMEM, only close the walk.
 */
char *qp_walk_next(struct qp_folder_walk *walk, int *error);
void qp_walk_close(struct qp_folder_walk *walk);

#endif
