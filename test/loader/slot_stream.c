#include "test/loader/expect.h"

#define WARM_UP 3
#define OUTPUT(name, keys)                                                                         \
	"{'name': '" name "', 'type': 'int8', 'shape': [2], 'scale': 1, 'zero_point': 0" keys "}"
#define OUTPUTS(first, second)                                                                     \
	"{'labels': null, 'outputs': [" OUTPUT("y", first) ", " OUTPUT("z", second) "]}"

static const struct qplug_share shadow = { .shadow = true }, all = { .percent = 100 };
static struct qplug_slot *slot;
static struct qplug_slot_stream *stream;
static uint8_t last[INPUT_BYTES];
static unsigned samples;
static struct qplug_reply reply;

static void close_all(void)
{
	qplug_slot_stream_close(stream);
	qplug_slot_close(slot);
}

TestSuite(slot_stream, .timeout = 60, .fini = close_all);

static struct variant stateful(uint8_t addend, enum fault fault)
{
	return (struct variant){ addend, fault, .stateful = true,
		                 .changes = "{'warm_up_samples': 3}" };
}

static void open_slot(struct variant variant, bool streams)
{
	const struct qplug_slot_options options = { .load.helper = HELPER, .streams = streams };
	struct qplug_file *file = make_variant(variant);

	OK(qplug_slot_open(file, &options, &slot, &error));
	OK(qplug_slot_stream_open(slot, NULL, 0, &stream, &error));
	qplug_file_close(file);
}

static void open_stateful(void)
{
	open_slot(stateful(1, FAULT_NONE), false);
}

/* Each version adds its own number, and answers as if it had run the whole stream. */
static void check_answer(const struct qplug_answer *answer, const uint8_t *input)
{
	uint8_t expected[OUTPUT_BYTES];

	if (qplug_model_info(answer->model)->state_bytes)
		expected_after(samples ? last : NULL, input, (unsigned)answer->version, expected);
	else
		expected_output(input, (unsigned)answer->version, expected);
	cr_assert_arr_eq(answer->outputs[0].data, expected, OUTPUT_BYTES, "sample %u", samples);
}

static enum qplug_status call(bool poisoned, size_t bytes)
{
	uint8_t input[INPUT_BYTES] = { poisoned ? POISON : 0, POISON, (uint8_t)(20 + samples) };
	const struct qplug_request request = { .inputs = &(struct qplug_buffer){ input, bytes },
		                               .input_count = 1 };
	const enum qplug_status status = qplug_slot_stream_call(stream, &request, &reply, &error);

	if (status)
		return status;
	check_answer(&reply.answer, input);
	if (reply.shadow.version)
		check_answer(&reply.shadow, input);
	qplug_reply_release(&reply);
	memcpy(last, input, sizeof(last));
	samples++;
	return QPLUG_OK;
}

static void expect_calls(unsigned count, uint64_t answering, uint64_t shadowing)
{
	while (count--) {
		OK(call(false, INPUT_BYTES));
		cr_assert_eq(reply.answer.version, answering, "sample %u", samples - 1);
		cr_assert_eq(reply.shadow.version, shadowing, "sample %u", samples - 1);
	}
}

Test(slot_stream, the_old_version_answers_until_the_new_is_warm, .init = open_stateful)
{
	expect_calls(2, 1, 0);
	OK(offer(slot, stateful(2, FAULT_NONE), NULL));
	expect_calls(WARM_UP, 1, 0);
	expect_calls(2, 2, 0);
	OK(qplug_slot_rollback(slot, &error));
	expect_calls(WARM_UP, 2, 0);
	expect_calls(2, 1, 0);

	OK(offer(slot, stateful(3, FAULT_NONE), NULL));
	expect_calls(WARM_UP - 1, 1, 0);
	OK(offer(slot, stateful(4, FAULT_NONE), NULL));
	expect_calls(WARM_UP, 1, 0);
	expect_calls(1, 4, 0);

	OK(offer(slot, stateful(5, FAULT_NONE), NULL));
	qplug_slot_stream_reset(stream);
	samples = 0;
	expect_calls(2, 5, 0);
}

Test(slot_stream, versions_with_and_without_state_replace_each_other)
{
	open_slot((struct variant){ .addend = 1 }, true);
	expect_calls(1, 1, 0);
	OK(offer(slot, stateful(2, FAULT_NONE), NULL));
	expect_calls(WARM_UP, 1, 0);
	expect_calls(1, 2, 0);
	OK(offer(slot, (struct variant){ .addend = 3 }, NULL));
	expect_calls(1, 3, 0);
}

Test(slot_stream, plain_calls_and_state_do_not_meet)
{
	open_slot((struct variant){ .addend = 1 }, false);
	REFUSED(offer(slot, stateful(2, FAULT_NONE), NULL), INCOMPATIBLE, "the option `streams`");
	REFUSED(offer(slot, stateful(2, FAULT_NONE), &shadow), INCOMPATIBLE,
	        "the option `streams`");
	close_all();
	open_stateful();
	REFUSED(qplug_slot_call(slot, &(struct qplug_request){ 0 }, &reply, &error), ARGUMENT,
	        "qplug_slot_stream_open()");
}

Test(slot_stream, a_shadow_shows_once_warm_and_is_promoted_at_once, .init = open_stateful)
{
	expect_calls(1, 1, 0);
	OK(offer(slot, stateful(2, FAULT_NONE), &shadow));
	expect_calls(WARM_UP, 1, 0);
	expect_calls(2, 1, 2);
	OK(qplug_slot_promote(slot, &error));
	expect_calls(2, 2, 0);
}

Test(slot_stream, the_incumbent_is_warm_when_the_candidate_fails, .init = open_stateful)
{
	expect_calls(1, 1, 0);
	OK(offer(slot, stateful(2, FAULT_NONE), &all));
	expect_calls(WARM_UP, 1, 0);
	expect_calls(2, 2, 0);
	OK(offer(slot, stateful(3, FAULT_ON_POISON), &all));
	expect_calls(WARM_UP, 2, 0);
	expect_calls(2, 3, 0);
	cr_assert(reply.from_candidate);

	/* Even in the middle of the incumbent's own swap. */
	OK(offer(slot, stateful(4, FAULT_NONE), NULL));
	OK(call(true, INPUT_BYTES));
	cr_assert(reply.withdrew && reply.answer.version == 1);
	expect_calls(WARM_UP - 1, 1, 0);
	expect_calls(1, 4, 0);

	OK(offer(slot, stateful(5, FAULT_ON_POISON), &all));
	OK(call(true, INPUT_BYTES));
	cr_assert(reply.withdrew, "a failure in the warm-up counts too");
	expect_calls(WARM_UP + 1, 4, 0);
}

Test(slot_stream, a_failure_in_a_warm_up_starts_it_again, .init = open_stateful)
{
	expect_calls(1, 1, 0);
	OK(offer(slot, stateful(2, FAULT_ON_POISON), NULL));
	expect_calls(WARM_UP - 1, 1, 0);
	OK(call(true, INPUT_BYTES));
	expect_calls(WARM_UP, 1, 0);
	REFUSED(call(false, 5), ARGUMENT, "5 bytes");
	expect_calls(1, 2, 0);

	cr_assert_eq(call(true, INPUT_BYTES), QPLUG_ERROR_FAILED);
	samples = 0;
	expect_calls(2, 2, 0);
}

Test(slot_stream, a_stream_stays_on_its_side, .init = open_stateful)
{
	unsigned from_candidate = 0;

	OK(offer(slot, stateful(2, FAULT_NONE), &(struct qplug_share){ .percent = 50 }));
	for (unsigned key = 0; key < 200; key++) {
		qplug_slot_stream_close(stream);
		OK(qplug_slot_stream_open(slot, &key, sizeof(key), &stream, &error));
		samples = 0;
		OK(call(false, INPUT_BYTES));
		qplug_slot_stream_redraw(stream);
		expect_calls(2 * WARM_UP, reply.answer.version, 0);
		from_candidate += reply.from_candidate;
	}
	cr_assert(70 < from_candidate && from_candidate < 130);
}

Test(slot_stream, an_idle_stream_holds_only_the_version_that_must_answer_it, .init = open_stateful)
{
	const size_t with_one = count_entries("/proc/self/fd");

	expect_calls(1, 1, 0);
	OK(offer(slot, stateful(2, FAULT_NONE), NULL));

	const size_t each = count_entries("/proc/self/fd") - with_one;

	cr_assert(each, "a loaded version has no descriptor to count");
	for (uint8_t addend = 3; addend <= 5; addend++)
		OK(offer(slot, stateful(addend, FAULT_NONE), NULL));
	cr_assert_eq(count_entries("/proc/self/fd"), with_one + 2 * each, "versions 1, 4 and 5");
	OK(offer(slot, (struct variant){ .addend = 6 }, NULL));
	cr_assert_eq(count_entries("/proc/self/fd"), with_one + each, "versions 5 and 6");
	expect_calls(1, 6, 0);
}

static enum qplug_status match(const char *new_changes, const char *old_changes)
{
	struct qplug_model *new, *old;

	OK(load_variant((struct variant){ .changes = new_changes }, NULL, &new));
	OK(load_variant((struct variant){ .changes = old_changes }, NULL, &old));

	const enum qplug_status status = qplug_outputs_match("new", qplug_model_info(new), "old",
	                                                     qplug_model_info(old), &error);

	qplug_model_close(new);
	qplug_model_close(old);
	return status;
}

Test(match, every_output_keeps_its_kind_and_its_classes)
{
	const char *const labelled = OUTPUTS("", ", 'kind': 'classes', 'labels': ['a', 'b']");
	const char *const released = OUTPUTS("", "");

	REFUSED(match(OUTPUTS("", ", 'kind': 'classes', 'labels': ['b', 'a']"), labelled),
	        INCOMPATIBLE, "output 1's classes are in another order");
	REFUSED(match(OUTPUTS("", ", 'kind': 'tags', 'labels': ['a', 'b']"), labelled),
	        INCOMPATIBLE, "output 1 holds tags, but old's holds classes");
	OK(match(OUTPUTS("", ", 'kind': 'classes', 'labels': ['a', 'z']"), labelled));
	OK(match(released, labelled));
	OK(match(labelled, released));
}

Test(match, sound_keeps_its_front_end_and_its_step)
{
	const struct qplug_model_info old = { .sound = &(struct qplug_sound){ .step_ms = 10 } };
	struct qplug_sound sound = { .step_ms = 10, .cutoff = 0.5F };
	const struct qplug_model_info new = { .sound = &sound };

	OK(qplug_inputs_match("new", &new, "old", &old, &error));
	sound.step_ms = 20;
	REFUSED(qplug_inputs_match("new", &new, "old", &old, &error), INCOMPATIBLE, "another step");
	sound = (struct qplug_sound){ QPLUG_FRONT_END_SIGNAL, .step_ms = 10 };
	REFUSED(qplug_inputs_match("new", &new, "old", &old, &error), INCOMPATIBLE, "front end");
}
