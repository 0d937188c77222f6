/* Float outputs in tallies: NaN, infinities, and a quantized twin. */
#include "test/loader/tallies.h"

TestSuite(floats, .timeout = 60);

#define OUTPUT(type, count, rest) "[{'name':'t','type':'" type "','shape':[1," #count "]," rest "}]"
#define FLOATS(count, rest) OUTPUT("float32", count, "'scale':0,'zero_point':0" rest)
#define FRACTIONS(count, rest) OUTPUT("int8", count, "'scale':0.00390625,'zero_point':-128" rest)

static bool agree(struct qplug_tally *tally, void *a, void *b)
{
	cr_assert(tally, "%s", error.message);
	return !add_values(tally, (struct qplug_pair){ 0 }, a, b).disagreed;
}

Test(floats, nan_is_no_class)
{
	const char *classes = FLOATS(2, ",'activation':'softmax'");
	struct qplug_tally *tally = open_tally(classes, classes);
	float none[] = { NAN, NAN }, first[] = { 1, 0 };

	cr_expect(agree(tally, none, none));
	cr_expect(agree(tally, (float[]){ INFINITY, NAN }, first));

	const struct qplug_outcome outcome =
		add_values(tally, (struct qplug_pair){ .labelled = true, .truth = 0 }, first, none);
	const struct qplug_tally_summary summary = finish(tally);

	cr_expect(outcome.disagreed && !outcome.mistakes[0] && outcome.mistakes[1]);
	cr_expect(summary.correct[0] == 1 && summary.correct[1] == 0 && summary.only[0] == 1);
}

Test(floats, a_tag_of_nan_agrees_only_with_nan)
{
	const char *tags = FLOATS(2, ",'activation':'logistic'");
	struct qplug_tally *tally = open_tally(tags, tags);

	cr_expect(agree(tally, (float[]){ NAN, 1 }, (float[]){ NAN, 0.75F }));
	cr_expect_not(agree(tally, (float[]){ NAN, 1 }, (float[]){ 0, 1 }));
	qplug_tally_close(tally);
}

Test(floats, infinities_that_both_have_are_no_error)
{
	struct qplug_tally *tally = open_tally(FLOATS(4, ""), FLOATS(4, "")), *loaded;
	float masked[] = { -INFINITY, NAN, 0, 0 };
	struct qplug_tally_output output;

	cr_expect(agree(tally, masked, masked));
	cr_expect_not(agree(tally, masked, (float[]){ -INFINITY, NAN, 2, 2 }));
	qplug_tally_output(tally, 0, &output);
	EXPECT_NEAR(output.rms_error, 1, 1e-6);
	cr_expect_not(agree(tally, masked, (float[]){ INFINITY, NAN, 0, 0 }));

	char *saved = save(tally);

	cr_assert_not(qplug_tally_load(saved, strlen(saved), &loaded, NULL));
	qplug_tally_output(loaded, 0, &output);
	cr_expect(isnan(output.rms_error) && isinf(finish(loaded).largest_difference));
	qplug_tally_close(tally);
	free(saved);
}

Test(floats, the_quantized_side_gives_the_step)
{
	struct qplug_tally *tally = open_tally(FLOATS(1, ""), FRACTIONS(1, ""));

	cr_expect(agree(tally, (float[]){ 0.5F + 0.5F / 256 }, (int8_t[]){ 0 }));
	cr_expect_not(agree(tally, (float[]){ 0.5F + 0.6F / 256 }, (int8_t[]){ 0 }));
	cr_expect_not(agree(tally, (float[]){ NAN }, (int8_t[]){ -128 }));
	qplug_tally_close(tally);
}

Test(floats, a_twin_that_spans_0_to_1_does_not_make_them_logits)
{
	struct qplug_tally *tally =
		open_tally(FLOATS(2, ",'kind':'tags'"), FRACTIONS(2, ",'kind':'tags'"));

	cr_expect(agree(tally, (float[]){ 0.25F, 0.75F }, (int8_t[]){ -64, 64 }));
	cr_expect_eq(finish(tally).largest_difference, 0);
}
