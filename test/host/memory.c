/* Each allocation of libqplug-data fails in its turn. The linker sends them here. */
#include <criterion/criterion.h>
#include <errno.h>
#include <qplug/data.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static atomic_long allocations_left = -1;

static bool fails(void)
{
	if (allocations_left-- != 0)
		return false;
	errno = ENOMEM;
	return true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#define WRAP(type, name, parameters, arguments)                                                    \
	type __real_##name parameters;                                                             \
	__attribute__((visibility("default"))) type __wrap_##name parameters;                      \
	type __wrap_##name parameters                                                              \
	{                                                                                          \
		return fails() ? NULL : __real_##name arguments;                                   \
	}

WRAP(void *, malloc, (size_t bytes), (bytes))
WRAP(void *, calloc, (size_t count, size_t bytes), (count, bytes))
WRAP(void *, realloc, (void *old, size_t bytes), (old, bytes))
WRAP(char *, strdup, (const char *text), (text))
WRAP(char *, strndup, (const char *text, size_t bytes), (text, bytes))
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static const char *const plugins[] = { "plugin/models/fashion_small.so",
	                               "plugin/models/fashion.so" };
static struct qplug_error error;
static bool logged_lack;

static void note(void *context, const char *line)
{
	(void)context;
	logged_lack |= strstr(line, "memory") != NULL;
}

static void enter_build(void)
{
	const char *build = getenv("builddir");

	cr_assert(build && getenv("srcdir") && chdir(build) == 0, "set builddir and srcdir");
}

TestSuite(memory, .init = enter_build, .timeout = 300);

/* The job gives how many samples it got through, or -1 with an error. */
static void fail_each_allocation(long (*job)(FILE *sink))
{
	FILE *sink = fopen("/dev/null", "w");
	const long samples = job(sink);
	long turn = 0;

	cr_assert_gt(samples, 0, "%s", error.message);
	for (bool failed_one = true; failed_one; turn++) {
		logged_lack = false;
		allocations_left = turn;

		const long result = job(sink);

		failed_one = atomic_exchange(&allocations_left, -1) < 0;
		if (result < 0)
			cr_assert(error.status == QPLUG_ERROR_SYSTEM, "%ld: %s", turn,
			          error.message);
		else
			cr_assert(result == samples || logged_lack, "%ld: samples were lost", turn);
	}
	cr_assert_gt(turn, 10);
	fclose(sink);
}

static long compare_a_folder(FILE *sink)
{
	static struct qplug_model *models[2];
	char folder[4096];
	const struct qplug_source_options inputs = { .inputs = &(const char *){ folder },
		                                     .input_count = 1,
		                                     .log.write = note };
	struct qplug_comparison_options options = { .thumbnails = true };
	struct qplug_comparison *comparison = NULL;
	struct qplug_source *source = NULL;
	const struct qplug_batch *batch;

	snprintf(folder, sizeof folder, "%s/test/media/pictures/alpha", getenv("srcdir"));
	for (int side = 0; side < 2; side++)
		if (!models[side] && qplug_model_open(plugins[side], NULL, &models[side], &error))
			return -1;

	bool failed = qplug_truth_from_folders(&options.truth, &error) ||
	              qplug_comparison_open(models, &options, &comparison, &error) ||
	              qplug_source_open(&inputs, models, 2, &source, &error);

	while (!failed && !(failed = qplug_source_read(source, &batch, &error)) && batch)
		for (size_t i = 0; !failed && i < batch->count; i++)
			failed = qplug_comparison_add(comparison, batch, i, sink, &error);
	for (unsigned format = 0; !failed && format <= QPLUG_REPORT_HTML; format++)
		failed = qplug_comparison_report(comparison, source, format, sink, &error);

	const long samples = failed ? -1 : (long)qplug_source_stats(source)->samples;

	qplug_source_close(source);
	qplug_comparison_close(comparison);
	qplug_truth_close(options.truth);
	return samples;
}

static long serve_a_folder(FILE *sink)
{
	char folder[4096];
	const struct qplug_host_options options = {
		.paths = { plugins[0] },
		.watch = true,
		.source = { .inputs = &(const char *){ folder },
		            .input_count = 1,
		            .threads = 2,
		            .log.write = note },
	};
	const struct qplug_served *served;
	struct qplug_host *host;
	long samples = 0;

	(void)sink;
	snprintf(folder, sizeof folder, "%s/test/media/pictures/orientation", getenv("srcdir"));

	bool failed = qplug_host_open(&options, &host, &error);

	while (!failed && !(failed = qplug_host_step(host, &served, &error)) && served)
		samples += (long)served->count;
	qplug_host_close(host);
	return failed ? -1 : samples;
}

Test(memory, a_comparison_fails_or_names_what_it_left_out)
{
	fail_each_allocation(compare_a_folder);
}

Test(memory, so_does_a_host)
{
	fail_each_allocation(serve_a_folder);
}
