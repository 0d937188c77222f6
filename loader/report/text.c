#include "loader/report/report.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
	MAX_CLASS_ROWS = 30,
	MAX_EXAMPLE_ROWS = 10
};

static void print_text(struct qp_ab_report *report, const char *before, const char *text)
{
	fputs(before, report->out);
	report->lacked_memory |= !qp_write_printable(report->out, text);
}

static void print_class_name(struct qp_ab_report *report, const char *before, size_t class)
{
	struct qp_phrase room;

	print_text(report, before, qp_class_name(report->comparison->tally, class, &room));
}

static void print_phrase(struct qp_ab_report *report, const char *before, struct qp_phrase phrase)
{
	if (*phrase.text)
		fprintf(report->out, "%s%s\n", before, phrase.text);
}

/* Labels come last, where their width on a terminal does not matter. */
static void print_classes(struct qp_ab_report *report)
{
	size_t count;
	struct qp_class_row *rows = qp_classes_by_change(report, &count);

	fprintf(report->out, "\n%9s  %17s  %17s\n", "", qp_class_figure(report, 0),
	        qp_class_figure(report, 1));
	fprintf(report->out, "%9s  %8s %8s  %8s %8s  %6s  class\n",
	        report->comparison->of_boxes ? "boxes" : "samples", "A", "B", "A", "B", "change");
	for (size_t i = 0; i < count && i < MAX_CLASS_ROWS; i++) {
		const struct qplug_tally_class *class = &rows[i].class;

		fprintf(report->out, "%9" PRIu64 "  %8s %8s  %8s %8s  %6s", class->samples,
		        qp_say_percent(rows[i].figures[0][0]).text,
		        qp_say_percent(rows[i].figures[0][1]).text,
		        qp_say_percent(rows[i].figures[1][0]).text,
		        qp_say_percent(rows[i].figures[1][1]).text,
		        qp_say_class_change(report, &rows[i]).text);
		print_class_name(report, "  ", rows[i].index);
		fputc('\n', report->out);
	}
	if (count > MAX_CLASS_ROWS)
		fprintf(report->out, "  and %zu more, which --json and --html list\n",
		        count - MAX_CLASS_ROWS);
	free(rows);
}

static void print_boxes(struct qp_ab_report *report, const struct qp_scene *scene, int side)
{
	char *text = qp_describe_boxes(report->comparison->tally, scene, side);

	print_text(report, side ? "\n    B: " : "\n    A: ", text ? text : "");
	report->lacked_memory |= !text;
	free(text);
}

static void print_disagreement(struct qp_ab_report *report, const struct qp_example *example)
{
	const char *other_output = qp_lone_disagreement(report, example);

	print_text(report, "  ", example->name);
	for (int side = 0; side < 2; side++) {
		const char *before = side ? "  B: " : "  A: ";

		if (example->scene)
			print_boxes(report, example->scene, side);
		else if (example->findings[side])
			print_text(report, before, example->findings[side]);
		else if (example->outcome.classes[side] != QPLUG_NO_CLASS)
			print_class_name(report, before, example->outcome.classes[side]);
		if (example->outcome.tied[side])
			fputs(" (tie)", report->out);
	}
	if (other_output)
		print_text(report, "  differs in: ", other_output);
}

static void print_gallery(struct qp_ab_report *report, enum qp_gallery gallery)
{
	const struct qp_examples *examples = &report->comparison->galleries[gallery];
	const char *title = qp_gallery_title(report, gallery);

	if (!title)
		return;
	fprintf(report->out, "\n%s:\n", title);
	for (size_t i = 0; i < examples->count && i < MAX_EXAMPLE_ROWS; i++) {
		if (gallery == QP_DIFFERENCES)
			print_text(report,
			           qp_say("  %-10.4g  ", examples->list[i].outcome.difference).text,
			           examples->list[i].name);
		else
			print_disagreement(report, &examples->list[i]);
		fputc('\n', report->out);
	}
	if (gallery != QP_DIFFERENCES && examples->total > MAX_EXAMPLE_ROWS)
		fprintf(report->out, "  and %" PRIu64 " more, which --json lists\n",
		        examples->total - MAX_EXAMPLE_ROWS);
}

static void print_rules(struct qp_ab_report *report)
{
	const bool several = report->summary.output_count > 1;
	struct qplug_tally_output output;

	for (size_t i = 0; qplug_tally_output(report->comparison->tally, i, &output); i++) {
		if (several) {
			print_text(report, "Output ", output.names[0]);
			if (strcmp(output.names[0], output.names[1]) != 0)
				print_text(report, " and B's ", output.names[1]);
			print_phrase(report, ": ",
			             qp_say_count(output.disagreements, "disagreement"));
		}
		print_phrase(report, several ? "  " : "", qp_say_rule(&output));
		print_phrase(report, several ? "  " : "", qp_say_figures(&output));
	}
	print_phrase(report, "", qp_say_unlike_outputs(report));
	print_phrase(report, "", qp_say_unshared_classes(report->comparison->tally));
}

static void print_measures(struct qp_ab_report *report, int side)
{
	struct qp_measure measure;
	size_t i = 0;

	for (; (measure = qp_measure(&report->summary, side, i)).name; i++) {
		if (i)
			fprintf(report->out, "; %s ", measure.name);
		else
			fprintf(report->out, "  %-13s  ",
			        qp_say("%s of %c", measure.name, 'A' + side).text);
		fprintf(report->out, "%s (%s)", qp_say_measure(measure).text,
		        qp_say_range(measure).text);
		if (!i && !isnan(report->summary.accuracy[side].value))
			fprintf(report->out, ", %" PRIu64 " right", report->summary.correct[side]);
	}
	fputs(i ? "\n" : "", report->out);
}

static void print_totals(struct qp_ab_report *report)
{
	const struct qplug_tally_summary *summary = &report->summary;

	fprintf(report->out, "\nWith 95%% intervals:\n");
	print_measures(report, 0);
	print_measures(report, 1);
	if (summary->labelled && !report->comparison->of_clips)
		print_phrase(report, "  B less A       ",
		             qp_say_change(summary->accuracy_difference));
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

	for (int side = 0; side < 2; side++) {
		fprintf(report->out, "%c: ", 'A' + side);
		print_text(report, "", comparison->paths[side]);
		fprintf(report->out, " (%s), %s with %s of scratch\n", comparison->ids[side],
		        qp_say_bytes(comparison->file_bytes[side]).text,
		        qp_say_bytes(comparison->scratch_bytes[side]).text);
	}
	print_phrase(report, "", qp_say_samples(report));
	for (int side = 0; side < 2; side++)
		if (report->borrowed[side])
			print_phrase(report, "", qp_say_borrowing(side));
	print_rules(report);
	if (summary->labelled && !comparison->of_clips)
		print_classes(report);
	for (enum qp_gallery gallery = 0; gallery < QP_GALLERIES; gallery++)
		print_gallery(report, gallery);
	print_totals(report);
	fprintf(report->out, "\n%s.\n", qp_say_verdict(summary).text);
	if (summary->labelled)
		print_phrase(report, "", qp_say_evidence(report));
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
