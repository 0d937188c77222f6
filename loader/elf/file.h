#ifndef QP_LOADER_ELF_FILE_H
#define QP_LOADER_ELF_FILE_H

#include <stdatomic.h>

#include <qplug/qplug.h>

#include <internal/sha256.h>

#include "loader/base/lock.h"

struct qplug_file {
	atomic_uint holds;
	int fd; /* the sealed copy */
	void *bytes;
	size_t size;

	struct qp_lock lock; /* guards what is made on first use: */
	struct qp_sha256 sha256;
	void *handle;
	int handle_fd; /* the descriptor that the dynamic linker knows the file by */

	char name[];
};

/* Copies the whole of an open regular file. */
enum qplug_status qp_file_copy(const char *name, int fd, struct qplug_file **file,
                               struct qplug_error *error);
/* One more qplug_file_close() is now needed. */
struct qplug_file *qp_file_hold(struct qplug_file *file);
/* Maps the file, which runs its constructors, until its last hold goes. Check the ELF first. */
enum qplug_status qp_file_link(struct qplug_file *file, bool by_path, qplug_abi_query *query,
                               struct qplug_error *error);

#endif
