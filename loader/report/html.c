/* One page that needs no other file and runs no script. Users' text goes through qp_put_text(). */
#include "loader/report/report.h"

#include <inttypes.h>
#include <math.h>
#include <nettle/base64.h>
#include <stdlib.h>
#include <string.h>

enum {
	SCENES_SHOWN = 24
};

void qp_put_bare_text(struct qp_ab_report *report, const char *text)
{
	report->lacked_memory |= !qp_write_escaped(report->out, text);
}

void qp_put_text(struct qp_ab_report *report, const char *text)
{
	fputs("<bdi>", report->out);
	qp_put_bare_text(report, text);
	fputs("</bdi>", report->out);
}

static void put_class(struct qp_ab_report *report, size_t class)
{
	struct qp_phrase room;

	qp_put_text(report, qp_class_name(report->comparison->tally, class, &room));
}

static void put_warning(struct qp_ab_report *report, struct qp_phrase warning)
{
	if (*warning.text)
		fprintf(report->out, "<p class='warning'>%s</p>\n", warning.text);
}

static void put_headline(struct qp_ab_report *report)
{
	FILE *page = report->out;
	const struct qplug_tally_summary *summary = &report->summary;
	struct qp_phrase verdict = qp_say_verdict(summary);

	fprintf(page, "<title>qplug ab: %s</title>\n</head>\n<body>\n<h1>%s</h1>\n<p>%s. %s</p>\n",
	        verdict.text, verdict.text, qp_say_samples(report).text,
	        summary->labelled ? qp_say_evidence(report).text : "");
	if (!isnan(summary->accuracy_difference.value))
		fprintf(page, "<p>B's %s less A's, with its 95%% interval: <b>%s</b>.</p>\n",
		        qp_compared_measure(report),
		        qp_say_change(summary->accuracy_difference).text);
	for (int side = 0; side < 2; side++)
		if (report->borrowed[side])
			fprintf(page, "<p>%s</p>\n", qp_say_borrowing(side).text);
	put_warning(report, qp_say_doubt(summary, 0));
	put_warning(report, qp_say_doubt(summary, 1));
	put_warning(report, qp_say_lacking_clips(summary));
	put_warning(report, qp_say_unshared_classes(report->comparison->tally));
	put_warning(report, qp_say_unlike_outputs(report));
}

static void put_rules(struct qp_ab_report *report)
{
	struct qplug_tally_output output;

	for (size_t i = 0; qplug_tally_output(report->comparison->tally, i, &output); i++) {
		fputs("<p class='dim'>", report->out);
		if (report->summary.output_count > 1) {
			fputs("<b>", report->out);
			qp_put_text(report, output.names[0]);
			fprintf(report->out, "</b>, %s. ",
			        qp_say_count(output.disagreements, "disagreement").text);
		}
		fprintf(report->out, "%s %s</p>\n", qp_say_rule(&output).text,
		        qp_say_figures(&output).text);
	}
}

static void put_measures(struct qp_ab_report *report, int side)
{
	struct qp_measure measure;

	for (size_t i = 0; (measure = qp_measure(&report->summary, side, i)).name; i++)
		fprintf(report->out,
		        "<p>%s <span class='%s %c'>%s</span> <span class='dim'>(%s)</span></p>\n",
		        measure.name, i ? "" : "big", 'a' + side, qp_say_measure(measure).text,
		        qp_say_range(measure).text);
}

static void put_cards(struct qp_ab_report *report)
{
	FILE *page = report->out;
	const struct qplug_tally_summary *summary = &report->summary;

	fputs("<div class='row'>\n", page);
	for (int side = 0; side < 2; side++) {
		fprintf(page, "<section><h2><span class='%c'>%c</span> ", 'a' + side, 'A' + side);
		qp_put_text(report, report->comparison->paths[side]);
		fputs("</h2>\n", page);
		put_measures(report, side);
		fprintf(page,
		        "<p class='dim'>Median %s, p99 %s<br>Size %s, scratch %s<br>SHA-256 %s</p>"
		        "</section>\n",
		        qp_say_time(summary->p50_ns[side]).text,
		        qp_say_time(summary->p99_ns[side]).text,
		        qp_say_bytes(report->comparison->file_bytes[side]).text,
		        qp_say_bytes(report->comparison->scratch_bytes[side]).text,
		        report->comparison->ids[side]);
	}
	fprintf(page,
	        "<section><h2>Agreement</h2>\n<p><span class='big'>%s</span> <span "
	        "class='dim'>(%s)</span></p>\n"
	        "<p class='dim'>%s<br>Largest output difference %.4g</p></section>\n</div>\n",
	        qp_say_percent(summary->agreement.value).text,
	        qp_say_interval(summary->agreement).text,
	        qp_say_count(summary->disagreements, "disagreement").text,
	        summary->largest_difference);
}

static void put_plots(struct qp_ab_report *report)
{
	FILE *page = report->out;
	fputs("<div class='row'>\n", page);
	if (!isnan(report->summary.map[0].value)) {
		fputs("<section><h2>Precision against recall</h2>\n<p class='dim'>At an overlap of "
		      "0.5, as the mean over classes. The area under a curve is its AP50.</p>\n",
		      page);
		qp_plot_precision(page, report->comparison->tally);
		fputs("</section>\n", page);
	} else if (report->summary.wake.clips && report->summary.wake.hours > 0) {
		fputs("<section><h2>Misses against false accepts an hour</h2>\n<p class='dim'>For "
		      "cutoffs from 0.05 to 0.99. A dot is the cutoff that was used. Lower and "
		      "further left is better.</p>\n",
		      page);
		qp_plot_cutoffs(page, report->comparison->tally, &report->summary.wake);
		fputs("</section>\n", page);
	} else if (!isnan(report->summary.accuracy[0].value)) {
		fputs("<section><h2>Accuracy</h2>\n<p class='dim'>Each with its 95% interval. The "
		      "verdict "
		      "compares sample by sample, so it can tell models apart even if these "
		      "overlap.</p>\n",
		      page);
		qp_plot_accuracy(page, &report->summary);
		fputs("</section>\n", page);
	}
	if (report->summary.timed) {
		fprintf(page,
		        "<section><h2>Latency</h2>\n<p class='dim'>%s. The curves give the share "
		        "of calls that ended within each time.</p>\n",
		        qp_say_speed(report->summary.latency_ratio).text);
		qp_plot_latency(page, report->comparison->tally);
		fputs("</section>\n", page);
	}
	fputs("</div>\n", page);
}

static const char *tone(double gain)
{
	if (gain == 0)
		return "dim";
	return gain > 0 ? "gain" : "loss";
}

static void put_classes(struct qp_ab_report *report)
{
	FILE *page = report->out;
	size_t count;
	struct qp_class_row *rows = qp_classes_by_change(report, &count);

	fprintf(page,
	        "<section><h2>By class</h2>\n<p class='dim'>The change is %s. Its losses come "
	        "first.</p>\n"
	        "<div class='scroll'><table>\n<tr><th>Class</th><th>%s</th><th>Change</th>",
	        report->comparison->of_boxes ? "B's gain in points of AP"
	                                     : "how many more samples B gets right",
	        report->comparison->of_boxes ? "True boxes" : "Samples");
	for (int i = 0; i < 4; i++)
		fprintf(page, "<th class='%c'>%s %c</th>", 'a' + i % 2,
		        qp_class_figure(report, i / 2), 'A' + i % 2);
	fputs("<th class='bars'></th></tr>\n", page);
	for (size_t i = 0; i < count; i++) {
		const struct qplug_tally_class *class = &rows[i].class;

		fputs("<tr><td>", page);
		put_class(report, rows[i].index);
		fprintf(page, "</td><td>%" PRIu64 "</td><td class='%s'>%s</td><td>", class->samples,
		        tone(rows[i].change), qp_say_class_change(report, &rows[i]).text);
		for (int cell = 0; cell < 4; cell++)
			fprintf(page, "%s</td><td>",
			        qp_say_percent(rows[i].figures[cell / 2][cell % 2]).text);
		for (int side = 0; class->samples && side < 2; side++)
			fprintf(page, "<div class='%c' style='width:%.1f%%'></div>", 'a' + side,
			        100 * rows[i].figures[1][side]);
		fputs("</td></tr>\n", page);
	}
	fputs("</table></div></section>\n", page);
	free(rows);
}

static void put_confusions(struct qp_ab_report *report)
{
	FILE *page = report->out;
	const struct qp_commonest commonest =
		qp_confusions_commonest(&report->comparison->confusions);

	if (!commonest.count)
		return;
	fputs("<section><h2>Commonest confusions</h2>\n<table class='narrow'>\n<tr><th>True "
	      "class</th>"
	      "<th>Taken for</th><th class='a'>By A</th><th class='b'>By B</th></tr>\n",
	      page);
	for (size_t i = 0; i < commonest.count; i++) {
		const uint64_t *counts = commonest.list[i].counts;

		fputs("<tr><td>", page);
		put_class(report, commonest.list[i].truth);
		fputs("</td><td>", page);
		put_class(report, commonest.list[i].answer);
		fprintf(page, "</td><td>%" PRIu64 "</td><td class='%s'>%" PRIu64 "</td></tr>\n",
		        counts[0], tone((double)counts[0] - (double)counts[1]), counts[1]);
	}
	fputs("</table></section>\n", page);
}

void qp_put_picture(struct qp_ab_report *report, const struct qplug_pixels *pixels)
{
	char *png = NULL;
	size_t bytes = 0;
	FILE *file = open_memstream(&png, &bytes);
	enum qplug_status status =
		file ? qplug_pixels_write_png(pixels, file, NULL) : QPLUG_ERROR_SYSTEM;
	bool whole = file && !ferror(file);

	if (file && fclose(file))
		whole = false;

	char *text =
		whole && png && !status ? calloc(BASE64_ENCODE_RAW_LENGTH(bytes) + 1, 1) : NULL;

	if (text) {
		base64_encode_raw(text, bytes, (const uint8_t *)png);
		fprintf(report->out, "data:image/png;base64,%s", text);
	}
	report->lacked_memory |= !text && status != QPLUG_ERROR_UNSUPPORTED;
	free(text);
	free(png);
}

static const char *mark(const struct qp_example *example, int side)
{
	if (example->truth == QPLUG_NO_CLASS)
		return "";
	return example->outcome.classes[side] == example->truth ? "right" : "wrong";
}

static void put_example(struct qp_ab_report *report, const struct qp_example *example)
{
	FILE *page = report->out;
	const char *other_output = qp_lone_disagreement(report, example);

	fputs("<figure>", page);
	if (example->thumbnail.data) {
		fputs("<img alt='' src='", page);
		qp_put_picture(report, &example->thumbnail);
		fputs("'>", page);
	}
	fputs("<figcaption><b>", page);
	if (example->truth != QPLUG_NO_CLASS)
		put_class(report, example->truth);
	else
		fprintf(page, "Off by %.4g", example->outcome.difference);
	fputs("</b>", page);
	for (int side = 0; side < 2; side++) {
		if (example->outcome.classes[side] == QPLUG_NO_CLASS && !example->findings[side])
			continue;
		fprintf(page, "<br><b class='%c'>%c</b> <span class='%s'>", 'a' + side, 'A' + side,
		        mark(example, side));
		if (example->findings[side])
			qp_put_text(report, example->findings[side]);
		else
			put_class(report, example->outcome.classes[side]);
		fputs(example->outcome.tied[side] ? " (tie)</span>" : "</span>", page);
	}
	if (other_output) {
		fputs("<br>Differs in ", page);
		qp_put_text(report, other_output);
	}
	fputs("<small>", page);
	qp_put_text(report, example->name);
	fputs("</small></figcaption></figure>\n", page);
}

static const char *legend(const struct qp_ab_report *report)
{
	if (!report->comparison->of_boxes)
		return "those with the largest difference in an output first.";
	return report->summary.labelled
	               ? "the largest changes first. True boxes are dashed, right ones green and "
	                 "wrong ones red."
	               : "the largest differences first. Boxes that only one model has are yellow.";
}

static void put_gallery(struct qp_ab_report *report, enum qp_gallery gallery)
{
	FILE *page = report->out;
	const struct qp_examples *examples = &report->comparison->galleries[gallery];
	const char *title = qp_gallery_title(report, gallery);
	const bool boxes = report->comparison->of_boxes;
	const size_t shown =
		boxes && examples->count > SCENES_SHOWN ? SCENES_SHOWN : examples->count;

	if (!title)
		return;
	fprintf(page,
	        "<section><h2>%s</h2>\n<p class='dim'>%zu of %" PRIu64
	        ", %s</p>\n<div class='gallery%s'>\n",
	        title, shown, examples->total, legend(report), boxes ? " scenes" : "");
	for (size_t i = 0; i < shown; i++)
		if (boxes)
			qp_put_scene(report, &examples->list[i],
			             qp_say("p%u-%zu", gallery, i).text);
		else
			put_example(report, &examples->list[i]);
	fputs("</div></section>\n", page);
}

void qp_write_html(struct qp_ab_report *report)
{
	fputs(qp_page_head, report->out);
	put_headline(report);
	put_rules(report);
	put_cards(report);
	put_gallery(report, QP_LOSSES);
	if (report->summary.labelled && !report->comparison->of_clips) {
		put_classes(report);
		put_confusions(report);
	}
	put_plots(report);
	for (enum qp_gallery gallery = QP_LOSSES + 1; gallery < QP_GALLERIES; gallery++)
		put_gallery(report, gallery);
	fputs("</body>\n</html>\n", report->out);
}
