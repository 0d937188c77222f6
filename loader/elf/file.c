/* The sealed copy of a file, and its place in the dynamic linker. */
#include "loader/elf/file.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "loader/base/error.h"

#define ALL_SEALS (F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE)

/* Reads from memory, or from the descriptor if there is none. */
static bool fill(struct qplug_file *file, const char *memory, int fd, size_t size)
{
	off_t offset = 0;

	while (file->size < size) {
		const size_t left = size - file->size;
		const ssize_t done = memory ? write(file->fd, memory + file->size, left)
		                            : sendfile(file->fd, fd, &offset, left);

		if (done == 0) /* It shrank meanwhile; the ELF check will say that it is cut. */
			break;
		if (done > 0)
			file->size += (size_t)done;
		else if (errno != EINTR)
			return false;
	}
	return true;
}

static enum qplug_status seal(const char *name, const void *memory, int fd, uint64_t size,
                              struct qplug_file **result, struct qplug_error *error)
{
	const size_t name_bytes = strlen(name) + 1;
	struct qplug_file *file;
	struct rlimit limit;

	if (size == 0)
		return QP_FAIL(error, QPLUG_ERROR_DAMAGED, name, "the file is empty");
	if (size > QPLUG_MAX_FILE_BYTES)
		return QP_FAIL(error, QPLUG_ERROR_UNSUPPORTED, name,
		               "larger than the limit of %d MiB for a plugin",
		               QPLUG_MAX_FILE_BYTES >> 20);
	/* The limit covers the sealed copy too, and passing it would raise SIGXFSZ. */
	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur)
		return QP_FAIL(error, QPLUG_ERROR_SYSTEM, name,
		               "cannot copy it into memory: it is larger than `ulimit -f` allows");
	file = calloc(1, sizeof(*file) + name_bytes);
	if (!file)
		return QP_NO_MEMORY(error, name);
	atomic_init(&file->holds, 1);
	qp_lock_open(&file->lock);
	memcpy(file->name, name, name_bytes);
	file->handle_fd = -1;
	file->bytes = MAP_FAILED;
	file->fd = memfd_create("qplug", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (file->fd >= 0 && fill(file, memory, fd, size) &&
	    fcntl(file->fd, F_ADD_SEALS, ALL_SEALS) == 0)
		file->bytes = mmap(NULL, file->size, PROT_READ, MAP_PRIVATE, file->fd, 0);
	if (file->bytes == MAP_FAILED) {
		qp_error_set(error, QPLUG_ERROR_SYSTEM, name, "cannot copy it into memory: %m");
		qplug_file_close(file);
		return QPLUG_ERROR_SYSTEM;
	}
	*result = file;
	return QPLUG_OK;
}

enum qplug_status qp_file_copy(const char *name, int fd, struct qplug_file **file,
                               struct qplug_error *error)
{
	struct stat about;

	*file = NULL;
	if (fd < 0 || fstat(fd, &about) != 0)
		return QP_FAIL(error, QPLUG_ERROR_SYSTEM, name, "%m");
	if (!S_ISREG(about.st_mode))
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, name, "is %s, expected a plugin file",
		               S_ISDIR(about.st_mode) ? "a folder" : "a pipe or device");
	return seal(name, NULL, fd, (uint64_t)about.st_size, file, error);
}

enum qplug_status qplug_file_open(const char *path, struct qplug_file **file,
                                  struct qplug_error *error)
{
	/* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	const enum qplug_status status = qp_file_copy(path, fd, file, error);

	if (fd >= 0)
		close(fd);
	return status;
}

enum qplug_status qplug_file_from_memory(const char *name, const void *bytes, size_t size,
                                         struct qplug_file **file, struct qplug_error *error)
{
	*file = NULL;
	return seal(name, bytes, -1, size, file, error);
}

struct qplug_file *qp_file_hold(struct qplug_file *file)
{
	atomic_fetch_add(&file->holds, 1);
	return file;
}

void qplug_file_close(struct qplug_file *file)
{
	if (!file || atomic_fetch_sub(&file->holds, 1) > 1)
		return;
	/* The descriptor goes last: its number is the library's name, and is soon reused. */
	if (file->handle)
		dlclose(file->handle);
	if (file->handle_fd >= 0)
		close(file->handle_fd);
	if (file->bytes != MAP_FAILED)
		munmap(file->bytes, file->size);
	if (file->fd >= 0)
		close(file->fd);
	qp_lock_close(&file->lock);
	free(file);
}

const char *qplug_file_name(const struct qplug_file *file)
{
	return file->name;
}

const void *qplug_file_bytes(const struct qplug_file *file)
{
	return file->bytes;
}

size_t qplug_file_size(const struct qplug_file *file)
{
	return file->size;
}

const char *qplug_file_sha256(struct qplug_file *file)
{
	qp_lock(&file->lock);
	if (!file->sha256.hex[0])
		file->sha256 = qp_sha256_of(file->bytes, file->size);
	qp_unlock(&file->lock);
	return file->sha256.hex;
}

/* dlopen() answers a name it has seen with the library it had, whatever the name means now. */
static bool name_taken(const char *path)
{
	void *handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);

	if (handle)
		dlclose(handle);
	return handle != NULL;
}

/*
 * Debuggers hang on a name with `self` in it, and getpid() is wrong in a PID namespace with the
 * outer /proc. The process's own entry has no descriptors once its main thread has ended.
 */
static bool name_sealed_copy(struct qplug_file *file, char path[PATH_MAX])
{
	char thread[64] = "";

	if (readlink("/proc/thread-self", thread, sizeof(thread) - 1) < 0)
		return false;
	do {
		const int taken = file->handle_fd;

		file->handle_fd = fcntl(file->fd, F_DUPFD_CLOEXEC, taken + 1);
		if (taken >= 0)
			close(taken);
		if (file->handle_fd < 0)
			return false;
		(void)snprintf(path, PATH_MAX, "/proc/%s/fd/%d", thread, file->handle_fd);
	} while (name_taken(path)); /* A library that refuses to unload keeps its name. */
	return true;
}

static enum qplug_status open_handle(struct qplug_file *file, bool by_path,
                                     struct qplug_error *error)
{
	char path[PATH_MAX];
	const char *reason;

	if (by_path ? !realpath(file->name, path) : !name_sealed_copy(file, path))
		return QP_FAIL(error, QPLUG_ERROR_SYSTEM, file->name, "cannot load it %s: %m",
		               by_path ? "by path" : "through /proc");
	if (by_path && name_taken(path))
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, file->name,
		               "something is already loaded by that path");
	file->handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	if (file->handle)
		return QPLUG_OK;
	reason = dlerror();
	if (strncmp(reason, path, strlen(path)) == 0)
		reason += strlen(path) + strspn(reason + strlen(path), ": ");
	return QP_FAIL(error, QPLUG_ERROR_UNSUPPORTED, file->name, "cannot be loaded: %s", reason);
}

enum qplug_status qp_file_link(struct qplug_file *file, bool by_path, qplug_abi_query *query,
                               struct qplug_error *error)
{
	enum qplug_status status = QPLUG_OK;

	qp_lock(&file->lock);
	if (!file->handle)
		status = open_handle(file, by_path, error);
	qp_unlock(&file->lock);
	if (status)
		return status;
	*query = (qplug_abi_query)dlsym(file->handle, QPLUG_ABI_QUERY_SYMBOL);
	if (!*query)
		return QP_FAIL(error, QPLUG_ERROR_DAMAGED, file->name,
		               "does not define " QPLUG_ABI_QUERY_SYMBOL);
	return QPLUG_OK;
}
