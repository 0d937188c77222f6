/*
 * One mutex guards a slot's roles, counts and statistics, and is never held across a model's run,
 * a load or an unload. A version that loses its role is retired; the slot's controller, never a
 * caller, unloads it once no reply or stream holds it.
 */
#ifndef QP_LOADER_SLOT_SLOT_H
#define QP_LOADER_SLOT_SLOT_H

#include "loader/base/histogram.h"
#include "loader/model/model.h"

struct qp_version {
	struct qplug_model *model;
	struct qp_blocks
		workspaces; /* output buffers, the outputs, and an input made from pixels */

	size_t holds; /* by calls, replies and streams */
	uint64_t started;
	struct qp_version *next_retired;
	struct qplug_version_stats stats; /* its number and digest never change */
	uint64_t timed_calls;             /* the sum of the counts */
	uint64_t latency_counts[QP_BUCKETS];
};

struct qplug_slot {
	struct qplug_slot_options options;

	struct qp_lock lock;
	struct qp_version *roles[QPLUG_WITHDRAWN + 1];
	struct qp_version *retired;
	struct qplug_share share;
	uint64_t versions_taken;
	uint64_t draws;
	struct qplug_slot_stream *streams;
	struct qp_shadow_pairing *pairing; /* of the last two versions to meet, or NULL */
};

/* With the lock held. Retires whichever version had that role, and leaves `from` empty. */
void qp_slot_move(struct qplug_slot *slot, enum qplug_role from, enum qplug_role to);

/* With the lock held. Has idle streams let go of the versions that they no longer need. */
void qp_streams_follow_roles(struct qplug_slot *slot);

/* For a caller that holds the reply's two versions, and not the lock (shadow.c). */
bool qp_shadow_agrees(struct qplug_slot *slot, const struct qplug_pixels *pixels,
                      const struct qplug_reply *reply);
void qp_shadow_pairing_release(struct qp_shadow_pairing *pairing);

static inline size_t qp_workspace_header_bytes(const struct qplug_model_info *info)
{
	return qp_aligned(info->output_count * sizeof(struct qplug_buffer));
}

#endif
