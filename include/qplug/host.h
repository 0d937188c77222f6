/*
 * libqplug-data: the live host. It answers a source from plugin A and, if there is one, compares
 * or shares the work with B. They are the incumbent and the candidate of a slot. For a model with
 * state, each input file is a stream that starts from a fresh state.
 */
#ifndef QPLUG_HOST_H
#define QPLUG_HOST_H

#include <qplug/comparison.h>

QPLUG_BEGIN

struct qplug_host;

/* Makes a plugin of the file at a path, in place of qplug_file_open(). */
struct qplug_opener {
	/*
	 * `stop_fd` is -1 while the host opens. Later calls come from the watchers' threads, and
	 * should give up once it is readable. The error is never NULL in those.
	 */
	enum qplug_status (*open)(void *context, const char *path, int stop_fd,
	                          struct qplug_file **file, struct qplug_error *error);
	void *context;
};

struct qplug_host_options {
	const char *paths[2];     /* A's, and B's or NULL. Must outlive the host. */
	struct qplug_share share; /* B's */
	/* Swaps either plugin when its file changes. The watchers' threads then use the log too. */
	bool watch;
	bool any_outputs; /* Without it, a new version's outputs must match those it replaces. */
	bool thumbnails;  /* as for a comparison */
	struct qplug_options load;
	struct qplug_source_options source;
	/* If set, and there is no B, each sample is traced, with this context. */
	qplug_observer observer;
	void *observer_context;
	struct qplug_threshold threshold; /* as for a comparison */
	bool independent;                 /* Each sample starts from a fresh state. */
	struct qplug_opener opener;       /* may be zero */
	/*
	 * Or NULL: a file to keep the host's counts in, as Prometheus text. A thread replaces it,
	 * and tells the log if it cannot. Must outlive the host.
	 */
	const char *metrics;
	uint64_t reserved[10];
};

/* What one version made of some samples. Lent until the next step. */
struct qplug_served {
	size_t count;
	const struct qplug_sample *samples;
	unsigned side;    /* 0 for A, 1 for B */
	uint64_t version; /* changes when that side's model does */
	struct qplug_model *model;
	/* Each buffer holds `count` tensors. With a B, frames leave no inputs to show. */
	struct qplug_io io;
};

enum qplug_status qplug_host_open(const struct qplug_host_options *options,
                                  struct qplug_host **host, struct qplug_error *error);
/* Lets a trial that is under way end first. */
void qplug_host_close(struct qplug_host *host);

/*
 * Answers what is at hand, and waits only when that is nothing: a batch if A is alone, else one
 * sample. `served` is NULL at the end.
 */
enum qplug_status qplug_host_step(struct qplug_host *host, const struct qplug_served **served,
                                  struct qplug_error *error);
/* For its statistics, and to stop it. */
struct qplug_source *qplug_host_source(const struct qplug_host *host);
/* A's first version or, if A is alone, the one that answered last. Lent until the next step. */
struct qplug_model *qplug_host_model(const struct qplug_host *host);
/*
 * Tells how A and B shared the stream, and how their latest versions compare. HTML tells only the
 * latter, and fails if no sample was compared.
 */
enum qplug_status qplug_host_report(const struct qplug_host *host, enum qplug_report_format format,
                                    FILE *stream, struct qplug_error *error);

/* Runs a comparison's models on recorded data, and keeps their states from sample to sample. */
struct qplug_replay;

/* The comparison must outlive it. If `independent`, each sample starts from a fresh state. */
enum qplug_status qplug_replay_open(struct qplug_comparison *comparison, bool independent,
                                    struct qplug_replay **replay, struct qplug_error *error);
void qplug_replay_close(struct qplug_replay *replay);
/* As qplug_comparison_add(), which refuses models with state. Give it the samples in order. */
enum qplug_status qplug_replay_add(struct qplug_replay *replay, const struct qplug_batch *batch,
                                   size_t index, FILE *lines, struct qplug_error *error);
/*
 * Counts the last clip, if the comparison is of clips. Call it after the last sample, while the
 * source is open. A file that breaks partway never counts as a clip.
 */
enum qplug_status qplug_replay_finish(struct qplug_replay *replay, FILE *lines,
                                      struct qplug_error *error);

QPLUG_END

#endif
