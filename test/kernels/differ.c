#include "test/kernels/differ.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "plugin/kernels/runtime/cpu.h"
#include "plugin/pack/evaluate.h"
#include "plugin/pack/paths.h"
#include "test/kernels/random_graph.h"
#include "test/kernels/runner.h"

/* Older versions of qemu do not report the vector extension that they emulate. */
#ifdef WITH_RVV
#define HOST_BITS 1
#else
#define HOST_BITS 0
#endif

static task_runner *const runners[QP_PATH_COUNT + 1] = {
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

static uint8_t *address(const struct machine *machine, const struct qp_job *job, enum qp_role role)
{
	role = qp_job_role(job, role);
	const struct qp_home *home = job->homes[role];
	const void *constant = job->graph->tensors[qp_layer_tensor(job->layer, role)].data;

	if (home->binding >= 0)
		return machine->memory[home->binding].bytes;
	return constant ? (uint8_t *)constant : machine->scratch->bytes + home->offset;
}

static void run_job(const struct machine *machine, struct qp_job *job)
{
	const struct qp_task task = qp_job_plan(job, qp_traits_of(machine->isa));
	struct qp_operands at = {
		address(machine, job, QP_FIRST) + task.offsets[QP_FIRST],
		address(machine, job, QP_SECOND) + task.offsets[QP_SECOND],
		address(machine, job, QP_RESULT) + task.offsets[QP_RESULT],
		task.weights.data,
		task.scales.data,
		machine->parts - 1,
		machine->parts,
	};

	if (task.family == QP_FAMILY_PLAIN)
		qp_layer_evaluate(job->layer, at.a, at.b, at.out);
	/* Backwards, so that a part which writes past its share spoils the next. */
	for (; task.family != QP_FAMILY_PLAIN && at.part >= 0; at.part--)
		runners[machine->isa](&task, &at);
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
		const size_t bytes = qp_ports_bytes(graph, &graph->inputs[i], 1);

		*next = guarded_open(state, bytes);
		memcpy(next->bytes, inputs, bytes);
		inputs += bytes;
	}
	for (int i = 0; i < graph->output_count; i++)
		*next++ = guarded_open(state, qp_ports_bytes(graph, &graph->outputs[i], 1));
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
		const size_t bytes = qp_ports_bytes(graph, &graph->outputs[i], 1);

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
		const int32_t *out = graph->tensors[layer->output].shape;

		printf("  kernel %d: %dx%dx%dx%d to %dx%dx%dx%d\n", layer->kernel, in[0], in[1],
		       in[2], in[3], out[0], out[1], out[2], out[3]);
	}
}

bool tuned_kernels_differ(struct qp_graph *model, uint64_t *state)
{
	const size_t input_bytes = qp_ports_bytes(model, model->inputs, model->input_count);
	int8_t *inputs = qp_allocate(&model->memory, input_bytes, 1);
	int8_t *expected = qp_allocate(
		&model->memory, qp_ports_bytes(model, model->outputs, model->output_count), 1);
	struct machine machines[QP_PATH_COUNT], *end = machines;
	struct qp_layout layout;
	struct qp_graph *graph = qp_fused_graph(model, &layout);
	bool differ = false;

	random_bytes(state, inputs, input_bytes);
	qp_graph_evaluate(model, inputs, expected);
	for (enum qplug_isa isa = QPLUG_ISA_PORTABLE; isa <= QP_PATH_COUNT; isa++) {
		if (!path_runs(isa))
			continue;
		end->isa = isa;
		machine_open(end++, graph, layout.scratch_bytes, inputs, state);
	}
	for (int i = 0; i < graph->layer_count; i++) {
		struct qp_job job = qp_job_open(graph, &layout, i);

		for (struct machine *machine = machines; machine < end; machine++)
			run_job(machine, &job);
		qp_job_close(&job);
	}
	for (struct machine *machine = machines; machine < end; machine++) {
		differ |= outputs_differ(machine, graph, expected);
		machine_close(machine);
	}
	if (differ)
		describe(graph);
	qp_graph_close(graph);
	return differ;
}
