/* A COCO file, or a YOLO text or YAML file, is refused or gives boxes that a tally takes. */
#include <qplug/comparison.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char folder[] = "/tmp/qplug-fuzz-XXXXXX", path[sizeof folder + sizeof "/a.txt"];
static char yaml[sizeof folder + sizeof "/a.yaml"];

static void clean_up(void)
{
	unlink(yaml);
	unlink(path);
	rmdir(folder);
}

static void write_file(const char *name, const void *data, size_t size)
{
	FILE *file = fopen(name, "wb");

	if (!file || fwrite(data, 1, size, file) != size || fclose(file))
		abort();
}

static void try_truth(struct qplug_truth *truth, const struct qplug_file *saved)
{
	static const struct qplug_sample sample = { .path = "in/a.png" };
	static uint8_t head[6 * 21];
	const struct qplug_buffer output = { head, sizeof head };
	struct qplug_pair pair = { { &output, &output }, .width = 64, .height = 64 };
	struct qplug_tally *tally;
	struct qplug_error error;

	if (qplug_tally_load(qplug_file_bytes(saved), qplug_file_size(saved), &tally, NULL))
		abort();
	if (qplug_truth_label(truth, tally, &sample, &pair, &error))
		qplug_truth_explain(truth, tally, &(struct qplug_source_options){ 0 }, &error);
	else if (qplug_tally_add(tally, &pair, NULL, &error))
		abort();
	qplug_tally_close(tally);
	qplug_truth_close(truth);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct qplug_file *saved;
	struct qplug_truth *truth;
	struct qplug_error error;

	if (!saved) {
		if (qplug_file_open(SOURCE_FOLDER "/test/released/0.2.0/boxes.json", &saved,
		                    NULL) ||
		    !mkdtemp(folder))
			abort();
		snprintf(path, sizeof path, "%s/a.txt", folder);
		snprintf(yaml, sizeof yaml, "%s/a.yaml", folder);
		atexit(clean_up);
	}
	if (!qplug_truth_from_coco("truth", data, size, &truth, &error))
		try_truth(truth, saved);

	write_file(path, data, size);
	if (qplug_truth_open(folder, &truth, &error))
		abort();
	try_truth(truth, saved);

	write_file(path, "1 0 0 1 1", strlen("1 0 0 1 1"));
	write_file(yaml, data, size);
	if (!qplug_truth_open(yaml, &truth, &error))
		try_truth(truth, saved);
	return 0;
}
