/*
 * libqplug-data: the live host. It answers a source from plugin A and, if there is one, compares
 * or shares the work with B. They are the incumbent and the candidate of a slot.
 */
#ifndef QPLUG_HOST_H
#define QPLUG_HOST_H

#include <qplug/comparison.h>

QPLUG_BEGIN

struct qplug_host;

struct qplug_host_options {
	const char *paths[2];     /* A's, and B's or NULL. Must outlive the host. */
	struct qplug_share share; /* B's */
	/* Swaps either plugin when its file changes. The watchers' threads then write to the log
	 * too. */
	bool watch;
	bool any_outputs; /* as for a slot */
	bool thumbnails;  /* as for a comparison */
	struct qplug_options load;
	struct qplug_source_options source;
	/* If set, and there is no B, each sample is traced, with this context. */
	qplug_observer observer;
	void *observer_context;
	struct qplug_threshold threshold; /* as for a comparison */
	uint64_t reserved[14];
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

QPLUG_END

#endif
