/* fts(3) would keep some 300 bytes for each file of a folder; this keeps the name and an offset. */
#include "loader/source/walk.h"

#include "loader/media/suffix.h"

#include <dirent.h>
#include <errno.h>
#include <search.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct folder {
	struct folder *parent;
	char *path;
	char *real_path;
	char *entries;     /* for each: its d_type, then its name and a NUL */
	uint32_t *offsets; /* of the names, in order */
	size_t count, next;
};

struct qp_folder_walk {
	char *start; /* until it is entered */
	const struct folder *root;
	struct folder *current;
	void *visited; /* a tsearch() tree of the real paths that only a link reaches */
};

struct qp_folder_walk *qp_walk_open(const char *folder)
{
	struct qp_folder_walk *walk = calloc(1, sizeof *walk);

	if (walk)
		walk->start = strdup(folder);
	if (walk && walk->start)
		return walk;
	free(walk);
	return NULL;
}

static int compare_names(const void *a, const void *b, void *entries)
{
	return strcmp((char *)entries + *(const uint32_t *)a,
	              (char *)entries + *(const uint32_t *)b);
}

/* Returns an errno value. */
static int list(struct folder *folder)
{
	DIR *stream = opendir(folder->path);
	size_t bytes = 0, capacity = 0;

	if (!stream)
		return errno;
	for (const struct dirent *entry; errno = 0, (entry = readdir(stream));) {
		size_t entry_bytes = strlen(entry->d_name) + 2;

		if (entry->d_name[0] == '.')
			continue;
		if (bytes + entry_bytes > UINT32_MAX) {
			errno = EOVERFLOW;
			break;
		}
		if (bytes + entry_bytes > capacity) {
			capacity = (bytes + entry_bytes) * 2;

			char *grown = realloc(folder->entries, capacity);

			if (!grown)
				break;
			folder->entries = grown;
		}
		folder->entries[bytes] = (char)entry->d_type;
		memcpy(folder->entries + bytes + 1, entry->d_name, entry_bytes - 1);
		bytes += entry_bytes;
		folder->count++;
	}
	int error = errno;
	closedir(stream);

	folder->offsets = calloc(folder->count + 1, sizeof *folder->offsets);
	if (!folder->offsets) {
		folder->count = 0;
		return ENOMEM;
	}
	for (size_t i = 0, offset = 1; i < folder->count; i++) {
		folder->offsets[i] = (uint32_t)offset;
		offset += strlen(folder->entries + offset) + 2;
	}
	qsort_r(folder->offsets, folder->count, sizeof *folder->offsets, compare_names,
	        folder->entries);
	return error;
}

/* The rest of `path` after `folder`, or NULL if it is neither that folder nor within it. */
static const char *within(const char *path, const char *folder)
{
	size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);

	if (strncmp(path, folder, length) != 0 || (path[length] && path[length] != '/'))
		return NULL;
	return path + length;
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(a, b);
}

static bool should_enter(struct qp_folder_walk *walk, const char *real_path, bool linked,
                         int *error)
{
	for (const struct folder *open = walk->current; linked && open; open = open->parent)
		if (within(open->real_path, real_path))
			return false;

	/* What the walk reaches without links, it enters under its own name: perhaps a label. */
	const char *rest = within(real_path, walk->root->real_path);
	if (rest && !strstr(rest, "/."))
		return !linked;
	if (tfind(real_path, &walk->visited, compare_paths))
		return false;

	char *key = strdup(real_path);

	if (key && tsearch(key, &walk->visited, compare_paths))
		return true;
	free(key);
	*error = ENOMEM;
	return false;
}

static void leave(struct qp_folder_walk *walk)
{
	struct folder *folder = walk->current;

	walk->current = folder->parent;
	free(folder->path);
	free(folder->real_path);
	free(folder->entries);
	free(folder->offsets);
	free(folder);
}

/* Returns an errno value. */
static int enter(struct qp_folder_walk *walk, const char *path, bool linked)
{
	char *real_path = realpath(path, NULL);
	int error = 0;

	if (!real_path)
		return errno;
	if (walk->root && !should_enter(walk, real_path, linked, &error)) {
		free(real_path);
		return error;
	}

	struct folder *folder = malloc(sizeof *folder);

	if (!folder) {
		free(real_path);
		return ENOMEM;
	}
	*folder = (struct folder){ .parent = walk->current,
		                   .path = strdup(path),
		                   .real_path = real_path };
	walk->current = folder;
	if (!walk->root)
		walk->root = folder;
	return folder->path ? list(folder) : ENOMEM;
}

/* Enters `path` if it is a folder. Returns whether there is nothing to tell of it. */
static bool descend(struct qp_folder_walk *walk, const char *path, unsigned char type, int *error)
{
	struct stat file;

	if (type == DT_UNKNOWN && lstat(path, &file) == 0)
		type = IFTODT(file.st_mode);
	if (type != DT_DIR && !(type == DT_LNK && stat(path, &file) == 0 && S_ISDIR(file.st_mode)))
		return false;
	*error = enter(walk, path, type == DT_LNK);
	return *error == 0;
}

char *qp_walk_next(struct qp_folder_walk *walk, int *error)
{
	char *path = walk->start;

	walk->start = NULL;
	*error = 0;
	if (path && !descend(walk, path, DT_DIR, error))
		return path;
	free(path);

	while (walk->current) {
		struct folder *folder = walk->current;

		if (folder->next == folder->count) {
			leave(walk);
			continue;
		}
		const char *name = folder->entries + folder->offsets[folder->next++];
		const char *slash = qp_has_suffix(folder->path, "/") ? "" : "/";

		if (asprintf(&path, "%s%s%s", folder->path, slash, name) < 0) {
			*error = ENOMEM;
			return NULL;
		}
		if (!descend(walk, path, (unsigned char)name[-1], error))
			return path;
		free(path);
	}
	return NULL;
}

void qp_walk_close(struct qp_folder_walk *walk)
{
	if (!walk)
		return;
	while (walk->current)
		leave(walk);
	tdestroy(walk->visited, free);
	free(walk->start);
	free(walk);
}
