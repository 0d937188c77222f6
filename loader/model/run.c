/* Running samples through a model. */
#include "loader/model/run.h"

#include <stdalign.h>
#include <stdlib.h>

#include "loader/base/clock.h"
#include "loader/base/error.h"
#include "loader/library/dispatch.h"
#include "loader/model/parallel_steps.h"

/* A call in progress. The bindings are the inputs, the outputs, the scratch and any state. */
struct call {
	struct qplug_model *model;
	struct qplug_error *error;
	size_t samples;
	size_t scratch; /* that binding's number */
	struct qp_threads *pool;
	void *pointers[QPLUG_ABI_MAX_BINDINGS];
	size_t lengths[QPLUG_ABI_MAX_BINDINGS];
};

#define WRONG_CALL(call, ...)                                                                      \
	QP_FAIL((call)->error, QPLUG_ERROR_ARGUMENT, (call)->model->library->file->name,           \
	        __VA_ARGS__)

static enum qplug_status bind_tensors(struct call *call, const struct qplug_io *io)
{
	const struct qplug_model_info *info = call->model->info;
	const size_t first_bytes = info->inputs[0].bytes;

	if (io->input_count != info->input_count || io->output_count != info->output_count)
		return WRONG_CALL(
			call, "was given %zu inputs and %zu outputs, expected %zu and %zu",
			io->input_count, io->output_count, info->input_count, info->output_count);
	if (io->inputs[0].bytes % first_bytes)
		return WRONG_CALL(call, "input 0 is %zu bytes, expected %zu for each sample",
		                  io->inputs[0].bytes, first_bytes);
	call->samples = io->inputs[0].bytes / first_bytes;
	call->scratch = info->input_count + info->output_count;
	for (size_t i = 0; i < call->scratch; i++) {
		const bool input = i < info->input_count;
		const size_t index = input ? i : i - info->input_count;
		const struct qplug_buffer *buffer =
			input ? &io->inputs[index] : &io->outputs[index];
		const size_t sample_bytes = (input ? info->inputs : info->outputs)[index].bytes;
		size_t bytes;

		if (__builtin_mul_overflow(sample_bytes, call->samples, &bytes) ||
		    (input ? buffer->bytes != bytes : buffer->bytes < bytes))
			return WRONG_CALL(call, "%s %zu is %zu bytes, expected %zu",
			                  input ? "input" : "output", index, buffer->bytes, bytes);
		call->pointers[i] = buffer->data;
		call->lengths[i] = bytes;
	}
	return QPLUG_OK;
}

static void bind_state(struct call *call, void *state)
{
	if (!call->model->info->state_bytes)
		return;
	call->pointers[call->scratch + 1] = state;
	call->lengths[call->scratch + 1] = call->model->info->state_bytes;
}

/* Leaves the arrays of bindings uncleared, since a small model takes less time than that would. */
static enum qplug_status begin(struct call *call, struct qplug_model *model, void *state,
                               const struct qplug_io *io, struct qplug_error *error)
{
	enum qplug_status status;

	call->model = model;
	call->error = error;
	call->pool = NULL;
	if (model->info->state_bytes && !state)
		return WRONG_CALL(call,
		                  "carries state from one sample to the next, so it runs only "
		                  "in a stream; open one with qplug_stream_open()");
	status = bind_tensors(call, io);
	if (status)
		return status;
	bind_state(call, state);
	call->pointers[call->scratch] = qp_blocks_take(&model->scratch);
	call->lengths[call->scratch] = model->scratch.bytes;
	if (!call->pointers[call->scratch])
		return QP_NO_MEMORY(error, model->library->file->name);
	return QPLUG_OK;
}

static void end(struct call *call)
{
	qp_threads_return(call->pool);
	qp_blocks_return(call->pointers[call->scratch]);
}

static struct qplug_abi_dispatch one_workgroup(const struct call *call)
{
	const size_t bindings = call->scratch + (call->model->info->state_bytes ? 2 : 1);

	return (struct qplug_abi_dispatch){ .workgroup_count_x = 1,
		                            .workgroup_count_y = 1,
		                            .workgroup_count_z = 1,
		                            .binding_count = (uint8_t)bindings,
		                            .binding_ptrs = call->pointers,
		                            .binding_lengths = call->lengths };
}

/* Between the passes of a sample the threads spin; after the last they go to sleep. */
static enum qplug_status run_pass(const struct call *call, const struct qp_pass *pass, bool last)
{
	const bool shared = call->pool && pass->workgroups > 1;
	struct qp_grid grid = {
		.state = one_workgroup(call),
		.ordinal = pass->ordinal,
		.pool = shared ? call->pool : NULL,
		.more_follows = !last,
	};

	grid.state.workgroup_count_x = shared ? pass->workgroups : 1;
	grid.state.constant_count = (uint16_t)pass->constant_count;
	grid.state.constants = pass->constants;
	return qp_dispatch(call->model->library, &grid, call->error);
}

static enum qplug_status run_passes(const struct call *call)
{
	const struct qplug_abi_dispatch bindings = one_workgroup(call);
	enum qplug_status status = QPLUG_OK;

	if (call->pool)
		return qp_run_steps_in_parallel(call->model, call->pool, &bindings, call->error);
	for (size_t i = 0; !status && i < call->model->pass_count; i++)
		status = run_pass(call, &call->model->passes[i], true);
	return status;
}

static enum qplug_status run_by_passes(struct call *call)
{
	enum qplug_status status = QPLUG_OK;

	for (size_t i = 0; i < call->scratch && call->samples; i++)
		call->lengths[i] /= call->samples;
	for (size_t left = call->samples; !status && left > 0; left--) {
		status = run_passes(call);
		for (size_t i = 0; i < call->scratch; i++)
			call->pointers[i] = (char *)call->pointers[i] + call->lengths[i];
	}
	return status;
}

/* Without a grid, whose bookkeeping takes as long as a tiny model. */
static enum qplug_status infer_alone(const struct call *call)
{
	alignas(QPLUG_ABI_STATE_ALIGNMENT) static const struct qplug_abi_workgroup first = { 0 };
	alignas(QPLUG_ABI_STATE_ALIGNMENT) struct qplug_abi_dispatch dispatch = one_workgroup(call);
	const struct qplug_library *library = call->model->library;
	const size_t ordinal = call->model->infer;

	dispatch.workgroup_size_x = dispatch.workgroup_size_y = dispatch.workgroup_size_z = 1;
	dispatch.max_concurrency = 1;

	const int result = library->tables.functions[ordinal](&library->environment.current,
	                                                      &dispatch, &first);

	return result ? qp_export_status(library, ordinal, result, call->error) : QPLUG_OK;
}

static enum qplug_status run_fused(struct call *call)
{
	struct qplug_model *model = call->model;
	struct qp_threads *threads = &model->library->threads;
	/* State ties each sample to the one before it. */
	const size_t independent = model->info->state_bytes ? 1 : call->samples;
	const struct qp_pass infer = {
		.ordinal = model->infer,
		.workgroups = independent < threads->count ? (uint32_t)independent : threads->count,
	};

	if (model->shared_until || independent >= model->least_shared_batch)
		call->pool = qp_threads_take(threads);
	if (!call->pool && !model->library->tables.info.exports[model->infer].local_memory_bytes)
		return infer_alone(call);
	/* Splitting by sample scales better, unless it would leave half the threads idle. */
	if (call->pool && model->shared_until && 2 * independent <= threads->count)
		return run_by_passes(call);
	return run_pass(call, &infer, true);
}

/* The export looks at no binding but the state. */
enum qplug_status qp_model_reset(struct qplug_model *model, void *state, struct qplug_error *error)
{
	const struct qplug_model_info *info = model->info;
	struct call call = { model, error, .scratch = info->input_count + info->output_count };

	if (!info->state_bytes)
		return QPLUG_OK;
	bind_state(&call, state);
	return run_pass(&call, &(struct qp_pass){ .ordinal = model->reset }, true);
}

enum qplug_status qp_model_run(struct qplug_model *model, void *state, const struct qplug_io *io,
                               struct qplug_error *error)
{
	struct call call;
	enum qplug_status status = begin(&call, model, state, io, error);

	if (status)
		return status;
	if (call.samples)
		status = model->info->staged ? run_by_passes(&call) : run_fused(&call);
	end(&call);
	return status;
}

static enum qplug_status trace_pass(const struct call *call, size_t index, qplug_observer observer,
                                    void *context, bool *go_on)
{
	const struct qplug_model *model = call->model;
	const struct qplug_stage *stage = model->info->staged ? &model->info->stages[index] : NULL;
	const uint64_t start_ns = qp_now_ns();
	const enum qplug_status status =
		run_pass(call, &model->passes[index], index + 1 == model->shared_until);
	const uint64_t elapsed_ns = qp_now_ns() - start_ns;
	const void **data = NULL;

	if (status || !observer)
		return status;
	if (stage) {
		data = (const void **)calloc(stage->tensor_count + 1, sizeof(*data));
		if (!data)
			return QP_NO_MEMORY(call->error, model->library->file->name);
		for (size_t i = 0; i < stage->tensor_count; i++)
			data[i] = (char *)call->pointers[stage->tensors[i].binding] +
			          stage->tensors[i].offset;
	}
	*go_on = observer(context, index, elapsed_ns, data);
	free((void *)data);
	return QPLUG_OK;
}

enum qplug_status qp_model_trace(struct qplug_model *model, void *state, const struct qplug_io *io,
                                 qplug_observer observer, void *context, struct qplug_error *error)
{
	struct call call;
	bool go_on = true;
	enum qplug_status status = begin(&call, model, state, io, error);

	if (status)
		return status;
	if (call.samples != 1)
		status = WRONG_CALL(&call, "a trace was given %zu samples, expected 1",
		                    call.samples);
	else if (model->shared_until)
		call.pool = qp_threads_take(&model->library->threads);
	/* Half a sample would spoil the state. */
	for (size_t i = 0; !status && (go_on || model->info->state_bytes) && i < model->pass_count;
	     i++)
		status = trace_pass(&call, i, go_on ? observer : NULL, context, &go_on);
	end(&call);
	return status;
}

enum qplug_status qplug_model_run(struct qplug_model *model, const struct qplug_io *io,
                                  struct qplug_error *error)
{
	return qp_model_run(model, NULL, io, error);
}

enum qplug_status qplug_model_trace(struct qplug_model *model, const struct qplug_io *io,
                                    qplug_observer observer, void *context,
                                    struct qplug_error *error)
{
	return qp_model_trace(model, NULL, io, observer, context, error);
}
