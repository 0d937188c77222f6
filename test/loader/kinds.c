/* Each kind's rule, and how two models' outputs are paired. */
#include "test/loader/tallies.h"

TestSuite(kinds, .timeout = 60);

#define OUTPUT(name, type, count, scale, rest)                                                     \
	"{'name':'" name "','type':'" type "','shape':[1," #count "],'scale':" #scale              \
	",'zero_point':0" rest "}"
#define FLOATS(count, rest) "[" OUTPUT("t", "float32", count, 0, rest) "]"
#define SOFTMAX ",'activation':'softmax'"
#define LOGISTIC ",'activation':'logistic'"

static const struct qplug_pair unlabelled;

static bool agree(struct qplug_tally *tally, void *a, void *b)
{
	cr_assert(tally, "%s", error.message);
	return !add_values(tally, unlabelled, a, b).disagreed;
}

static struct qplug_tally_output pair_of(const struct qplug_tally *tally, size_t index)
{
	struct qplug_tally_output output;

	cr_assert(tally && qplug_tally_output(tally, index, &output), "%s", error.message);
	return output;
}

Test(kinds, coordinates_are_values)
{
	struct qplug_tally *tally = open_tally(FLOATS(2, ""), FLOATS(2, ""));

	cr_expect_not(agree(tally, (float[]){ 3, 4 }, (float[]){ 0, 8 }));
	cr_expect(agree(tally, (float[]){ 0, 0 }, (float[]){ 0, 0 }));
	cr_expect_eq(pair_of(tally, 0).kind, QPLUG_KIND_VALUES);
	EXPECT_NEAR(pair_of(tally, 0).rms_error, 2.5, 1e-6);
	EXPECT_NEAR(pair_of(tally, 0).cosine_similarity, 0.9, 1e-6);
	cr_expect_eq(finish(tally).class_count, 0);
}

Test(kinds, true_classes_make_a_classifier_whenever_they_come)
{
	struct qplug_tally *first = open_tally(SCORES(3), SCORES(3));
	struct qplug_tally *later = open_tally(SCORES(3), SCORES(3));

	cr_expect_not(agree(first, (int8_t[16]){ 1, 9 }, (int8_t[16]){ 5, 7 }));
	add(later, 1, 2, 2, 2);
	cr_assert_not(qplug_tally_merge(first, later, NULL));
	cr_expect_eq(pair_of(first, 0).kind, QPLUG_KIND_CLASSES);

	const struct qplug_tally_summary summary = finish(first);

	cr_expect(summary.disagreements == 0 && summary.class_count == 3 &&
	          summary.correct[1] == 1);
	qplug_tally_close(later);
}

Test(kinds, the_same_tags_must_pass)
{
	const char *a = FLOATS(2, LOGISTIC ",'labels':['sun','sea']");
	const char *b = FLOATS(3, LOGISTIC ",'labels':['sea','sun','sand']");
	struct qplug_tally *even = open_tally(a, b);
	struct qplug_tally *strict =
		open_with(a, b, &(struct qplug_tally_options){ .threshold = { true, 0.8 } });
	float both[] = { 0.9F, 0.6F };

	cr_expect(agree(even, both, (float[]){ 0.95F, 0.7F, 0.5F }),
	          "the best need not be the same");
	cr_expect_not(agree(even, both, (float[]){ 0.4F, 0.9F, 0 }));
	cr_expect_not(agree(even, both, (float[]){ 0.6F, 0.9F, 0.6F }));
	cr_expect(agree(strict, both, (float[]){ 0.4F, 0.9F, 0.6F }));
	cr_expect_eq(qplug_tally_merge(even, strict, &error), QPLUG_ERROR_INCOMPATIBLE);
	EXPECT_MESSAGE("different thresholds");
	qplug_tally_close(even);
	qplug_tally_close(strict);
}

Test(kinds, one_sigmoid_is_two_classes)
{
	struct qplug_tally *tally = open_tally(FLOATS(1, LOGISTIC ",'labels':['red','blue']"),
	                                       FLOATS(2, SOFTMAX ",'labels':['blue','red']"));
	const struct qplug_outcome outcome =
		add_values(tally, unlabelled, (float[]){ 0.75F }, (float[]){ 0.75F, 0.25F });

	cr_expect(!outcome.disagreed && outcome.classes[0] == 1 && outcome.difference == 0);
	cr_expect_not(agree(tally, (float[]){ 0.25F }, (float[]){ 0.75F, 0.25F }));
	cr_expect(add_values(tally, unlabelled, (float[]){ 0.5F }, (float[]){ 0, 1 }).tied[0]);
	qplug_tally_close(tally);
}

Test(kinds, logits_are_not_subtracted_from_probabilities)
{
	struct qplug_tally *classes = open_tally(FLOATS(2, SOFTMAX), FLOATS(2, ""));
	struct qplug_tally *tags = open_tally(FLOATS(2, ""), FLOATS(2, LOGISTIC));
	float logits[] = { logf(3), 0 };

	cr_expect_lt(add_values(classes, unlabelled, (float[]){ 0.75F, 0.25F }, logits).difference,
	             1e-6);
	cr_expect_lt(add_values(tags, unlabelled, logits, (float[]){ 0.75F, 0.5F }).difference,
	             1e-6);
	cr_expect(pair_of(classes, 0).from_logits[1] && pair_of(tags, 0).from_logits[0]);
	qplug_tally_close(classes);
	qplug_tally_close(tags);
}

Test(kinds, outputs_are_paired_by_name_and_each_must_agree)
{
	struct qplug_tally *tally = open_tally(
		"[" OUTPUT("size", "int8", 3, 1, "") "," OUTPUT("pet", "int8", 3, 1, SOFTMAX) "]",
		"[" OUTPUT("pet", "int8", 3, 1, SOFTMAX) "," OUTPUT("size", "int8", 3, 2, "") "]");

	cr_expect(pair_of(tally, 0).indices[1] == 1 && pair_of(tally, 1).indices[1] == 0);
	cr_expect(agree(tally, (int8_t[16]){ 2, 8 }, (int8_t[16]){ 1, 4 }));
	cr_expect_eq(
		add_values(tally, unlabelled, (int8_t[16]){ 2, 8 }, (int8_t[16]){ 2, 8 }).differing,
		1);
	cr_expect(pair_of(tally, 0).disagreements == 1 && pair_of(tally, 1).disagreements == 0);
	cr_expect_eq(finish(tally).main_output, 1);
}

Test(kinds, a_renamed_classifier_is_found_beside_other_outputs)
{
	struct qplug_tally *tally = open_tally("[" OUTPUT("old", "int8", 3, 1, SOFTMAX) "]",
	                                       "[" OUTPUT("features", "int8", 3, 1, "") "," OUTPUT(
						       "new", "int8", 3, 1, SOFTMAX) "]");

	cr_expect_str_eq(pair_of(tally, 0).names[1], "new");
	cr_expect_eq(finish(tally).output_count, 1);
}

Test(kinds, sums_of_reals_do_not_depend_on_their_order)
{
	struct qplug_tally *tallies[2];
	char *saved[2];

	for (int backwards = 0; backwards < 2; backwards++) {
		tallies[backwards] = open_tally(FLOATS(2, ""), FLOATS(2, ""));
		for (int i = 0; i < 100; i++)
			agree(tallies[backwards],
			      (float[]){ expf((float)(backwards ? 99 - i : i) / 3), 1 },
			      (float[]){ 1, 2 });
		saved[backwards] = save(tallies[backwards]);
		qplug_tally_close(tallies[backwards]);
	}
	cr_expect_str_eq(saved[0], saved[1]);
	free(saved[0]);
	free(saved[1]);
}

Test(kinds, decoding_puts_nan_last_and_counts_what_passes_or_ties)
{
	struct qplug_tensor output = { .type = QPLUG_FLOAT32,
		                       .elements = 4,
		                       .kind = QPLUG_KIND_CLASSES,
		                       .label_count = 4,
		                       .labels = (const char *[]){ "a", "", "c", "d" } };
	const struct qplug_model_info info = { .output_count = 1, .outputs = &output };
	const struct qplug_buffer scores = { (float[]){ NAN, 0.75F, 0.625F, 0.75F }, 16 };
	struct qplug_score best;
	struct qplug_findings findings = { &best, .capacity = 1 };

	qplug_decode(&info, &scores, 0, &findings);
	cr_expect(best.index == 1 && !best.label && findings.tied == 2 && !findings.passed);
	output.kind = QPLUG_KIND_TAGS;
	qplug_decode(&info, &scores, 0, &findings);
	cr_expect(findings.count == 1 && !findings.tied && findings.passed == 3);
	output.kind = QPLUG_KIND_VALUES;
	qplug_decode(&info, &scores, 0, &findings);
	cr_expect(!findings.count && !qplug_is_classifier(&info));
	cr_expect(qplug_top(&info, scores.data, &best, 1) && best.index == 1);
}
