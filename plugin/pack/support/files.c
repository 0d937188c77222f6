#include "plugin/pack/support/files.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

char *qp_read_whole(const char *path, size_t limit, size_t *bytes, struct qp_arena *memory)
{
	FILE *file = fopen(path, "rbe");
	struct stat status;
	char *data = NULL;
	int error = EFBIG;

	if (!file)
		return NULL;

	/* Pages of the block that are never written cost nothing. */
	const size_t room = fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode)
	                            ? (size_t)status.st_size
	                            : limit;

	if (room <= limit) {
		data = qp_allocate(memory, room + 1, 1);
		*bytes = fread(data, 1, room + 1, file);
		error = ferror(file) ? errno : *bytes > room ? EFBIG : 0;
	}
	fclose(file);
	errno = error;
	return error ? NULL : data;
}

static void make_parents(const char *path)
{
	struct qp_arena memory = { 0 };
	char *copy = qp_format(&memory, "%s", path);

	for (char *slash = strchr(copy, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(copy, 0777);
		*slash = '/';
	}
	qp_arena_free(&memory);
}

bool qp_write_whole(const char *path, const void *data, size_t bytes)
{
	FILE *file = fopen(path, "wbe");

	if (!file && errno == ENOENT) {
		make_parents(path);
		file = fopen(path, "wbe");
	}
	if (!file)
		return false;

	const bool written = fwrite(data, 1, bytes, file) == bytes;

	if (fclose(file) == 0 && written)
		return true;

	const int error = errno;

	remove(path);
	errno = error;
	return false;
}
