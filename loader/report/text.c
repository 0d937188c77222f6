#include "loader/report/report.h"

#include <internal/text.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
	MAX_CLASS_ROWS = 30,
	MAX_EXAMPLE_ROWS = 10
};

static void print_text(struct qp_ab_report *report, const char *before, const char *text)
{
	char *printable = qp_text_mend(text, QP_MEND_PRINTABLE);

	fprintf(report->out, "%s%s", before, printable ? printable : "");
	report->lacked_memory |= !printable;
	free(printable);
}

static void print_class_name(struct qp_ab_report *report, const char *before, size_t class)
{
	struct qp_phrase room;

	print_text(report, before, qp_class_name(report->comparison->tally, class, &room));
}

/* Labels come last, where their width on a terminal does not matter. */
static void print_classes(struct qp_ab_report *report)
{
	const struct qplug_tally *tally = report->comparison->tally;
	struct qplug_tally_class class;
	size_t rows = 0;

	fprintf(report->out, "\n%9s  %17s  %17s\n", "", "precision", "recall");
	fprintf(report->out, "%9s  %8s %8s  %8s %8s  class\n", "samples", "A", "B", "A", "B");
	for (size_t i = 0; qplug_tally_class(tally, i, &class); i++) {
		if (!qp_class_is_seen(&class) || rows++ >= MAX_CLASS_ROWS)
			continue;
		fprintf(report->out, "%9" PRIu64 "  %8s %8s  %8s %8s", class.samples,
		        qp_say_percent(class.precision[0]).text,
		        qp_say_percent(class.precision[1]).text,
		        qp_say_percent(class.recall[0]).text, qp_say_percent(class.recall[1]).text);
		print_class_name(report, "  ", i);
		fputc('\n', report->out);
	}
	if (rows > MAX_CLASS_ROWS)
		fprintf(report->out, "  and %zu more, which --json and --html list\n",
		        rows - MAX_CLASS_ROWS);
}

static size_t rows_for(const struct qp_examples *examples)
{
	return examples->count < MAX_EXAMPLE_ROWS ? examples->count : MAX_EXAMPLE_ROWS;
}

static void print_disagreements(struct qp_ab_report *report)
{
	const struct qp_examples *examples = &report->comparison->disagreements;
	size_t rows = rows_for(examples);

	if (rows)
		fputs("\nDisagreements, sharpest first:\n", report->out);
	for (const struct qp_example *example = examples->list; example < examples->list + rows;
	     example++) {
		print_text(report, "  ", example->name);
		print_class_name(report, "  A: ", example->outcome.classes[0]);
		print_class_name(report, "  B: ", example->outcome.classes[1]);
		fputc('\n', report->out);
	}
	if (rows && report->summary.disagreements > rows)
		fprintf(report->out, "  and %" PRIu64 " more, which --json lists\n",
		        report->summary.disagreements - rows);
}

static void print_differences(struct qp_ab_report *report)
{
	const struct qp_examples *examples = &report->comparison->differences;

	if (examples->count)
		fputs("\nLargest output differences:\n", report->out);
	for (size_t i = 0; i < rows_for(examples); i++) {
		fprintf(report->out, "  %-10.4g  ", examples->list[i].outcome.difference);
		print_text(report, "", examples->list[i].name);
		fputc('\n', report->out);
	}
}

static void print_totals(struct qp_ab_report *report)
{
	const struct qplug_tally_summary *summary = &report->summary;

	fprintf(report->out, "\nWith 95%% intervals:\n");
	for (int side = 0; summary->labelled && side < 2; side++)
		fprintf(report->out, "  Accuracy of %c  %s (%s), %" PRIu64 " right\n", 'A' + side,
		        qp_say_percent(summary->accuracy[side].value).text,
		        qp_say_interval(summary->accuracy[side]).text, summary->correct[side]);
	fprintf(report->out, "  Agreement      %s (%s), %s\n",
	        qp_say_percent(summary->agreement.value).text,
	        qp_say_interval(summary->agreement).text,
	        qp_say_count(summary->disagreements, "disagreement").text);
	fprintf(report->out, "  Latency        %s; medians A %s, B %s\n",
	        qp_say_speed(summary->latency_ratio).text, qp_say_time(summary->p50_ns[0]).text,
	        qp_say_time(summary->p50_ns[1]).text);
}

static void print_comparison(struct qp_ab_report *report)
{
	const struct qplug_comparison *comparison = report->comparison;
	const struct qplug_tally_summary *summary = &report->summary;
	struct qp_phrase unshared = qp_say_unshared_classes(comparison->tally);

	for (int side = 0; side < 2; side++) {
		fprintf(report->out, "%c: ", 'A' + side);
		print_text(report, "", comparison->paths[side]);
		fprintf(report->out, " (%s)\n", comparison->ids[side]);
	}
	fprintf(report->out, "%s\n", qp_say_samples(report).text);
	if (*unshared.text)
		fprintf(report->out, "%s\n", unshared.text);
	if (summary->labelled)
		print_classes(report);
	print_disagreements(report);
	if (!summary->labelled)
		print_differences(report);
	print_totals(report);
	fprintf(report->out, "\n%s.\n", qp_say_verdict(summary).text);
	if (summary->labelled)
		fprintf(report->out, "%s\n", qp_say_evidence(summary).text);
}

static void print_stream(struct qp_ab_report *report)
{
	const struct qp_stream_report *stream = report->stream;

	fprintf(report->out, "\nThe stream had %s.\n",
	        qp_say_count(stream->samples, "sample").text);
	for (int side = 0; side < 2; side++) {
		const struct qplug_version_stats *version = &stream->versions[side];

		fprintf(report->out,
		        "%c answered %" PRIu64 ". Its last version, %.12s, had %s and %s",
		        'A' + side, stream->answered[side], version->sha256,
		        qp_say_count(version->calls, "call").text,
		        qp_say_count(version->errors, "error").text);
		if (version->calls > version->errors)
			fprintf(report->out, "; median %s, p99 %s",
			        qp_say_time((double)version->p50_ns).text,
			        qp_say_time((double)version->p99_ns).text);
		fputs(".\n", report->out);
	}
	if (report->summary.samples)
		fputc('\n', report->out);
}

void qp_write_text(struct qp_ab_report *report)
{
	if (report->stream)
		print_stream(report);
	if (report->summary.samples)
		print_comparison(report);
}
