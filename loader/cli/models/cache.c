/*
 * An entry is a file named by its key: a plugin, its notes and a trailer. It is written as KEY.part
 * and renamed. A lock on KEY.part is the claim to pack it, so one without a lock is a leftover.
 */
#include "loader/cli/models/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#define PART ".part"
#define LIMIT_VARIABLE "QPLUG_CACHE_MIB"
#define DEFAULT_LIMIT_MIB 512
#define OPEN_FLAGS (O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)

struct trailer {
	uint64_t plugin_bytes;
	/* Of the key, the plugin and the notes. */
	uint8_t sha256[SHA256_DIGEST_SIZE];
};

struct entry {
	char name[QP_SHA256_DIGITS + sizeof PART];
	struct stat about;
};

static bool give_up(struct qp_cache *cache, const char *reason)
{
	if (!cache->problem)
		cache->problem = qp_text("%s: %s", cache->path, reason);
	return false;
}

/* Under sudo, HOME may be another user's, who could not use a folder that root made there. */
static bool make_folder(const char *path)
{
	struct stat about;

	if (stat(path, &about) == 0 || errno != ENOENT)
		return true;

	char *parent = qp_text("%.*s/", (int)(strrchr(path, '/') - path), path);

	for (size_t end = strlen(parent); end > 1 && parent[end - 1] == '/'; end--)
		parent[end - 1] = '\0';

	bool made = make_folder(parent) && stat(parent, &about) == 0;

	if (made && geteuid() == 0 && about.st_uid != 0) {
		errno = EPERM;
		made = false;
	}
	free(parent);
	return made && (mkdir(path, 0700) == 0 || errno == EEXIST);
}

static bool open_folder(struct qp_cache *cache)
{
	struct stat about;

	if (!make_folder(cache->path))
		return give_up(cache, strerror(errno));

	const int fd = open(cache->path, O_RDONLY | O_DIRECTORY | OPEN_FLAGS);

	if (fd < 0)
		return give_up(cache, strerror(errno));
	if (fstat(fd, &about) || about.st_uid != geteuid() ||
	    ((about.st_mode & 077) && fchmod(fd, about.st_mode & 0700))) {
		close(fd);
		return give_up(cache, "it is not yours alone");
	}
	cache->folder = fd;
	return true;
}

void qp_cache_open(struct qp_cache *cache, struct qp_sha256 key)
{
	const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
	const char *limit = getenv(LIMIT_VARIABLE);
	char *end = "";
	const uint64_t mib = limit && *limit ? strtoull(limit, &end, 10) : DEFAULT_LIMIT_MIB;

	*cache = (struct qp_cache){
		.key = key, .limit_bytes = mib << 20, .folder = -1, .claim = -1
	};
	/* The XDG specification has a relative path ignored. */
	if (base && *base == '/')
		cache->path = qp_text("%s/qplug", base);
	else if (home && *home == '/')
		cache->path = qp_text("%s/.cache/qplug", home);
	if (!cache->path)
		cache->problem = qp_text("neither XDG_CACHE_HOME nor HOME is an absolute path");
	else if (*end || !mib || mib > UINT32_MAX)
		cache->problem = qp_text(LIMIT_VARIABLE " is '%s', not a size above 0", limit);
	else
		open_folder(cache);
}

static struct entry part_of(const struct qp_cache *cache)
{
	struct entry part = { 0 };

	snprintf(part.name, sizeof part.name, "%s" PART, cache->key.hex);
	return part;
}

void qp_cache_close(struct qp_cache *cache)
{
	if (cache->claim >= 0) {
		unlinkat(cache->folder, part_of(cache).name, 0);
		close(cache->claim);
	}
	if (cache->folder >= 0)
		close(cache->folder);
	free(cache->path);
	free(cache->problem);
}

static int remove_visited(const char *path, const struct stat *about, int kind, struct FTW *walk)
{
	(void)about;
	(void)kind;
	(void)walk;
	remove(path);
	return 0;
}

/* Whatever has that name, a folder included. */
static void remove_entry(const struct qp_cache *cache, const char *name)
{
	char *path = qp_text("/proc/self/fd/%d/%s", cache->folder, name);

	nftw(path, remove_visited, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
	free(path);
}

static bool is_own_file(const struct stat *about)
{
	return S_ISREG(about->st_mode) && about->st_uid == geteuid() && !(about->st_mode & 022);
}

static struct trailer trailer_of(const struct qp_cache *cache, struct qplug_file *plugin,
                                 struct qplug_buffer notes)
{
	struct trailer trailer = { .plugin_bytes = qplug_file_size(plugin) };
	struct sha256_ctx digest;

	sha256_init(&digest);
	sha256_update(&digest, QP_SHA256_DIGITS, (const uint8_t *)cache->key.hex);
	sha256_update(&digest, QP_SHA256_DIGITS, (const uint8_t *)qplug_file_sha256(plugin));
	sha256_update(&digest, notes.bytes, notes.data);
	sha256_digest(&digest, sizeof trailer.sha256, trailer.sha256);
	return trailer;
}

/* What is checked is the sealed copy, which is what runs. */
static bool read_entry(const struct qp_cache *cache, int fd, size_t bytes, const char *name,
                       struct qplug_file **plugin, struct qplug_buffer *notes)
{
	const size_t body_bytes = bytes - sizeof(struct trailer);
	struct trailer stored;

	if (bytes <= sizeof stored || bytes > QPLUG_MAX_FILE_BYTES ||
	    pread(fd, &stored, sizeof stored, (off_t)body_bytes) != sizeof stored ||
	    stored.plugin_bytes > body_bytes)
		return false;

	/* Only the kernel reads this mapping, so a file that shrinks gives an error, not SIGBUS. */
	void *mapped = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);

	if (mapped == MAP_FAILED)
		return false;
	notes->bytes = body_bytes - stored.plugin_bytes;
	notes->data = qp_allocated(malloc(notes->bytes + 1));

	const bool sound =
		!qplug_file_from_memory(name, mapped, stored.plugin_bytes, plugin, NULL) &&
		pread(fd, notes->data, notes->bytes, (off_t)stored.plugin_bytes) ==
			(ssize_t)notes->bytes &&
		memcmp(trailer_of(cache, *plugin, *notes).sha256, stored.sha256,
	               sizeof stored.sha256) == 0;

	munmap(mapped, bytes);
	if (!sound) {
		qplug_file_close(*plugin);
		*plugin = NULL;
		free(notes->data);
		*notes = (struct qplug_buffer){ 0 };
	}
	return sound;
}

static bool look_up(const struct qp_cache *cache, const char *name, struct qplug_file **plugin,
                    struct qplug_buffer *notes)
{
	const int fd = openat(cache->folder, cache->key.hex, O_RDONLY | OPEN_FLAGS);
	struct stat about;

	if (fd < 0)
		return false;

	const bool found = fstat(fd, &about) == 0 && is_own_file(&about) &&
	                   read_entry(cache, fd, (size_t)about.st_size, name, plugin, notes);

	if (found)
		futimens(fd, NULL);
	close(fd);
	return found;
}

static bool still_named(const struct qp_cache *cache, const char *name, int fd)
{
	struct stat held, named;

	return fstat(fd, &held) == 0 &&
	       fstatat(cache->folder, name, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
	       held.st_ino == named.st_ino;
}

/* Leaves no claim if the one that it waited for has ended. */
static void claim(struct qp_cache *cache, const char *name)
{
	struct entry part = part_of(cache);

	if (fstatat(cache->folder, part.name, &part.about, AT_SYMLINK_NOFOLLOW) == 0 &&
	    !is_own_file(&part.about))
		remove_entry(cache, part.name);

	const int fd = openat(cache->folder, part.name, O_RDWR | O_CREAT | OPEN_FLAGS, 0600);

	if (fd < 0) {
		give_up(cache, strerror(errno));
		return;
	}
	if (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		qp_note("%s: " QP_PACKING_NOTE " in another process; waiting for that", name);
	if (flock(fd, LOCK_EX))
		give_up(cache, strerror(errno));
	if (!cache->problem && still_named(cache, part.name, fd))
		cache->claim = fd;
	else
		close(fd);
}

bool qp_cache_find(struct qp_cache *cache, const char *name, struct qplug_file **plugin,
                   struct qplug_buffer *notes)
{
	while (!look_up(cache, name, plugin, notes)) {
		if (cache->problem || cache->claim >= 0)
			return false;
		claim(cache, name);
	}
	return true;
}

static void remove_if_left_over(const struct qp_cache *cache, const char *name)
{
	const int fd = openat(cache->folder, name, O_RDWR | OPEN_FLAGS);

	if (fd < 0 ? errno != ENOENT
	           : flock(fd, LOCK_EX | LOCK_NB) == 0 && still_named(cache, name, fd))
		remove_entry(cache, name);
	if (fd >= 0)
		close(fd);
}

static int newest_first(const void *left, const void *right)
{
	const struct timespec a = ((const struct entry *)left)->about.st_mtim;
	const struct timespec b = ((const struct entry *)right)->about.st_mtim;

	return a.tv_sec != b.tv_sec ? (a.tv_sec < b.tv_sec) - (a.tv_sec > b.tv_sec)
	                            : (a.tv_nsec < b.tv_nsec) - (a.tv_nsec > b.tv_nsec);
}

static int has_key(const struct dirent *file)
{
	const size_t digits = strspn(file->d_name, "0123456789abcdef");

	return digits == QP_SHA256_DIGITS &&
	       (!file->d_name[digits] || strcmp(file->d_name + digits, PART) == 0);
}

/* Files that are not named by a key are not ours to remove. */
static void trim(const struct qp_cache *cache, uint64_t room_bytes)
{
	struct dirent **files;
	const int file_count = scandirat(cache->folder, ".", &files, has_key, NULL);
	uint64_t total_bytes = 0;
	size_t count = 0;

	if (file_count < 0)
		return;

	struct entry *entries = qp_allocated(calloc((size_t)file_count + 1, sizeof *entries));

	for (int i = 0; i < file_count; i++) {
		const char *name = files[i]->d_name;

		if (name[QP_SHA256_DIGITS])
			remove_if_left_over(cache, name);
		else if (fstatat(cache->folder, name, &entries[count].about, AT_SYMLINK_NOFOLLOW) ==
		         0)
			memcpy(entries[count++].name, name, QP_SHA256_DIGITS);
		free(files[i]);
	}
	qsort(entries, count, sizeof *entries, newest_first);
	for (size_t i = 0; i < count; i++)
		if (!is_own_file(&entries[i].about) ||
		    (total_bytes += (uint64_t)entries[i].about.st_size) > room_bytes)
			remove_entry(cache, entries[i].name);
	free(entries);
	free(files);
}

void qp_cache_store(struct qp_cache *cache, struct qplug_file *plugin, struct qplug_buffer notes)
{
	if (cache->claim < 0)
		return;

	struct trailer trailer = trailer_of(cache, plugin, notes);
	const struct iovec parts[] = { { (void *)qplug_file_bytes(plugin),
		                         qplug_file_size(plugin) },
		                       { notes.data, notes.bytes },
		                       { &trailer, sizeof trailer } };
	const size_t bytes = parts[0].iov_len + notes.bytes + sizeof trailer;

	if (bytes > cache->limit_bytes) {
		give_up(cache, "the plugin is larger than the whole cache; raise " LIMIT_VARIABLE);
		return;
	}
	trim(cache, cache->limit_bytes - bytes);
	/* A short write sets none. */
	errno = ENOSPC;
	if (ftruncate(cache->claim, 0) || writev(cache->claim, parts, 3) != (ssize_t)bytes ||
	    renameat(cache->folder, part_of(cache).name, cache->folder, cache->key.hex)) {
		give_up(cache, strerror(errno));
		return;
	}
	close(cache->claim);
	cache->claim = -1;
	/* Others may have taken the same room meanwhile. */
	trim(cache, cache->limit_bytes);
}
