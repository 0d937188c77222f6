/*
 * A model can take less time than jansson needs to build one line, so each piece of text is
 * encoded once and lines are joined from the pieces.
 */
#include "loader/cli/output/answers.h"

#include <internal/output_kind.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
	TOP_IN_JSON = 5,
	TOP_FOR_PEOPLE = 3,
	VALUES_FOR_PEOPLE = 8,
	PLUGIN_DIGITS = 12,
};

/* For an output whose kind finds things. The text is made when first needed. */
struct output_texts {
	const struct qplug_kind_traits *kind;
	struct qplug_score *found;
	char **names;
	size_t count;         /* of both */
	char scores[256][24]; /* by raw value, where each byte is a score */
};

struct qp_answer_texts {
	const struct qplug_model_info *info;
	bool json;
	struct qplug_threshold threshold;
	const char *sha256;
	size_t main_output, output_count;
	const struct qplug_sample *source; /* of the outputs being printed */
	struct output_texts outputs[];
};

struct qp_answer_texts *qp_answer_texts_open(const struct qplug_model *model, bool json,
                                             struct qplug_threshold threshold)
{
	const struct qplug_model_info *info = qplug_model_info(model);
	struct qp_answer_texts *texts = qp_allocated(
		calloc(1, sizeof *texts + info->output_count * sizeof *texts->outputs));

	texts->info = info;
	texts->json = json;
	texts->threshold = threshold;
	texts->main_output = qplug_main_output(info);
	texts->output_count = info->output_count;
	if (texts->json)
		texts->sha256 = qplug_file_sha256(qplug_model_file(model));
	for (size_t i = 0; i < info->output_count; i++) {
		struct output_texts *output = &texts->outputs[i];

		output->kind = qplug_kind_traits(info->outputs[i].kind);
		if (!output->kind->item)
			continue;
		output->count = info->outputs[i].detector
		                        ? info->outputs[i].detector->class_count
		                        : MAX(info->outputs[i].elements, TOP_IN_JSON);
		output->found = qp_allocated(calloc(output->count, sizeof *output->found));
		output->names = qp_allocated(calloc(output->count, sizeof(char *)));
	}
	if (texts->threshold.set && !texts->outputs[texts->main_output].kind->item)
		qp_note("--threshold does nothing, since the outputs of %s are plain values",
		        info->name);
	return texts;
}

void qp_put_integer(int64_t value)
{
	char digits[20];
	size_t count = 0;

	if (value < 0)
		putchar_unlocked('-');
	for (uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value; rest || !count;
	     rest /= 10)
		digits[count++] = (char)('0' + rest % 10);
	while (count)
		putchar_unlocked(digits[--count]);
}

char *qp_open_json_string(const char *text)
{
	json_t *string = qp_json_text(text);
	char *encoded = qp_allocated(json_dumps(string, JSON_ENCODE_ANY));

	json_decref(string);
	encoded[strlen(encoded) - 1] = '\0';
	return encoded;
}

/* All of a class's entry that comes before its score. */
static char *describe_class(const struct qp_answer_texts *texts, const char *item,
                            const struct qplug_score *class)
{
	if (!class->label)
		return texts->json ? qp_text("{\"index\": %zu, \"label\": null, \"score\": ",
		                             class->index)
		                   : qp_text("%s %zu ", item, class->index);

	char *label = texts->json ? qp_open_json_string(class->label) : qp_printable(class->label);
	char *text =
		texts->json ? qp_text("{\"index\": %zu, \"label\": %s\", \"score\": ", class->index,
	                              label)
			    : qp_text("%s ", label);
	free(label);
	return text;
}

/* Nine digits tell any two floats apart. JSON has no infinity or NaN. */
static void format_real(char text[static 24], double value, bool json)
{
	if (json && !isfinite(value))
		memcpy(text, "null", sizeof "null");
	else
		snprintf(text, 24, json ? "%.9g" : "%.4g", value);
}

static void put_finding(struct qp_answer_texts *texts, const struct qplug_buffer *sample,
                        size_t number, const struct qplug_score *found)
{
	const struct qplug_tensor *tensor = &texts->info->outputs[number];
	struct output_texts *output = &texts->outputs[number];
	const bool narrow =
		tensor->bytes == tensor->elements && tensor->elements > 1 && !tensor->detector;
	char *score =
		output->scores[narrow ? ((const uint8_t *)sample[number].data)[found->index] : 0];
	char **name = &output->names[found->index];

	if (!*name)
		*name = describe_class(texts, output->kind->item, found);
	if (!narrow || !*score) {
		if (texts->json || fabs(found->score) >= 1e6)
			format_real(score, found->score, texts->json);
		else
			snprintf(score, sizeof *output->scores, "%.2f", found->score);
	}
	qp_put(*name);
	qp_put(score);
}

/* Decodes the best few, and any more that pass. Gives how many to show. */
static size_t decode(struct qp_answer_texts *texts, const struct qplug_buffer *sample,
                     size_t number, struct qplug_findings *findings)
{
	const struct output_texts *output = &texts->outputs[number];
	/* A program gets the best few even if they do not pass, unless it named the threshold. */
	const bool only_passed =
		texts->threshold.set || (!texts->json && !isnan(output->kind->threshold));

	*findings =
		(struct qplug_findings){ output->found, texts->json ? TOP_IN_JSON : TOP_FOR_PEOPLE,
		                         .threshold = texts->threshold };
	qplug_decode(texts->info, sample, number, findings);
	if (findings->passed > findings->count) {
		findings->capacity = MIN(findings->passed, output->count);
		qplug_decode(texts->info, sample, number, findings);
	}
	return only_passed ? findings->passed : findings->count;
}

static void put_top(struct qp_answer_texts *texts, const struct qplug_buffer *sample, size_t number)
{
	struct qplug_findings findings;
	const size_t shown = decode(texts, sample, number, &findings);

	for (size_t i = 0; i < shown; i++) {
		if (i)
			qp_put(", ");
		put_finding(texts, sample, number, &findings.scores[i]);
		if (i < findings.tied)
			qp_put(texts->json ? ", \"tied\": true" : " (tie)");
		if (texts->json && i < findings.passed)
			qp_put(", \"passed\": true");
		if (texts->json)
			putchar_unlocked('}');
	}
	if (!shown && !texts->json) {
		qp_put("none (best: ");
		put_finding(texts, sample, number, findings.scores);
		putchar_unlocked(')');
	}
}

static void put_boxes(struct qp_answer_texts *texts, const struct qplug_buffer *sample,
                      size_t number)
{
	struct qplug_score scores[QPLUG_MAX_BOXES];
	struct qplug_box boxes[QPLUG_MAX_BOXES];
	struct qplug_findings findings = { scores,
		                           QPLUG_MAX_BOXES,
		                           texts->threshold,
		                           boxes,
		                           .width = texts->source->width,
		                           .height = texts->source->height };

	qplug_decode(texts->info, sample, number, &findings);
	for (size_t i = 0; i < findings.count; i++) {
		qp_put(i ? ", " : "");
		put_finding(texts, sample, number, &scores[i]);
		printf(texts->json ? ", \"box\": [%.10g, %.10g, %.10g, %.10g]}"
		                   : " at %.0f,%.0f %.0fx%.0f",
		       boxes[i].x, boxes[i].y, boxes[i].width, boxes[i].height);
	}
	if (!findings.count && !texts->json)
		qp_put("no boxes");
}

static void put_raw_value(const struct qplug_tensor *tensor, const uint8_t *data, size_t index)
{
	char text[24];

	if (qplug_type_is_float(tensor->type)) {
		format_real(text, qplug_tensor_value(tensor, data, index), true);
		qp_put(text);
	} else {
		qp_put_integer(qplug_integer_load(tensor->type, data, index));
	}
}

static void put_json(struct qp_answer_texts *texts, const struct qplug_buffer *sample)
{
	qp_put(", \"plugin\": \"");
	fwrite_unlocked(texts->sha256, 1, PLUGIN_DIGITS, stdout);
	qp_put("\", \"outputs\": [");
	for (size_t i = 0; i < texts->info->output_count; i++) {
		const struct qplug_tensor *tensor = &texts->info->outputs[i];
		const uint8_t *data = sample[i].data;

		qp_put(i ? ", [" : "[");
		for (size_t j = 0; j < tensor->elements; j++) {
			if (j) {
				putchar_unlocked(',');
				putchar_unlocked(' ');
			}
			put_raw_value(tensor, data, j);
		}
		putchar_unlocked(']');
	}
	if (texts->info->outputs[texts->main_output].detector) {
		qp_put("], \"boxes\": [");
		put_boxes(texts, sample, texts->main_output);
	} else if (texts->outputs[texts->main_output].kind->item) {
		qp_put("], \"top\": [");
		put_top(texts, sample, texts->main_output);
	}
	qp_put("]}\n");
}

static void put_real_values(const struct qplug_tensor *tensor, const uint8_t *data)
{
	char text[24];

	for (size_t i = 0; i < tensor->elements && i < VALUES_FOR_PEOPLE; i++) {
		if (tensor->scale == 0 && !qplug_type_is_float(tensor->type)) {
			qp_put(i ? " " : "");
			put_raw_value(tensor, data, i);
		} else {
			format_real(text, qplug_tensor_value(tensor, data, i), false);
			qp_put(i ? " " : "");
			qp_put(text);
		}
	}
	if (tensor->elements > VALUES_FOR_PEOPLE)
		printf(" ... (%zu values)", tensor->elements);
}

static void put_for_people(struct qp_answer_texts *texts, const struct qplug_buffer *sample)
{
	for (size_t i = 0, shown = 0; i < texts->info->output_count; i++) {
		if (qp_is_detector_part(texts->info, i))
			continue;
		qp_put(shown++ ? "; " : ": ");
		if (texts->info->outputs[i].detector)
			put_boxes(texts, sample, i);
		else if (texts->outputs[i].kind->item)
			put_top(texts, sample, i);
		else
			put_real_values(&texts->info->outputs[i], sample[i].data);
	}
	putchar_unlocked('\n');
}

void qp_put_answer(struct qp_answer_texts *texts, const struct qplug_sample *source,
                   const struct qplug_buffer *outputs)
{
	texts->source = source;
	(texts->json ? put_json : put_for_people)(texts, outputs);
}

void qp_answer_texts_close(struct qp_answer_texts *texts)
{
	if (!texts)
		return;
	for (struct output_texts *output = texts->outputs;
	     output < texts->outputs + texts->output_count; output++) {
		for (size_t i = 0; i < output->count; i++)
			free(output->names[i]);
		free(output->names);
		free(output->found);
	}
	free(texts);
}
