/* What earlier releases stored opens whole. The figures are those that 0.1.0 gave. */
#include <criterion/criterion.h>

#include <qplug/qplug.h>

#define FIRST_RELEASE SOURCE_FOLDER "/test/released/0.1.0/"

static struct qplug_error error;

Test(released, a_tally_keeps_its_figures)
{
	struct qplug_tally_summary summary;
	struct qplug_tally_class trousers;
	struct qplug_tally *tally;
	struct qplug_file *file;

	cr_assert_not(qplug_file_open(FIRST_RELEASE "tally.json", &file, &error) ||
	                      qplug_tally_load(qplug_file_bytes(file), qplug_file_size(file),
	                                       &tally, &error),
	              "%s", error.message);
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
	qplug_tally_close(tally);
	qplug_file_close(file);
}

Test(released, a_staged_plugin_keeps_its_manifest)
{
	struct qplug_description *description;
	const struct qplug_model_info *info;
	const struct qplug_stage_tensor *scores;
	struct qplug_file *file;

	cr_assert_not(qplug_file_open(FIRST_RELEASE "staged.so", &file, &error) ||
	                      qplug_file_describe(file, NULL, &description, &error),
	              "%s", error.message);
	info = description->model;
	cr_assert(info->staged && description->library->version == 2 && info->label_count == 10);
	cr_assert(info->picture->resize == QPLUG_RESIZE_PAD && info->picture->std[0] == 255);
	scores = info->stages[info->stage_count - 1].tensors;
	cr_assert(scores->binding == 1 && scores->tensor.elements == 10);
	cr_assert(scores->tensor.scale == 1.0F / 256 && scores->tensor.zero_point == -128);
	qplug_description_free(description);
	qplug_file_close(file);
}
