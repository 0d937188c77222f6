/*
 * slot PLUGIN...: what the C API and a slot add to the bare `infer` export, and the slowest call
 * while versions are swapped. The overhead shows best on a tiny model.
 */
#include <err.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <qplug/qplug.h>

#include "loader/base/clock.h"

#define ROUNDS 3001
#define TURN_NS 100000
#define SWAPS 200

static struct qplug_error error;
static struct qplug_model *model;
static struct qplug_slot *slot;
static struct qplug_io io;
static struct qplug_request request;
static qplug_abi_export infer;
static const struct qplug_abi_environment *environment;
static alignas(QPLUG_ABI_STATE_ALIGNMENT) struct qplug_abi_dispatch dispatch;
static atomic_bool stopped;

static void must(enum qplug_status status)
{
	if (status)
		errx(EXIT_FAILURE, "%s", error.message);
}

static void call_export(void)
{
	static alignas(QPLUG_ABI_STATE_ALIGNMENT) const struct qplug_abi_workgroup first;

	if (infer(environment, &dispatch, &first))
		errx(EXIT_FAILURE, "infer failed");
}

static void call_model(void)
{
	must(qplug_model_run(model, &io, &error));
}

static void call_slot(void)
{
	struct qplug_reply reply;

	must(qplug_slot_call(slot, &request, &reply, &error));
	qplug_reply_release(&reply);
}

static double time_calls(void (*call)(void), unsigned count)
{
	const uint64_t start_ns = qp_now_ns();

	for (unsigned i = 0; i < count; i++)
		call();
	return (double)(qp_now_ns() - start_ns) / count;
}

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static double median(double values[ROUNDS])
{
	qsort(values, ROUNDS, sizeof(*values), by_value);
	return values[ROUNDS / 2];
}

/* Each round times all three, starting with a different one, and differences are taken within it.
 */
static void compare_ways(void)
{
	enum {
		WAYS = 3
	};
	static const char *const names[WAYS] = { "bare export", "C API", "slot" };
	static void (*const calls[WAYS])(void) = { call_export, call_model, call_slot };
	static double times[WAYS][ROUNDS];
	static double added[WAYS][ROUNDS];
	const unsigned count = 1 + (unsigned)(TURN_NS / time_calls(call_export, 100));

	for (size_t round = 0; round < ROUNDS; round++) {
		for (size_t way = round; way < round + WAYS; way++)
			times[way % WAYS][round] = time_calls(calls[way % WAYS], count);
		for (size_t way = 0; way < WAYS; way++)
			added[way][round] = times[way][round] - times[0][round];
	}
	for (size_t way = 0; way < WAYS; way++)
		printf("  %-12s %10.0f ns a call, %+.0f ns\n", names[way], median(times[way]),
		       median(added[way]));
}

static void *find_slowest_call(void *result)
{
	double *slowest_ns = result;

	while (!stopped) {
		const double ns = time_calls(call_slot, 1);

		*slowest_ns = ns > *slowest_ns ? ns : *slowest_ns;
	}
	return NULL;
}

/* Swapping in the file that serves would change nothing, so each copy ends in other bytes. */
static struct qplug_file *numbered_copy(const char *path, unsigned number)
{
	struct qplug_file *file;

	must(qplug_file_open(path, &file, &error));

	const size_t size = qplug_file_size(file);
	char *bytes = malloc(size + sizeof(number));

	if (!bytes)
		errx(EXIT_FAILURE, "out of memory");
	memcpy(mempcpy(bytes, qplug_file_bytes(file), size), &number, sizeof(number));
	qplug_file_close(file);
	must(qplug_file_from_memory(path, bytes, size + sizeof(number), &file, &error));
	free(bytes);
	return file;
}

/* Swaps if there is a path. Otherwise only spins as long, to show the machine's own noise. */
static double slowest_call_beside(const char *path, uint64_t *elapsed_ns)
{
	const uint64_t start_ns = qp_now_ns();
	double slowest_ns = 0;
	pthread_t caller;

	stopped = false;
	if (pthread_create(&caller, NULL, find_slowest_call, &slowest_ns))
		errx(EXIT_FAILURE, "cannot start a thread");
	for (unsigned i = 0; path && i < SWAPS; i++) {
		struct qplug_file *file = numbered_copy(path, i);

		must(qplug_slot_swap(slot, file, &error));
		qplug_file_close(file);
	}
	while (qp_now_ns() - start_ns < *elapsed_ns)
		;
	*elapsed_ns = qp_now_ns() - start_ns;
	stopped = true;
	pthread_join(caller, NULL);
	return slowest_ns;
}

static void measure_swaps(const char *path)
{
	uint64_t elapsed_ns = 0;
	const double swapping_ns = slowest_call_beside(path, &elapsed_ns);
	const double quiet_ns = slowest_call_beside(NULL, &elapsed_ns);

	printf("  slowest call %10.0f ns during %d swaps of %.1f ms each, %.0f ns with none\n",
	       swapping_ns, SWAPS, (double)elapsed_ns / SWAPS / 1e6, quiet_ns);
}

static void measure(const char *path)
{
	static struct qplug_buffer buffers[QPLUG_ABI_MAX_BINDINGS];
	static void *pointers[QPLUG_ABI_MAX_BINDINGS];
	static size_t lengths[QPLUG_ABI_MAX_BINDINGS];
	const struct qplug_model_info *info;
	size_t ordinal;
	size_t count = 0;

	must(qplug_model_open(path, NULL, &model, &error));
	must(qplug_slot_open(qplug_model_file(model), NULL, &slot, &error));
	must(qplug_library_find(qplug_model_library(model), "infer", &ordinal, &error));
	infer = qplug_library_export(qplug_model_library(model), ordinal);
	environment = qplug_library_environment(qplug_model_library(model));
	info = qplug_model_info(model);

	for (size_t i = 0; i < info->input_count; i++)
		lengths[count++] = info->inputs[i].bytes;
	for (size_t i = 0; i < info->output_count; i++)
		lengths[count++] = info->outputs[i].bytes;
	lengths[count++] = info->scratch_bytes;
	for (size_t i = 0; i < count; i++) {
		pointers[i] = calloc(1, lengths[i] + 1);
		if (!pointers[i])
			err(EXIT_FAILURE, "%s", path);
		buffers[i] = (struct qplug_buffer){ pointers[i], lengths[i] };
	}
	io = (struct qplug_io){ buffers, info->input_count, buffers + info->input_count,
		                info->output_count };
	request = (struct qplug_request){ .inputs = buffers, .input_count = info->input_count };
	dispatch = (struct qplug_abi_dispatch){ .workgroup_count_x = 1,
		                                .workgroup_count_y = 1,
		                                .workgroup_count_z = 1,
		                                .binding_count = (uint8_t)count,
		                                .binding_ptrs = pointers,
		                                .binding_lengths = lengths };

	printf("%s (%s)\n", path, qplug_model_isa(model));
	compare_ways();
	measure_swaps(path);
	while (count)
		free(pointers[--count]);
	qplug_slot_close(slot);
	qplug_model_close(model);
}

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: slot PLUGIN...");
	for (int i = 1; i < argc; i++)
		measure(argv[i]);
	return 0;
}
