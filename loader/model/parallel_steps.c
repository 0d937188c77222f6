/*
 * A step takes microseconds, so the pool is entered once for the whole sample. Each thread keeps
 * the same workgroup throughout, and with it its rows in its own cache. Until a thread has woken,
 * the others do its work.
 */
#include "loader/model/parallel_steps.h"

#include <sched.h>
#include <stdalign.h>

#include "loader/library/dispatch.h"

#define CACHE_LINE_BYTES 64
/* A wait this long means that the awaited thread has lost its core, perhaps to this one. */
#define SPINS_BEFORE_YIELD 20000

struct worker {
	/* How many passes have had this worker's workgroup taken. */
	alignas(CACHE_LINE_BYTES) atomic_size_t taken;
};

struct sample_run {
	const struct qplug_model *model;
	const struct qplug_abi_dispatch *bindings;
	size_t count;
	atomic_bool awake[QPLUG_MAX_THREADS];
	/* The first failure, as the export's result and the pass. */
	atomic_int result;
	size_t failed_pass;
	alignas(CACHE_LINE_BYTES) atomic_size_t finished;
	struct worker workers[QPLUG_MAX_THREADS];
};

static void run_workgroup(struct sample_run *run, size_t index, uint32_t id)
{
	const struct qplug_library *library = run->model->library;
	const struct qp_pass *pass = &run->model->passes[index];
	alignas(QPLUG_ABI_STATE_ALIGNMENT) struct qplug_abi_dispatch state = *run->bindings;
	alignas(QPLUG_ABI_STATE_ALIGNMENT)
		const struct qplug_abi_workgroup workgroup = { .workgroup_id_x = id,
		                                               .processor_id = id };

	state.workgroup_count_x = state.max_concurrency = (uint8_t)pass->workgroups;
	state.workgroup_size_x = state.workgroup_size_y = state.workgroup_size_z = 1;

	const int result = library->tables.functions[pass->ordinal](&library->environment.current,
	                                                            &state, &workgroup);

	if (result && atomic_compare_exchange_strong(&run->result, &(int){ 0 }, result))
		run->failed_pass = index;
}

static void take(struct sample_run *run, size_t pass, size_t worker)
{
	if (!atomic_compare_exchange_strong(&run->workers[worker].taken, &(size_t){ pass },
	                                    pass + 1))
		return;
	if (worker < run->model->passes[pass].workgroups && !run->result)
		run_workgroup(run, pass, (uint32_t)worker);
	run->finished++;
}

static void work(void *context, size_t worker)
{
	struct sample_run *run = context;

	/* It may miss some passes, but it sees every one that the others have left to it. */
	run->awake[worker] = true;
	for (size_t pass = run->finished / run->count; pass < run->model->pass_count; pass++) {
		take(run, pass, worker);
		for (size_t other = 0; other < run->count; other++)
			if (!run->awake[other])
				take(run, pass, other);
		for (unsigned spins = 1; run->finished < (pass + 1) * run->count; spins++)
			if (spins % SPINS_BEFORE_YIELD == 0)
				sched_yield();
	}
}

enum qplug_status qp_run_steps_in_parallel(const struct qplug_model *model, struct qp_threads *pool,
                                           const struct qplug_abi_dispatch *bindings,
                                           struct qplug_error *error)
{
	struct sample_run run = { .model = model,
		                  .bindings = bindings,
		                  .count = model->library->threads.count };

	qp_threads_run(pool, work, &run, pool->count, false);
	return qp_export_status(model->library, model->passes[run.failed_pass].ordinal, run.result,
	                        error);
}
