/* Calling a slot. A call that succeeds takes the lock to choose and on release. */
#include "loader/slot/serve.h"

#include <string.h>

#include "loader/base/clock.h"
#include "loader/base/error.h"
#include "loader/base/hash.h"

/* Reading the clock costs as much as all the rest, so later calls are timed only as a sample. */
#define ALWAYS_TIMED_CALLS 4096
#define SAMPLED_ONE_IN 8

/* The indices of a reply's internal words. */
enum {
	SLOT,
	ANSWERED,
	SHADOWED,
	SAMPLED
};

/* SplitMix64's finalizer: spreads counts and weak hashes evenly. */
static uint64_t mix(uint64_t value)
{
	value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
	return value ^ value >> 31;
}

struct qp_version *qp_candidate_for(const struct qplug_slot *slot, uint64_t draw)
{
	const double percentile = (double)(mix(draw) >> 32) * 0x1p-32 * 100;

	return slot->share.shadow || percentile < slot->share.percent ? slot->roles[QPLUG_CANDIDATE]
	                                                              : NULL;
}

struct qp_call_plan qp_choose(const struct qplug_slot *slot, struct qp_runner incumbent,
                              struct qp_runner candidate)
{
	const uint64_t started = (candidate.version ? candidate : incumbent).version->started++;
	struct qp_call_plan choice = { incumbent, candidate,
		                       .shadow = candidate.version && slot->share.shadow };

	incumbent.version->holds++;
	if (candidate.version)
		candidate.version->holds++;
	choice.sampled = !choice.shadow && started >= ALWAYS_TIMED_CALLS;
	choice.timed = !choice.sampled || mix(started) % SAMPLED_ONE_IN == 0;
	return choice;
}

enum qplug_status qp_run(struct qp_runner runner, const struct qplug_request *request, bool timed,
                         struct qplug_answer *answer, struct qplug_error *error)
{
	struct qp_version *version = runner.version;
	const bool streamed = runner.state && qp_has_state(version);
	const struct qplug_model_info *info = version->model->info;
	const char *name = version->model->library->file->name;
	struct qplug_buffer *outputs = qp_blocks_take(&version->workspaces);
	struct qplug_io io = { request->inputs, request->input_count, outputs, info->output_count };
	struct qplug_buffer prepared = { .bytes = info->inputs[0].bytes };
	enum qplug_status status = QPLUG_OK;
	uint64_t start_ns;

	if (!outputs)
		return QP_NO_MEMORY(error, name);
	prepared.data =
		qp_sample_buffers(info->outputs, info->output_count,
	                          (char *)outputs + qp_workspace_header_bytes(info), outputs);
	if (request->pixels) {
		io.inputs = &prepared;
		io.input_count = 1;
		status = qplug_picture_prepare(info, request->pixels, prepared.data, error);
	} else if (io.input_count && io.inputs[0].bytes != prepared.bytes) {
		status = QP_FAIL(error, QPLUG_ERROR_ARGUMENT, name,
		                 "input 0 is %zu bytes, expected %zu", io.inputs[0].bytes,
		                 prepared.bytes);
	}
	if (!status && streamed && !*runner.state)
		status = qplug_stream_open(version->model, runner.state, error);
	start_ns = timed ? qp_now_ns() : 0;
	if (!status)
		status = streamed ? qplug_stream_run(*runner.state, &io, error)
		                  : qplug_model_run(version->model, &io, error);
	if (status) {
		qp_blocks_return(outputs);
		return status;
	}
	*answer = (struct qplug_answer){ .version = version->stats.version,
		                         .sha256 = version->stats.sha256,
		                         .model = version->model,
		                         .outputs = outputs,
		                         .nanoseconds = timed ? qp_now_ns() - start_ns : 0 };
	return QPLUG_OK;
}

bool qp_charge(struct qplug_slot *slot, struct qp_version *version,
               const struct qplug_error *failure)
{
	const bool withdrawn = slot->roles[QPLUG_CANDIDATE] == version;

	version->stats.calls++;
	version->stats.errors++;
	version->stats.last_error = *failure;
	if (withdrawn)
		qp_slot_move(slot, QPLUG_CANDIDATE, QPLUG_WITHDRAWN);
	return withdrawn;
}

/* Lets go of a version that gave no answer, and charges it with the failure if there is one. */
static bool dismiss(struct qplug_slot *slot, struct qp_version *version,
                    const struct qplug_error *failure)
{
	bool withdrawn;

	if (!version)
		return false;
	qp_lock(&slot->lock);
	withdrawn = failure && qp_charge(slot, version, failure);
	version->holds--;
	qp_unlock(&slot->lock);
	return withdrawn;
}

/* A request that the incumbent refuses too is the caller's fault, and counts against no version. */
static enum qplug_status serve(struct qplug_slot *slot, const struct qp_call_plan *choice,
                               const struct qplug_request *request, struct qplug_reply *reply,
                               struct qplug_error *error)
{
	const bool candidate_first = choice->candidate.version && !choice->shadow;
	struct qplug_error failure; /* the candidate's */
	enum qplug_status status;

	if (candidate_first &&
	    !qp_run(choice->candidate, request, choice->timed, &reply->answer, &failure)) {
		reply->from_candidate = true;
		reply->internal[ANSWERED] = choice->candidate.version;
		dismiss(slot, choice->incumbent.version, NULL);
		return QPLUG_OK;
	}
	status = qp_run(choice->incumbent, request, choice->timed, &reply->answer, error);
	if (status) {
		const bool both_failed = candidate_first && failure.status != QPLUG_ERROR_ARGUMENT;

		dismiss(slot, choice->incumbent.version,
		        status == QPLUG_ERROR_ARGUMENT ? NULL : error);
		reply->withdrew =
			dismiss(slot, choice->candidate.version, both_failed ? &failure : NULL);
		return status;
	}
	reply->internal[ANSWERED] = choice->incumbent.version;
	if (choice->shadow && !qp_run(choice->candidate, request, true, &reply->shadow, &failure)) {
		reply->internal[SHADOWED] = choice->candidate.version;
		reply->agreed = qp_shadow_agrees(slot, request->pixels, reply);
	} else if (choice->candidate.version) {
		reply->withdrew = dismiss(slot, choice->candidate.version, &failure);
	}
	return QPLUG_OK;
}

enum qplug_status qp_serve(struct qplug_slot *slot, const struct qp_call_plan *choice,
                           const struct qplug_request *request, struct qplug_reply *reply,
                           struct qplug_error *error)
{
	struct qplug_error unwanted;
	const enum qplug_status status =
		serve(slot, choice, request, reply, error ? error : &unwanted);

	if (!status) {
		reply->internal[SLOT] = slot;
		reply->internal[SAMPLED] = choice->sampled ? slot : NULL;
	}
	return status;
}

enum qplug_status qp_begin_reply(const struct qplug_slot *slot, const struct qplug_request *request,
                                 struct qplug_reply *reply, struct qplug_error *error)
{
	memset(reply, 0, sizeof(*reply));
	if (slot->options.pixels && !request->pixels)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "the slot was opened for pixels, and was given tensors");
	return QPLUG_OK;
}

enum qplug_status qplug_slot_call(struct qplug_slot *slot, const struct qplug_request *request,
                                  struct qplug_reply *reply, struct qplug_error *error)
{
	const uint64_t hash = request->key ? qp_hash(request->key, request->key_bytes) : 0;
	const enum qplug_status status = qp_begin_reply(slot, request, reply, error);
	struct qp_runner candidate = { 0 };
	struct qp_call_plan choice;

	if (status)
		return status;
	if (slot->options.streams)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "the slot's versions may have state, so it runs only streams; open "
		               "one with qplug_slot_stream_open()");
	qp_lock(&slot->lock);
	if (slot->roles[QPLUG_CANDIDATE])
		candidate.version = qp_candidate_for(slot, request->key ? hash : ++slot->draws);
	choice = qp_choose(slot, (struct qp_runner){ .version = slot->roles[QPLUG_INCUMBENT] },
	                   candidate);
	qp_unlock(&slot->lock);
	return qp_serve(slot, &choice, request, reply, error);
}

/* With the lock held. A call of weight 1 was timed, even if a coarse clock made it 0. */
static void settle(struct qp_version *version, const struct qplug_answer *answer, uint64_t weight)
{
	qp_blocks_return((void *)answer->outputs);
	if (answer->nanoseconds || weight == 1) {
		version->latency_counts[qp_bucket_index(answer->nanoseconds)] += weight;
		version->timed_calls += weight;
	}
	version->stats.calls++;
	version->holds--;
}

void qplug_reply_release(struct qplug_reply *reply)
{
	struct qplug_slot *slot = reply->internal[SLOT];
	struct qp_version *shadowed = reply->internal[SHADOWED];

	if (!slot)
		return;
	qp_lock(&slot->lock);
	settle(reply->internal[ANSWERED], &reply->answer,
	       reply->internal[SAMPLED] ? SAMPLED_ONE_IN : 1);
	if (shadowed) {
		shadowed->stats.shadow_calls++;
		shadowed->stats.agreements += reply->agreed;
		settle(shadowed, &reply->shadow, 1);
	}
	qp_unlock(&slot->lock);
	reply->internal[SLOT] = NULL;
}
