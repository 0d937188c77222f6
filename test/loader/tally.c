#include <criterion/criterion.h>
#include <math.h>
#include <qplug/qplug.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

TestSuite(tally, .timeout = 60);

#define DIGEST "'0000000000000000000000000000000000000000000000000000000000000000'"
#define TENSOR(type, shape, scale)                                                                 \
	"[{'name':'t','type':'" type "','shape':" shape ",'scale':" scale ",'zero_point':0}]"
#define SCORES(count) TENSOR("int8", "[1," #count "]", "0.5")
#define LABELLED(count, labels) SCORES(count) ",'labels':[" labels "]"
#define PETS LABELLED(3, "'cat','dog','Sea lion'")

static struct qplug_error error;

/* Takes each manifest's outputs, with ' for ". Returns NULL if the tally is refused. */
static struct qplug_tally *open_tally(const char *a, const char *b)
{
	char texts[2][1024];
	struct qplug_model_info infos[2] = { { .manifest = texts[0] }, { .manifest = texts[1] } };
	struct qplug_tally *tally;

	for (int side = 0; side < 2; side++) {
		snprintf(texts[side], sizeof texts[side],
		         "{'format':1,'name':'m','form':'fused','source_sha256':" DIGEST
		         ",'constants_sha256':" DIGEST ",'known_answer':{'seed':1,'sha256':" DIGEST
		         "},'scratch_bytes':0,'isas':['portable'],'steps':[],'inputs':" SCORES(
				 1) ",'outputs':%s}",
		         side ? b : a);
		for (char *quote = texts[side]; (quote = strchr(quote, '\''));)
			*quote = '"';
	}
	return qplug_tally_open(&infos[0], &infos[1], &tally, &error) ? NULL : tally;
}

static struct qplug_outcome add_values(struct qplug_tally *tally, struct qplug_pair pair, void *a,
                                       void *b)
{
	const struct qplug_buffer outputs[] = { { a, 16 }, { b, 16 } };
	struct qplug_outcome outcome;

	pair.outputs[0] = &outputs[0];
	pair.outputs[1] = &outputs[1];
	/* Criterion reports every assertion, which is too slow for a million. */
	if (qplug_tally_add(tally, &pair, &outcome, &error))
		cr_assert_fail("%s", error.message);
	return outcome;
}

/* Each model gives its one highest score to the output with that index. */
static void add(struct qplug_tally *tally, uint64_t times, size_t truth, size_t a, size_t b)
{
	int8_t scores[2][16] = { 0 };

	scores[0][a] = scores[1][b] = 100;
	while (times--)
		add_values(tally, (struct qplug_pair){ .labelled = true, .truth = truth },
		           scores[0], scores[1]);
}

static void add_times(struct qplug_tally *tally, uint64_t a_ns, uint64_t b_ns)
{
	int8_t scores[16] = { 0 };

	add_values(tally, (struct qplug_pair){ .nanoseconds = { a_ns, b_ns } }, scores, scores);
}

static struct qplug_tally_summary finish(struct qplug_tally *tally)
{
	struct qplug_tally_summary summary;

	qplug_tally_summarize(tally, &summary);
	qplug_tally_close(tally);
	return summary;
}

static char *save(const struct qplug_tally *tally)
{
	size_t size = qplug_tally_save(tally, NULL, 0);
	char *text = calloc(size + 1, 1);

	cr_assert_eq(qplug_tally_save(tally, text, size), size);
	return text;
}

static size_t find(const struct qplug_tally *tally, const char *name)
{
	size_t index;

	return qplug_tally_find_class(tally, name, &index, &error) ? QPLUG_NO_CLASS : index;
}

#define EXPECT_NEAR(got, want, tolerance)                                                          \
	cr_expect(fabs((got) - (want)) <= (tolerance) * (want), "%.15g is not %.15g",              \
	          (double)(got), (double)(want))
#define EXPECT_MESSAGE(part) cr_expect(strstr(error.message, part), "%s", error.message)

/* From binomtest(only_a, only_a + only_b).pvalue and binomtest(correct, n).proportion_ci(). */
Test(tally, accuracy_equals_scipy)
{
	static const struct {
		uint64_t both, only_a, only_b, neither;
		double p, low, high;
		const char *verdict;
	} cases[] = {
		{ 0, 0, 0, 7, 1, 0, 0.409616397225049, "undecided" },
		{ 40, 0, 0, 10, 1, 0.662816891616487, 0.899697762527772, "undecided" },
		{ 5, 1, 0, 0, 1, 0.5407418735601, 1, "undecided" },
		{ 0, 5, 0, 0, 0.0625, 0.478176249895019, 1, "undecided" },
		{ 3, 6, 0, 1, 0.03125, 0.554983882971805, 0.997471421455537, "a" },
		{ 80, 7, 8, 5, 1, 0.78795932291255, 0.92892695381454, "undecided" },
		{ 700, 25, 45, 230, 0.0224628954925093, 0.696189922547071, 0.752478656344499, "b" },
		{ 8500, 420, 180, 900, 4.47635266375424e-23, 0.885752104545395, 0.898018550860353,
		  "a" },
		{ 900000, 30400, 29600, 40000, 0.00110649627343586, 0.929899496971442,
		  0.930898008300184, "a" },
		{ 1000000, 0, 0, 0, 1, 0.999996311127349, 1, "undecided" },
	};

	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		struct qplug_tally *tally = open_tally(PETS, PETS);

		cr_assert(tally, "%s", error.message);
		add(tally, cases[i].both, 0, 0, 0);
		add(tally, cases[i].only_a, 1, 1, 2);
		add(tally, cases[i].only_b, 2, 0, 2);
		add(tally, cases[i].neither, 1, 0, 0);

		struct qplug_tally_summary summary = finish(tally);

		cr_expect_eq(summary.disagreements, cases[i].only_a + cases[i].only_b);
		cr_expect_eq(summary.correct[1], cases[i].both + cases[i].only_b);
		cr_expect_str_eq(qplug_verdict_name(summary.verdict), cases[i].verdict);
		EXPECT_NEAR(summary.p_value, cases[i].p, 1e-10);
		EXPECT_NEAR(summary.accuracy[0].low, cases[i].low, 1e-10);
		EXPECT_NEAR(summary.accuracy[0].high, cases[i].high, 1e-10);
	}
}

/* The ratios are 1 to n. The ranks are from quantile_test(ratios).confidence_interval(). */
Test(tally, latency_equals_scipy_within_a_bucket)
{
	static const double cases[][3] = {
		{ 6, 1, 6 },        { 20, 6, 15 },           { 100, 40, 61 },
		{ 1001, 470, 532 }, { 1e6, 499020, 500981 },
	};

	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		struct qplug_tally *tally = open_tally(PETS, PETS);
		double n = cases[i][0];

		for (uint64_t ratio = 1; ratio <= (uint64_t)n; ratio++)
			add_times(tally, 1000, 1000 * ratio);

		struct qplug_tally_summary summary = finish(tally);

		EXPECT_NEAR(summary.latency_ratio.value, (n + 1) / 2, 0.002);
		EXPECT_NEAR(summary.latency_ratio.low, cases[i][1], 0.004);
		EXPECT_NEAR(summary.latency_ratio.high, cases[i][2], 0.004);
		cr_expect(summary.latency_ratio.low <= cases[i][1] &&
		          cases[i][2] <= summary.latency_ratio.high);
		EXPECT_NEAR(summary.p50_ns[0], 1000, 0.002);
		EXPECT_NEAR(summary.p99_ns[1], 1000 * ceil(0.99 * n), 0.002);
	}
}

Test(tally, gives_no_figure_that_the_samples_do_not_support)
{
	struct qplug_tally_summary empty = finish(open_tally(PETS, PETS));
	struct qplug_tally *tally = open_tally(PETS, PETS);

	cr_expect(isnan(empty.agreement.value) && isnan(empty.accuracy[0].low) &&
	          isnan(empty.p50_ns[1]));
	cr_expect(empty.p_value == 1 && !empty.verdict && !empty.at_chance[0]);
	for (int i = 0; i < 5; i++)
		add_times(tally, 1, UINT64_MAX);
	cr_expect(isnan(finish(tally).latency_ratio.low));
}

Test(tally, matches_classes_by_label)
{
	struct qplug_tally *tally = open_tally(PETS, LABELLED(4, "'other','sea_lion','dog','cat'"));
	struct qplug_tally_class class;

	add(tally, 6, find(tally, "cat"), 0, 3);
	add(tally, 2, find(tally, "cat"), 0, 0);
	add(tally, 4, find(tally, "SEA-LION"), 0, 1);

	cr_assert(qplug_tally_class(tally, 0, &class));
	cr_expect(class.samples == 8 && class.recall[0] == 1 && class.recall[1] == 0.75);
	cr_expect(class.precision[0] == 8.0 / 12 && class.precision[1] == 1);
	cr_assert(qplug_tally_class(tally, 3, &class));
	cr_expect_str_eq(class.label, "other");
	cr_expect(!class.known[0] && class.known[1] && isnan(class.recall[1]) &&
	          class.precision[1] == 0);
	cr_expect_not(qplug_tally_class(tally, 4, &class));
	cr_expect_eq(find(tally, "1"), QPLUG_NO_CLASS);
	EXPECT_MESSAGE("number their classes differently");

	struct qplug_tally_summary summary = finish(tally);

	cr_expect(summary.disagreements == 6 && summary.identical == 6);
	cr_expect(summary.only[0] == 2 && summary.only[1] == 4);
}

Test(tally, refuses_names_that_could_mean_two_classes)
{
	struct qplug_tally *twice = open_tally(LABELLED(3, "'crane','hen','crane'"), SCORES(3));
	struct qplug_tally *from_one = open_tally(SCORES(3), LABELLED(3, "'1','2','3'"));

	cr_expect_eq(find(twice, "crane"), QPLUG_NO_CLASS);
	EXPECT_MESSAGE("2 classes");
	cr_expect_eq(find(twice, "02"), 2);
	cr_expect_eq(find(twice, "3"), QPLUG_NO_CLASS);
	cr_expect_eq(find(from_one, "1"), 0);
	cr_expect_eq(find(from_one, "0"), QPLUG_NO_CLASS);
	qplug_tally_close(twice);
	qplug_tally_close(from_one);
}

Test(tally, refuses_models_that_cannot_be_compared)
{
	cr_expect_null(open_tally(PETS, LABELLED(2, "'yes','no'")));
	EXPECT_MESSAGE("share no label");
	cr_expect_null(open_tally(PETS, SCORES(4)));
	EXPECT_MESSAGE("A has 3 classes and B has 4");
	cr_expect_null(open_tally(SCORES(1), TENSOR("int8", "[2,2]", "1.0")));
	EXPECT_MESSAGE("1 values in A and 4 in B");
}

Test(tally, refuses_a_bad_pair)
{
	struct qplug_tally *tally = open_tally(PETS, PETS);
	struct qplug_buffer output = { (int8_t[3]){ 0 }, 3 };
	struct qplug_pair pair = { .outputs = { &output, &output }, .labelled = true, .truth = 3 };

	cr_expect_eq(qplug_tally_add(tally, &pair, NULL, NULL), QPLUG_ERROR_ARGUMENT);
	pair.truth = 2;
	output.bytes = 2;
	cr_expect_eq(qplug_tally_add(tally, &pair, NULL, NULL), QPLUG_ERROR_ARGUMENT);
	cr_expect_eq(finish(tally).samples, 0);
}

Test(tally, compares_other_models_by_real_value)
{
	struct qplug_tally *tally =
		open_tally(TENSOR("int8", "[2,2]", "0.5"), TENSOR("float32", "[2,2]", "0.0"));
	const struct qplug_pair pair = { 0 };
	int8_t a[16] = { 2, -4, 6, 0 };

	cr_expect_not(add_values(tally, pair, a, (float[]){ 1, -2, 3, 0 }).disagreed);
	cr_expect_not(add_values(tally, pair, a, (float[]){ 1, -2, 3.25F, 0 }).disagreed);
	cr_expect_eq(add_values(tally, pair, a, (float[]){ 1.5F, -5, 3, 0 }).difference, 3);
	cr_expect(add_values(tally, pair, a, (float[]){ 1, -2, 3, NAN }).disagreed);

	char *saved = save(tally);

	qplug_tally_close(tally);
	cr_assert_eq(qplug_tally_load(saved, strlen(saved), &tally, NULL), QPLUG_OK);
	free(saved);

	struct qplug_tally_summary summary = finish(tally);

	cr_expect(summary.disagreements == 2 && summary.identical == 1 && !summary.class_count);
	cr_expect(isinf(summary.largest_difference));
}

Test(tally, points_out_chance)
{
	struct qplug_tally *skewed = open_tally(PETS, PETS);
	struct qplug_tally *one_class = open_tally(PETS, PETS);

	/* A always says "cat", and is right nine times in ten. */
	add(skewed, 900, 0, 0, 0);
	add(skewed, 99, 1, 0, 1);
	add(skewed, 1, 1, 0, 2);
	add(one_class, 70, 0, 0, 1);
	add(one_class, 30, 0, 1, 0);

	struct qplug_tally_summary summary = finish(skewed);

	cr_expect(summary.at_chance[0] && !summary.at_chance[1]);
	summary = finish(one_class);
	cr_expect(!summary.at_chance[0] && summary.at_chance[1]);
}

Test(tally, saved_parts_merge_into_exactly_the_whole)
{
	struct qplug_tally *whole = open_tally(PETS, PETS);
	struct qplug_tally *merged = open_tally(PETS, PETS);
	struct qplug_tally *other = open_tally(PETS, SCORES(3));
	unsigned seed = 1;

	for (int i = 0; i < 3; i++) {
		struct qplug_tally *part = open_tally(PETS, PETS);

		for (size_t k = 0; k < 1000; k++) {
			int scores[2][4] = { { rand_r(&seed) }, { rand_r(&seed) } };
			const struct qplug_pair pair = { .labelled = k % 5,
				                         .truth = k % 3,
				                         .nanoseconds = { (uint64_t)rand_r(&seed),
				                                          1000 + k } };

			add_values(part, pair, scores[0], scores[1]);
			add_values(whole, pair, scores[0], scores[1]);
		}

		char *saved = save(part);

		qplug_tally_close(part);
		cr_assert_eq(qplug_tally_load(saved, strlen(saved), &part, NULL), QPLUG_OK);
		cr_assert_eq(qplug_tally_merge(merged, part, NULL), QPLUG_OK);
		qplug_tally_close(part);
		free(saved);
	}
	cr_expect_eq(qplug_tally_merge(merged, other, NULL), QPLUG_ERROR_INCOMPATIBLE);

	char *texts[] = { save(whole), save(merged) };

	cr_expect_str_eq(texts[0], texts[1]);
	cr_expect_eq(finish(merged).labelled, 2400);
	free(texts[0]);
	free(texts[1]);
	qplug_tally_close(whole);
	qplug_tally_close(other);
}

Test(tally, refuses_a_damaged_or_newer_save)
{
	struct qplug_tally *tally = open_tally(PETS, PETS);

	add(tally, 1000, 0, 0, 1);

	char *saved = save(tally);
	size_t size = strlen(saved);

	qplug_tally_close(tally);
	cr_expect_eq(qplug_tally_load(saved, size - 1, &tally, NULL), QPLUG_ERROR_DAMAGED);
	*strstr(saved, "1000]") = '-';
	memset(strstr(saved, "-000]") + 1, '9', 3);
	cr_expect_eq(qplug_tally_load(saved, size, &tally, &error), QPLUG_ERROR_DAMAGED);
	EXPECT_MESSAGE("out of range");
	*strchr(saved, '1') = '2';
	cr_expect_eq(qplug_tally_load(saved, size, &tally, &error), QPLUG_ERROR_UNSUPPORTED);
	EXPECT_MESSAGE("format is 2");
	cr_expect_null(tally);
	free(saved);
}
