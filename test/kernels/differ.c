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
	const size_t inside = (bytes + page - 1) / page * page;
	uint8_t *mapping =
		mmap(NULL, inside + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (mapping == MAP_FAILED || mprotect(mapping + page, inside, PROT_READ | PROT_WRITE))
		qp_out_of_memory();
	uint8_t *first = mapping + page + (random_between(state, 0, 1) ? inside - bytes : 0);

	memset(first, random_between(state, 0, UINT8_MAX), bytes);
	return (struct guarded){ first, mapping, inside + 2 * page };
}

/* Its memory is the bindings, then scratch. */
struct machine {
	enum qplug_isa isa;
	struct guarded memory[QPLUG_ABI_MAX_BINDINGS], *scratch;
	int parts;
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
	return machine->scratch->bytes + placement->offset + offset;
}

static void run_step(const struct machine *machine, const struct qp_plan *plan,
                     struct qp_step *step)
{
	const struct qp_call call = qp_plan_call(plan, step, qp_traits_of(machine->isa));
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
			runners[machine->isa]("qp_tuned_border", &call.border, &at);
		runners[machine->isa](call.strategy->parameters->tag, call.parameters, &at);
	}
}

bool path_is_built(enum qplug_isa isa)
{
	return runners[isa] != NULL;
}

bool path_runs(enum qplug_isa isa)
{
	const struct qp_cpu cpu = qp_cpu_read(HOST_BITS);

	return path_is_built(isa) && qp_cpu_runs(&cpu, isa);
}

static void machine_open(struct machine *machine, const struct qp_graph *graph,
                         size_t scratch_bytes, const int8_t *inputs, uint64_t *state)
{
	struct guarded *next = machine->memory;

	for (int i = 0; i < graph->input_count; i++, next++) {
		const size_t bytes = graph->tensors[graph->inputs[i].tensor].bytes;

		*next = guarded_open(state, bytes);
		memcpy(next->bytes, inputs, bytes);
		inputs += bytes;
	}
	for (int i = 0; i < graph->output_count; i++)
		*next++ = guarded_open(state, graph->tensors[graph->outputs[i].tensor].bytes);
	*next = guarded_open(state, scratch_bytes);
	machine->scratch = next;
	machine->parts = random_between(state, 1, 3);
}

static void machine_close(struct machine *machine)
{
	for (struct guarded *memory = machine->memory; memory <= machine->scratch; memory++)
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

bool tuned_kernels_differ(struct qp_graph *model, uint64_t *state)
{
	const size_t input_bytes = qp_graph_input_bytes(model);
	int8_t *inputs = qp_allocate(&model->memory, input_bytes, 1);
	int8_t *expected = qp_allocate(&model->memory, qp_graph_output_bytes(model), 1);
	struct machine machines[QP_PATH_COUNT], *end = machines;
	struct qp_plan plan = plan_for_all_paths(model, qp_strategies);
	const struct qp_graph *graph = plan.graph;
	bool differ = false;

	random_bytes(state, inputs, input_bytes);
	qp_graph_evaluate(model, inputs, expected);
	for (enum qplug_isa isa = QPLUG_ISA_PORTABLE; isa <= QP_PATH_COUNT; isa++) {
		if (!path_runs(isa))
			continue;
		end->isa = isa;
		machine_open(end++, graph, plan.layout.scratch_bytes, inputs, state);
	}
	for (int i = 0; i < plan.layout.step_count; i++) {
		for (struct machine *machine = machines; machine < end; machine++)
			run_step(machine, &plan, &plan.layout.steps[i]);
		qp_step_release(&plan.layout.steps[i]);
	}
	for (struct machine *machine = machines; machine < end; machine++) {
		differ |= outputs_differ(machine, graph, expected);
		machine_close(machine);
	}
	if (differ)
		describe(graph);
	qp_plan_close(&plan);
	return differ;
}
