/*
 * The path is polled with stat(), which sees alike a rename, a write in place and a repointed link
 * anywhere in the path, also on a network file system. A model has no digest, so one that is half
 * overwritten may pass every check: a file is left alone until its writer has closed it.
 */
#include "loader/host/watch.h"

#include "loader/host/writer.h"
#include "loader/media/problem.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
	POLL_MS = 25,
	/* A file that has stopped growing for this long is taken to be complete. */
	QUIET_MS = 1000,
	/* So is one that its writer keeps open, but has not changed for this long. */
	ABANDONED_MS = 60 * 1000,
	/* Swaps are at least a poll apart, and one retires at most two models. */
	MAX_RETIRED = 4,
};

struct qp_watch {
	struct qplug_slot *slot;
	const char *path;
	struct qplug_opener opener;
	const struct qplug_log *log;
	struct qp_metrics *metrics;
	enum qplug_role role;
	struct qplug_share share;
	pthread_t thread;
	int stop_event;
	struct qp_writer writer;
	struct qplug_model *_Atomic retired[MAX_RETIRED];

	struct stat tried;          /* The file's state at the last attempt; zero if missing. */
	struct qplug_error refusal; /* That attempt's result. */
	int untold_ms;              /* If not 0, the time until the refusal is told. */
};

static struct stat state_of(const char *path)
{
	struct stat state;

	return stat(path, &state) ? (struct stat){ 0 } : state;
}

static bool is_stopped(const struct qp_watch *watch, int wait_ms)
{
	return poll(&(struct pollfd){ .fd = watch->stop_event, .events = POLLIN }, 1, wait_ms) > 0;
}

static bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Unlike the modification time, the change time cannot be copied from another file. */
static bool same_state(const struct stat *a, const struct stat *b)
{
	return same_file(a, b) && a->st_size == b->st_size &&
	       a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

static enum qplug_status take(struct qp_watch *watch, struct qplug_file *file)
{
	bool candidate = watch->role == QPLUG_CANDIDATE;
	struct qplug_version_stats current;

	if (qplug_slot_stats(watch->slot, watch->role, &current) &&
	    strcmp(current.sha256, qplug_file_sha256(file)) == 0)
		return QPLUG_OK;

	enum qplug_status status =
		candidate ? qplug_slot_stage(watch->slot, file, watch->share, &watch->refusal)
			  : qplug_slot_swap(watch->slot, file, &watch->refusal);

	if (status)
		return status;
	qp_metrics_announce(watch->metrics, QP_SWAPS, candidate);
	qp_log(watch->log, "%s: swapped to %.12s", watch->path, qplug_file_sha256(file));
	return QPLUG_OK;
}

static void tell_refusal(struct qp_watch *watch)
{
	qp_metrics_announce(watch->metrics, QP_REFUSALS, watch->role == QPLUG_CANDIDATE);
	qp_log(watch->log, "refused, so the old version stays: %s", watch->refusal.message);
	watch->untold_ms = 0;
}

static void attempt(struct qp_watch *watch, const struct stat *now)
{
	/* A slow copy from another machine would otherwise be refused aloud after each of its
	 * pieces. */
	bool growing = watch->refusal.status && same_file(now, &watch->tried) &&
	               now->st_size > watch->tried.st_size;
	struct qplug_file *file = NULL;

	watch->tried = *now;
	watch->refusal.status = QPLUG_OK;
	watch->untold_ms = 0;

	const bool opened = !watch->opener.open(watch->opener.context, watch->path,
	                                        watch->stop_event, &file, &watch->refusal);
	const struct stat after = state_of(watch->path);

	/* An opener can take seconds, and may have read parts of two versions. */
	if (same_file(now, &after) && !same_state(now, &after)) {
		qplug_file_close(file);
		return;
	}
	if (opened ? take(watch, file) : !is_stopped(watch, 0)) {
		if (growing)
			watch->untold_ms = QUIET_MS;
		else
			tell_refusal(watch);
	}
	qplug_file_close(file);
}

static void close_retired(struct qp_watch *watch)
{
	for (size_t i = 0; i < MAX_RETIRED; i++)
		qplug_model_close(atomic_exchange(&watch->retired[i], NULL));
}

static void *follow(void *argument)
{
	struct qp_watch *watch = argument;
	struct stat before = { 0 };
	int64_t unchanged_ms = 0;

	while (!is_stopped(watch, POLL_MS)) {
		close_retired(watch);

		const struct stat now = state_of(watch->path);
		const bool unfinished = qp_writer_is_at_work(&watch->writer, watch->path);

		unchanged_ms = same_state(&now, &before) ? unchanged_ms + POLL_MS : 0;
		if (unchanged_ms >= (unfinished ? ABANDONED_MS : POLL_MS) &&
		    !same_state(&now, &watch->tried))
			attempt(watch, &now);
		else if (watch->untold_ms && (watch->untold_ms -= POLL_MS) <= 0)
			tell_refusal(watch);
		before = now;
	}
	if (watch->untold_ms)
		tell_refusal(watch);
	return NULL;
}

struct stat qp_watch_look(const char *path)
{
	const struct stat seen = state_of(path);

	/* Change times are coarse, so a write just after a recent one might not show. */
	if (time(NULL) - seen.st_ctime <= 1)
		poll(NULL, 0, POLL_MS);
	return seen;
}

enum qplug_status qp_watch_start(struct qplug_slot *slot, const struct qplug_host_options *options,
                                 struct qp_metrics *metrics, int side, const struct stat *seen,
                                 struct qp_watch **result, struct qplug_error *error)
{
	const char *path = options->paths[side];
	struct qp_watch *watch = malloc(sizeof *watch);

	if (!watch)
		return QP_NO_MEMORY(error, path);
	*watch = (struct qp_watch){ .slot = slot,
		                    .path = path,
		                    .opener = options->opener,
		                    .log = &options->source.log,
		                    .metrics = metrics,
		                    .role = side ? QPLUG_CANDIDATE : QPLUG_INCUMBENT,
		                    .share = options->share,
		                    .tried = *seen };
	qp_writer_open(&watch->writer, path);
	watch->stop_event = eventfd(0, EFD_CLOEXEC);
	if (watch->stop_event >= 0 && pthread_create(&watch->thread, NULL, follow, watch) == 0) {
		*result = watch;
		return QPLUG_OK;
	}
	if (watch->stop_event >= 0)
		close(watch->stop_event);
	qp_writer_close(&watch->writer);
	free(watch);
	return QP_FAIL(error, QPLUG_ERROR_SYSTEM, path,
	               "cannot watch it: no thread or descriptor is left");
}

void qp_watch_retire(struct qp_watch *watch, struct qplug_model *model)
{
	for (size_t i = 0; model && i < MAX_RETIRED; i++)
		model = atomic_exchange(&watch->retired[i], model);
	qplug_model_close(model);
}

void qp_watch_stop(struct qp_watch *watch)
{
	if (!watch)
		return;
	eventfd_write(watch->stop_event, 1);
	pthread_join(watch->thread, NULL);
	close_retired(watch);
	close(watch->stop_event);
	qp_writer_close(&watch->writer);
	free(watch);
}
