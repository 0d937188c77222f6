#include "plugin/kernels/runtime/frame.h"

#include <stdbool.h>

#include "plugin/kernels/runtime/cpu.h"
#include "plugin/kernels/runtime/float_state.h"

#define REFUSED 1

/* The low bits of the processor word that asks for a path. */
#define ISA_NUMBER_MASK UINT64_C(0xffffff)

__attribute__((visibility("default"))) const struct qplug_abi_header *const *
iree_hal_executable_library_query(uint32_t version,
                                  const struct qplug_abi_environment *environment);

const struct qplug_abi_header *const *
iree_hal_executable_library_query(uint32_t version, const struct qplug_abi_environment *environment)
{
	static const uint64_t unknown[QPLUG_ABI_PROCESSOR_WORDS];
	const uint64_t *words = unknown;

	/* IREE reads any answer as its own layout, so only the exact version gets one. */
	if (version != (*qp_frame.choices[0].library)->version)
		return NULL;
	if (environment && version == 2)
		words = ((const struct qplug_abi_environment_v2 *)environment)->processor;
	else if (environment)
		words = environment->processor;

	const struct qp_cpu cpu = qp_cpu_read(words[0]);
	const uint64_t wish = words[QPLUG_ISA_WORD];
	const bool any = (wish & ~ISA_NUMBER_MASK) != QPLUG_ISA_MARK;

	for (int i = 0; i < qp_frame.choice_count; i++) {
		const struct qp_choice *choice = &qp_frame.choices[i];

		if ((any || wish == QPLUG_ISA_MARK + choice->isa) && qp_cpu_runs(&cpu, choice->isa))
			return choice->library;
	}
	return NULL;
}

static bool holds(const struct qplug_abi_dispatch *dispatch, int binding, size_t count, size_t size)
{
	size_t bytes;

	return !__builtin_mul_overflow(count, size, &bytes) && dispatch->binding_ptrs[binding] &&
	       dispatch->binding_lengths[binding] >= bytes;
}

static bool counts_fit(const struct qplug_abi_dispatch *dispatch,
                       const struct qplug_abi_workgroup *workgroup)
{
	return workgroup->workgroup_id_x < dispatch->workgroup_count_x &&
	       dispatch->binding_count == qp_frame.port_count + (qp_frame.state_bytes ? 2 : 1) &&
	       (!qp_frame.state_bytes ||
	        holds(dispatch, qp_frame.port_count + 1, 1, qp_frame.state_bytes));
}

/* 0 if the call is wrong. Every workgroup of a grid comes to the same verdict on the bindings. */
static inline size_t count_samples(const struct qplug_abi_dispatch *dispatch,
                                   const struct qplug_abi_workgroup *workgroup, size_t scratches)
{
	if (!counts_fit(dispatch, workgroup))
		return 0;

	const size_t length = dispatch->binding_lengths[0], size = qp_frame.port_bytes[0];
	const size_t samples = length == size ? 1 : length / size;

	if (samples * size != length)
		return 0;
	for (int i = 0; i < qp_frame.port_count; i++)
		if (!holds(dispatch, i, samples, qp_frame.port_bytes[i]))
			return 0;
	return holds(dispatch, qp_frame.port_count, scratches, qp_frame.scratch_bytes) ? samples
	                                                                               : 0;
}

/* Work is split along x only. Other workgroups would race with those, so they rest. */
static bool rests(const struct qplug_abi_workgroup *workgroup)
{
	return workgroup->workgroup_id_y || workgroup->workgroup_id_z;
}

static uint8_t *find_scratch(const struct qplug_abi_dispatch *dispatch, size_t index)
{
	uint8_t *start = dispatch->binding_ptrs[qp_frame.port_count];

	start += index * qp_frame.scratch_bytes;
	return start + (-(uintptr_t)start & (QP_ALIGNMENT - 1));
}

static uint8_t *find_state(const struct qplug_abi_dispatch *dispatch)
{
	return qp_frame.state_bytes ? dispatch->binding_ptrs[qp_frame.port_count + 1] : NULL;
}

/* part * samples / parts, without overflow. */
static size_t first_sample(size_t samples, size_t part, size_t parts)
{
	if (parts == 1)
		return part * samples;
	return samples / parts * part + samples % parts * part / parts;
}

static inline void run_sample(qp_step_function *const *steps, int step_count, struct qp_step_io io,
                              const struct qplug_abi_dispatch *dispatch, size_t sample)
{
	uint8_t *bindings[QPLUG_ABI_MAX_BINDINGS];
	const uint64_t state = qp_float_state();
	const bool unusual = (state & QP_FLOAT_CONTROLS) != QP_FLOAT_STANDARD;

	for (int i = 0; i < qp_frame.port_count; i++)
		bindings[i] =
			(uint8_t *)dispatch->binding_ptrs[i] + sample * qp_frame.port_bytes[i];
	io.bindings = bindings;
	io.state = find_state(dispatch);

	if (unusual)
		qp_float_set_state(QP_FLOAT_STANDARD);
	for (int i = 0; i < step_count; i++)
		steps[i](&io);
	if (unusual)
		qp_float_set_state(state);
}

int qp_frame_infer(qp_step_function *const *steps, const struct qplug_abi_dispatch *dispatch,
                   const struct qplug_abi_workgroup *workgroup)
{
	/* State ties each sample to the one before it. */
	const size_t parts = qp_frame.state_bytes ? 1 : dispatch->workgroup_count_x;
	const size_t part = workgroup->workgroup_id_x;
	const size_t samples = count_samples(dispatch, workgroup, parts);

	if (!samples)
		return REFUSED;
	if (rests(workgroup) || part >= parts)
		return 0;

	const struct qp_step_io io = { .scratch = find_scratch(dispatch, part), .parts = 1 };
	const size_t end = first_sample(samples, part + 1, parts);
	const size_t first = first_sample(samples, part, parts);
	size_t sample = first;

	/* The last batch may go over some samples again, where that beats taking the rest singly.
	 */
	while (qp_frame.batch_step_count && end - first >= QP_BATCH_SAMPLES &&
	       end - sample >= QP_BATCH_SAMPLES / 2) {
		if (end - sample < QP_BATCH_SAMPLES)
			sample = end - QP_BATCH_SAMPLES;
		run_sample(steps + qp_frame.step_count, qp_frame.batch_step_count, io, dispatch,
		           sample);
		sample += QP_BATCH_SAMPLES;
	}
	for (; sample < end; sample++)
		run_sample(steps, qp_frame.step_count, io, dispatch, sample);
	return 0;
}

int qp_frame_reset(qp_step_function *reset, const struct qplug_abi_dispatch *dispatch,
                   const struct qplug_abi_workgroup *workgroup)
{
	if (!counts_fit(dispatch, workgroup))
		return REFUSED;
	if (!rests(workgroup) && !workgroup->workgroup_id_x)
		reset(&(const struct qp_step_io){ .state = find_state(dispatch), .parts = 1 });
	return 0;
}

/* Push constants are offsets, so any list but the packer's own could lead outside the bindings. */
static const uint32_t *find_constants(const struct qp_allowed *allowed,
                                      const struct qplug_abi_dispatch *dispatch)
{
	if (dispatch->constant_count != allowed->length)
		return NULL;
	for (int i = 0; i < allowed->list_count; i++) {
		const uint32_t *list = allowed->lists + i * allowed->length;
		int same = 0;

		while (same < allowed->length && list[same] == dispatch->constants[same])
			same++;
		if (same == allowed->length)
			return list;
	}
	return NULL;
}

int qp_frame_step(qp_step_function *step, const struct qp_allowed *allowed,
                  const struct qplug_abi_dispatch *dispatch,
                  const struct qplug_abi_workgroup *workgroup)
{
	const uint32_t *constants = allowed ? find_constants(allowed, dispatch) : NULL;

	if (count_samples(dispatch, workgroup, 1) != 1 || dispatch->workgroup_count_x > INT32_MAX ||
	    (allowed && !constants))
		return REFUSED;

	const struct qp_step_io io = { .scratch = find_scratch(dispatch, 0),
		                       .part = (int)workgroup->workgroup_id_x,
		                       .parts = (int)dispatch->workgroup_count_x,
		                       .constants = constants };

	if (!rests(workgroup))
		run_sample(&step, 1, io, dispatch, 0);
	return 0;
}
