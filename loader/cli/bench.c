#include "loader/base/clock.h"
#include "loader/cli/cli.h"
#include "loader/cli/common/table.h"
#include "loader/cli/models/open.h"

#include <inttypes.h>
#include <qplug/qplug.h>
#include <stdlib.h>

enum {
	OPTION_LAYERS = 256,
	OPTION_ISA,
	OPTION_THREADS,
	OPTION_SECONDS,
	OPTION_JSON
};

/* A measurement ends when its time is up or it holds MAX_TIMINGS, but not before MIN_RUNS. */
enum {
	MIN_RUNS = 5,
	MAX_TIMINGS = 1 << 20
};

struct bench_options {
	const char *path;
	struct qplug_options load;
	struct qp_model_options model;
	double seconds;
	bool layers, json;
};

/* The times of `count` things, each timed in every run. Nanoseconds: [count][capacity]. */
struct timings {
	uint64_t *nanoseconds;
	size_t count, capacity, runs;
};

/* A step of a fused plugin, or a stage of a staged one. */
struct timed_layer {
	const char *export_name;
	const char *const *operators;
	size_t operator_count;
	const uint32_t *shape;
	uint32_t rank;
	uint64_t macs;
	double microseconds, share;
};

struct bench_results {
	size_t runs;
	double p50_us, p99_us;
	uint64_t macs;
	struct timed_layer *layers;
	size_t layer_count;
};

typedef enum qplug_status (*timed_run)(struct qplug_stream *stream, const struct qplug_io *io,
                                       struct timings *timings, struct qplug_error *error);

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct bench_options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->model;
		return 0;
	case ARGP_KEY_END:
		qp_check_model_options(state, &options->model, &options->path, 1);
		return 0;
	case OPTION_LAYERS:
		options->layers = true;
		return 0;
	case OPTION_ISA:
		options->load.isa = options->model.pack.isas = argument;
		return 0;
	case OPTION_THREADS:
		options->load.threads = qp_parse_threads(state, argument);
		return 0;
	case OPTION_SECONDS:
		options->seconds = qp_parse_real(state, "--seconds", argument, 0, 3600);
		return 0;
	case OPTION_JSON:
		options->json = true;
		return 0;
	case ARGP_KEY_ARG:
		if (options->path)
			qp_usage_error(state, "'%s' is one plugin too many", argument);
		options->path = argument;
		return 0;
	case ARGP_KEY_NO_ARGS:
		qp_usage_error(state, "the model or plugin to time is missing");
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static bool record(void *context, size_t index, uint64_t nanoseconds, const void *const *data)
{
	struct timings *timings = context;

	(void)data;
	timings->nanoseconds[index * timings->capacity + timings->runs] = nanoseconds;
	return true;
}

static enum qplug_status run_whole(struct qplug_stream *stream, const struct qplug_io *io,
                                   struct timings *timings, struct qplug_error *error)
{
	const uint64_t start = qp_now_ns();
	const enum qplug_status status = qplug_stream_run(stream, io, error);

	record(timings, 0, qp_now_ns() - start, NULL);
	return status;
}

static enum qplug_status run_layers(struct qplug_stream *stream, const struct qplug_io *io,
                                    struct timings *timings, struct qplug_error *error)
{
	return qplug_stream_trace(stream, io, record, timings, error);
}

static int compare_times(const void *left, const void *right)
{
	const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

/* Fills timings->count sorted series. The caller frees them, also after a failure. */
static int measure(struct qplug_stream *stream, const struct qplug_io *io, timed_run run,
                   double seconds, struct timings *timings)
{
	const uint64_t warm = qp_now_ns() + (uint64_t)(seconds * 1e8);
	const uint64_t end = warm + (uint64_t)(seconds * 1e9);
	struct qplug_error error;

	timings->capacity = MIN_RUNS + MAX_TIMINGS / timings->count;
	timings->nanoseconds =
		qp_allocated(calloc(timings->count * timings->capacity, sizeof(uint64_t)));

	for (bool warming = true; timings->runs < timings->capacity;) {
		if (run(stream, io, timings, &error))
			return qp_fail("%s", error.message);

		const uint64_t now = qp_now_ns();
		if (warming)
			warming = now < warm;
		else if (++timings->runs >= MIN_RUNS && now >= end)
			break;
	}
	for (size_t i = 0; i < timings->count; i++)
		qsort(timings->nanoseconds + i * timings->capacity, timings->runs, sizeof(uint64_t),
		      compare_times);
	return 0;
}

/* By nearest rank. */
static double percentile_us(const struct timings *timings, size_t index, size_t percent)
{
	const size_t rank = (timings->runs * percent + 99) / 100;

	return timings->nanoseconds[index * timings->capacity + rank - 1] / 1e3;
}

static struct timed_layer describe_layer(const struct qplug_model_info *info, size_t index)
{
	if (!info->staged) {
		const struct qplug_step *step = &info->steps[index];

		return (struct timed_layer){ step->export_name,    step->operators,
			                     step->operator_count, step->shape,
			                     step->rank,           .macs = step->macs };
	}

	const struct qplug_stage *stage = &info->stages[index];
	struct timed_layer layer = { stage->export_name, &stage->kind, .operator_count = 1 };
	if (stage->tensor_count) {
		layer.shape = stage->tensors[0].tensor.shape;
		layer.rank = stage->tensors[0].tensor.rank;
	}
	return layer;
}

static int time_whole(struct qplug_stream *stream, const struct qplug_io *io, double seconds,
                      struct bench_results *results)
{
	const struct qplug_model_info *info = qplug_model_info(qplug_stream_model(stream));
	struct timings timings = { .count = 1 };
	const int status = measure(stream, io, run_whole, seconds, &timings);

	if (!status) {
		results->runs = timings.runs;
		results->p50_us = percentile_us(&timings, 0, 50);
		results->p99_us = percentile_us(&timings, 0, 99);
	}
	for (size_t i = 0; i < info->step_count; i++)
		results->macs += info->steps[i].macs;
	free(timings.nanoseconds);
	return status;
}

static int time_layers(struct qplug_stream *stream, const struct qplug_io *io, double seconds,
                       struct bench_results *results)
{
	const struct qplug_model_info *info = qplug_model_info(qplug_stream_model(stream));
	struct timings timings = { .count = info->step_count + info->stage_count };
	double total = 0;

	if (!timings.count)
		return 0;

	const int status = measure(stream, io, run_layers, seconds, &timings);
	results->layer_count = status ? 0 : timings.count;
	results->layers = qp_allocated(calloc(timings.count, sizeof *results->layers));
	for (size_t i = 0; i < results->layer_count; i++) {
		results->layers[i] = describe_layer(info, i);
		results->layers[i].microseconds = percentile_us(&timings, i, 50);
		total += results->layers[i].microseconds;
	}
	for (size_t i = 0; i < results->layer_count && total > 0; i++)
		results->layers[i].share = results->layers[i].microseconds / total;
	free(timings.nanoseconds);
	return status;
}

static double gmacs_per_second(uint64_t macs, double microseconds)
{
	return microseconds > 0 ? macs / microseconds / 1e3 : 0;
}

static json_t *layer_json(const struct timed_layer *layer)
{
	json_t *operators = json_array();
	json_t *shape = json_array();

	for (size_t i = 0; i < layer->operator_count; i++)
		json_array_append_new(operators, qp_json_text(layer->operators[i]));
	for (uint32_t i = 0; i < layer->rank; i++)
		json_array_append_new(shape, json_integer(layer->shape[i]));
	return json_pack("{s:o, s:o, s:o, s:I, s:f, s:f, s:f}", "export",
	                 qp_json_text(layer->export_name), "operators", operators, "shape", shape,
	                 "macs", (json_int_t)layer->macs, "p50_us", layer->microseconds, "share",
	                 layer->share, "gmacs_per_second",
	                 gmacs_per_second(layer->macs, layer->microseconds));
}

static void print_json(const struct bench_options *options, const struct qplug_model *model,
                       const struct bench_results *results)
{
	json_t *line = qp_allocated(json_pack(
		"{s:o, s:s, s:i, s:I, s:f, s:f, s:I}", "name",
		qp_json_text(qplug_model_info(model)->name), "isa", qplug_model_isa(model),
		"threads", (int)options->load.threads, "runs", (json_int_t)results->runs, "p50_us",
		results->p50_us, "p99_us", results->p99_us, "macs", (json_int_t)results->macs));

	if (options->layers) {
		json_t *layers = json_array();

		for (size_t i = 0; i < results->layer_count; i++)
			json_array_append_new(layers, layer_json(&results->layers[i]));
		json_object_set_new(line, "layers", layers);
	}
	qp_print_json(line);
}

static void print_layers(const struct bench_results *results)
{
	struct qp_text_table table = { .columns = "lrrrrll" };

	qp_text_table_headings(&table, "export|us|share|MACs|GMAC/s|result|operators");
	for (size_t i = 0; i < results->layer_count; i++) {
		const struct timed_layer *layer = &results->layers[i];

		qp_text_table_cell(&table, "%s", layer->export_name);
		qp_text_table_cell(&table, "%.2f", layer->microseconds);
		qp_text_table_cell(&table, "%.1f%%", 100 * layer->share);
		qp_text_table_cell(&table, layer->macs ? "%" PRIu64 : "-", layer->macs);
		qp_text_table_cell(&table, layer->macs ? "%.1f" : "-",
		                   gmacs_per_second(layer->macs, layer->microseconds));
		qp_text_table_shape(&table, layer->shape, layer->rank);
		qp_text_table_list(&table, layer->operators, layer->operator_count, " + ");
	}
	qp_text_table_print(&table);
	putchar('\n');
}

static void print_text(const struct bench_options *options, const struct qplug_model *model,
                       const struct bench_results *results)
{
	if (options->layers)
		print_layers(results);
	qp_print_text(stdout, qplug_model_info(model)->name);
	printf(" on %s, %u thread%s: p50 %.2f us, p99 %.2f us", qplug_model_isa(model),
	       options->load.threads, options->load.threads == 1 ? "" : "s", results->p50_us,
	       results->p99_us);
	if (results->macs)
		printf(", %.1f GMAC/s", gmacs_per_second(results->macs, results->p50_us));
	printf(" (%zu runs)\n", results->runs);
}

static int bench(const struct bench_options *options, struct qplug_stream *stream)
{
	const struct qplug_model *model = qplug_stream_model(stream);
	const struct qplug_model_info *info = qplug_model_info(model);
	const size_t inputs = info->input_count, count = inputs + info->output_count;
	struct qplug_buffer *buffers = qp_allocated(calloc(count, sizeof *buffers));
	const struct qplug_io io = { buffers, inputs, buffers + inputs, info->output_count };
	struct bench_results results = { 0 };
	uint32_t seed = 1;

	for (size_t i = 0; i < count; i++) {
		const struct qplug_tensor *tensor =
			i < inputs ? &info->inputs[i] : &info->outputs[i - inputs];

		buffers[i] =
			(struct qplug_buffer){ qp_allocated(malloc(tensor->bytes)), tensor->bytes };
		qplug_known_input(&seed, qplug_type_is_float(tensor->type), buffers[i].data,
		                  tensor->bytes);
	}

	int status = time_whole(stream, &io, options->seconds, &results);
	if (!status && options->layers)
		status = time_layers(stream, &io, options->seconds, &results);
	if (!status)
		(options->json ? print_json : print_text)(options, model, &results);

	for (size_t i = 0; i < count; i++)
		free(buffers[i].data);
	free(buffers);
	free(results.layers);
	return status;
}

int qp_command_bench(int argc, char **argv)
{
	static const struct argp_option list[] = {
		{ "layers", OPTION_LAYERS, .doc = "Also time each step or stage" },
		{ "isa", OPTION_ISA, "NAME", .doc = "Use this CPU path, not the best one" },
		{ "threads", OPTION_THREADS, "N",
		  .doc = "Share each run among N threads (default 1)" },
		{ "seconds", OPTION_SECONDS, "S", .doc = "Measure for this long (default 1)" },
		{ "json", OPTION_JSON, .doc = "Print one JSON object" },
		{ 0 },
	};
	static const struct argp_child children[] = { QP_MODEL_OPTIONS_CHILD, { 0 } };
	static const struct argp argp = {
		.options = list,
		.parser = parse_option,
		.args_doc = "PLUGIN|MODEL",
		.children = children,
		.doc = QP_HELP("Time one inference of a plugin or a model on a seeded input, after "
		               "warming up.",
		               "qplug bench model.tflite --layers"),
	};
	struct bench_options options = { .load.threads = 1, .seconds = 1 };
	struct qplug_error error;
	struct qplug_model *model;
	struct qplug_stream *stream;

	qp_parse_arguments(&argp, argc, argv, &options);
	if (qp_open_model(options.path, &options.model, &options.load, &model, &error))
		return qp_fail("%s", error.message);

	const int status = qplug_stream_open(model, &stream, &error) ? qp_fail("%s", error.message)
	                                                             : bench(&options, stream);

	qplug_stream_close(stream);
	qplug_model_close(model);
	return status;
}
