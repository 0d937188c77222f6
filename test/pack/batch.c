/* Seeded graphs as batches, held to the same graphs run sample by sample. */
#include <criterion/criterion.h>
#include <qplug/qplug.h>
#include <string.h>

#include "plugin/kernels/runtime/step.h"
#include "plugin/pack/passes/passes.h"
#include "test/kernels/differ.h"
#include "test/kernels/packed.h"
#include "test/kernels/random_graph.h"

#define SEEDS 1500
#define MAX_WORK 1e5
#define MOST_SAMPLES (3 * QP_BATCH_SAMPLES)

struct samples {
	size_t in_bytes, out_bytes;
	int8_t *in, *expected, *actual;
};

static struct samples samples_of(struct qp_graph *graph, size_t count, uint64_t *state)
{
	struct samples s = { .in_bytes = qp_graph_input_bytes(graph),
		             .out_bytes = qp_graph_output_bytes(graph) };

	s.in = qp_allocate(&graph->memory, count, s.in_bytes);
	s.expected = qp_allocate(&graph->memory, count, s.out_bytes);
	s.actual = qp_allocate(&graph->memory, count + 1, s.out_bytes);
	random_bytes(state, s.in, count * s.in_bytes);
	qp_graph_evaluate_stream(graph, count, s.in, s.expected);
	return s;
}

static struct qp_graph *small_batch(const struct qp_graph *graph)
{
	return qp_graph_work(graph) <= MAX_WORK ? qp_graph_batch(graph, QP_BATCH_SAMPLES) : NULL;
}

Test(batch, gives_each_sample_its_own_result)
{
	int batched = 0;

	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		uint64_t state = seed * 0x9e3779b97f4a7c15U;
		struct qp_graph *graph = random_graph(&state), *batch = small_batch(graph);

		if (batch) {
			const struct samples s = samples_of(graph, QP_BATCH_SAMPLES, &state);

			qp_graph_evaluate_stream(batch, 1, s.in, s.actual);
			cr_assert(!memcmp(s.actual, s.expected, QP_BATCH_SAMPLES * s.out_bytes) &&
			                  !tuned_kernels_differ(batch, &state),
			          "seed %d", (int)seed);
			qp_graph_close(batch);
			batched++;
		}
		qp_graph_close(graph);
	}
	cr_assert_gt(batched, SEEDS / 50);
}

static struct qp_graph *graph_that_gains(void)
{
	for (uint64_t seed = 1;; seed++) {
		struct qp_graph *graph = random_graph(&(uint64_t){ seed * 0x9e3779b97f4a7c15U });
		struct qp_graph *batch = small_batch(graph);
		const bool gains = batch && graph->layer_count > 1 &&
		                   qp_gains_from_batches(graph) && qp_graph_output_bytes(graph) > 8;

		qp_graph_close(batch);
		if (gains)
			return graph;
		qp_graph_close(graph);
	}
}

Test(batch, a_plugin_takes_any_number_of_samples)
{
	struct qp_graph *graph = graph_that_gains();
	const struct samples s = samples_of(graph, MOST_SAMPLES, &(uint64_t){ 1 });
	struct qplug_model *model = pack_and_load(graph, false, NULL);
	struct qplug_error error;

	cr_assert(!qplug_model_check(model, &error), "%s", error.message);
	cr_assert(strstr(qplug_model_info(model)->manifest, "\"batch\":16"));
	for (size_t count = 1; count <= MOST_SAMPLES; count++) {
		const struct qplug_buffer in = { s.in, count * s.in_bytes };
		const struct qplug_buffer out = { s.actual, count * s.out_bytes };

		memset(s.actual, 0x5a, out.bytes + 1);
		cr_assert(!qplug_model_run(model, &(struct qplug_io){ &in, 1, &out, 1 }, NULL));
		cr_assert(!memcmp(s.actual, s.expected, out.bytes) && s.actual[out.bytes] == 0x5a,
		          "%zu samples", count);
	}
	qplug_model_close(model);
	qp_graph_close(graph);
}
