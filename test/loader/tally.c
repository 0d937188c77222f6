#include "test/loader/tallies.h"

TestSuite(tally, .timeout = 60);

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
	*strchr(saved, '2') = '3';
	cr_expect_eq(qplug_tally_load(saved, size, &tally, &error), QPLUG_ERROR_UNSUPPORTED);
	EXPECT_MESSAGE("format is 3");
	cr_expect_null(tally);
	free(saved);
}

static struct qplug_estimate difference_of(uint64_t only_a, uint64_t only_b, uint64_t samples)
{
	struct qplug_tally *tally = open_tally(PETS, PETS);

	add(tally, only_a, 0, 0, 1);
	add(tally, only_b, 0, 1, 0);
	add(tally, samples - only_a - only_b, 0, 0, 0);
	return finish(tally).accuracy_difference;
}

/* R's contingencytables gives Tango's interval for this table as 0.0054 to 0.1240. */
Test(tally, the_difference_has_a_published_interval_that_agrees_with_the_verdict)
{
	const struct qplug_estimate undecided = difference_of(6, 16, 161);
	const struct qplug_estimate mirrored = difference_of(16, 6, 161);

	cr_expect_float_eq(undecided.value, 10.0 / 161, 1e-15);
	cr_expect_float_eq(undecided.high, 0.1240, 0.00005);
	cr_expect_eq(undecided.low, 0, "the exact p is 0.052");
	cr_expect(mirrored.low == -undecided.high && mirrored.high == 0);
	cr_expect_gt(difference_of(5, 16, 161).low, 0);
	/* With no discordant pair it reduces to z^2 / (n + z^2). */
	cr_expect_float_eq(difference_of(0, 0, 100).high, 3.841459 / 103.841459, 1e-7);
}

Test(tally, the_interval_of_the_difference_covers_the_truth)
{
	static const double cases[][3] = { { 30, 0.1, 0.3 },
		                           { 200, 0.02, 0.01 },
		                           { 200, 0.2, 0.1 } };
	unsigned short seed[3] = { 1, 2, 3 };

	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		const double truth = cases[i][2] - cases[i][1];
		int covered = 0;

		for (int trial = 0; trial < 500; trial++) {
			uint64_t only[2] = { 0, 0 };

			for (int sample = 0; sample < cases[i][0]; sample++) {
				const double draw = erand48(seed);

				only[0] += draw < cases[i][1];
				only[1] += 1 - draw < cases[i][2];
			}

			const struct qplug_estimate found =
				difference_of(only[0], only[1], (uint64_t)cases[i][0]);

			covered += found.low <= truth && truth <= found.high;
		}
		cr_expect(covered >= 463 && covered < 497, "case %zu: %d of 500", i, covered);
	}
}

Test(tally, points_out_shifted_classes_and_gives_no_verdict_on_them)
{
	struct qplug_tally *shifted = open_tally(SCORES(12), SCORES(12));
	struct qplug_tally *stuck = open_tally(SCORES(12), SCORES(12));

	for (size_t truth = 0; truth < 11; truth++) {
		add(shifted, 7, truth, truth + 1, truth + 1);
		add(shifted, 1, truth, truth + 1, truth);
	}
	add(stuck, 90, 0, 1, 0);
	add(stuck, 10, 5, 1, 5);

	struct qplug_tally_summary summary = finish(shifted);

	cr_expect(summary.shift[0] == 1 && summary.shift[1] == 1);
	cr_expect(summary.shifted_accuracy[0] == 1 && summary.shifted_accuracy[1] == 0.875);
	cr_expect(summary.p_value < 0.001 && !summary.verdict);
	summary = finish(stuck);
	cr_expect(!summary.shift[0] && !summary.shift[1] && summary.at_chance[0]);
}

Test(tally, counts_ties_and_the_top_five)
{
	struct qplug_tally *tally = open_tally(SCORES(7), SCORES(7));
	int8_t a[16] = { 9, 9, 8, 7, 6, 5, 4 }, b[16] = { 1, 2, 3, 4, 5, 6, 7 };
	struct qplug_tally_output output;

	for (size_t truth = 0; truth < 4; truth++)
		cr_expect(add_values(tally, (struct qplug_pair){ .labelled = true, .truth = truth },
		                     a, b)
		                  .tied[0]);
	cr_assert(qplug_tally_output(tally, 0, &output));
	cr_expect(output.ties[0] == 4 && output.ties[1] == 0);

	const struct qplug_tally_summary summary = finish(tally);

	cr_expect(summary.top5_accuracy[0].value == 1 && summary.top5_accuracy[1].value == 0.5);
}

Test(tally, finds_a_class_by_synonym_or_id_and_suggests_the_nearest)
{
	struct qplug_tally *tally = open_tally(
		LABELLED(4, "'tench','goldfish','cardigan','Cardigan'"),
		"[{'name':'t','type':'int8','shape':[4],'scale':1,'zero_point':0,'labels':["
		"'goldfish, Carassius auratus','tench, Tinca tinca','cardigan','Cardigan, corgi'],"
		"'label_ids':['n01443537','n01440764','n02963159','n02113186']}]");

	cr_assert(tally, "%s", error.message);
	cr_expect(find(tally, "Tinca_tinca") == 0 && find(tally, "n01440764") == 0);
	cr_expect(find(tally, "n01443537-fish") == 1 && find(tally, "n09999999 goldfish") == 1);
	cr_expect(find(tally, "cardigan") == 2 && find(tally, "Corgi") == 3);
	cr_expect_eq(find(tally, "gold fsh"), QPLUG_NO_CLASS);
	EXPECT_MESSAGE("nearest: 'goldfish'");
	cr_expect_eq(finish(tally).class_count, 4);
}
