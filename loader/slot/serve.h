/* The parts of a call, which plain calls and streams share. */
#ifndef QP_LOADER_SLOT_SERVE_H
#define QP_LOADER_SLOT_SERVE_H

#include <qplug/stream.h>

#include "loader/slot/slot.h"

/* A version and, in a stream, where its state is kept. That is opened when first needed. */
struct qp_runner {
	struct qp_version *version;
	struct qplug_stream **state;
};

/* The versions that a call holds. */
struct qp_call_plan {
	struct qp_runner incumbent;
	struct qp_runner candidate; /* no version unless it takes part */
	bool shadow;
	bool sampled;
	bool timed;
};

static inline bool qp_has_state(const struct qp_version *version)
{
	return version->model->info->state_bytes;
}

/* These three need the lock. A draw is a key's hash, or a count. */

/* The candidate, if it takes part in calls with this draw. */
struct qp_version *qp_candidate_for(const struct qplug_slot *slot, uint64_t draw);
/* Holds both versions, for qp_serve(). */
struct qp_call_plan qp_choose(const struct qplug_slot *slot, struct qp_runner incumbent,
                              struct qp_runner candidate);
/* Counts a failure. True if that has withdrawn the candidate. */
bool qp_charge(struct qplug_slot *slot, struct qp_version *version,
               const struct qplug_error *failure);

/* Clears the reply, and refuses a request of the wrong sort. */
enum qplug_status qp_begin_reply(const struct qplug_slot *slot, const struct qplug_request *request,
                                 struct qplug_reply *reply, struct qplug_error *error);
/* On success the answer holds one of the version's workspaces. */
enum qplug_status qp_run(struct qp_runner runner, const struct qplug_request *request, bool timed,
                         struct qplug_answer *answer, struct qplug_error *error);
/* Passes each of the choice's holds to the reply, or lets it go. */
enum qplug_status qp_serve(struct qplug_slot *slot, const struct qp_call_plan *choice,
                           const struct qplug_request *request, struct qplug_reply *reply,
                           struct qplug_error *error);

#endif
