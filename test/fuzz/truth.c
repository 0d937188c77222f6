/* A table of truth is refused, or gives each sample a class of the tally's or none. */
#include <qplug/comparison.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct qplug_tally *open_tally(void)
{
	struct qplug_tally *tally;
	struct qplug_file *file;

	if (qplug_file_open(SOURCE_FOLDER "/test/released/0.1.0/tally.json", &file, NULL) ||
	    qplug_tally_load(qplug_file_bytes(file), qplug_file_size(file), &tally, NULL))
		abort();
	qplug_file_close(file);
	return tally;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct qplug_sample samples[] = { { .path = "in/a.png" },
		                                       { .path = "b.npy", .numbered = true } };
	static struct qplug_tally *tally;
	struct qplug_tally_class class;
	struct qplug_truth *truth;
	struct qplug_error error;
	size_t index;

	if (!tally)
		tally = open_tally();
	if (qplug_truth_from_table("truth", data, size, &truth, &error))
		return 0;
	for (size_t i = 0; i < 2; i++) {
		if (qplug_truth_find(truth, tally, &samples[i], &index, &error))
			qplug_truth_explain(truth, tally, &(struct qplug_source_options){ 0 },
			                    &error);
		else if (index != QPLUG_NO_CLASS && !qplug_tally_class(tally, index, &class))
			abort();
	}
	qplug_truth_close(truth);
	return 0;
}
