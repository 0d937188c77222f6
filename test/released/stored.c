/* What earlier releases stored opens whole. The figures are those that its release gave. */
#include <criterion/criterion.h>

#include <jansson.h>
#include <math.h>
#include <qplug/qplug.h>
#include <stdlib.h>

#define FIRST_RELEASE SOURCE_FOLDER "/test/released/0.1.0/"
#define SECOND_RELEASE SOURCE_FOLDER "/test/released/0.2.0/"
#define THIRD_RELEASE SOURCE_FOLDER "/test/released/0.3.0/"

static struct qplug_error error;

static struct qplug_tally *load(const char *path)
{
	struct qplug_tally *tally = NULL;
	struct qplug_file *file = NULL;

	cr_assert_not(qplug_file_open(path, &file, &error) ||
	                      qplug_tally_load(qplug_file_bytes(file), qplug_file_size(file),
	                                       &tally, &error),
	              "%s", error.message);
	qplug_file_close(file);
	return tally;
}

static struct qplug_tally *save_and_load(struct qplug_tally *tally)
{
	const size_t size = qplug_tally_save(tally, NULL, 0);
	void *bytes = malloc(size);

	qplug_tally_save(tally, bytes, size);
	qplug_tally_close(tally);
	cr_assert_not(qplug_tally_load(bytes, size, &tally, &error), "%s", error.message);
	free(bytes);
	return tally;
}

Test(released, a_tally_keeps_its_figures)
{
	struct qplug_tally_summary summary;
	struct qplug_tally_class trousers;
	struct qplug_tally *tally = load(FIRST_RELEASE "tally.json");

	qplug_tally_summarize(tally, &summary);
	cr_assert(summary.samples == 100 && summary.disagreements == 24 && summary.identical == 38);
	cr_assert(summary.largest_difference == 0.8828125 && summary.class_count == 10);
	cr_assert(summary.labelled == 90 && summary.correct[0] == 72 && summary.correct[1] == 85);
	cr_assert(summary.only[0] == 4 && summary.only[1] == 17);
	cr_assert_float_eq(summary.p_value, 0.00719738006591797, 1e-15);
	cr_assert_eq(summary.verdict, QPLUG_VERDICT_B);
	cr_assert(summary.timed == 100 && summary.p50_ns[0] == 1489.5 &&
	          summary.p99_ns[1] == 3683.5);
	cr_assert_float_eq(summary.latency_ratio.value, 2.23828077316284, 1e-13);
	cr_assert(qplug_tally_class(tally, 1, &trousers));
	cr_assert_str_eq(trousers.label, "Trouser");
	cr_assert(trousers.samples == 9 && trousers.correct[0] == 9 && trousers.correct[1] == 7);
	cr_assert_eq(trousers.precision[0], 0.5);
	cr_assert(isnan(summary.top5_accuracy[0].value), "it was never counted");
	qplug_tally_close(tally);
}

Test(released, tallies_keep_the_rules_that_they_were_counted_by)
{
	static const struct {
		const char *path;
		enum qplug_kind rule;
		uint64_t disagreements, identical, classes, labelled, correct[2];
	} cases[] = {
		{ FIRST_RELEASE "logits.json", QPLUG_KIND_CLASSES, 5, 26, 4, 30, { 8, 7 } },
		{ FIRST_RELEASE "coordinates.json", QPLUG_KIND_CLASSES, 5, 26, 4, 0, { 0, 0 } },
		{ FIRST_RELEASE "sigmoid.json", QPLUG_KIND_VALUES, 10, 30, 0, 0, { 0, 0 } },
		{ FIRST_RELEASE "reordered.json", QPLUG_KIND_VALUES, 14, 26, 0, 0, { 0, 0 } },
		{ FIRST_RELEASE "synonyms.json", QPLUG_KIND_CLASSES, 23, 26, 4, 30, { 13, 7 } },
		{ SECOND_RELEASE "kinds.json", QPLUG_KIND_CLASSES, 14, 26, 8, 30, { 4, 3 } },
	};

	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		struct qplug_tally *tally = load(cases[i].path);
		struct qplug_tally *resaved = save_and_load(load(cases[i].path));
		struct qplug_tally_summary sum;
		struct qplug_tally_output output;

		cr_assert_not(qplug_tally_merge(tally, resaved, &error), "%s", error.message);
		qplug_tally_summarize(tally, &sum);
		cr_assert(qplug_tally_output(tally, sum.main_output, &output));
		cr_expect(output.kind == cases[i].rule && sum.class_count == cases[i].classes &&
		                  sum.samples == 80 && sum.largest_difference == 2 &&
		                  sum.disagreements == 2 * cases[i].disagreements &&
		                  sum.identical == 2 * cases[i].identical &&
		                  sum.labelled == 2 * cases[i].labelled &&
		                  sum.correct[0] == 2 * cases[i].correct[0] &&
		                  sum.correct[1] == 2 * cases[i].correct[1],
		          "%s", cases[i].path);
		qplug_tally_close(resaved);
		qplug_tally_close(tally);
	}
}

static enum qplug_status merge_with_new(const char *path)
{
	struct qplug_tally *old = load(path);
	struct qplug_tally *new;
	json_t *saved = json_load_file(path, 0, NULL);
	struct qplug_model_info a = { 0 }, b = { 0 };

	cr_assert_not(json_unpack(saved, "{s[ss]}", "manifests", &a.manifest, &b.manifest));
	cr_assert_not(qplug_tally_open(&a, &b, &new, &error), "%s", error.message);

	const enum qplug_status status = qplug_tally_merge(new, old, &error);

	json_decref(saved);
	qplug_tally_close(old);
	qplug_tally_close(new);
	return status;
}

Test(released, a_tally_merges_with_a_new_one_that_counts_alike)
{
	cr_expect_eq(merge_with_new(FIRST_RELEASE "tally.json"), QPLUG_OK);
	cr_expect_eq(merge_with_new(FIRST_RELEASE "coordinates.json"), QPLUG_ERROR_INCOMPATIBLE);
	cr_expect(strstr(error.message, "different rules"));
}

Test(released, a_second_format_tally_keeps_the_figures_of_each_kind)
{
	struct qplug_tally *tally = load(SECOND_RELEASE "kinds.json");
	struct qplug_tally_summary summary;
	struct qplug_tally_output outputs[3];

	qplug_tally_summarize(tally, &summary);
	for (size_t i = 0; i < 3; i++)
		cr_assert(qplug_tally_output(tally, i, &outputs[i]));
	cr_expect(summary.top5_accuracy[1].value == 0.7 && outputs[0].ties[0] == 15);
	cr_expect(outputs[1].disagreements == 9 && outputs[1].threshold == 2);
	cr_expect_float_eq(outputs[2].rms_error, 0.7026734661, 1e-9);
	cr_expect_float_eq(outputs[2].cosine_similarity, 0.9895914819, 1e-9);
	qplug_tally_close(tally);
}

static struct qplug_description *describe(const char *path)
{
	struct qplug_description *description = NULL;
	struct qplug_file *file = NULL;

	cr_assert_not(qplug_file_open(path, &file, &error) ||
	                      qplug_file_describe(file, NULL, &description, &error),
	              "%s", error.message);
	qplug_file_close(file);
	return description;
}

Test(released, a_staged_plugin_keeps_its_manifest)
{
	struct qplug_description *description = describe(FIRST_RELEASE "staged.so");
	const struct qplug_model_info *info = description->model;
	const struct qplug_stage_tensor *scores;

	cr_assert(info->staged && description->library->version == 2 && info->label_count == 10);
	cr_assert(info->picture->resize == QPLUG_RESIZE_PAD && info->picture->std[0] == 255);
	scores = info->stages[info->stage_count - 1].tensors;
	cr_assert(scores->binding == 1 && scores->tensor.elements == 10);
	cr_assert(scores->tensor.scale == 1.0F / 256 && scores->tensor.zero_point == -128);
	qplug_description_free(description);
}

Test(released, a_staged_plugin_keeps_how_its_tensors_connect)
{
	struct qplug_description *description = describe(THIRD_RELEASE "staged.so");
	const struct qplug_model_tensor *tensors = description->model->tensors;

	cr_assert_eq(description->model->tensor_count, 8);

	const struct qplug_model_tensor *difference = &tensors[4], *reshape = &tensors[5];

	cr_expect(tensors->index == 0 && tensors->operator_index == -1 && !tensors->read_count);
	cr_expect_str_eq(tensors[2].tensor.name, "left");
	cr_expect_str_eq(difference->kind, "SUB");
	cr_assert(difference->operator_index == 3 && difference->read_count == 2);
	cr_expect(difference->reads[0] == 4 && difference->reads[1] == 6 &&
	          difference->storage == -1);
	cr_expect(reshape->index == 9 && reshape->storage == 7 && reshape->tensor.bytes == 256);
	qplug_description_free(description);
}

Test(released, a_tally_of_boxes_keeps_its_figures)
{
	struct qplug_tally *tally = save_and_load(load(SECOND_RELEASE "boxes.json"));
	struct qplug_tally_summary summary;
	struct qplug_tally_output output;

	qplug_tally_summarize(tally, &summary);
	cr_assert(qplug_tally_output(tally, 0, &output));
	cr_expect(output.alone[0] == 39 && output.alone[1] == 55);
	cr_expect_float_eq(summary.map[0].value, 0.1858977200, 1e-9);
	cr_expect_float_eq(summary.map[1].low, 0.4242063492, 1e-9);
	cr_expect_eq(summary.verdict, QPLUG_VERDICT_B);
	qplug_tally_close(tally);
}

Test(released, a_tally_of_events_keeps_its_figures)
{
	struct qplug_tally *tally = save_and_load(load(SECOND_RELEASE "events.json"));
	struct qplug_tally_summary summary;

	qplug_tally_summarize(tally, &summary);
	cr_expect(summary.samples == 20 && summary.disagreements == 11 && summary.wake.clips == 14);
	cr_expect(summary.correct[0] == 14 && summary.correct[1] == 5);
	cr_expect(summary.wake.false_alone[0] == 2 && summary.wake.false_alone[1] == 0);
	cr_expect_float_eq(summary.wake.hours, 12.0 / 3600, 1e-12);
	cr_expect_eq(summary.verdict, QPLUG_VERDICT_A);
	qplug_tally_close(tally);
}
