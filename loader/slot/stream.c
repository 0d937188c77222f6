/*
 * Streams on a slot. A stream has a lane for each version that it runs, which holds that version's
 * state. On each side the last version to be warm answers, while the slot's own warms up.
 */
#include <stdlib.h>

#include <qplug/stream.h>

#include "loader/base/error.h"
#include "loader/base/hash.h"
#include "loader/slot/serve.h"

/* The sides are the roles QPLUG_INCUMBENT and QPLUG_CANDIDATE. */
#define SIDES 2
#define LANES ((size_t)2 * SIDES)

struct lane {
	struct qp_version *version; /* held; NULL if the lane is free */
	struct qplug_stream *state; /* opened by the first sample, if the version has state */
	uint32_t cold_samples;      /* those still to run before it may answer */
};

/* The slot's lock guards all of it, but a call has the lanes to itself while `busy` is set. */
struct qplug_slot_stream {
	struct qplug_slot *slot;
	struct qplug_slot_stream *next, **link;
	uint64_t draw;
	bool started, busy;
	struct qp_version *warm[SIDES]; /* each has a lane, or is NULL */
	struct lane lanes[LANES];
};

static struct lane *find_lane(struct qplug_slot_stream *stream, const struct qp_version *version)
{
	for (size_t i = 0; i < LANES; i++)
		if (stream->lanes[i].version == version)
			return &stream->lanes[i];
	return NULL;
}

/* With the lock held. The version still holds its model, so nothing is unloaded here. */
static void free_lane(struct qplug_slot_stream *stream, struct lane *lane)
{
	if (!lane->version)
		return;
	for (size_t side = 0; side < SIDES; side++)
		if (stream->warm[side] == lane->version)
			stream->warm[side] = NULL;
	qplug_stream_close(lane->state);
	lane->version->holds--;
	*lane = (struct lane){ 0 };
}

static void start_over(struct qplug_slot_stream *stream)
{
	for (size_t i = 0; i < LANES; i++)
		free_lane(stream, &stream->lanes[i]);
	stream->started = false;
}

/* A version that is there from the first sample has missed nothing. */
static uint32_t cold_samples(struct qplug_slot_stream *stream, const struct qp_version *version)
{
	const struct lane *lane = find_lane(stream, version);

	if (lane)
		return lane->cold_samples;
	return stream->started && qp_has_state(version) ? version->model->info->warm_up_samples : 0;
}

/* With the lock held. Leaves lanes for the slot's versions and for their stand-ins, and no more. */
static void follow_roles(struct qplug_slot_stream *stream)
{
	const struct qplug_slot *slot = stream->slot;
	struct qp_version *const wanted[SIDES] = { slot->roles[QPLUG_INCUMBENT],
		                                   qp_candidate_for(slot, stream->draw) };

	for (size_t side = 0; side < SIDES; side++) {
		if (!wanted[side] || !cold_samples(stream, wanted[side]))
			stream->warm[side] = wanted[side];
		else if (side == QPLUG_CANDIDATE && slot->share.shadow)
			stream->warm[side] = NULL; /* no one needs a former candidate's shadow */
	}
	for (struct lane *lane = stream->lanes; lane < stream->lanes + LANES; lane++)
		if (lane->version != wanted[0] && lane->version != wanted[1] &&
		    lane->version != stream->warm[0] && lane->version != stream->warm[1])
			free_lane(stream, lane);
	for (size_t side = 0; side < SIDES; side++) {
		if (!wanted[side] || find_lane(stream, wanted[side]))
			continue;

		const struct lane added = { wanted[side],
			                    .cold_samples = cold_samples(stream, wanted[side]) };

		*find_lane(stream, NULL) = added;
		wanted[side]->holds++;
	}
}

void qp_streams_follow_roles(struct qplug_slot *slot)
{
	for (struct qplug_slot_stream *stream = slot->streams; stream; stream = stream->next)
		if (stream->started && !stream->busy)
			follow_roles(stream);
}

enum qplug_status qplug_slot_stream_open(struct qplug_slot *slot, const void *key, size_t key_bytes,
                                         struct qplug_slot_stream **stream,
                                         struct qplug_error *error)
{
	struct qplug_slot_stream *opened = calloc(1, sizeof(*opened));
	const uint64_t hash = key ? qp_hash(key, key_bytes) : 0;

	*stream = opened;
	if (!opened)
		return QP_NO_MEMORY(error, NULL);
	opened->slot = slot;
	qp_lock(&slot->lock);
	opened->draw = key ? hash : ++slot->draws;
	opened->next = slot->streams;
	if (opened->next)
		opened->next->link = &opened->next;
	opened->link = &slot->streams;
	slot->streams = opened;
	qp_unlock(&slot->lock);
	return QPLUG_OK;
}

void qplug_slot_stream_close(struct qplug_slot_stream *stream)
{
	if (!stream)
		return;
	qp_lock(&stream->slot->lock);
	start_over(stream);
	*stream->link = stream->next;
	if (stream->next)
		stream->next->link = stream->link;
	qp_unlock(&stream->slot->lock);
	free(stream);
}

void qplug_slot_stream_reset(struct qplug_slot_stream *stream)
{
	qp_lock(&stream->slot->lock);
	start_over(stream);
	qp_unlock(&stream->slot->lock);
}

void qplug_slot_stream_redraw(struct qplug_slot_stream *stream)
{
	struct qplug_slot *slot = stream->slot;
	bool has_state;

	qp_lock(&slot->lock);
	has_state = slot->roles[QPLUG_CANDIDATE] && qp_has_state(slot->roles[QPLUG_CANDIDATE]);
	for (const struct lane *lane = stream->lanes; lane < stream->lanes + LANES; lane++)
		has_state |= lane->version && qp_has_state(lane->version);
	if (!stream->started || !has_state)
		stream->draw = ++slot->draws;
	qp_unlock(&slot->lock);
}

static struct qp_runner runner_of(struct qplug_slot_stream *stream, struct qp_version *version)
{
	return (struct qp_runner){ version, version ? &find_lane(stream, version)->state : NULL };
}

static struct qp_call_plan begin_call(struct qplug_slot_stream *stream)
{
	struct qp_version *const *warm = stream->warm;
	struct qp_call_plan choice;

	qp_lock(&stream->slot->lock);
	stream->busy = true;
	follow_roles(stream);
	choice = qp_choose(stream->slot, runner_of(stream, warm[0]),
	                   runner_of(stream, warm[1] == warm[0] ? NULL : warm[1]));
	qp_unlock(&stream->slot->lock);
	return choice;
}

/* Runs the sample on a lane that the reply did not need. False if the lane has lost its place. */
static bool keep_up(struct qplug_slot *slot, struct lane *lane, const struct qp_call_plan *choice,
                    const struct qplug_request *request, struct qplug_reply *reply)
{
	struct qplug_answer unused;
	struct qplug_error failure;

	if (!lane->version || lane->version->model == reply->answer.model ||
	    lane->version->model == reply->shadow.model)
		return true;
	if (lane->version == choice->candidate.version)
		return false;
	if (!qp_has_state(lane->version))
		return true;
	if (qp_run((struct qp_runner){ lane->version, &lane->state }, request, false, &unused,
	           &failure)) {
		qp_lock(&slot->lock);
		reply->withdrew |= qp_charge(slot, lane->version, &failure);
		qp_unlock(&slot->lock);
		return false;
	}
	qp_blocks_return((void *)unused.outputs);
	lane->cold_samples -= lane->cold_samples > 0;
	return true;
}

/* With the lock held, after an answer. */
static void move_on(struct qplug_slot_stream *stream, const struct qp_call_plan *choice,
                    const bool kept[LANES])
{
	for (size_t i = 0; i < LANES; i++)
		if (!kept[i])
			free_lane(stream, &stream->lanes[i]);
	/* If the incumbent failed behind the candidate, that stands in until it is warm again. */
	if (!stream->warm[QPLUG_INCUMBENT])
		stream->warm[QPLUG_INCUMBENT] = choice->candidate.version;
	stream->started = true;
}

enum qplug_status qplug_slot_stream_call(struct qplug_slot_stream *stream,
                                         const struct qplug_request *request,
                                         struct qplug_reply *reply, struct qplug_error *error)
{
	struct qplug_slot *slot = stream->slot;
	enum qplug_status status = qp_begin_reply(slot, request, reply, error);
	bool kept[LANES];

	if (status)
		return status;

	const struct qp_call_plan choice = begin_call(stream);

	status = qp_serve(slot, &choice, request, reply, error);
	for (size_t i = 0; !status && i < LANES; i++)
		kept[i] = keep_up(slot, &stream->lanes[i], &choice, request, reply);

	qp_lock(&slot->lock);
	if (!status)
		move_on(stream, &choice, kept);
	if (stream->started && (!status || status == QPLUG_ERROR_ARGUMENT))
		follow_roles(stream);
	else
		start_over(stream);
	stream->busy = false;
	qp_unlock(&slot->lock);
	return status;
}
