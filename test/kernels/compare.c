/*
 * Holds the planner and every CPU path's tuned kernels to the plain ones, on seeded graphs. It is a
 * plain program so that it also runs under qemu.
 *
 *   compare [COUNT [FIRST_SEED]]
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "plugin/kernels/runtime/cpu.h"
#include "plugin/kernels/runtime/step.h"
#include "plugin/pack/evaluate.h"
#include "plugin/pack/paths.h"
#include "test/kernels/random_graph.h"
#include "test/kernels/runner.h"

#define DEFAULT_COUNT 600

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
	const size_t page = (size_t)sysconf(_SC_PAGESIZE),
		     inside = (bytes + page - 1) / page * page;
	uint8_t *mapping =
		mmap(NULL, inside + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (mapping == MAP_FAILED || mprotect(mapping + page, inside, PROT_READ | PROT_WRITE))
		qp_out_of_memory();
	uint8_t *first = mapping + page + (random_between(state, 0, 1) ? inside - bytes : 0);

	memset(first, random_between(state, 0, UINT8_MAX), bytes);
	return (struct guarded){ first, mapping, inside + 2 * page };
}

/* Bindings 0 and 1, then scratch. */
struct machine {
	enum qplug_isa isa;
	struct guarded memory[3];
	int parts;
};

static uint8_t *address(const struct machine *machine, const struct qp_job *job, enum qp_role role)
{
	role = qp_job_role(job, role);
	const struct qp_home *home = job->homes[role];
	const void *constant = job->graph->tensors[qp_layer_tensor(job->layer, role)].data;

	if (home->binding >= 0)
		return machine->memory[home->binding].bytes;
	return constant ? (uint8_t *)constant : machine->memory[2].bytes + home->offset;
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

static void describe(const struct qp_graph *graph)
{
	for (const struct qp_layer *layer = graph->layers;
	     layer < graph->layers + graph->layer_count; layer++) {
		const int32_t *in = graph->tensors[layer->inputs[0]].shape,
			      *out = graph->tensors[layer->output].shape;

		printf("  kernel %d: %dx%dx%dx%d to %dx%dx%dx%d\n", layer->kernel, in[0], in[1],
		       in[2], in[3], out[0], out[1], out[2], out[3]);
	}
}

static bool agrees(uint64_t seed, struct machine *machines, int count)
{
	uint64_t state = seed * 0x9e3779b97f4a7c15U;
	struct qp_graph *model = random_graph(&state);
	struct qp_layout layout;
	struct qp_graph *graph = qp_fused_graph(model, &layout);
	const size_t sizes[] = { qp_ports_bytes(model, model->inputs, 1),
		                 qp_ports_bytes(model, model->outputs, 1), layout.scratch_bytes };
	int8_t *input = qp_allocate(&model->memory, sizes[0], 1),
	       *expected = qp_allocate(&model->memory, sizes[1], 1);
	bool same = true;

	random_bytes(&state, input, sizes[0]);
	qp_graph_evaluate(model, input, expected);
	for (struct machine *machine = machines; machine < machines + count; machine++) {
		for (int i = 0; i < 3; i++)
			machine->memory[i] = guarded_open(&state, sizes[i]);
		memcpy(machine->memory[0].bytes, input, sizes[0]);
		machine->parts = random_between(&state, 1, 3);
	}
	for (int i = 0; i < graph->layer_count; i++) {
		struct qp_job job = qp_job_open(graph, &layout, i);

		for (int j = 0; j < count; j++)
			run_job(&machines[j], &job);
		qp_job_close(&job);
	}
	for (struct machine *machine = machines; machine < machines + count; machine++) {
		const int8_t *got = (const int8_t *)machine->memory[1].bytes;
		size_t at = 0;

		while (at < sizes[1] && got[at] == expected[at])
			at++;
		if (at < sizes[1]) {
			printf("seed %llu on %s in %d parts: byte %zu is %d, not %d\n",
			       (unsigned long long)seed, qplug_isa_name(machine->isa),
			       machine->parts, at, got[at], expected[at]);
			same = false;
		}
		for (int i = 0; i < 3; i++)
			munmap(machine->memory[i].mapping, machine->memory[i].mapping_bytes);
	}
	if (!same)
		describe(graph);
	qp_graph_close(graph);
	qp_graph_close(model);
	return same;
}

int main(int argc, char **argv)
{
	const uint64_t graphs = argc > 1 ? strtoull(argv[1], NULL, 10) : DEFAULT_COUNT;
	const uint64_t first = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
	const struct qp_cpu cpu = qp_cpu_read(HOST_BITS);
	struct machine machines[QP_PATH_COUNT];
	int count = 0, failures = 0;

	for (enum qplug_isa isa = QPLUG_ISA_PORTABLE; isa <= QP_PATH_COUNT; isa++) {
		if (!runners[isa])
			continue;
		printf("%s: %s\n", qplug_isa_name(isa),
		       qp_cpu_runs(&cpu, isa) ? "compared" : "skipped, this CPU cannot run it");
		if (qp_cpu_runs(&cpu, isa))
			machines[count++].isa = isa;
	}
	for (uint64_t seed = first; seed < first + graphs; seed++)
		failures += !agrees(seed, machines, count);
	printf("%d of %llu graphs differ\n", failures, (unsigned long long)graphs);
	return failures != 0;
}
