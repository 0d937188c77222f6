#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test/loader/expect.h"

TestSuite(model, .timeout = 60);

#define TENSOR(rest) "[{'name': 'x', 'type': 'int8', 'scale': 1, 'zero_point': 0, " rest "}]"
#define STAGE(name, constants, tensors)                                                            \
	"{'export': '" name "', 'constants': " constants ", 'tensors': " tensors                   \
	", 'operator': 0, 'kind': 'SUM', 'role': ''}"
#define SUM_STAGE(place) STAGE("sum", "[]", TENSOR("'shape': [4], " place))
#define ADD_STAGE STAGE("add", "[3]", "[]")
#define STAGES(place) "{'form': 'staged', 'stages': [" SUM_STAGE(place) ", " ADD_STAGE "]}"
#define STEP(name, rows)                                                                           \
	"{'export': '" name "', 'operators': [], 'shape': [], 'macs': 99000000, 'rows': " rows "}"
#define HEAVY "{'steps': [" STEP("sum", "4") ", " STEP("add", "1") "]}"

static bool runs_rightly(struct qplug_model *model, size_t samples, unsigned addend)
{
	uint8_t *input = malloc(samples * (INPUT_BYTES + OUTPUT_BYTES) + 1);
	uint8_t *output = input + samples * INPUT_BYTES;
	const struct qplug_io io = { &(struct qplug_buffer){ input, samples * INPUT_BYTES }, 1,
		                     &(struct qplug_buffer){ output, samples * OUTPUT_BYTES }, 1 };
	uint8_t expected[OUTPUT_BYTES];
	bool right;

	qplug_known_input(&(uint32_t){ (uint32_t)samples }, false, input, samples * INPUT_BYTES);
	right = qplug_model_run(model, &io, &error) == QPLUG_OK;
	for (size_t i = 0; right && i < samples; i++) {
		expected_output(input + i * INPUT_BYTES, addend, expected);
		right = memcmp(output + i * OUTPUT_BYTES, expected, OUTPUT_BYTES) == 0;
	}
	free(input);
	return right;
}

/* Feeds a stream seeded samples in calls of every size, and checks each answer. */
static void *streams_rightly(void *stream)
{
	enum {
		SAMPLES = 300
	};
	uint8_t input[SAMPLES][INPUT_BYTES], output[SAMPLES][OUTPUT_BYTES], expected[OUTPUT_BYTES];

	qplug_known_input(&(uint32_t){ (uint32_t)(uintptr_t)stream }, false, input, sizeof(input));
	for (size_t at = 0, count = 0; at < SAMPLES; at += count++) {
		const struct qplug_io io = {
			&(struct qplug_buffer){ input[at], count * INPUT_BYTES }, 1,
			&(struct qplug_buffer){ output[at], count * OUTPUT_BYTES }, 1
		};

		if (qplug_stream_run(stream, &io, NULL))
			return NULL;
	}
	for (size_t i = 0; i < SAMPLES; i++) {
		if (qplug_model_info(qplug_stream_model(stream))->state_bytes)
			expected_after(i ? input[i - 1] : NULL, input[i], 0, expected);
		else
			expected_output(input[i], 0, expected);
		if (memcmp(output[i], expected, OUTPUT_BYTES) != 0)
			return NULL;
	}
	return stream;
}

Test(model, streams_keep_apart_and_outlive_their_handle_on_the_model)
{
	const struct variant variants[] = { { 0 },
		                            { .stateful = true },
		                            { .stateful = true, .changes = HEAVY } };
	struct qplug_stream *streams[8];
	pthread_t threads[8];
	struct qplug_model *model;

	for (size_t kind = 0; kind < 3; kind++) {
		OK(load_variant(variants[kind], &(struct qplug_options){ .threads = 2 }, &model));
		OK(qplug_model_check(model, &error));
		for (size_t i = 0; i < 8; i++)
			OK(qplug_stream_open(model, &streams[i], &error));
		qplug_model_close(model);
		for (size_t i = 0; i < 8; i++)
			cr_assert(!pthread_create(&threads[i], NULL, streams_rightly, streams[i]));
		for (size_t i = 0; i < 8; i++) {
			void *right;

			cr_assert(!pthread_join(threads[i], &right) && right);
			OK(qplug_stream_reset(streams[i], &error));
			cr_assert(streams_rightly(streams[i]));
			qplug_stream_close(streams[i]);
		}
	}
}

static bool stop_at_once(void *calls, size_t index, uint64_t nanoseconds, const void *const *data)
{
	(void)index, (void)nanoseconds, (void)data;
	++*(int *)calls;
	return false;
}

Test(model, state_runs_only_in_a_stream_and_by_whole_samples)
{
	uint8_t input[INPUT_BYTES] = { 1, 2, 3, 4, 5 }, output[OUTPUT_BYTES],
		expected[OUTPUT_BYTES];
	const struct qplug_io io = { &(struct qplug_buffer){ input, sizeof(input) }, 1,
		                     &(struct qplug_buffer){ output, sizeof(output) }, 1 };
	struct qplug_stream *stream;
	struct qplug_model *model;
	int calls = 0;

	OK(load_variant((struct variant){ .stateful = true }, NULL, &model));
	REFUSED(qplug_model_run(model, &io, &error), ARGUMENT, "qplug_stream_open");
	REFUSED(qplug_model_trace(model, &io, NULL, NULL, &error), ARGUMENT, "qplug_stream_open");
	OK(qplug_stream_open(model, &stream, &error));
	OK(qplug_stream_trace(stream, &io, stop_at_once, &calls, &error));
	cr_assert_eq(calls, 1);
	OK(qplug_stream_run(stream, &io, &error));
	expected_after(input, input, 0, expected);
	cr_assert_arr_eq(output, expected, sizeof(output));
	qplug_stream_close(stream);
	qplug_model_close(model);
}

Test(model, threads_start_only_for_enough_work)
{
	const size_t threads = count_entries("/proc/self/task");
	const size_t processors = (size_t)sysconf(_SC_NPROCESSORS_ONLN);
	struct qplug_model *model;

	OK(load_variant((struct variant){ .addend = 9 }, &(struct qplug_options){ .threads = 3 },
	                &model));
	for (size_t samples = 0; samples < 8; samples++)
		cr_assert(runs_rightly(model, samples, 9));
	cr_assert_eq(count_entries("/proc/self/task"), threads);
	cr_assert(runs_rightly(model, 200001, 9));
	cr_assert_eq(count_entries("/proc/self/task"),
	             threads + (processors < 3 ? processors : 3) - 1);
	qplug_model_close(model);
}

Test(model, work_goes_on_when_no_thread_can_start, .timeout = 60)
{
	const size_t threads = count_entries("/proc/self/task");
	const struct variant variant = { .addend = 9, .changes = HEAVY };
	struct qplug_model *model;
	pthread_attr_t impossible;

	pthread_attr_init(&impossible);
	cr_assert_not(pthread_attr_setstacksize(&impossible, (size_t)1 << 60) ||
	              pthread_setattr_default_np(&impossible));
	OK(load_variant(variant, &(struct qplug_options){ .threads = 1024 }, &model));
	cr_assert(runs_rightly(model, 1, 9) && runs_rightly(model, 200001, 9));
	cr_assert_eq(count_entries("/proc/self/task"), threads);
	qplug_model_close(model);
	pthread_attr_destroy(&impossible);
}

static void *load_once_main_has_ended(void *main_thread)
{
	struct qplug_model *model;

	pthread_join(*(pthread_t *)main_thread, NULL);
	while (access("/proc/self/fd/0", F_OK) == 0)
		usleep(1000);
	_exit(load_variant((struct variant){ 0 }, NULL, &model) || !runs_rightly(model, 1, 0));
}

Test(model, loading_works_after_the_main_thread_has_ended, .timeout = 60)
{
	static pthread_t main_thread;
	const pid_t child = fork();
	pthread_t loader;
	int ending;

	if (child == 0) {
		main_thread = pthread_self();
		if (pthread_create(&loader, NULL, load_once_main_has_ended, &main_thread))
			_exit(EXIT_FAILURE);
		pthread_exit(NULL);
	}
	cr_assert(waitpid(child, &ending, 0) == child && ending == 0);
}

Test(model, a_large_sample_is_shared_through_the_steps_even_after_a_fork)
{
	/* The faulty step adds 1 more than infer does, which tells the two ways apart. */
	const struct variant variant = { .fault = FAULT_WRONG_STEP, .changes = HEAVY };
	struct qplug_model *model;
	int ending;
	pid_t child;

	OK(load_variant(variant, &(struct qplug_options){ .threads = 4 }, &model));
	cr_assert(runs_rightly(model, 1, 1) && runs_rightly(model, 2, 1));
	cr_assert(runs_rightly(model, 3, 0) && runs_rightly(model, 9, 0));
	child = fork();
	if (child == 0)
		_exit(!runs_rightly(model, 1, 1));
	cr_assert(waitpid(child, &ending, 0) == child && ending == 0);
	qplug_model_close(model);
}

static bool keep_first_stage(void *context, size_t index, uint64_t nanoseconds,
                             const void *const *data)
{
	(void)nanoseconds;
	cr_assert_eq(index, 0);
	memcpy(context, data[0], OUTPUT_BYTES);
	return false;
}

Test(model, stages_get_their_constants_and_show_their_tensors)
{
	uint8_t input[INPUT_BYTES] = { 1, 2, 3, 4, 10, 10, 10, 10 };
	uint8_t output[OUTPUT_BYTES];
	uint8_t seen[OUTPUT_BYTES];
	const struct qplug_io io = { &(struct qplug_buffer){ input, sizeof(input) }, 1,
		                     &(struct qplug_buffer){ output, sizeof(output) }, 1 };
	struct qplug_model *model;

	OK(load_variant(
		(struct variant){ .addend = 20, .changes = STAGES("'binding': 2, 'offset': 0") },
		NULL, &model));
	cr_assert(runs_rightly(model, 5, 23));
	OK(qplug_model_trace(model, &io, keep_first_stage, seen, &error));
	cr_assert_arr_eq(seen, ((uint8_t[]){ 11, 12, 13, 14 }), OUTPUT_BYTES);
	qplug_model_close(model);
}

Test(model, wrong_buffers_are_refused)
{
	uint8_t bytes[64] = { 0 };
	struct qplug_buffer input = { bytes, 11 };
	struct qplug_buffer output = { bytes + 32, 7 };
	struct qplug_io io = { &input, 1, &output, 1 };
	struct qplug_model *model;

	OK(load_variant((struct variant){ 0 }, NULL, &model));
	REFUSED(qplug_model_run(model, &io, &error), ARGUMENT, "input 0 is 11 bytes, expected 12");
	input.bytes = 24;
	REFUSED(qplug_model_run(model, &io, &error), ARGUMENT, "output 0 is 7 bytes, expected 8");
	output.bytes = 8;
	REFUSED(qplug_model_trace(model, &io, NULL, NULL, &error), ARGUMENT,
	        "2 samples, expected 1");
	io.input_count = 0;
	REFUSED(qplug_model_run(model, &io, &error), ARGUMENT, "given 0 inputs");
	cr_assert_eq(qplug_model_run(model, &io, NULL), QPLUG_ERROR_ARGUMENT);
	qplug_model_close(model);
}

Test(model, one_file_loads_on_several_cpu_paths)
{
	struct qplug_file *file = make_variant((struct variant){ 0 });
	struct qplug_model *best;
	struct qplug_model *other;

	OK(qplug_model_load(file, NULL, &best, &error));
	cr_assert_str_eq(qplug_model_isa(best), "avx2");
	cr_assert(qplug_model_can_run(best, "portable") && !qplug_model_can_run(best, "rvv"));
	REFUSED(qplug_model_load(file, &(struct qplug_options){ .isa = "rvv" }, &other, &error),
	        UNSUPPORTED, "this CPU cannot run the path `rvv`");
	REFUSED(qplug_model_load(file, &(struct qplug_options){ .isa = "sse" }, &other, &error),
	        ARGUMENT, "it holds rvv, avx2, portable");
	OK(qplug_model_load(file, &(struct qplug_options){ .isa = "portable" }, &other, &error));
	cr_assert_str_eq(qplug_model_isa(other), "portable");
	qplug_file_close(file);
	qplug_model_close(best);
	OK(qplug_model_check(other, &error));
	qplug_model_close(other);
}

Test(model, damaged_manifests_are_refused)
{
	static const char *const cases[][2] = {
		{ "{'name': 5}", "`name` should be text" },
		{ "{'form': 'other'}", "`form`" },
		{ "{'inputs': []}", "at least one tensor" },
		{ "{'inputs': " TENSOR("'shape': [0]") "}", "free of zeros" },
		{ "{'inputs': " TENSOR("'shape': [-1]") "}", "`shape`" },
		{ "{'inputs': " TENSOR("'shape': [65536, 65536, 65536, 65536]") "}",
		  "under 2 GiB" },
		{ "{'inputs': " TENSOR("'shape': [1, 1, 1, 1, 1, 1, 1, 1, 12]") "}",
		  "a short list" },
		{ "{'inputs': " TENSOR("'shape': [11]") "}", "the size of the only input" },
		{ "{'labels': ['a']}", "one for each element" },
		{ "{'scratch_bytes': -4}", "`scratch_bytes`" },
		{ "{'isas': []}", "at least one CPU path" },
		{ "{'known_answer': null}", "`seed`" },
		{ STAGES("'binding': 3, 'offset': 0"), "inside their bindings" },
		{ STAGES("'binding': 2, 'offset': 1"), "inside their bindings" },
	};
	struct qplug_model *model;

	for (size_t i = 0; i < COUNT(cases); i++)
		REFUSED(load_variant((struct variant){ .changes = cases[i][0] }, NULL, &model),
		        DAMAGED, cases[i][1]);
	REFUSED(load_variant((struct variant){ .changes = "{'format': 3}" }, NULL, &model),
	        UNSUPPORTED, "format 3; this loader knows up to 2");
	REFUSED(load_variant((struct variant){ .wrong_weights = true }, NULL, &model), DAMAGED,
	        "weights are damaged");
}

Test(model, a_manifest_that_understates_sizes_fails_inside_its_buffers)
{
	static const char *const cases[] = {
		"{'scratch_bytes': 1}",
		"{'picture': null, 'inputs': " TENSOR("'shape': [5]") "}",
		"{'labels': null, 'outputs': " TENSOR("'shape': [2]") "}",
	};
	struct qplug_model *model;

	for (size_t i = 0; i < COUNT(cases); i++) {
		OK(load_variant((struct variant){ .changes = cases[i] }, NULL, &model));
		REFUSED(qplug_model_check(model, &error), FAILED, "(infer) failed with result 1");
		qplug_model_close(model);
	}
}

Test(model, top_ranks_real_values_and_breaks_ties_by_index)
{
	const int8_t output[] = { -2, 10, -128, 10 };
	struct qplug_score top[9];
	struct qplug_model *model;

	OK(load_variant((struct variant){ 0 }, NULL, &model));
	cr_assert(qplug_is_classifier(qplug_model_info(model)));
	cr_assert_eq(qplug_top(qplug_model_info(model), output, top, 0), 0);
	cr_assert_eq(qplug_top(qplug_model_info(model), output, top, 9), 4);
	cr_assert_eq(qplug_top(qplug_model_info(model), output, top, 3), 3);
	cr_assert(top[0].index == 1 && top[1].index == 3 && top[2].index == 0);
	cr_assert(top[0].score == 2 && top[2].score == -1);
	cr_assert_str_eq(top[1].label, "d");
	qplug_model_close(model);
}

Test(model, quantizing_rounds_away_from_zero_and_saturates)
{
	const float values[] = { 0.25F, -0.25F, 0.24F, 1e30F, -INFINITY, NAN };
	struct qplug_tensor tensor = { .type = QPLUG_INT8, .scale = 0.5F, .zero_point = 3 };
	int8_t narrow[6];
	int64_t wide[6];

	qplug_tensor_quantize(&tensor, values, 6, narrow);
	cr_assert_arr_eq(narrow, ((int8_t[]){ 4, 2, 3, 127, -128, 3 }), sizeof(narrow));
	tensor.type = QPLUG_UINT8;
	qplug_tensor_quantize(&tensor, values, 6, narrow);
	cr_assert_arr_eq(narrow, ((uint8_t[]){ 4, 2, 3, 255, 0, 3 }), sizeof(narrow));
	tensor = (struct qplug_tensor){ .type = QPLUG_INT64 };
	qplug_tensor_quantize(&tensor, values, 6, wide);
	cr_assert_arr_eq(wide, ((int64_t[]){ 0, 0, 0, INT64_MAX, INT64_MIN, 0 }), sizeof(wide));
}
