#include "plugin/pack/manifest/manifest.h"

#include <internal/sha256.h>
#include <math.h>
#include <string.h>

#include "plugin/pack/manifest/outputs.h"
#include "plugin/pack/manifest/picture.h"
#include "plugin/pack/manifest/sound.h"
#include "plugin/pack/program/describe.h"
#include "plugin/pack/staged/tensors.h"

#define KNOWN_ANSWER_SEED 1
/* For a model with state. */
#define MIN_KNOWN_SAMPLES 3
#define MAX_KNOWN_SAMPLES 256
#define KNOWN_ANSWER_WORK 1e8

static struct qplug_tensor *describe_ports(const struct qp_graph *graph,
                                           const struct qp_port *ports, int count,
                                           struct qp_arena *memory)
{
	struct qplug_tensor *tensors = qp_allocate(memory, count, sizeof(*tensors));

	for (int i = 0; i < count; i++)
		tensors[i] = qp_describe_tensor(&graph->tensors[ports[i].tensor], ports[i].name);
	return tensors;
}

bool qp_manifest_begin(struct qp_manifest *manifest, const struct qp_graph *graph,
                       const struct qp_pack_options *options, struct qp_arena *memory,
                       struct qp_problems *notes, struct qp_problems *problems)
{
	const struct qp_embedded embedded = qp_metadata_read(graph);
	const struct qp_manifest_source source = { graph,  options, &embedded,
		                                   memory, notes,   problems };
	struct qplug_tensor *outputs =
		describe_ports(graph, graph->outputs, graph->output_count, memory);

	manifest->info = (struct qplug_model_info){
		.name = options->name,
		.staged = options->staged,
		.source_sha256 =
			qp_format(memory, "%s", qp_sha256_of(graph->file, graph->file_bytes).hex),
		.inputs = describe_ports(graph, graph->inputs, graph->input_count, memory),
		.input_count = graph->input_count,
		.outputs = outputs,
		.output_count = graph->output_count,
		.packing = graph->packing,
	};

	if (options->staged)
		qp_staged_list_tensors(graph, &manifest->info, memory);
	if (options->staged && graph->arithmetic_matters)
		manifest->info.other_arithmetic =
			strcmp(graph->packing.arithmetic, QP_OLDER_ARITHMETIC)
				? QP_OLDER_ARITHMETIC
				: QP_NEWER_ARITHMETIC;

	const bool described = qp_outputs_describe(&manifest->info, outputs, &source);

	if (options->sound)
		return qp_sound_describe(&manifest->info, options->sound, &source) && described;
	return qp_picture_describe(&manifest->info, &source) && described;
}

/* Enough to fill the state and then replace it, unless that would take long. */
static uint32_t known_sample_count(const struct qp_graph *graph)
{
	const double work = qp_graph_work(graph) + (double)qp_graph_input_bytes(graph);

	return (uint32_t)fmax(MIN_KNOWN_SAMPLES,
	                      fmin(fmin(2.0 * graph->warm_up_samples + 2, MAX_KNOWN_SAMPLES),
	                           KNOWN_ANSWER_WORK / work));
}

static struct qp_sha256 known_answer(const struct qp_graph *graph, size_t samples)
{
	struct qp_arena memory = { 0 };
	const size_t output_bytes = samples * qp_graph_output_bytes(graph);
	uint8_t *inputs = qp_allocate(&memory, samples, qp_graph_input_bytes(graph));
	uint8_t *outputs = qp_allocate(&memory, output_bytes, 1);

	qp_graph_noise(graph, KNOWN_ANSWER_SEED, samples, inputs);
	qp_graph_evaluate_stream(graph, samples, inputs, outputs);

	const struct qp_sha256 answer = qp_sha256_of(outputs, output_bytes);

	qp_arena_free(&memory);
	return answer;
}

json_t *qp_manifest_finish(struct qp_manifest manifest, const struct qp_graph *graph,
                           const struct qp_paths *paths, const struct qp_program *program,
                           struct qp_problems *problems)
{
	const char *isas[QP_PATH_COUNT];
	size_t constant_bytes;
	const uint8_t *constants = qp_constants_data(program->constants, &constant_bytes);
	const struct qp_sha256 digest = qp_sha256_of(constants, constant_bytes);

	for (int i = 0; i < paths->count; i++)
		isas[i] = paths->items[i]->name;
	manifest.info.isas = isas;
	manifest.info.isa_count = paths->count;
	manifest.info.steps = program->steps;
	manifest.info.step_count = program->step_count;
	manifest.info.stages = program->stages;
	manifest.info.stage_count = program->stage_count;
	manifest.constants_sha256 = digest.hex;
	/* The known answer runs the whole model, so the length is checked with a stand-in. */
	manifest.known_answer = (struct qp_known_answer){ KNOWN_ANSWER_SEED, .sha256 = digest.hex };
	manifest.known_answer.batch = program->batch_step_count ? QP_BATCH_SAMPLES : 0;
	if (program->state_bytes) {
		manifest.info.state_bytes = program->state_bytes;
		manifest.info.warm_up_samples = graph->warm_up_samples;
		manifest.known_answer.samples = known_sample_count(graph);
	}

	json_t *draft = qp_manifest_write(&manifest);
	const size_t bytes = json_dumpb(draft, NULL, 0, JSON_COMPACT);

	json_decref(draft);
	if (bytes >= QPLUG_MAX_MANIFEST_BYTES) {
		qp_problem(problems,
		           "the manifest would pass its limit of %d MiB; shorten the labels or the "
		           "tensors' names",
		           QPLUG_MAX_MANIFEST_BYTES >> 20);
		return NULL;
	}

	const struct qp_sha256 answer =
		known_answer(graph, program->state_bytes ? manifest.known_answer.samples : 1);

	manifest.known_answer.sha256 = answer.hex;
	return qp_manifest_write(&manifest);
}
