#include "test/kernels/differ.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "plugin/kernels/runtime/cpu.h"
#include "plugin/pack/fused/strategies/table.h"
#include "plugin/pack/program/paths.h"
#include "test/kernels/random_graph.h"
#include "test/kernels/runner.h"

/* Older versions of qemu do not report the vector extension that they emulate. */
#ifdef WITH_RVV
#define HOST_BITS 1
#else
#define HOST_BITS 0
#endif

static kernel_runner *const runners[QP_PATH_COUNT + 1] = {
	[QPLUG_ISA_PORTABLE] = run_portable,
#if defined(__x86_64__)
	[QPLUG_ISA_AVX2] = run_avx2,
	[QPLUG_ISA_AVXVNNI] = run_avxvnni,
	[QPLUG_ISA_AVX512VNNI] = run_avx512vnni,
	[QPLUG_ISA_CASCADELAKE] = run_cascadelake,
#elif defined(__aarch64__)
	[QPLUG_ISA_NEON] = run_neon,
	[QPLUG_ISA_NEONDOT] = run_neondot,
#elif defined(__riscv) && defined(WITH_RVV)
	[QPLUG_ISA_RVV] = run_rvv,
#endif
};

/* Garbage between two guard pages, touching one of them. */
struct guarded {
	uint8_t *bytes, *mapping;
	size_t mapping_bytes;
};

static struct guarded guarded_open(uint64_t *state, size_t bytes)
{
	const size_t page = (size_t)sysconf(_SC_PAGESIZE);
	const size_t inside = (bytes / page + 1) * page;
	uint8_t *mapping =
		mmap(NULL, inside + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (mapping == MAP_FAILED || mprotect(mapping + page, inside, PROT_READ | PROT_WRITE))
		qp_out_of_memory();
	uint8_t *first = mapping + page + (random_between(state, 0, 1) ? inside - bytes : 0);

	memset(first, random_between(state, 0, UINT8_MAX), bytes);
	return (struct guarded){ first, mapping, inside + 2 * page };
}

/* Its memory is the bindings, then scratch and state. */
struct machine {
	enum qplug_isa isa;
	struct guarded memory[QPLUG_ABI_MAX_BINDINGS + 1], *scratch, *state;
	int parts;
	/* One for each step. */
	struct qp_call *calls;
};

static uint8_t *address(const struct machine *machine, const struct qp_step *step,
                        enum qp_role role, int32_t offset)
{
	const struct qp_placement *placement = step->placements[role];

	if (!placement)
		return NULL;
	if (placement->binding >= 0)
		return machine->memory[placement->binding].bytes + offset;
	if (qp_step_tensor(step, role)->data)
		return (uint8_t *)qp_step_tensor(step, role)->data + offset;

	uint8_t *start =
		(qp_step_tensor(step, role)->is_state ? machine->state : machine->scratch)->bytes +
		placement->offset;

	if (placement->slide_bytes)
		start += qp_lap(start, placement->laps) * placement->slide_bytes;
	return start + offset;
}

void run_kernel(enum qplug_isa isa, const char *kernel, const void *parameters,
                const struct qp_operands *at)
{
	runners[isa](kernel, parameters, at);
}

static void run_step(const struct machine *machine, const struct qp_step *step, struct qp_call call)
{
	struct qp_operands at = { .weights = call.weights.data,
		                  .scales = call.scales.data,
		                  .parts = machine->parts };
	void *operands[QP_ROLE_COUNT];

	for (enum qp_role role = 0; role < QP_ROLE_COUNT; role++)
		operands[role] =
			address(machine, step, qp_step_role(step, role), call.offsets[role]);
	if (!call.parameters) {
		qp_layer_evaluate(step->layer, (const void *const *)operands, operands + QP_RESULT);
		return;
	}
	memcpy(at.in, operands, sizeof(at.in));
	memcpy(at.out, operands + QP_RESULT, sizeof(at.out));
	/* Backwards, so that a part which writes past its share spoils the next. */
	for (at.part = at.parts - 1; at.part >= 0; at.part--) {
		if (call.border.rows)
			run_kernel(machine->isa, "qp_tuned_border", &call.border, &at);
		run_kernel(machine->isa, call.strategy->parameters->tag, call.parameters, &at);
	}
}

bool path_is_built(enum qplug_isa isa)
{
	return runners[isa] != NULL;
}

bool path_runs(enum qplug_isa isa)
{
	/* In a virtual machine, the CPU is slow to answer. */
	static struct qp_cpu cpu;
	static bool known;

	if (!known)
		cpu = qp_cpu_read(HOST_BITS);
	known = true;
	return path_is_built(isa) && qp_cpu_runs(&cpu, isa);
}

static void machine_open(struct machine *machine, const struct qp_plan *plan, uint64_t *state)
{
	const struct qp_traits *traits = qp_traits_of(machine->isa);
	const struct qp_layout *layout = &plan->layout;
	struct qp_graph *graph = plan->graph;
	struct guarded *next = machine->memory;

	for (int i = 0; i < graph->input_count; i++)
		*next++ = guarded_open(state, graph->tensors[graph->inputs[i].tensor].bytes);
	for (int i = 0; i < graph->output_count; i++)
		*next++ = guarded_open(state, graph->tensors[graph->outputs[i].tensor].bytes);
	*(machine->scratch = next++) = guarded_open(state, layout->scratch_bytes);
	*(machine->state = next) = guarded_open(state, layout->state_bytes);
	memset(machine->state->bytes, 0, layout->state_bytes);
	qp_plan_reset(plan, traits, machine->state->bytes);
	machine->parts = random_between(state, 1, 3);
	machine->calls = qp_allocate(&graph->memory, layout->step_count, sizeof(*machine->calls));
	for (int i = 0; i < layout->step_count; i++)
		machine->calls[i] = qp_plan_call(plan, &layout->steps[i], traits);
}

static void machine_run(const struct machine *machine, const struct qp_plan *plan,
                        const int8_t *inputs, uint64_t *state)
{
	const struct qp_graph *graph = plan->graph;

	memset(machine->scratch->bytes, random_between(state, 0, UINT8_MAX),
	       plan->layout.scratch_bytes);
	for (int i = 0; i < graph->input_count; i++) {
		const size_t bytes = graph->tensors[graph->inputs[i].tensor].bytes;

		memcpy(machine->memory[i].bytes, inputs, bytes);
		inputs += bytes;
	}
	for (int i = 0; i < plan->layout.step_count; i++)
		run_step(machine, &plan->layout.steps[i], machine->calls[i]);
}

static void machine_close(struct machine *machine)
{
	for (struct guarded *memory = machine->memory; memory <= machine->state; memory++)
		munmap(memory->mapping, memory->mapping_bytes);
}

static bool outputs_differ(const struct machine *machine, const struct qp_graph *graph,
                           const int8_t *expected)
{
	for (int i = 0; i < graph->output_count; i++) {
		const int8_t *got = (const int8_t *)machine->memory[graph->input_count + i].bytes;
		const size_t bytes = graph->tensors[graph->outputs[i].tensor].bytes;

		for (size_t at = 0; at < bytes; at++, expected++) {
			if (got[at] == *expected)
				continue;
			printf("%s in %d parts: byte %zu of output %d is %d, not %d\n",
			       qplug_isa_name(machine->isa), machine->parts, at, i, got[at],
			       *expected);
			return true;
		}
	}
	return false;
}

static void describe(const struct qp_graph *graph)
{
	for (const struct qp_layer *layer = graph->layers;
	     layer < graph->layers + graph->layer_count; layer++) {
		const int32_t *in = graph->tensors[layer->inputs[0]].shape;
		const int32_t *out = graph->tensors[layer->outputs[0]].shape;

		printf("  %s: %dx%dx%dx%d to %dx%dx%dx%d\n", qp_layer_kernel(layer)->name, in[0],
		       in[1], in[2], in[3], out[0], out[1], out[2], out[3]);
	}
}

struct qp_plan plan_for_all_paths(const struct qp_graph *model,
                                  const struct qp_strategy *const *strategies)
{
	static const struct qp_traits *paths[QP_PATH_COUNT + 1];
	struct qp_plan plan = { .strategies = strategies, .paths = paths };

	for (int i = 0; i < QP_PATH_COUNT; i++)
		paths[i] = qp_traits_of(QPLUG_ISA_PORTABLE + i);
	qp_plan_open(&plan, model);
	return plan;
}

static double no_cycles(const struct qp_step *step, const struct qp_traits *traits)
{
	(void)step;
	(void)traits;
	return 0;
}

static const struct qp_strategy *const *strategies_favouring(const char *name,
                                                             struct qp_arena *memory)
{
	const struct qp_strategy **all = NULL;

	for (int i = 0; qp_strategies[i]; i++) {
		struct qp_strategy *copy = qp_duplicate(memory, qp_strategies[i], sizeof(*copy));

		if (strcmp(copy->name, name) == 0)
			copy->cycles = no_cycles;
		all = qp_grow(memory, all, i, sizeof(*all));
		all[i] = copy;
		if (!qp_strategies[i + 1])
			all = qp_grow(memory, all, i + 1, sizeof(*all));
	}
	return all;
}

bool tuned_kernels_differ(struct qp_graph *model, uint64_t *state)
{
	/* On some paths, Winograd is never the cheapest for a layer as small as these. */
	struct qp_plan plan =
		plan_for_all_paths(model, random_between(state, 0, 2)
	                                          ? strategies_favouring("winograd", &model->memory)
	                                          : qp_strategies);
	const size_t samples = plan.layout.state_bytes ? STREAMED_SAMPLES : 1;
	const size_t input_bytes = qp_graph_input_bytes(model);
	const size_t output_bytes = qp_graph_output_bytes(model);
	int8_t *inputs = qp_allocate(&model->memory, samples, input_bytes);
	int8_t *expected = qp_allocate(&model->memory, samples, output_bytes);
	bool differ = false;

	for (size_t i = 0; i < samples; i++)
		random_inputs(state, model, inputs + i * input_bytes);
	qp_graph_evaluate_stream(model, samples, inputs, expected);
	for (enum qplug_isa isa = QPLUG_ISA_PORTABLE; isa <= QP_PATH_COUNT; isa++) {
		struct machine machine = { .isa = isa };
		bool wrong = false;

		if (!path_runs(isa))
			continue;
		machine_open(&machine, &plan, state);
		for (size_t i = 0; !wrong && i < samples; i++) {
			machine_run(&machine, &plan, inputs + i * input_bytes, state);
			wrong = outputs_differ(&machine, plan.graph, expected + i * output_bytes);
		}
		machine_close(&machine);
		differ |= wrong;
	}
	if (differ)
		describe(plan.graph);
	qp_plan_close(&plan);
	return differ;
}
