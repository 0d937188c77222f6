/* Controlling a slot: admitting versions, changing their roles, unloading them. */
#include "loader/slot/slot.h"

#include <stdlib.h>
#include <string.h>

#include "loader/base/error.h"

static void unload(struct qp_version *version)
{
	if (!version)
		return;
	qp_blocks_free(&version->workspaces);
	qplug_model_close(version->model);
	free(version);
}

static enum qplug_status load(const struct qplug_slot *slot, struct qplug_file *file,
                              struct qp_version **result, struct qplug_error *error)
{
	struct qp_version *version = calloc(1, sizeof(*version));
	const struct qplug_model_info *info;
	enum qplug_status status;

	if (!version)
		return QP_NO_MEMORY(error, file->name);
	status = qplug_model_load(file, &slot->options.load, &version->model, error);
	if (status) {
		unload(version);
		return status;
	}
	info = version->model->info;
	version->workspaces.bytes = qp_workspace_header_bytes(info) +
	                            qp_sample_bytes(info->outputs, info->output_count) +
	                            (info->picture ? info->inputs[0].bytes : 0);
	memcpy(version->stats.sha256, qplug_file_sha256(file), sizeof(version->stats.sha256));
	*result = version;
	return QPLUG_OK;
}

/* The model whose outputs a newcomer in that role must match, or NULL. The caller closes it. */
static struct qplug_model *outputs_to_match(struct qplug_slot *slot, enum qplug_role role)
{
	struct qplug_model *candidate;

	if (slot->options.any_outputs)
		return NULL;
	if (role == QPLUG_INCUMBENT || !slot->options.candidate_outputs)
		return qplug_slot_model(slot, QPLUG_INCUMBENT);
	candidate = qplug_slot_model(slot, QPLUG_CANDIDATE);
	return candidate ? candidate : qplug_slot_model(slot, QPLUG_WITHDRAWN);
}

/* Names the first difference that the slot's callers would suffer from. */
static enum qplug_status check_fit(struct qplug_slot *slot, const char *name,
                                   const struct qplug_model_info *newcomer, enum qplug_role role,
                                   struct qplug_error *error)
{
	const struct qplug_slot_options *callers = &slot->options;
	const char *serving = "the serving version";
	enum qplug_status status = QPLUG_OK;

	if (callers->pixels && !newcomer->picture)
		return QP_FAIL(error, QPLUG_ERROR_INCOMPATIBLE, name,
		               "cannot serve callers that pass pixels: %s", newcomer->no_picture);
	if (newcomer->state_bytes && !callers->streams)
		return QP_FAIL(error, QPLUG_ERROR_INCOMPATIBLE, name,
		               "has state, which plain calls cannot carry; open the slot with the "
		               "option `streams`, and call it through streams");

	struct qplug_model *incumbent = qplug_slot_model(slot, QPLUG_INCUMBENT);
	struct qplug_model *replaced = outputs_to_match(slot, role);

	if (!callers->pixels)
		status = qplug_inputs_match(name, newcomer, serving, incumbent->info, error);
	if (!status && replaced)
		status = qplug_outputs_match(name, newcomer, serving, replaced->info, error);
	qplug_model_close(incumbent);
	qplug_model_close(replaced);
	return status;
}

static void retire(struct qplug_slot *slot, enum qplug_role role)
{
	struct qp_version *version = slot->roles[role];

	if (!version)
		return;
	version->next_retired = slot->retired;
	slot->retired = version;
	slot->roles[role] = NULL;
}

void qp_slot_move(struct qplug_slot *slot, enum qplug_role from, enum qplug_role to)
{
	retire(slot, to);
	slot->roles[to] = slot->roles[from];
	slot->roles[from] = NULL;
}

static void unlock_and_unload(struct qplug_slot *slot)
{
	struct qp_version *idle = NULL;

	qp_streams_follow_roles(slot);
	for (struct qp_version **link = &slot->retired; *link;) {
		struct qp_version *version = *link;

		if (version->holds) {
			link = &version->next_retired;
			continue;
		}
		*link = version->next_retired;
		version->next_retired = idle;
		idle = version;
	}
	qp_unlock(&slot->lock);
	while (idle) {
		struct qp_version *next = idle->next_retired;

		unload(idle);
		idle = next;
	}
}

static void install(struct qplug_slot *slot, struct qp_version *version, enum qplug_role role)
{
	retire(slot, role);
	version->stats.version = ++slot->versions_taken;
	slot->roles[role] = version;
}

enum qplug_status qplug_slot_open(struct qplug_file *file, const struct qplug_slot_options *options,
                                  struct qplug_slot **slot, struct qplug_error *error)
{
	struct qplug_slot *opened = calloc(1, sizeof(*opened));
	const struct qplug_options given = options ? options->load : (struct qplug_options){ 0 };
	struct qp_version *first;
	enum qplug_status status;

	*slot = NULL;
	if (!opened)
		return QP_NO_MEMORY(error, file->name);
	qp_lock_open(&opened->lock);
	if (options)
		opened->options = *options;
	opened->options.load = (struct qplug_options){
		.isa = given.isa ? strdup(given.isa) : NULL,
		.helper = given.helper ? strdup(given.helper) : NULL,
		.threads = given.threads,
		.timeout_ms = given.timeout_ms,
	};
	if ((given.isa && !opened->options.load.isa) ||
	    (given.helper && !opened->options.load.helper))
		status = QP_NO_MEMORY(error, file->name);
	else
		status = load(opened, file, &first, error);
	if (!status) {
		install(opened, first, QPLUG_INCUMBENT);
		opened->options.streams |= first->model->info->state_bytes > 0;
		status = check_fit(opened, file->name, first->model->info, QPLUG_INCUMBENT, error);
	}
	if (status)
		qplug_slot_close(opened);
	else
		*slot = opened;
	return status;
}

void qplug_slot_close(struct qplug_slot *slot)
{
	if (!slot)
		return;
	qp_lock(&slot->lock);
	for (enum qplug_role role = 0; role <= QPLUG_WITHDRAWN; role++)
		retire(slot, role);
	unlock_and_unload(slot);
	qp_shadow_pairing_release(slot->pairing);
	qp_lock_close(&slot->lock);
	free((char *)slot->options.load.isa);
	free((char *)slot->options.load.helper);
	free(slot);
}

/* Cheapest first, and none of the file's code runs here before it has passed its trial. */
static enum qplug_status admit(struct qplug_slot *slot, struct qplug_file *file,
                               enum qplug_role role, struct qp_version **version,
                               struct qplug_error *error)
{
	struct qp_parsed_manifest manifest = { 0 };
	enum qplug_status status = qp_check(file, QP_MODEL, &manifest, error);

	if (!status)
		status = check_fit(slot, file->name, &manifest.keys.info, role, error);
	qp_manifest_free(&manifest);
	if (!status)
		status = qplug_file_try(file, &slot->options.load, error);
	if (!status)
		status = load(slot, file, version, error);
	if (status)
		return status;
	/* This run takes the page faults and starts the threads, so that no caller has to. */
	status = qplug_model_check((*version)->model, error);
	if (status)
		unload(*version);
	return status;
}

/* With the lock held. */
static bool has_role(const struct qplug_slot *slot, const char *sha256, enum qplug_role role)
{
	return slot->roles[role] && strcmp(slot->roles[role]->stats.sha256, sha256) == 0;
}

/* Gives the file that role, unless it has it already. The share is for a candidate. */
static enum qplug_status offer(struct qplug_slot *slot, struct qplug_file *file,
                               enum qplug_role role, struct qplug_share share,
                               struct qplug_error *error)
{
	const char *sha256 = qplug_file_sha256(file);
	struct qp_version *version = NULL;

	qp_lock(&slot->lock);
	if (!has_role(slot, sha256, role)) {
		qp_unlock(&slot->lock);

		const enum qplug_status status = admit(slot, file, role, &version, error);

		if (status)
			return status;
		qp_lock(&slot->lock);
	}
	/* Another thread may have offered the same file meanwhile. */
	if (version && !has_role(slot, sha256, role)) {
		if (role == QPLUG_INCUMBENT)
			qp_slot_move(slot, QPLUG_INCUMBENT, QPLUG_PREVIOUS);
		install(slot, version, role);
		version = NULL;
	}
	if (role == QPLUG_CANDIDATE)
		slot->share = share;
	unlock_and_unload(slot);
	unload(version);
	return QPLUG_OK;
}

enum qplug_status qplug_slot_swap(struct qplug_slot *slot, struct qplug_file *file,
                                  struct qplug_error *error)
{
	return offer(slot, file, QPLUG_INCUMBENT, (struct qplug_share){ 0 }, error);
}

static enum qplug_status check_share(struct qplug_share share, struct qplug_error *error)
{
	if (share.shadow || (share.percent >= 0 && share.percent <= 100))
		return QPLUG_OK;
	return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
	               "a candidate's share is %g percent, expected 0 to 100", share.percent);
}

enum qplug_status qplug_slot_stage(struct qplug_slot *slot, struct qplug_file *file,
                                   struct qplug_share share, struct qplug_error *error)
{
	const enum qplug_status status = check_share(share, error);

	return status ? status : offer(slot, file, QPLUG_CANDIDATE, share, error);
}

/* On success the lock is held. */
static enum qplug_status lock_with(struct qplug_slot *slot, enum qplug_role role,
                                   struct qplug_error *error)
{
	qp_lock(&slot->lock);
	if (slot->roles[role])
		return QPLUG_OK;
	qp_unlock(&slot->lock);
	return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL, "the slot has no %s",
	               role == QPLUG_CANDIDATE ? "candidate" : "previous version");
}

enum qplug_status qplug_slot_share(struct qplug_slot *slot, struct qplug_share share,
                                   struct qplug_error *error)
{
	if (check_share(share, error) || lock_with(slot, QPLUG_CANDIDATE, error))
		return QPLUG_ERROR_ARGUMENT;
	slot->share = share;
	unlock_and_unload(slot);
	return QPLUG_OK;
}

static enum qplug_status change_role(struct qplug_slot *slot, enum qplug_role from,
                                     enum qplug_role to, struct qplug_error *error)
{
	const enum qplug_status status = lock_with(slot, from, error);

	if (status)
		return status;
	/* Promoting a copy of the incumbent must not make it what a rollback returns to. */
	if (from == QPLUG_CANDIDATE && to == QPLUG_INCUMBENT &&
	    !has_role(slot, slot->roles[from]->stats.sha256, to))
		qp_slot_move(slot, QPLUG_INCUMBENT, QPLUG_PREVIOUS);
	qp_slot_move(slot, from, to);
	unlock_and_unload(slot);
	return QPLUG_OK;
}

enum qplug_status qplug_slot_promote(struct qplug_slot *slot, struct qplug_error *error)
{
	return change_role(slot, QPLUG_CANDIDATE, QPLUG_INCUMBENT, error);
}

enum qplug_status qplug_slot_withdraw(struct qplug_slot *slot, struct qplug_error *error)
{
	return change_role(slot, QPLUG_CANDIDATE, QPLUG_WITHDRAWN, error);
}

enum qplug_status qplug_slot_rollback(struct qplug_slot *slot, struct qplug_error *error)
{
	return change_role(slot, QPLUG_PREVIOUS, QPLUG_INCUMBENT, error);
}

static uint64_t percentile_ns(const struct qp_version *version, unsigned percent)
{
	const uint64_t rank = (version->timed_calls * percent + 99) / 100;

	return qp_bucket_at_rank(version->latency_counts, rank).high;
}

bool qplug_slot_stats(struct qplug_slot *slot, enum qplug_role role,
                      struct qplug_version_stats *stats)
{
	if (role > QPLUG_WITHDRAWN || lock_with(slot, role, NULL))
		return false;
	*stats = slot->roles[role]->stats;
	stats->p50_ns = percentile_ns(slot->roles[role], 50);
	stats->p90_ns = percentile_ns(slot->roles[role], 90);
	stats->p99_ns = percentile_ns(slot->roles[role], 99);
	qp_unlock(&slot->lock);
	return true;
}

struct qplug_model *qplug_slot_model(struct qplug_slot *slot, enum qplug_role role)
{
	struct qplug_model *model;

	if (role > QPLUG_WITHDRAWN || lock_with(slot, role, NULL))
		return NULL;
	model = qp_model_hold(slot->roles[role]->model);
	qp_unlock(&slot->lock);
	return model;
}
