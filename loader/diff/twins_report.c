/* What quantization costs, told in text, JSON or HTML. */
#include "loader/diff/findings.h"
#include "loader/diff/words.h"

#include <math.h>

#define LEGEND                                                                                     \
	"SNR is the signal over the error so far. Alone is the signal over the error that this\n"  \
	"layer adds when both models give it the same inputs. Lower is worse; 6 dB is one bit."
#define FOOTNOTE "* This includes the error of layers before it that have no partner."

enum {
	MAX_NAME_BYTES = 60,
	JSON_DIGITS = 6, /* Threads add up in any order, which must not show. */
};

struct twins_report {
	const struct qplug_diff *diff;
	struct qplug_source_stats read;
	struct qp_findings found;
	FILE *out;
	bool lacked_memory;
};

static const struct qp_diff_layers *layers_of(const struct twins_report *report, int side)
{
	return &report->diff->layers[side != report->diff->reference_side];
}

/* Steps through the layers of A and then of B that are in no row. `at` starts zeroed. */
struct unpaired {
	int side;
	size_t next;
	const struct qp_node *head, *result;
};

static bool next_unpaired(const struct twins_report *report, struct unpaired *at)
{
	for (; at->side < 2; at->side++, at->next = 0) {
		const struct qp_diff_layers *layers = layers_of(report, at->side);
		const size_t *pairs =
			report->diff->pair_of_node[at->side != report->diff->reference_side];

		while (at->next < layers->count) {
			const struct qp_diff_layer *layer = &layers->list[at->next++];

			at->head = &layers->nodes.list[layer->head];
			at->result = &layers->nodes.list[layer->result];
			if (pairs[layer->result] == QP_NO_NODE)
				return true;
		}
	}
	return false;
}

static struct qp_phrase say_decibels(double value)
{
	if (isnan(value))
		return qp_say("-");
	return value == INFINITY ? qp_say("exact") : qp_say("%.1f dB", value);
}

static struct qp_phrase say_saturated(double share)
{
	if (isnan(share) || share == 0)
		return qp_say(share == 0 ? "0" : "-");
	return share < 0.0001 ? qp_say("<0.01%%") : qp_say("%.2f%%", 100 * share);
}

static struct qp_phrase say_setting(const struct twins_report *report)
{
	const int reference = report->diff->reference_side;
	struct qp_phrase samples = qp_say_count(report->diff->samples, "sample");

	if (report->read.dropped)
		samples = qp_say("%s, without %s", samples.text,
		                 qp_say_count(report->read.dropped, "bad input").text);
	return qp_say(
		"%s. %c is measured against %c, and the numbers of operators and tensors are %c's.",
		samples.text, 'B' - reference, 'A' + reference, 'B' - reference);
}

/* Empty if each model prepared its own inputs. */
static struct qp_phrase say_inputs(const struct twins_report *report)
{
	const enum qplug_diff_inputs inputs = report->diff->options.inputs;
	const int given = inputs == QPLUG_INPUTS_OF_B;

	if (inputs != QPLUG_INPUTS_OF_BOTH)
		return qp_say("%c took the real values that %c was given.", 'B' - given,
		              'A' + given);
	if (report->read.borrowed[0] || report->read.borrowed[1])
		return qp_say_borrowing(report->read.borrowed[1]);
	return (struct qp_phrase){ "" };
}

static struct qp_phrase say_cost(const struct twins_report *report, const struct qp_layer_cost *row)
{
	struct qp_phrase cost =
		qp_say("%s, tensor %s: %s alone", qp_say_operator(row->head).text,
	               qp_say_index(row->result->index).text, say_decibels(row->alone).text);

	if (row->saturated >= 0.001)
		cost = qp_say("%s, with %s of its values saturated", cost.text,
		              say_saturated(row->saturated).text);
	if (row->spoiled)
		cost = qp_say("%s; its scale does not fit the bias of %s", cost.text,
		              qp_say_operator(row->spoiled->head).text);
	if (row->misscaled_weights)
		cost = qp_say(
			"%s; its bias was made for %.3g times the scale that its weights have",
			cost.text, row->head->bias_misfit);
	else if (row->head->bias_misfit != 0 && row->head->read_count)
		cost = qp_say(
			"%s; its bias was made for %.3g times the scale that tensor %d has",
			cost.text, row->head->bias_misfit,
			report->diff->layers[QP_QUANTIZED].nodes.list[row->head->reads[0]].index);
	return cost;
}

/* For when no layer is among the costliest. */
static struct qp_phrase say_no_cost(const struct twins_report *report)
{
	return qp_say(report->found.has_unmeasured
	                      ? "No cost can be told, since the reference gives "
	                        "NaN, infinity or only zeros"
	                      : "No paired layer adds any error");
}

/* A converter joins the names of all that it fuses with semicolons. The first says most. */
static void write_name(struct twins_report *report, const struct qp_node *node,
                       bool (*write)(FILE *out, const char *text))
{
	const char *name = node->tensor.name;
	size_t length = strcspn(name, ";");

	for (; length > MAX_NAME_BYTES || (*name & 0xc0) == 0x80; length--)
		name++;

	const struct qp_phrase shown =
		qp_say("%s%.*s", name == node->tensor.name ? "" : "...", (int)length, name);

	report->lacked_memory |= !write(report->out, shown.text);
}

static void write_text(struct twins_report *report)
{
	FILE *out = report->out;
	const char *title = "\nWith no partner:\n";

	for (int side = 0; side < 2; side++) {
		const struct qp_nodes *nodes = &layers_of(report, side)->nodes;

		fprintf(out, "%c: ", 'A' + side);
		report->lacked_memory |= !qp_write_printable(out, nodes->name);
		fprintf(out, " (%s)\n", qplug_type_name(qp_usual_type(nodes)));
	}
	fprintf(out, "%s\n%s%s\n%8s %6s  %-18s %9s %9s  %9s  name\n", say_setting(report).text,
	        say_inputs(report).text, *say_inputs(report).text ? "\n" : "", "operator", "tensor",
	        "kind", "SNR", "alone", "saturated");
	for (const struct qp_layer_cost *row = report->found.rows;
	     row < report->found.rows + report->diff->pair_count; row++) {
		fprintf(out, "%8s %6s  %-18.18s %9s %9s%c %9s  ",
		        qp_say_index(row->head->operator_index).text,
		        qp_say_index(row->result->index).text, qp_say_kind(row->head).text,
		        say_decibels(row->snr).text, say_decibels(row->alone).text,
		        row->pair->follows_unpaired ? '*' : ' ',
		        say_saturated(row->saturated).text);
		write_name(report, row->result, qp_write_printable);
		fputc('\n', out);
	}
	fprintf(out, "\n" LEGEND "\n%s", report->found.has_footnote ? FOOTNOTE "\n" : "");
	for (struct unpaired at = { 0 }; next_unpaired(report, &at); title = "") {
		fprintf(out, "%s  %c: %s, tensor %s  ", title, 'A' + at.side,
		        qp_say_operator(at.head).text, qp_say_index(at.result->index).text);
		write_name(report, at.result, qp_write_printable);
		fputc('\n', out);
	}
	if (*report->found.costliest)
		fputs("\nThe layers that cost most:\n", out);
	else
		fprintf(out, "\n%s.\n", say_no_cost(report).text);
	for (const struct qp_layer_cost *const *row = report->found.costliest; *row; row++)
		fprintf(out, "  %s\n", say_cost(report, *row).text);
}

static json_t *row_json(const struct qp_layer_cost *row)
{
	json_t *json = qp_json_layer(row->head, row->result);

	qp_json_set(
		&json, "reference",
		qp_json_layer(row->pair->heads[QP_REFERENCE], row->pair->results[QP_REFERENCE]));
	qp_json_set(&json, "snr_db", qp_json_number(row->snr));
	qp_json_set(&json, "alone_db", qp_json_number(row->alone));
	qp_json_set(&json, "rms_error", qp_json_number(row->rms_error));
	qp_json_set(&json, "saturated", qp_json_number(row->saturated));
	qp_json_set(&json, "bias_misfit",
	            qp_json_number(row->head->bias_misfit ? row->head->bias_misfit : NAN));
	qp_json_set(&json, "follows_unpaired", json_boolean(row->pair->follows_unpaired));
	return json;
}

static void write_json(struct twins_report *report)
{
	static const char *const letters[] = { "a", "b" };
	const struct qplug_diff *diff = report->diff;
	json_t *line = json_object(), *layers = json_array(), *costliest = json_array(),
	       *unpaired = json_array();

	for (size_t p = 0; p < diff->pair_count; p++)
		qp_json_append(&layers, row_json(&report->found.rows[p]));
	for (const struct qp_layer_cost *const *row = report->found.costliest; *row; row++)
		qp_json_append(&costliest, row_json(*row));
	for (struct unpaired at = { 0 }; next_unpaired(report, &at);) {
		json_t *layer = qp_json_layer(at.head, at.result);

		qp_json_set(&layer, "model", json_string(letters[at.side]));
		qp_json_append(&unpaired, layer);
	}
	qp_json_set(&line, "samples", qp_json_count(diff->samples));
	qp_json_set(&line, "dropped", qp_json_count(report->read.dropped));
	qp_json_set(&line, "reference", json_string(letters[diff->reference_side]));
	qp_json_set(&line, "inputs_of",
	            diff->options.inputs
	                    ? json_string(letters[diff->options.inputs == QPLUG_INPUTS_OF_B])
	                    : json_null());
	qp_json_set(&line, "a_borrowed_picture", json_boolean(report->read.borrowed[0]));
	qp_json_set(&line, "b_borrowed_picture", json_boolean(report->read.borrowed[1]));
	qp_json_set(&line, "costliest", costliest);
	qp_json_set(&line, "layers", layers);
	qp_json_set(&line, "unpaired", unpaired);
	report->lacked_memory = !qp_write_json_line(report->out, line, JSON_DIGITS);
}

static void put_plot(struct twins_report *report)
{
	struct qp_layer_point *points = calloc(report->diff->pair_count + 1, sizeof *points);
	size_t count = 0;

	report->lacked_memory |= !points;
	for (const struct qp_layer_cost *row = report->found.rows;
	     points && row < report->found.rows + report->diff->pair_count; row++)
		if (row->head->operator_index >= 0)
			points[count++] =
				(struct qp_layer_point){ row->head->operator_index, row->snr,
				                         row->alone, row->costly };
	fputs("<section><h2>Signal to noise, by operator</h2>\n"
	      "<p class='dim'>The <b class='a'>line</b> is the SNR so far, and a "
	      "<b class='b'>dot</b> is one layer alone. The costliest are "
	      "<b class='loss'>red</b>. Exact layers lie at the top.</p>\n",
	      report->out);
	qp_plot_layers(report->out, points, count);
	fputs("</section>\n", report->out);
	free(points);
}

static void put_table(struct twins_report *report)
{
	FILE *page = report->out;

	fputs("<section><h2>Layers</h2>\n<p class='dim'>" LEGEND
	      "</p>\n<div class='scroll'><table class='layers'>\n"
	      "<tr><th>Operator</th><th>Tensor</th><th>Kind</th><th>SNR</th>"
	      "<th>Alone</th><th>Saturated</th><th>Name</th></tr>\n",
	      page);
	for (const struct qp_layer_cost *row = report->found.rows;
	     row < report->found.rows + report->diff->pair_count; row++) {
		fprintf(page, "<tr%s><td>%s</td><td>%s</td><td>%s</td><td>%s</td><td>%s%s</td><td>",
		        row->costly ? " class='loss'" : "",
		        qp_say_index(row->head->operator_index).text,
		        qp_say_index(row->result->index).text, qp_say_kind(row->head).text,
		        say_decibels(row->snr).text, say_decibels(row->alone).text,
		        row->pair->follows_unpaired ? "*" : "");
		report->lacked_memory |=
			!qp_write_escaped(page, say_saturated(row->saturated).text);
		fputs("</td><td>", page);
		write_name(report, row->result, qp_write_escaped);
		fputs("</td></tr>\n", page);
	}
	fprintf(page, "</table></div>%s</section>\n",
	        report->found.has_footnote ? "<p class='dim'>" FOOTNOTE "</p>" : "");
}

static void write_html(struct twins_report *report)
{
	FILE *page = report->out;
	const char *title = "<section><h2>With no partner</h2>\n";
	const struct qp_phrase verdict =
		*report->found.costliest
			? qp_say("The layer that costs most is %s",
	                         qp_say_operator((*report->found.costliest)->head).text)
			: say_no_cost(report);

	fprintf(page, "%s<title>qplug diff: %s</title>\n</head>\n<body>\n<h1>%s</h1>\n",
	        qp_page_head, verdict.text, verdict.text);
	for (int side = 0; side < 2; side++) {
		const struct qp_nodes *nodes = &layers_of(report, side)->nodes;

		fprintf(page, "<p><b>%c</b> <bdi>", 'A' + side);
		report->lacked_memory |= !qp_write_escaped(page, nodes->name);
		fprintf(page, "</bdi> (%s)</p>\n", qplug_type_name(qp_usual_type(nodes)));
	}
	fprintf(page, "<p class='dim'>%s %s</p>\n<div class='row'>\n", say_setting(report).text,
	        say_inputs(report).text);
	put_plot(report);
	fputs("<section><h2>The layers that cost most</h2>\n<ol>\n", page);
	for (const struct qp_layer_cost *const *row = report->found.costliest; *row; row++) {
		fprintf(page, "<li><p>%s<small>", say_cost(report, *row).text);
		write_name(report, (*row)->result, qp_write_escaped);
		fputs("</small></p></li>\n", page);
	}
	fputs("</ol></section>\n</div>\n", page);
	put_table(report);
	for (struct unpaired at = { 0 }; next_unpaired(report, &at); title = "") {
		fprintf(page, "%s<p><b>%c</b> %s, tensor %s <bdi class='dim'>", title,
		        'A' + at.side, qp_say_operator(at.head).text,
		        qp_say_index(at.result->index).text);
		write_name(report, at.result, qp_write_escaped);
		fputs("</bdi></p>\n", page);
	}
	fprintf(page, "%s</body>\n</html>\n", *title ? "" : "</section>\n");
}

enum qplug_status qplug_diff_report(const struct qplug_diff *diff,
                                    const struct qplug_source *source,
                                    enum qplug_report_format format, FILE *stream,
                                    struct qplug_error *error)
{
	static void (*const writers[])(struct twins_report *) = {
		[QPLUG_REPORT_TEXT] = write_text,
		[QPLUG_REPORT_JSON] = write_json,
		[QPLUG_REPORT_HTML] = write_html,
	};
	struct twins_report report = { diff, .out = stream };

	if (format >= sizeof writers / sizeof *writers)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL, "there is no report format %u",
		               format);
	if (!diff->samples)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "there are no samples to compare");

	const enum qplug_status status = qp_check_kinship(diff, error);

	if (status)
		return status;
	if (source)
		report.read = *qplug_source_stats(source);

	locale_t before = qp_find_costs(diff, &report.found) ? qp_enter_plain_locale() : NULL;

	if (before) {
		writers[format](&report);
		qp_leave_plain_locale(before);
	}
	free(report.found.rows);
	return !before || report.lacked_memory ? QP_NO_MEMORY(error, NULL) : QPLUG_OK;
}
