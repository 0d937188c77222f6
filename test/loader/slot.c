#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test/loader/expect.h"

#define INPUT(type, shape, scale)                                                                  \
	"{'picture': null, 'inputs': [{'name': 'x', 'type': '" type "', 'shape': " shape           \
	", 'scale': " scale ", 'zero_point': -128}]}"
#define NAMED(name)                                                                                \
	"{'name': '" name "', 'type': 'int8', 'shape': [6], 'scale': 1, 'zero_point': 0}"

static const struct qplug_share shadow = { .shadow = true };
static uint8_t zeros[INPUT_BYTES];
static uint8_t poison[INPUT_BYTES] = { POISON, POISON };
static struct qplug_slot *slot;

static void close_slot(void)
{
	qplug_slot_close(slot);
}

TestSuite(slot, .timeout = 60, .fini = close_slot);

static void open_slot(struct variant variant, struct qplug_slot_options options)
{
	struct qplug_file *file = make_variant(variant);

	if (!options.load.helper)
		options.load.helper = HELPER;
	close_slot();
	OK(qplug_slot_open(file, &options, &slot, &error));
	qplug_file_close(file);
}

static void open_plain_slot(void)
{
	open_slot((struct variant){ .addend = 1 }, (struct qplug_slot_options){ 0 });
}

static enum qplug_status call(void *input, const unsigned *key, struct qplug_reply *reply)
{
	const struct qplug_request request = { .inputs =
		                                       &(struct qplug_buffer){ input, INPUT_BYTES },
		                               .input_count = 1,
		                               .key = key,
		                               .key_bytes = sizeof(*key) };

	return qplug_slot_call(slot, &request, reply, NULL);
}

static unsigned addend_in(const struct qplug_answer *answer)
{
	return ((const uint8_t *)answer->outputs[0].data)[3];
}

/* The addend of the version that answers, or 0. */
static unsigned serving(const unsigned *key)
{
	struct qplug_reply reply;
	const unsigned addend = call(zeros, key, &reply) ? 0 : addend_in(&reply.answer);

	qplug_reply_release(&reply);
	return addend;
}

static struct qplug_version_stats stats_of(enum qplug_role role)
{
	struct qplug_version_stats stats;

	cr_assert(qplug_slot_stats(slot, role, &stats));
	return stats;
}

Test(slot, swaps_promotes_and_rolls_back, .init = open_plain_slot)
{
	REFUSED(qplug_slot_rollback(slot, &error), ARGUMENT, "no previous version");
	REFUSED(qplug_slot_promote(slot, &error), ARGUMENT, "no candidate");
	OK(offer(slot,
	         (struct variant){ .addend = 2, .changes = "{'labels': ['a', 'z', 'c', 'd']}" },
	         NULL));
	cr_assert_eq(serving(NULL), 2);
	OK(offer(slot, (struct variant){ .addend = 3 }, &(struct qplug_share){ .percent = 0 }));
	cr_assert_eq(serving(NULL), 2);
	OK(qplug_slot_promote(slot, &error));
	cr_assert(serving(NULL) == 3 && stats_of(QPLUG_INCUMBENT).version == 3);
	OK(qplug_slot_rollback(slot, &error));
	cr_assert(serving(NULL) == 2 && stats_of(QPLUG_INCUMBENT).calls == 3);
	OK(offer(slot, (struct variant){ .addend = 4 }, &(struct qplug_share){ .percent = 100 }));
	cr_assert_eq(serving(NULL), 4);
	OK(qplug_slot_withdraw(slot, &error));
	cr_assert(serving(NULL) == 2 && stats_of(QPLUG_WITHDRAWN).version == 4);
	cr_assert_null(qplug_slot_model(slot, QPLUG_CANDIDATE));
}

Test(slot, repeating_a_swap_changes_nothing, .init = open_plain_slot)
{
	OK(offer(slot, (struct variant){ .addend = 2 }, NULL));
	OK(offer(slot, (struct variant){ .addend = 2 }, NULL));
	cr_assert(serving(NULL) == 2 && stats_of(QPLUG_INCUMBENT).version == 2);
	OK(offer(slot, (struct variant){ .addend = 2 }, &shadow));
	OK(offer(slot, (struct variant){ .addend = 2 }, &(struct qplug_share){ .percent = 100 }));
	cr_assert(serving(NULL) == 2 && stats_of(QPLUG_CANDIDATE).version == 3);
	cr_assert(stats_of(QPLUG_CANDIDATE).calls == 1 && !stats_of(QPLUG_CANDIDATE).shadow_calls);
	OK(qplug_slot_promote(slot, &error));
	OK(qplug_slot_rollback(slot, &error));
	cr_assert_eq(serving(NULL), 1);
}

Test(slot, a_reply_holds_its_version_and_its_release_unloads_nothing, .init = open_plain_slot)
{
	struct qplug_reply reply;
	size_t descriptors;

	OK(call(zeros, NULL, &reply));
	for (uint8_t addend = 2; addend < 5; addend++)
		OK(offer(slot, (struct variant){ .addend = addend }, NULL));
	cr_assert(reply.answer.version == 1 && addend_in(&reply.answer) == 1);
	cr_assert_str_eq(reply.answer.sha256,
	                 qplug_file_sha256(qplug_model_file(reply.answer.model)));
	OK(qplug_model_check(reply.answer.model, &error));
	descriptors = count_entries("/proc/self/fd");
	qplug_reply_release(&reply);
	qplug_reply_release(&reply);
	cr_assert_eq(count_entries("/proc/self/fd"), descriptors);
	OK(offer(slot, (struct variant){ .addend = 5 }, NULL));
	cr_assert_lt(count_entries("/proc/self/fd"), descriptors);
}

static atomic_bool stopped;
static atomic_uint wrong_answers;
static atomic_uint answers;

static void *keep_calling(void *unused)
{
	for (; !stopped; usleep(100)) {
		wrong_answers += serving(NULL) != 1;
		answers++;
	}
	return unused;
}

static void *keep_locking(void *unused)
{
	struct qplug_version_stats stats;

	while (!stopped)
		qplug_slot_stats(slot, QPLUG_INCUMBENT, &stats);
	return unused;
}

Test(slot, a_child_forked_beside_other_callers_is_answered, .init = open_plain_slot)
{
	pthread_t caller;

	cr_assert_eq(pthread_create(&caller, NULL, keep_locking, NULL), 0);
	for (int i = 0; i < 100; i++) {
		const pid_t child = fork();
		int ending;

		if (child == 0) {
			alarm(10);
			_exit(serving(NULL) != 1);
		}
		cr_assert(waitpid(child, &ending, 0) == child && ending == 0);
	}
	stopped = true;
	pthread_join(caller, NULL);
}

Test(slot, bad_candidates_are_refused_while_every_call_is_answered, .init = open_plain_slot)
{
	static const struct {
		struct variant variant;
		const char *words;
	} cases[] = {
		{ { .cut_bytes = 1 }, "cut short" },
		{ { .cut_bytes = 5000 }, "cut short" },
		{ { .foreign = true }, "another architecture, s390" },
		{ { .header_version = 99 }, "header version 99" },
		{ { .wrong_weights = true }, "weights are damaged" },
		{ { .fault = FAULT_WRONG }, "does not give the known answer:" },
		{ { .fault = FAULT_WRONG_STEP }, "known answer step by step" },
		{ { .fault = FAULT_CRASH }, "crashed in its trial: Aborted" },
		{ { .fault = FAULT_CRASH_AT_LOAD }, "crashed" },
		{ { .fault = FAULT_CRASH_AT_UNLOAD }, "crashed" },
		{ { .fault = FAULT_EXIT }, "exited in its trial, with status 0" },
		{ { .changes = INPUT("uint8", "[1, 3, 4, 1]", "0.5") }, "type uint8, but" },
		{ { .changes = INPUT("int8", "[1, 4, 3, 1]", "0.5") }, "shape [1,4,3,1], but" },
		{ { .changes = INPUT("int8", "[1, 3, 4, 1]", "0.75") }, "scale 0.75" },
		{ { .changes = "{'labels': null, 'outputs': [" NAMED("y") "]}" },
		  "output 0 has shape" },
		{ { .changes = "{'labels': ['z', 'b', 'd', 'c']}" }, "`d` is number 2, but 3" },
	};
	pthread_t caller;

	cr_assert_eq(pthread_create(&caller, NULL, keep_calling, NULL), 0);
	for (size_t i = 0; i < 2 * COUNT(cases); i++) {
		cr_assert_neq(offer(slot, cases[i / 2].variant, i % 2 ? &shadow : NULL), QPLUG_OK);
		cr_assert(strstr(error.message, cases[i / 2].words), "%s", error.message);
	}
	stopped = true;
	pthread_join(caller, NULL);
	cr_assert(answers > 0 && wrong_answers == 0);
	cr_assert_eq(stats_of(QPLUG_INCUMBENT).calls, answers);
}

Test(slot, a_hung_candidate_is_ended_and_no_caller_waits_for_it)
{
	pthread_t caller;

	open_slot((struct variant){ .addend = 1 },
	          (struct qplug_slot_options){ .load.timeout_ms = 500 });
	cr_assert_eq(pthread_create(&caller, NULL, keep_calling, NULL), 0);
	REFUSED(offer(slot, (struct variant){ .fault = FAULT_HANG }, NULL), FAILED,
	        "hung in its trial");
	stopped = true;
	pthread_join(caller, NULL);
	cr_assert(answers > 10 && wrong_answers == 0);
	cr_assert_eq(waitpid(-1, NULL, WNOHANG), -1, "a child is left");
}

Test(slot, trials_work_in_a_host_that_ignores_children_and_has_no_input, .init = open_plain_slot)
{
	(void)signal(SIGCHLD, SIG_IGN);
	close(STDIN_FILENO);
	REFUSED(offer(slot, (struct variant){ .fault = FAULT_EXIT }, NULL), FAILED, "exited");
	OK(offer(slot, (struct variant){ .addend = 2 }, NULL));
}

Test(slot, there_is_no_swap_without_the_helper)
{
	open_slot((struct variant){ .addend = 1 },
	          (struct qplug_slot_options){ .load.helper = FIXTURES "/missing" });
	REFUSED(offer(slot, (struct variant){ .addend = 2 }, NULL), SYSTEM,
	        "missing does not start");
	cr_assert_eq(serving(NULL), 1);
}

Test(slot, inputs_in_another_order_are_refused)
{
	open_slot((struct variant){ .changes = "{'picture': null, 'inputs': [" NAMED("p") "," NAMED(
					    "q") "]}" },
	          (struct qplug_slot_options){ 0 });
	REFUSED(offer(slot,
	              (struct variant){ .changes = "{'picture': null, 'inputs': [" NAMED(
						"q") "," NAMED("p") "]}" },
	              NULL),
	        INCOMPATIBLE, "another order: `q` is number 0, but 1");
	REFUSED(offer(slot, (struct variant){ 0 }, NULL), INCOMPATIBLE, "has 1 inputs");
}

Test(slot, a_split_is_sticky_and_fair, .init = open_plain_slot)
{
	enum {
		KEYS = 10000
	};
	static unsigned side[KEYS];
	unsigned keyed = 0;
	unsigned drawn = 0;
	unsigned moved_back = 0;

	REFUSED(offer(slot, (struct variant){ 0 }, &(struct qplug_share){ .percent = NAN }),
	        ARGUMENT, "0 to 100");
	OK(offer(slot, (struct variant){ .addend = 2 }, &(struct qplug_share){ .percent = 20 }));
	for (unsigned key = 0; key < KEYS; key++) {
		side[key] = serving(&key);
		keyed += side[key] == 2;
		drawn += serving(NULL) == 2;
	}
	cr_assert(keyed > 1850 && keyed < 2150 && drawn > 1850 && drawn < 2150);
	cr_assert_eq(stats_of(QPLUG_CANDIDATE).calls, keyed + drawn);
	OK(qplug_slot_share(slot, (struct qplug_share){ .percent = 30 }, &error));
	for (unsigned key = 0; key < KEYS; key++)
		moved_back += serving(&key) < side[key];
	cr_assert_eq(moved_back, 0);
	cr_assert_gt(stats_of(QPLUG_INCUMBENT).p50_ns, 0);
}

Test(slot, a_shadow_runs_beside_the_incumbent, .init = open_plain_slot)
{
	/* Adding 2 takes the best class past 127, so that the candidate prefers another. */
	uint8_t contested[INPUT_BYTES] = { 0, 126 };
	struct qplug_version_stats stats;
	struct qplug_reply reply;

	OK(offer(slot, (struct variant){ .addend = 2 }, &shadow));
	OK(call(zeros, NULL, &reply));
	cr_assert(addend_in(&reply.answer) == 1 && addend_in(&reply.shadow) == 2);
	cr_assert(reply.shadow.version == 2 && reply.agreed && !reply.from_candidate);
	qplug_reply_release(&reply);
	OK(call(contested, NULL, &reply));
	cr_assert_not(reply.agreed);
	qplug_reply_release(&reply);
	stats = stats_of(QPLUG_CANDIDATE);
	cr_assert(stats.calls == 2 && stats.shadow_calls == 2 && stats.agreements == 1);
}

#define OUTPUT(scale, kind)                                                                        \
	"{'labels': null, 'outputs': [{'name': 'y', 'type': 'int8', 'shape': [1, 4], "             \
	"'scale': " scale ", 'zero_point': 0, 'kind': '" kind "'}]}"

static bool shadow_agrees(void)
{
	struct qplug_reply reply;

	OK(call(zeros, NULL, &reply));
	cr_assert(reply.shadow.version);

	const bool agreed = reply.agreed;

	qplug_reply_release(&reply);
	return agreed;
}

Test(slot, a_shadow_agrees_by_the_rule_of_its_kind)
{
	const struct qplug_slot_options callers = { .any_outputs = true,
		                                    .threshold = { true, 2.5 } };

	open_slot((struct variant){ .addend = 1, .changes = OUTPUT("1", "values") }, callers);
	OK(offer(slot, (struct variant){ .addend = 2, .changes = OUTPUT("1", "values") }, &shadow));
	cr_expect_not(shadow_agrees());
	OK(offer(slot, (struct variant){ .addend = 5, .changes = OUTPUT("0.25", "values") },
	         &shadow));
	cr_expect(shadow_agrees(), "1 and 1.25 are within half a step");

	OK(offer(slot, (struct variant){ .addend = 2, .changes = OUTPUT("1", "tags") }, &shadow));
	cr_expect(shadow_agrees());
	OK(offer(slot, (struct variant){ .addend = 3, .changes = OUTPUT("1", "tags") }, NULL));
	cr_expect_not(shadow_agrees());
	OK(qplug_slot_rollback(slot, &error));
	cr_expect(shadow_agrees());
}

Test(slot, a_failing_candidate_is_withdrawn_and_the_incumbent_answers, .init = open_plain_slot)
{
	const struct qplug_share shares[] = { shadow, { .percent = 100 } };
	const struct qplug_request wrong = { .inputs = &(struct qplug_buffer){ zeros, 5 },
		                             .input_count = 1 };
	struct qplug_reply reply;

	for (size_t i = 0; i < COUNT(shares); i++) {
		OK(offer(slot, (struct variant){ .addend = 2, .fault = FAULT_ON_POISON },
		         &shares[i]));
		REFUSED(qplug_slot_call(slot, &wrong, &reply, &error), ARGUMENT,
		        "5 bytes, expected 12");
		cr_assert_eq(stats_of(QPLUG_CANDIDATE).errors, 0);
		OK(call(poison, NULL, &reply));
		cr_assert(reply.withdrew && reply.answer.version == 1 && reply.shadow.version == 0);
		qplug_reply_release(&reply);
		cr_assert(stats_of(QPLUG_WITHDRAWN).errors == 1 && serving(NULL) == 1);
		cr_assert(strstr(stats_of(QPLUG_WITHDRAWN).last_error.message, "result 7"));
	}
	cr_assert_eq(stats_of(QPLUG_INCUMBENT).errors, 0);
}

Test(slot, callers_with_pixels_may_mix_inputs)
{
	const struct variant unsigned_input = {
		.changes = "{'inputs': [{'name': 'x', 'type': 'uint8', 'shape': [1, 3, 4, 1],"
			   " 'scale': 1, 'zero_point': 0}]}"
	};
	const struct qplug_request request = { .pixels = &(struct qplug_pixels){ zeros, 4, 3, 1,
		                                                                 0 } };
	struct qplug_reply reply;

	open_slot((struct variant){ 0 }, (struct qplug_slot_options){ .pixels = true });
	REFUSED(offer(slot, (struct variant){ .changes = "{'picture': null}" }, NULL), INCOMPATIBLE,
	        "callers that pass pixels");
	OK(offer(slot, unsigned_input, &shadow));
	OK(qplug_slot_call(slot, &request, &reply, &error));
	cr_assert(addend_in(&reply.answer) == 128 && addend_in(&reply.shadow) == 0);
	qplug_reply_release(&reply);
	cr_assert_eq(call(zeros, NULL, &reply), QPLUG_ERROR_ARGUMENT);
}

static int by_value(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

Test(slot, percentiles_are_those_of_the_replies, .init = open_plain_slot)
{
	struct qplug_version_stats stats = stats_of(QPLUG_INCUMBENT);
	struct qplug_reply reply;
	uint64_t times[100];

	cr_assert(stats.p50_ns == 0 && stats.p99_ns == 0);
	for (size_t i = 0; i < COUNT(times); i++) {
		OK(call(zeros, NULL, &reply));
		times[i] = reply.answer.nanoseconds;
		qplug_reply_release(&reply);
	}
	qsort(times, COUNT(times), sizeof(*times), by_value);
	stats = stats_of(QPLUG_INCUMBENT);
	cr_assert_leq(stats.p50_ns - times[49], times[49] / 256);
	cr_assert_leq(stats.p90_ns - times[89], times[89] / 256);
	cr_assert_leq(stats.p99_ns - times[98], times[98] / 256);
}
