/*
 * A step takes microseconds, so the pool is entered once for the whole sample. Each thread keeps
 * the same workgroup throughout, and with it its rows in its own cache. Until a thread has woken,
 * the others do its work.
 */
#include "loader/team.h"

#include <sched.h>
#include <stdalign.h>

#include "loader/dispatch.h"

#define CACHE_LINE_BYTES 64
/* A wait this long means that the awaited thread has lost its core, perhaps to this one. */
#define SPINS_BEFORE_YIELD 20000

struct member {
	/* How many passes have had this member's workgroup taken. */
	alignas(CACHE_LINE_BYTES) atomic_size_t taken;
};

struct team {
	const struct qplug_model *model;
	const struct qplug_abi_dispatch *bindings;
	size_t count;
	atomic_bool awake[QP_MAX_THREADS];
	/* The first failure, as the export's result and the pass. */
	atomic_int result;
	size_t failed_pass;
	alignas(CACHE_LINE_BYTES) atomic_size_t finished;
	struct member members[QP_MAX_THREADS];
};

static void run_workgroup(struct team *team, size_t index, uint32_t id)
{
	const struct qplug_library *library = team->model->library;
	const struct qp_pass *pass = &team->model->passes[index];
	alignas(QPLUG_ABI_STATE_ALIGNMENT) struct qplug_abi_dispatch state = *team->bindings;
	alignas(QPLUG_ABI_STATE_ALIGNMENT)
		const struct qplug_abi_workgroup workgroup = { .workgroup_id_x = id,
		                                               .processor_id = id };

	state.workgroup_count_x = state.max_concurrency = (uint8_t)pass->workgroups;
	state.workgroup_size_x = state.workgroup_size_y = state.workgroup_size_z = 1;

	const int result = library->tables.functions[pass->ordinal](&library->environment.current,
	                                                            &state, &workgroup);

	if (result && atomic_compare_exchange_strong(&team->result, &(int){ 0 }, result))
		team->failed_pass = index;
}

static void take(struct team *team, size_t pass, size_t member)
{
	if (!atomic_compare_exchange_strong(&team->members[member].taken, &(size_t){ pass },
	                                    pass + 1))
		return;
	if (member < team->model->passes[pass].workgroups && !team->result)
		run_workgroup(team, pass, (uint32_t)member);
	team->finished++;
}

static void work(void *context, size_t member)
{
	struct team *team = context;

	/* It may miss some passes, but it sees every one that the others have left to it. */
	team->awake[member] = true;
	for (size_t pass = team->finished / team->count; pass < team->model->pass_count; pass++) {
		take(team, pass, member);
		for (size_t other = 0; other < team->count; other++)
			if (!team->awake[other])
				take(team, pass, other);
		for (unsigned spins = 1; team->finished < (pass + 1) * team->count; spins++)
			if (spins % SPINS_BEFORE_YIELD == 0)
				sched_yield();
	}
}

enum qplug_status qp_team_run(const struct qplug_model *model, pthreadpool_t pool,
                              const struct qplug_abi_dispatch *bindings, struct qplug_error *error)
{
	struct team team = { .model = model,
		             .bindings = bindings,
		             .count = model->library->threads.count };

	pthreadpool_parallelize_1d(pool, work, &team, team.count, PTHREADPOOL_FLAG_YIELD_WORKERS);
	return qp_export_status(model->library, model->passes[team.failed_pass].ordinal,
	                        team.result, error);
}
