#include "loader/cli/ab/report.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
	MAX_CLASS_ROWS = 30,
	MAX_EXAMPLE_ROWS = 10
};

static void print_class_name(const char *before, const struct qplug_tally *tally, size_t class)
{
	char *name = qp_class_name(tally, class);

	printf("%s%s", before, name);
	free(name);
}

/* Labels come last, where their width on a terminal does not matter. */
static void print_classes(const struct qplug_tally *tally)
{
	struct qplug_tally_class class;
	size_t rows = 0;

	printf("\n%9s  %17s  %17s\n", "", "precision", "recall");
	printf("%9s  %8s %8s  %8s %8s  class\n", "samples", "A", "B", "A", "B");
	for (size_t i = 0; qplug_tally_class(tally, i, &class); i++) {
		if (!qp_class_is_seen(&class) || rows++ >= MAX_CLASS_ROWS)
			continue;
		printf("%9" PRIu64 "  %8s %8s  %8s %8s", class.samples,
		       qp_say_percent(class.precision[0]).text,
		       qp_say_percent(class.precision[1]).text,
		       qp_say_percent(class.recall[0]).text, qp_say_percent(class.recall[1]).text);
		print_class_name("  ", tally, i);
		putchar('\n');
	}
	if (rows > MAX_CLASS_ROWS)
		printf("  and %zu more, which --json and --html list\n", rows - MAX_CLASS_ROWS);
}

static size_t rows_for(const struct qp_examples *examples)
{
	return examples->count < MAX_EXAMPLE_ROWS ? examples->count : MAX_EXAMPLE_ROWS;
}

static void print_disagreements(const struct qp_report *report)
{
	const struct qp_examples *examples = &report->comparison->disagreements;
	const struct qplug_tally *tally = report->comparison->tally;
	size_t rows = rows_for(examples);

	if (rows)
		puts("\nDisagreements, sharpest first:");
	for (const struct qp_example *example = examples->list; example < examples->list + rows;
	     example++) {
		fputs("  ", stdout);
		qp_print_text(stdout, example->name);
		print_class_name("  A: ", tally, example->outcome.classes[0]);
		print_class_name("  B: ", tally, example->outcome.classes[1]);
		putchar('\n');
	}
	if (rows && report->summary.disagreements > rows)
		printf("  and %" PRIu64 " more, which --json lists\n",
		       report->summary.disagreements - rows);
}

static void print_differences(const struct qp_examples *examples)
{
	if (examples->count)
		puts("\nLargest output differences:");
	for (size_t i = 0; i < rows_for(examples); i++) {
		printf("  %-10.4g  ", examples->list[i].outcome.difference);
		qp_print_text(stdout, examples->list[i].name);
		putchar('\n');
	}
}

static void print_totals(const struct qplug_tally_summary *summary)
{
	printf("\nWith 95%% intervals:\n");
	for (int side = 0; summary->labelled && side < 2; side++)
		printf("  Accuracy of %c  %s (%s), %" PRIu64 " right\n", 'A' + side,
		       qp_say_percent(summary->accuracy[side].value).text,
		       qp_say_interval(summary->accuracy[side]).text, summary->correct[side]);
	printf("  Agreement      %s (%s), %s\n", qp_say_percent(summary->agreement.value).text,
	       qp_say_interval(summary->agreement).text,
	       qp_say_count(summary->disagreements, "disagreement").text);
	printf("  Latency        %s; medians A %s, B %s\n",
	       qp_say_speed(summary->latency_ratio).text, qp_say_time(summary->p50_ns[0]).text,
	       qp_say_time(summary->p50_ns[1]).text);
}

void qp_report_print(const struct qp_report *report)
{
	const struct qp_comparison *comparison = report->comparison;
	const struct qplug_tally_summary *summary = &report->summary;
	struct qp_phrase unshared = qp_say_unshared_classes(comparison->tally);

	for (int side = 0; side < 2; side++) {
		printf("%c: ", 'A' + side);
		qp_print_text(stdout, comparison->paths[side]);
		printf(" (%s)\n", comparison->ids[side]);
	}
	puts(qp_say_samples(report).text);
	if (*unshared.text)
		puts(unshared.text);
	if (summary->labelled)
		print_classes(comparison->tally);
	print_disagreements(report);
	if (!summary->labelled)
		print_differences(&comparison->differences);
	print_totals(summary);
	printf("\n%s.\n", qp_say_verdict(summary).text);
	if (summary->labelled)
		puts(qp_say_evidence(summary).text);
}

void qp_stream_report_print(const struct qp_stream_report *stream)
{
	printf("\nThe stream had %s.\n", qp_say_count(stream->samples, "sample").text);
	for (int side = 0; side < 2; side++) {
		const struct qplug_version_stats *version = &stream->versions[side];

		printf("%c answered %" PRIu64 ". Its last version, %.12s, had %s and %s",
		       'A' + side, stream->answered[side], version->sha256,
		       qp_say_count(version->calls, "call").text,
		       qp_say_count(version->errors, "error").text);
		if (version->calls > version->errors)
			printf("; median %s, p99 %s", qp_say_time((double)version->p50_ns).text,
			       qp_say_time((double)version->p99_ns).text);
		puts(".");
	}
	if (stream->latest) {
		putchar('\n');
		qp_report_print(stream->latest);
	}
}
