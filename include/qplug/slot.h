/* A place where models replace each other while calls go on. */
#ifndef QPLUG_SLOT_H
#define QPLUG_SLOT_H

#include <qplug/answer.h>
#include <qplug/model.h>
#include <qplug/picture.h>

QPLUG_BEGIN

struct qplug_slot;
struct qplug_slot_stream;

struct qplug_slot_options {
	struct qplug_options load; /* for every version; imports and constants do not apply */
	/* Callers pass only pixels, so versions may differ in their inputs. */
	bool pixels;
	/* Callers read each answer as its own model describes it, so outputs may differ too. */
	bool any_outputs;
	struct qplug_threshold threshold; /* for agreement in shadow, as for a tally */
	/* Callers use only streams, so versions may have state. Implied if the first has. */
	bool streams;
	/* Callers tell the sides apart, so a candidate's outputs need match only the last one's. */
	bool candidate_outputs;
	uint64_t reserved[1];
};

/* How a candidate is exercised: in shadow on every call, or answering a share of them. */
struct qplug_share {
	bool shadow;
	double percent;
};

/* One sample: pixels if set, else one buffer for each input. */
struct qplug_request {
	const struct qplug_pixels *pixels;
	const struct qplug_buffer *inputs;
	size_t input_count;
	/* Calls with the same key go to the same side of a split. With none, each is drawn. */
	const void *key;
	size_t key_bytes;
	uint64_t reserved[4];
};

struct qplug_answer {
	uint64_t version;          /* counts from 1, in the order in which the slot took them */
	const char *sha256;        /* of that version's file */
	struct qplug_model *model; /* lent, like the outputs */
	const struct qplug_buffer *outputs;
	/* The model's time. It is always measured beside a shadow, and may otherwise be 0. */
	uint64_t nanoseconds;
	uint64_t reserved[2];
};

struct qplug_reply {
	struct qplug_answer answer;
	struct qplug_answer shadow; /* version is 0 if none ran */
	bool from_candidate;
	bool agreed;   /* with a shadow: as a tally would find; false if it would refuse them */
	bool withdrew; /* the candidate failed on this call; the slot's statistics say how */
	void *internal[4];
	uint64_t reserved[2];
};

enum qplug_role {
	QPLUG_INCUMBENT,
	QPLUG_CANDIDATE,
	QPLUG_PREVIOUS,  /* what a rollback returns to */
	QPLUG_WITHDRAWN, /* the last candidate to be withdrawn */
};

struct qplug_version_stats {
	uint64_t version;
	char sha256[65];
	uint64_t calls; /* released or failed, shadow calls included */
	uint64_t errors;
	uint64_t shadow_calls;
	uint64_t agreements;
	uint64_t p50_ns; /* within 0.4%, over every call at first and later one in eight */
	uint64_t p90_ns;
	uint64_t p99_ns;
	struct qplug_error last_error;
	uint64_t reserved[8];
};

/* Serves the file as version 1. Like any plain load, it makes no trial. */
enum qplug_status qplug_slot_open(struct qplug_file *file, const struct qplug_slot_options *options,
                                  struct qplug_slot **slot, struct qplug_error *error);
/* Every reply must have been released, and every stream closed. */
void qplug_slot_close(struct qplug_slot *slot);

/*
 * Never waits for a load, a trial or an unload. On success the reply's versions stay loaded, even
 * across swaps, until qplug_reply_release(). On failure there is nothing to release. A slot for
 * streams refuses this call.
 */
enum qplug_status qplug_slot_call(struct qplug_slot *slot, const struct qplug_request *request,
                                  struct qplug_reply *reply, struct qplug_error *error);
/* Harmless on a zeroed or released reply. */
void qplug_reply_release(struct qplug_reply *reply);

/*
 * A stream on a slot keeps a state for each version that it runs. A version that arrives in the
 * middle first runs its `warm_up_samples` unseen, while the one before it keeps answering. The key
 * fixes the stream's side of a split; with none, that is drawn now. Any number of streams may run
 * at once. Each may move between threads, but takes one call at a time.
 */
enum qplug_status qplug_slot_stream_open(struct qplug_slot *slot, const void *key, size_t key_bytes,
                                         struct qplug_slot_stream **stream,
                                         struct qplug_error *error);
/* Its replies may be released later. */
void qplug_slot_stream_close(struct qplug_slot_stream *stream);
/* The next sample is the first, so the slot's versions answer it at once. */
void qplug_slot_stream_reset(struct qplug_slot_stream *stream);
/* Draws its side of a split anew, unless it has begun and some version has state. */
void qplug_slot_stream_redraw(struct qplug_slot_stream *stream);
/*
 * As qplug_slot_call(), for the stream's next sample; the request's key is not used. A wrong call
 * leaves the stream as it was, and any other failure resets it.
 */
enum qplug_status qplug_slot_stream_call(struct qplug_slot_stream *stream,
                                         const struct qplug_request *request,
                                         struct qplug_reply *reply, struct qplug_error *error);

/*
 * Both check the file, compare it with what callers pass and read, try it in the helper and load
 * it, and only then switch. On failure nothing changes. A swap leaves any candidate in place;
 * staging replaces it. A version without a role is unloaded by the first of these calls, or of the
 * four below, that finds no reply or stream holding it. A file that already has the role keeps it,
 * with its number and its statistics, so repeating a swap changes nothing.
 */
enum qplug_status qplug_slot_swap(struct qplug_slot *slot, struct qplug_file *file,
                                  struct qplug_error *error);
enum qplug_status qplug_slot_stage(struct qplug_slot *slot, struct qplug_file *file,
                                   struct qplug_share share, struct qplug_error *error);
/* Changes the candidate's share. Raising the percentage moves no key back to the incumbent. */
enum qplug_status qplug_slot_share(struct qplug_slot *slot, struct qplug_share share,
                                   struct qplug_error *error);
enum qplug_status qplug_slot_promote(struct qplug_slot *slot, struct qplug_error *error);
enum qplug_status qplug_slot_withdraw(struct qplug_slot *slot, struct qplug_error *error);
/* Undoes the last swap or promotion. */
enum qplug_status qplug_slot_rollback(struct qplug_slot *slot, struct qplug_error *error);

/* False if no version has that role. */
bool qplug_slot_stats(struct qplug_slot *slot, enum qplug_role role,
                      struct qplug_version_stats *stats);
/* The model in that role, or NULL. It outlives any swap; close it with qplug_model_close(). */
struct qplug_model *qplug_slot_model(struct qplug_slot *slot, enum qplug_role role);

QPLUG_END

#endif
