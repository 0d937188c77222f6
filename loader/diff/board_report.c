/* Where a board first goes wrong, and why it might, told in text or JSON. */
#include "loader/diff/board.h"
#include "loader/diff/words.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

enum {
	MAX_SKIPPED_SHOWN = 8
};

struct board_report {
	const struct qplug_board *board;
	const struct qp_node *nodes;
	size_t first; /* the node that differs first, or QP_NO_NODE; the rest is about that */
	const struct qp_tensor_outcome *outcome;
	bool is_input;  /* or a reshape of one */
	bool explained; /* It is the same with the other arithmetic. */
	FILE *out;
};

static const struct qp_tensor_outcome *outcome_of(const struct board_report *report, size_t n)
{
	return &report->board->tensors[n].outcomes[QP_OWN];
}

static double size_of(const struct qp_mismatch *mismatch)
{
	return fabs(mismatch->found - mismatch->expected);
}

static uint32_t coordinate(const struct qplug_tensor *tensor, size_t element, uint32_t axis)
{
	for (uint32_t later = axis + 1; later < tensor->rank; later++)
		element /= tensor->shape[later];
	return (uint32_t)(element % tensor->shape[axis]);
}

static struct qp_phrase say_mismatch(const struct board_report *report,
                                     const struct qp_mismatch *mismatch)
{
	const struct qplug_tensor *tensor = &report->nodes[report->first].tensor;
	const int digits = qplug_type_is_float(tensor->type) ? 9 : 19;
	struct qp_phrase place = { "" };

	for (uint32_t axis = 0; axis < tensor->rank; axis++)
		place = qp_say("%s%s%u", place.text, axis ? ", " : "",
		               coordinate(tensor, mismatch->element, axis));
	place = qp_say("[%s], element %zu", place.text, mismatch->element);
	if (report->board->samples > 1)
		place = qp_say("%s of sample %" PRIu64, place.text, mismatch->sample);
	return qp_say("%s: the board has %.*g, expected %.*g", place.text, digits, mismatch->found,
	              digits, mismatch->expected);
}

/* Whether only the last of several samples was compared. */
static bool lacks_earlier_samples(const struct qplug_board *board, size_t n)
{
	return board->samples > 1 && qp_holds_last_sample(board, &board->tensors[n].file);
}

/*
 * What is known of that node's bytes, as its own or as those of its reshape, in the sample that
 * differs first. NULL if they were not compared.
 */
static const struct qp_tensor_outcome *find_compared(const struct board_report *report, size_t read)
{
	const struct qplug_board *board = report->board;
	const bool is_last = report->outcome->first.sample + 1 == board->samples;

	for (size_t n = 0; n < board->nodes->count; n++)
		if (report->nodes[n].holder == report->nodes[read].holder &&
		    outcome_of(report, n)->compared &&
		    (is_last || !lacks_earlier_samples(board, n)))
			return outcome_of(report, n);
	return NULL;
}

static struct qp_phrase say_source(const struct board_report *report)
{
	const struct qp_node *node = &report->nodes[report->first];

	if (report->is_input)
		return qp_say("The board was given other values, so the fault lies in how it "
		              "prepares its input, and not in the model.");
	if (!report->board->nodes->has_edges)
		return qp_say(
			"The fault lies there, or in an earlier tensor that was not compared.");
	for (size_t i = 0; i < node->read_count; i++) {
		const struct qp_tensor_outcome *read = find_compared(report, node->reads[i]);

		if (!read || read->largest_rounding > 0)
			return qp_say(
				"It reads tensor %d, which was %s, so the fault may lie earlier.",
				report->nodes[node->reads[i]].index,
				read ? "printed with too few digits to be exact" : "not compared");
	}
	if (lacks_earlier_samples(report->board, report->first))
		return qp_say("The model has state, so the fault may lie in an earlier sample.");
	if (!node->read_count)
		return qp_say("It reads only state, so the fault lies in what was stored there.");
	return qp_say("What it reads is the same, so the fault lies in this operator%s.",
	              report->board->nodes->info->state_bytes ? ", or in any state that it keeps"
	                                                      : "");
}

/* Most of a tensor is seldom wrong while the model's last one is right. */
static bool looks_overwritten(const struct board_report *report)
{
	const struct qp_tensor_outcome *last = outcome_of(report, report->board->nodes->count - 1);

	return last->compared && !last->differing &&
	       report->outcome->differing > report->outcome->compared / 2;
}

static struct qp_phrase say_arithmetic(const struct board_report *report)
{
	const struct qplug_board *board = report->board;
	struct qp_phrase name = qp_say("%.20s", board->nodes->info->other_arithmetic
	                                                ? board->nodes->info->other_arithmetic
	                                                : "");

	name.text[strspn(name.text, "abcdefghijklmnopqrstuvwxyz0123456789-")] = '\0';
	if (report->is_input || !*name.text)
		return (struct qp_phrase){ "" };
	if (board->arithmetic_count == 1)
		return qp_say("Give the .tflite file to see whether --arithmetic %s explains it.",
		              name.text);
	if (!report->explained)
		return qp_say("--arithmetic %s does not explain it.", name.text);

	const size_t remaining = qp_first_difference(board, QP_OTHER);

	if (remaining == QP_NO_NODE)
		return qp_say("--arithmetic %s explains it: with that, every tensor is the same.",
		              name.text);
	return qp_say("--arithmetic %s explains this tensor, but with that, tensor %d differs.",
	              name.text, report->nodes[remaining].index);
}

static void print_difference(const struct board_report *report)
{
	const struct qp_node *node = &report->nodes[report->first];
	const struct qp_tensor_outcome *outcome = report->outcome;
	const struct qp_phrase arithmetic = say_arithmetic(report);
	FILE *out = report->out;

	fprintf(out, "The first difference is in %s, tensor %d (%s).\n", qp_say_operator(node).text,
	        node->index, qp_say_form(&node->tensor).text);
	fprintf(out, "  %" PRIu64 " of %" PRIu64 " values %s, by at most %.9g", outcome->differing,
	        outcome->compared, outcome->differing == 1 ? "differs" : "differ",
	        size_of(&outcome->largest));
	if (node->tensor.scale > 0)
		fprintf(out, " (%.4g as a real value)",
		        size_of(&outcome->largest) * node->tensor.scale);
	fprintf(out, ".\n  First at %s.\n", say_mismatch(report, &outcome->first).text);
	if (size_of(&outcome->largest) != size_of(&outcome->first))
		fprintf(out, "  Largest at %s.\n", say_mismatch(report, &outcome->largest).text);
	fprintf(out, "%s\n", say_source(report).text);
	if (looks_overwritten(report))
		fputs("But the model's last tensor is the same, so this one may have been "
		      "overwritten before it was saved.\n",
		      out);
	if (outcome->by_128 == outcome->compared)
		fputs("Every value is off by 128, as when int8 and uint8 are mixed up.\n", out);
	if (*arithmetic.text)
		fprintf(out, "%s\n", arithmetic.text);
}

static void print_skipped(const struct board_report *report)
{
	const struct qplug_board *board = report->board;
	size_t shown = 0;

	fprintf(report->out, "Not compared, since they are %s: ",
	        board->nodes->has_edges
	                ? "constants, state, or tensors that the plugin does not keep"
	                : "constants, inputs or reshapes, which a plugin this old does not list");
	for (int index = 0; index < QPLUG_MAX_MODEL_TENSORS && shown < MAX_SKIPPED_SHOWN; index++)
		if (board->skipped[index])
			fprintf(report->out, "%s%d", shown++ ? ", " : "", index);
	if (board->skipped_count > shown)
		fprintf(report->out, " and %zu more", board->skipped_count - shown);
	fputs(".\n", report->out);
}

static void write_text(const struct board_report *report)
{
	const struct qplug_board *board = report->board;
	FILE *out = report->out;
	const bool differs = report->first != QP_NO_NODE;
	size_t visible = 0;
	double rounding = 0;
	bool only_last = false;

	if (differs)
		fprintf(out, "%8s %6s  %-18s %10s %10s  %s\n", "operator", "tensor", "kind",
		        "values", "differ", "by at most");
	for (size_t n = 0; n < board->nodes->count; n++) {
		const struct qp_node *node = &report->nodes[n];
		const struct qp_tensor_outcome *outcome = &board->tensors[n].outcomes[QP_OWN];

		visible += qp_node_is_visible(node) && node->index >= 0;
		rounding = fmax(rounding, outcome->largest_rounding);
		only_last |= lacks_earlier_samples(board, n);
		if (differs && outcome->compared)
			fprintf(out, "%8s %6d  %-18.18s %10" PRIu64 " %10" PRIu64 "  %10.4g\n",
			        qp_say_index(node->operator_index).text, node->index,
			        qp_say_kind(node).text, outcome->compared, outcome->differing,
			        size_of(&outcome->largest));
	}
	fprintf(out, "%sCompared %zu of the model's %s, on %s.\n", differs ? "\n" : "",
	        board->file_count, qp_say_count(visible, "tensor").text,
	        qp_say_count(board->samples, "sample").text);
	if (only_last)
		fputs("A file with one sample was taken for the last.\n", out);
	if (board->skipped_count)
		print_skipped(report);
	if (differs)
		print_difference(report);
	else if (rounding > 0)
		fprintf(out,
		        "Those that were compared are the same, as far as the printed digits tell. "
		        "They lie up to %.2g apart.\n",
		        rounding);
	else
		fputs("Those that were compared are the same.\n", out);
}

static json_t *raw_json(const struct qplug_tensor *tensor, double value)
{
	return qplug_type_is_float(tensor->type) || fabs(value) >= 0x1p63
	               ? qp_json_number(value)
	               : json_integer((json_int_t)value);
}

static json_t *mismatch_json(const struct qplug_tensor *tensor, const struct qp_mismatch *mismatch)
{
	json_t *at = json_array();

	for (uint32_t axis = 0; axis < tensor->rank; axis++)
		qp_json_append(&at, json_integer(coordinate(tensor, mismatch->element, axis)));
	return json_pack("{so so so so so}", "sample", qp_json_count(mismatch->sample), "element",
	                 qp_json_count(mismatch->element), "at", at, "expected",
	                 raw_json(tensor, mismatch->expected), "found",
	                 raw_json(tensor, mismatch->found));
}

static json_t *tensor_json(const struct board_report *report, size_t n)
{
	const struct qp_node *node = &report->nodes[n];
	const struct qp_tensor_outcome *outcome = outcome_of(report, n);
	json_t *json = qp_json_layer(node, node);

	qp_json_set(&json, "file",
	            qp_text_json(report->board->tensors[n].file.path, QP_MEND_ESCAPE));
	qp_json_set(&json, "values", qp_json_count(outcome->compared));
	qp_json_set(&json, "differing", qp_json_count(outcome->differing));
	qp_json_set(&json, "largest_difference",
	            raw_json(&node->tensor, size_of(&outcome->largest)));
	if (outcome->differing) {
		qp_json_set(&json, "first", mismatch_json(&node->tensor, &outcome->first));
		qp_json_set(&json, "largest", mismatch_json(&node->tensor, &outcome->largest));
	}
	return json;
}

/* False for lack of memory. */
static bool write_json(const struct board_report *report)
{
	const struct qplug_board *board = report->board;
	bool written = true;

	for (size_t n = 0; written && n < board->nodes->count; n++)
		if (outcome_of(report, n)->compared)
			written = qp_write_json_line(report->out, tensor_json(report, n),
			                             FLT_DECIMAL_DIG);

	json_t *line = report->first != QP_NO_NODE ? tensor_json(report, report->first)
	                                           : json_pack("{sn sn}", "operator", "tensor");
	json_t *skipped = json_array();

	for (int index = 0; index < QPLUG_MAX_MODEL_TENSORS; index++)
		if (board->skipped[index])
			qp_json_append(&skipped, json_integer(index));
	qp_json_set(&line, "input", json_boolean(report->is_input));
	qp_json_set(&line, "explained_by",
	            report->explained ? json_string(board->nodes->info->other_arithmetic)
	                              : json_null());
	qp_json_set(&line, "samples", qp_json_count(board->samples));
	qp_json_set(&line, "compared", qp_json_count(board->file_count));
	qp_json_set(&line, "skipped", skipped);
	return qp_write_json_line(report->out, line, FLT_DECIMAL_DIG) && written;
}

enum qplug_status qplug_board_report(const struct qplug_board *board,
                                     enum qplug_report_format format, FILE *stream,
                                     struct qplug_error *error)
{
	struct board_report report = { board, board->nodes->list,
		                       qp_first_difference(board, QP_OWN), .out = stream };
	const enum qplug_status status = qp_board_check_samples(board, error);
	bool written = true;

	if (status)
		return status;
	if (format != QPLUG_REPORT_TEXT && format != QPLUG_REPORT_JSON)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "a board's report is text or JSON");
	if (report.first != QP_NO_NODE) {
		report.outcome = outcome_of(&report, report.first);
		report.is_input = report.nodes[report.first].moment == 0;
		report.explained = board->arithmetic_count == 2 &&
		                   board->nodes->info->other_arithmetic &&
		                   !board->tensors[report.first].outcomes[QP_OTHER].differing;
	}

	locale_t before = qp_enter_plain_locale();

	if (!before)
		return QP_NO_MEMORY(error, NULL);
	if (format == QPLUG_REPORT_JSON)
		written = write_json(&report);
	else
		write_text(&report);
	qp_leave_plain_locale(before);
	return written ? QPLUG_OK : QP_NO_MEMORY(error, NULL);
}
