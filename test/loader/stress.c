/*
 * stress [SWAPS]: changes a slot's versions under calling threads. Every call must be answered, by
 * exactly the version that it names, and the process must not grow. Then the same for
 * streams, each of which must give the bytes that it gives alone. A plain program, because
 * Criterion does not run under ThreadSanitizer.
 */
#include <inttypes.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "test/loader/variants.h"

#define CALLERS 8
#define STREAMS 1000
#define STREAM_SWAPS 30
#define DEFAULT_SWAPS 60
#define CALLS_PER_TURN 64

/* A sanitizer's own memory and mappings grow. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED 1
#elif defined(__has_feature)
#define SANITIZED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define SANITIZED 0
#endif

static struct qplug_slot *slot;
static uint64_t versions;
static bool with_state;
static atomic_bool stopped;
static _Atomic uint64_t late_answers; /* to streams, from a version that joined in the middle */
static _Atomic uint64_t calls;

static void require(bool holds, const char *complaint)
{
	if (holds)
		return;
	(void)fprintf(stderr, "FAIL: %s\n", complaint);
	abort();
}

/* Each version adds its own number. */
static void check_answer(const struct qplug_answer *answer, const uint8_t *input)
{
	uint8_t expected[OUTPUT_BYTES];

	expected_output(input, (uint8_t)answer->version, expected);
	require(memcmp(answer->outputs[0].data, expected, OUTPUT_BYTES) == 0,
	        "a result is not its version's");
}

static void *keep_calling(void *seed)
{
	uint8_t input[INPUT_BYTES];
	const struct qplug_request request = { .inputs =
		                                       &(struct qplug_buffer){ input, INPUT_BYTES },
		                               .input_count = 1,
		                               .key = &input[4],
		                               .key_bytes = 2 };
	struct qplug_reply reply;
	struct qplug_error error;
	uint64_t done = 0;

	while (!stopped) {
		qplug_known_input(seed, false, input, sizeof(input));
		if (input[2] == 0)
			input[0] = input[1] = POISON;
		require(!qplug_slot_call(slot, &request, &reply, &error), error.message);
		/* Gives up the CPU while it holds a version, which swaps then have to respect. */
		if (++done % CALLS_PER_TURN == 0)
			sched_yield();
		check_answer(&reply.answer, input);
		if (reply.shadow.version)
			check_answer(&reply.shadow, input);
		qplug_reply_release(&reply);
	}
	calls += done;
	return NULL;
}

struct listener {
	struct qplug_slot_stream *stream;
	uint64_t first_version; /* 0 before the first sample */
	uint8_t last[INPUT_BYTES];
};

/* Alone, a version would have run the whole stream. */
static void check_streamed(const struct qplug_answer *answer, const struct listener *listener,
                           const uint8_t *input)
{
	uint8_t expected[OUTPUT_BYTES];

	if (!qplug_model_info(answer->model)->state_bytes) {
		check_answer(answer, input);
		return;
	}
	expected_after(listener->first_version ? listener->last : NULL, input,
	               (uint8_t)answer->version, expected);
	require(memcmp(answer->outputs[0].data, expected, OUTPUT_BYTES) == 0,
	        "a stream's result is not what it gives alone");
	late_answers += listener->first_version && listener->first_version != answer->version;
}

static void hear_sample(struct listener *listener, uint32_t *seed)
{
	uint8_t input[INPUT_BYTES];
	const struct qplug_request request = { .inputs =
		                                       &(struct qplug_buffer){ input, INPUT_BYTES },
		                               .input_count = 1 };
	struct qplug_reply reply;
	struct qplug_error error;

	qplug_known_input(seed, false, input, sizeof(input));
	if (input[2] == 0)
		input[0] = input[1] = POISON;
	if (input[3] == 0) {
		qplug_slot_stream_reset(listener->stream);
		listener->first_version = 0;
	}
	require(!qplug_slot_stream_call(listener->stream, &request, &reply, &error), error.message);
	check_streamed(&reply.answer, listener, input);
	if (reply.shadow.version)
		check_streamed(&reply.shadow, listener, input);
	if (!listener->first_version)
		listener->first_version = reply.answer.version;
	memcpy(listener->last, input, sizeof(input));
	qplug_reply_release(&reply);
}

static void *keep_streaming(void *seed)
{
	struct listener listeners[STREAMS / CALLERS] = { 0 };
	struct qplug_error error;

	for (size_t i = 0; i < STREAMS / CALLERS; i++)
		require(!qplug_slot_stream_open(slot, NULL, 0, &listeners[i].stream, &error),
		        error.message);
	while (!stopped) {
		for (size_t i = 0; i < STREAMS / CALLERS; i++)
			hear_sample(&listeners[i], seed);
		sched_yield();
	}
	for (size_t i = 0; i < STREAMS / CALLERS; i++)
		qplug_slot_stream_close(listeners[i].stream);
	return NULL;
}

/* A swap if there is no share. */
static void offer(enum fault fault, const struct qplug_share *share)
{
	struct qplug_file *file =
		make_variant((struct variant){ .addend = (uint8_t)(versions + 1),
	                                       .fault = fault,
	                                       .stateful = with_state && versions % 5 });
	struct qplug_error error;
	const enum qplug_status status = share ? qplug_slot_stage(slot, file, *share, &error)
	                                       : qplug_slot_swap(slot, file, &error);

	require((status == QPLUG_OK) == (fault != FAULT_CRASH),
	        status ? error.message : "a crashing plugin was let in");
	versions += !status;
	qplug_file_close(file);
}

/* Every tenth swap comes with each of the other things that can happen to a slot. */
static void swap(unsigned number)
{
	const struct qplug_share share = { .shadow = number / 10 % 2, .percent = 50 };
	struct qplug_version_stats stats;
	struct qplug_error error;

	if (number % 10 == 0) {
		offer(FAULT_NONE, &share);
		require(!qplug_slot_promote(slot, &error), error.message);
		require(!qplug_slot_rollback(slot, &error), error.message);
		offer(FAULT_CRASH, NULL);
		offer(FAULT_ON_POISON, &share);
		while (qplug_slot_stats(slot, QPLUG_CANDIDATE, &stats))
			sched_yield();
	}
	offer(FAULT_NONE, NULL);
}

static void swap_under_load(unsigned swaps)
{
	pthread_t callers[CALLERS];
	uint32_t seeds[CALLERS];

	stopped = false;
	for (uint32_t i = 0; i < CALLERS; i++) {
		seeds[i] = i;
		require(!pthread_create(&callers[i], NULL,
		                        with_state ? keep_streaming : keep_calling, &seeds[i]),
		        "no thread");
	}
	for (unsigned i = 0; i < swaps; i++)
		swap(i);
	stopped = true;
	for (size_t i = 0; i < CALLERS; i++)
		pthread_join(callers[i], NULL);
	/* With no reply out, this unloads all that is retired, so that measurements compare. */
	offer(FAULT_NONE, NULL);
}

struct usage {
	size_t descriptors, mappings, heap_kib, resident_kib;
};

static struct usage measure(const char *when)
{
	struct usage usage = { .descriptors = count_entries("/proc/self/fd"),
		               .heap_kib = mallinfo2().uordblks / 1024 };
	FILE *maps = fopen("/proc/self/maps", "r");
	struct rusage peak;

	require(maps && !getrusage(RUSAGE_SELF, &peak), "cannot measure");
	for (int c; (c = getc(maps)) != EOF;)
		usage.mappings += c == '\n';
	(void)fclose(maps);
	usage.resident_kib = (size_t)peak.ru_maxrss;
	printf("%s: %zu descriptors, %zu mappings, %zu KiB of heap, peak of %zu KiB resident\n",
	       when, usage.descriptors, usage.mappings, usage.heap_kib, usage.resident_kib);
	return usage;
}

static void open_slot(bool streams)
{
	const struct qplug_slot_options options = { .load = { .helper = HELPER,
		                                              .timeout_ms = 60000 } };
	struct qplug_file *first =
		make_variant((struct variant){ .addend = 1, .stateful = streams });
	struct qplug_error error;

	with_state = streams;
	versions = 1;
	require(!qplug_slot_open(first, &options, &slot, &error), error.message);
	qplug_file_close(first);
}

int main(int argc, char **argv)
{
	const unsigned swaps = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : DEFAULT_SWAPS;
	struct usage before;
	struct usage after;

	open_slot(false);
	swap_under_load(20);
	before = measure("warmed up");
	swap_under_load(swaps);
	after = measure("at the end");
	printf("%u swaps, %" PRIu64 " versions, %" PRIu64 " calls\n", swaps, versions, calls);
	qplug_slot_close(slot);

	open_slot(true);
	swap_under_load(STREAM_SWAPS);
	printf("%d streams, %" PRIu64 " answers after a warm-up\n", STREAMS, late_answers);
	require(late_answers > 0, "no stream followed a swap");
	require(count_entries("/proc/self/fd") == after.descriptors,
	        "streams leave versions loaded");
	qplug_slot_close(slot);

	require(after.descriptors == before.descriptors, "descriptors leak");
	if (SANITIZED)
		return 0;
	/* A thread's first allocation may add an arena, which is two mappings. */
	require(after.mappings <= before.mappings + (size_t)2 * CALLERS, "mappings leak");
	require(after.heap_kib <= before.heap_kib + 128, "the heap grows");
	require(after.resident_kib <= before.resident_kib + 2048, "memory grows");
	return 0;
}
