#include "loader/host/metrics.h"

#include "loader/base/threads.h"
#include "loader/host/prometheus.h"
#include "loader/media/problem.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
	PERIOD_MS = 5000,
	/* node_exporter runs as a user of its own. */
	READABLE_BY_ALL = 0644,
};

struct qp_metrics {
	const struct qplug_host_options *options;
	struct qplug_slot *slot;
	struct qplug_model *first;
	char service[NAME_MAX + 1];
	pthread_t thread;
	int wake_event;
	bool failing; /* The last write did. */

	pthread_mutex_t lock; /* guards the state, and is never held across a write */
	struct qp_host_state state;
};

/* Takes over the descriptor. Gives 0 or an errno, as replace() and write_file() do. */
static int fill(int fd, const struct qp_host_state *state)
{
	FILE *out = fdopen(fd, "w");
	int failure = out ? 0 : errno;

	/* A file system without permissions may refuse, and then the mode does not matter. */
	(void)fchmod(fd, READABLE_BY_ALL);
	if (!out) {
		close(fd);
		return failure;
	}
	if (!qp_write_prometheus(out, state) || fflush(out) || ferror(out))
		failure = errno;
	return fclose(out) && !failure ? errno : failure;
}

/* A reader finds the old file or the new one, whole. It passes over names of other endings. */
static int replace(const char *path, const struct qp_host_state *state)
{
	char temporary[PATH_MAX];

	if (snprintf(temporary, sizeof temporary, "%.*s.qplug-XXXXXX", (int)(basename(path) - path),
	             path) >= PATH_MAX)
		return ENAMETOOLONG;

	const int fd = mkostemp(temporary, O_CLOEXEC);

	if (fd < 0)
		return errno;

	int failure = fill(fd, state);

	if (!failure && rename(temporary, path))
		failure = errno;
	if (failure)
		unlink(temporary);
	return failure;
}

static struct qp_host_state state_now(struct qp_metrics *metrics)
{
	pthread_mutex_lock(&metrics->lock);

	const struct qp_host_state state = metrics->state;

	pthread_mutex_unlock(&metrics->lock);
	return state;
}

static int write_file(const struct qp_metrics *metrics, struct qp_host_state state)
{
	struct qplug_model *held[2] = { NULL };

	if (metrics->slot) {
		held[0] = qplug_slot_model(metrics->slot, QPLUG_INCUMBENT);
		held[1] = qplug_slot_model(metrics->slot, QPLUG_CANDIDATE);
	}
	state.models[0] = held[0] ? held[0] : metrics->first;
	state.models[1] = held[1];

	const int failure = replace(metrics->options->metrics, &state);

	qplug_model_close(held[0]);
	qplug_model_close(held[1]);
	return failure;
}

/* Only a change is told, so that a full disk does not also fill the log. */
static void tell(struct qp_metrics *metrics, int failure)
{
	const struct qplug_host_options *options = metrics->options;

	errno = failure;
	if (failure && !metrics->failing)
		qp_log(&options->source.log, "%s: cannot write: %m; answers go on",
		       options->metrics);
	else if (!failure && metrics->failing)
		qp_log(&options->source.log, "%s: written again", options->metrics);
	metrics->failing = failure;
}

static void *keep_writing(void *argument)
{
	struct qp_metrics *metrics = argument;
	struct qp_host_state state;
	eventfd_t unused;

	do {
		poll(&(struct pollfd){ .fd = metrics->wake_event, .events = POLLIN }, 1, PERIOD_MS);
		eventfd_read(metrics->wake_event, &unused);
		state = state_now(metrics);
		tell(metrics, write_file(metrics, state));
	} while (state.running);
	return NULL;
}

/* A wrong path is the user's to mend. A lack of room is no reason not to serve. */
static enum qplug_status start(struct qp_metrics *metrics, struct qplug_error *error)
{
	const char *path = metrics->options->metrics;

	if (metrics->wake_event < 0)
		return QP_FAIL(error, QPLUG_ERROR_SYSTEM, path, "cannot write: %m");

	const int failure = write_file(metrics, metrics->state);

	errno = failure;
	if (failure && failure != ENOSPC && failure != EDQUOT && failure != EFBIG)
		return QP_FAIL(error, QPLUG_ERROR_SYSTEM, path, "cannot write: %m");
	tell(metrics, failure);
	if (!qp_thread_start(&metrics->thread, keep_writing, metrics))
		return QP_FAIL(error, QPLUG_ERROR_SYSTEM, path, "cannot write: no thread is left");
	return QPLUG_OK;
}

static void release(struct qp_metrics *metrics)
{
	if (metrics->wake_event >= 0)
		close(metrics->wake_event);
	pthread_mutex_destroy(&metrics->lock);
	free(metrics);
}

enum qplug_status qp_metrics_open(const struct qplug_host_options *options, struct qplug_slot *slot,
                                  struct qplug_model *first, struct qp_metrics **result,
                                  struct qplug_error *error)
{
	struct qp_metrics *metrics = malloc(sizeof *metrics);
	const char *name = basename(options->metrics), *dot = strrchr(name, '.');

	if (!metrics)
		return QP_NO_MEMORY(error, options->metrics);
	*metrics = (struct qp_metrics){
		.options = options,
		.slot = slot,
		.first = first,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.state = { metrics->service, .arms = options->paths[1] ? 2 : 1, .running = true,
		           .start_seconds = time(NULL) },
	};
	(void)snprintf(metrics->service, sizeof metrics->service, "%.*s",
	               dot ? (int)(dot - name) : NAME_MAX, name);
	metrics->wake_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	const enum qplug_status status = start(metrics, error);

	if (status)
		release(metrics);
	else
		*result = metrics;
	return status;
}

void qp_metrics_count(struct qp_metrics *metrics, enum qp_host_count what, int arm, uint64_t more)
{
	if (!metrics || !more)
		return;
	pthread_mutex_lock(&metrics->lock);
	metrics->state.counts.of[what][arm] += more;
	pthread_mutex_unlock(&metrics->lock);
}

void qp_metrics_time(struct qp_metrics *metrics, int arm, size_t samples, uint64_t nanoseconds)
{
	unsigned bucket = 0;

	if (!metrics || !nanoseconds)
		return;
	while (bucket < QP_RUN_BOUNDS && nanoseconds > samples * qp_run_bound_ns(bucket))
		bucket++;
	pthread_mutex_lock(&metrics->lock);
	metrics->state.counts.runs[arm].buckets[bucket] += samples;
	metrics->state.counts.runs[arm].sum_ns += nanoseconds;
	pthread_mutex_unlock(&metrics->lock);
}

void qp_metrics_announce(struct qp_metrics *metrics, enum qp_host_count what, int arm)
{
	qp_metrics_count(metrics, what, arm, 1);
	if (metrics)
		eventfd_write(metrics->wake_event, 1);
}

void qp_metrics_close(struct qp_metrics *metrics)
{
	if (!metrics)
		return;
	pthread_mutex_lock(&metrics->lock);
	metrics->state.running = false;
	pthread_mutex_unlock(&metrics->lock);
	eventfd_write(metrics->wake_event, 1);
	pthread_join(metrics->thread, NULL);
	release(metrics);
}
