/* Running one export over a grid of workgroups. */
#include "loader/library/dispatch.h"

#include <stdalign.h>
#include <stdlib.h>

#include "loader/base/error.h"
#include "loader/library/denormals.h"

struct grid_run {
	qplug_abi_export function;
	const struct qplug_abi_environment *environment;
	const struct qplug_abi_dispatch *state;
	uint64_t workgroups;
	char *local_memory; /* a block for each worker */
	uint32_t local_bytes;
	bool flush_denormals;
	atomic_int result;
};

/* Each worker takes one run of neighbouring workgroups. */
static void work(void *context, size_t worker)
{
	struct grid_run *run = context;
	const uint64_t workers = run->state->max_concurrency;
	const uint64_t width = run->state->workgroup_count_x;
	const uint64_t height = run->state->workgroup_count_y;
	const uint64_t end = (worker + 1) * run->workgroups / workers;
	alignas(QPLUG_ABI_STATE_ALIGNMENT) struct qplug_abi_workgroup workgroup = {
		.processor_id = (uint32_t)worker,
		.local_memory =
			run->local_bytes ? run->local_memory + worker * run->local_bytes : NULL,
		.local_memory_size = run->local_bytes,
	};
	const bool flush = run->flush_denormals;
	femode_t mode;

	if (flush)
		qp_flush_denormals(&mode);
	for (uint64_t i = worker * run->workgroups / workers; i < end && !run->result; i++) {
		int result;

		workgroup.workgroup_id_x = (uint32_t)(i % width);
		workgroup.workgroup_id_y = (uint32_t)(i / width % height);
		workgroup.workgroup_id_z = (uint16_t)(i / width / height);
		result = run->function(run->environment, run->state, &workgroup);
		if (result)
			run->result = result;
	}
	if (flush)
		fesetmode(&mode);
}

enum qplug_status qp_export_status(const struct qplug_library *library, size_t ordinal, int result,
                                   struct qplug_error *error)
{
	const char *name = library->tables.info.exports[ordinal].name;

	if (!result)
		return QPLUG_OK;
	return QP_FAIL(error, QPLUG_ERROR_FAILED, library->file->name,
	               "export %zu (%s) failed with result %d", ordinal, name ? name : "unnamed",
	               result);
}

enum qplug_status qp_dispatch(const struct qplug_library *library, struct qp_grid *grid,
                              struct qplug_error *error)
{
	const struct qplug_export *export = &library->tables.info.exports[grid->ordinal];
	const uint64_t threads = grid->pool ? library->threads.count : 1;
	struct qplug_abi_dispatch *state = &grid->state;
	struct grid_run run = {
		.function = library->tables.functions[grid->ordinal],
		.environment = &library->environment.current,
		.state = state,
		.workgroups = (uint64_t)state->workgroup_count_x * state->workgroup_count_y *
		              state->workgroup_count_z,
		.local_bytes = export->local_memory_bytes,
		.flush_denormals = grid->flush_denormals,
	};

	state->max_concurrency = (uint8_t)(run.workgroups < threads ? run.workgroups : threads);
	/* Compiled code may step a loop by these, so they are never 0. */
	state->workgroup_size_x = export->workgroup_size[0] + !export->workgroup_size[0];
	state->workgroup_size_y = export->workgroup_size[1] + !export->workgroup_size[1];
	state->workgroup_size_z =
		(uint16_t)(export->workgroup_size[2] + !export->workgroup_size[2]);
	if (run.local_bytes) {
		run.local_memory = aligned_alloc(QPLUG_ABI_PAGE_BYTES,
		                                 (size_t)state->max_concurrency * run.local_bytes);
		if (!run.local_memory)
			return QP_NO_MEMORY(error, library->file->name);
	}
	qp_threads_run(grid->pool, work, &run, state->max_concurrency, grid->more_follows);
	free(run.local_memory);
	return qp_export_status(library, grid->ordinal, run.result, error);
}

static enum qplug_status check_count(const struct qplug_library *library, const char *what,
                                     size_t given, int32_t declared, size_t limit,
                                     struct qplug_error *error)
{
	if (declared >= 0 && given != (size_t)declared)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, library->file->name,
		               "the export was given %zu %s, expected %d", given, what, declared);
	if (given > limit)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, library->file->name,
		               "the export was given %zu %s; the limit is %zu", given, what, limit);
	return QPLUG_OK;
}

static enum qplug_status check_dispatch(const struct qplug_library *library,
                                        const struct qplug_dispatch *dispatch,
                                        const uint32_t counts[3], struct qplug_error *error)
{
	const struct qplug_library_info *info = &library->tables.info;
	const uint64_t area = (uint64_t)counts[0] * counts[1];
	const char *name = library->file->name;
	const struct qplug_export *export;
	enum qplug_status status;

	if (dispatch->ordinal >= info->export_count)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, name,
		               "has no export %zu; it has %zu, counted from 0", dispatch->ordinal,
		               info->export_count);
	if (counts[2] > UINT16_MAX || area > UINT32_MAX || area * counts[2] > UINT32_MAX)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, name,
		               "a grid may have %u workgroups along z, and %u in all", UINT16_MAX,
		               UINT32_MAX);
	export = &info->exports[dispatch->ordinal];
	status = check_count(library, "bindings", dispatch->binding_count, export->binding_count,
	                     QPLUG_ABI_MAX_BINDINGS, error);
	if (!status)
		status = check_count(library, "constants", dispatch->constant_count,
		                     export->constant_count, QPLUG_ABI_MAX_CONSTANTS, error);
	return status;
}

enum qplug_status qplug_library_dispatch(struct qplug_library *library,
                                         const struct qplug_dispatch *dispatch,
                                         struct qplug_error *error)
{
	void *pointers[QPLUG_ABI_MAX_BINDINGS];
	size_t lengths[QPLUG_ABI_MAX_BINDINGS];
	uint32_t counts[3];
	struct qp_grid grid = {
		.ordinal = dispatch->ordinal,
		.flush_denormals = true,
	};
	enum qplug_status status;

	for (size_t i = 0; i < 3; i++)
		counts[i] = dispatch->workgroups[i] + !dispatch->workgroups[i];
	status = check_dispatch(library, dispatch, counts, error);
	if (status)
		return status;
	for (size_t i = 0; i < dispatch->binding_count; i++) {
		pointers[i] = dispatch->bindings[i].data;
		lengths[i] = dispatch->bindings[i].bytes;
	}
	grid.state = (struct qplug_abi_dispatch){
		.workgroup_count_x = counts[0],
		.workgroup_count_y = counts[1],
		.workgroup_count_z = (uint16_t)counts[2],
		.constant_count = (uint16_t)dispatch->constant_count,
		.constants = dispatch->constants,
		.binding_count = (uint8_t)dispatch->binding_count,
		.binding_ptrs = pointers,
		.binding_lengths = lengths,
	};
	if (counts[0] * counts[1] * counts[2] > 1)
		grid.pool = qp_threads_take(&library->threads);
	status = qp_dispatch(library, &grid, error);
	qp_threads_return(grid.pool);
	return status;
}
