/*
 * A model can take less time than jansson needs to build one line, so each piece of text is
 * encoded once and lines are joined from the pieces.
 */
#include "loader/cli/output/results.h"

#include "loader/source/buffers.h"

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

struct qp_result_texts {
	const struct qplug_model_info *info;
	uint64_t version;
	bool json;
	struct qplug_threshold threshold;
	const char *sha256;
	size_t main_output, output_count;
	struct qplug_buffer sample[QPLUG_ABI_MAX_BINDINGS]; /* the one being printed */
	const struct qplug_sample *source;                  /* and where it came from */
	struct output_texts outputs[];
};

static struct qp_result_texts *open_texts(const struct qplug_model *model,
                                          const struct qp_results *results)
{
	const struct qplug_model_info *info = qplug_model_info(model);
	struct qp_result_texts *texts = qp_allocated(
		calloc(1, sizeof *texts + info->output_count * sizeof *texts->outputs));

	texts->info = info;
	texts->json = results->json;
	texts->threshold = results->threshold;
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

static void put(const char *text)
{
	fputs_unlocked(text, stdout);
}

static void put_integer(int64_t value)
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

/* With its opening quote, and without the closing one. */
static char *open_json_string(const char *text)
{
	json_t *string = qp_json_text(text);
	char *encoded = qp_allocated(json_dumps(string, JSON_ENCODE_ANY));

	json_decref(string);
	encoded[strlen(encoded) - 1] = '\0';
	return encoded;
}

/* All of a class's entry that comes before its score. */
static char *describe_class(const struct qp_result_texts *texts, const char *item,
                            const struct qplug_score *class)
{
	if (!class->label)
		return texts->json ? qp_text("{\"index\": %zu, \"label\": null, \"score\": ",
		                             class->index)
		                   : qp_text("%s %zu ", item, class->index);

	char *label = texts->json ? open_json_string(class->label) : qp_printable(class->label);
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

static void put_finding(struct qp_result_texts *texts, const struct qplug_buffer *sample,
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
		if (texts->json)
			format_real(score, found->score, true);
		else
			snprintf(score, sizeof *output->scores, "%.2f", found->score);
	}
	put(*name);
	put(score);
}

/* Decodes the best few, and any more that pass. Gives how many to show. */
static size_t decode(struct qp_result_texts *texts, const struct qplug_buffer *sample,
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

static void put_top(struct qp_result_texts *texts, const struct qplug_buffer *sample, size_t number)
{
	struct qplug_findings findings;
	const size_t shown = decode(texts, sample, number, &findings);

	for (size_t i = 0; i < shown; i++) {
		if (i)
			put(", ");
		put_finding(texts, sample, number, &findings.scores[i]);
		if (i < findings.tied)
			put(texts->json ? ", \"tied\": true" : " (tie)");
		if (texts->json && i < findings.passed)
			put(", \"passed\": true");
		if (texts->json)
			putchar_unlocked('}');
	}
	if (!shown && !texts->json) {
		put("none (best: ");
		put_finding(texts, sample, number, findings.scores);
		putchar_unlocked(')');
	}
}

static void put_boxes(struct qp_result_texts *texts, const struct qplug_buffer *sample,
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
		put(i ? ", " : "");
		put_finding(texts, sample, number, &scores[i]);
		printf(texts->json ? ", \"box\": [%.10g, %.10g, %.10g, %.10g]}"
		                   : " at %.0f,%.0f %.0fx%.0f",
		       boxes[i].x, boxes[i].y, boxes[i].width, boxes[i].height);
	}
	if (!findings.count && !texts->json)
		put("no boxes");
}

static void put_raw_value(const struct qplug_tensor *tensor, const uint8_t *data, size_t index)
{
	char text[24];

	if (qplug_type_is_float(tensor->type)) {
		format_real(text, qplug_tensor_value(tensor, data, index), true);
		put(text);
	} else {
		put_integer(qplug_integer_load(tensor->type, data, index));
	}
}

static void put_json(struct qp_result_texts *texts, const struct qplug_buffer *sample)
{
	put(", \"plugin\": \"");
	fwrite_unlocked(texts->sha256, 1, PLUGIN_DIGITS, stdout);
	put("\", \"outputs\": [");
	for (size_t i = 0; i < texts->info->output_count; i++) {
		const struct qplug_tensor *tensor = &texts->info->outputs[i];
		const uint8_t *data = sample[i].data;

		put(i ? ", [" : "[");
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
		put("], \"boxes\": [");
		put_boxes(texts, sample, texts->main_output);
	} else if (texts->outputs[texts->main_output].kind->item) {
		put("], \"top\": [");
		put_top(texts, sample, texts->main_output);
	}
	put("]}\n");
}

static void put_real_values(const struct qplug_tensor *tensor, const uint8_t *data)
{
	char text[24];

	for (size_t i = 0; i < tensor->elements && i < VALUES_FOR_PEOPLE; i++) {
		if (tensor->scale == 0 && !qplug_type_is_float(tensor->type)) {
			put(i ? " " : "");
			put_raw_value(tensor, data, i);
		} else {
			format_real(text, qplug_tensor_value(tensor, data, i), false);
			put(i ? " " : "");
			put(text);
		}
	}
	if (tensor->elements > VALUES_FOR_PEOPLE)
		printf(" ... (%zu values)", tensor->elements);
}

static void put_for_people(struct qp_result_texts *texts, const struct qplug_buffer *sample)
{
	for (size_t i = 0, shown = 0; i < texts->info->output_count; i++) {
		if (qp_is_detector_part(texts->info, i))
			continue;
		put(shown++ ? "; " : ": ");
		if (texts->info->outputs[i].detector)
			put_boxes(texts, sample, i);
		else if (texts->outputs[i].kind->item)
			put_top(texts, sample, i);
		else
			put_real_values(&texts->info->outputs[i], sample[i].data);
	}
	putchar_unlocked('\n');
}

static void put_time(const struct qplug_sample *sample, bool json)
{
	put(json ? ", \"time\": " : " at ");
	if (!sample->time_text) {
		/* A count of microseconds since 1970 has 16 digits. */
		printf(fabs(sample->time) < 1e9 ? "%.15g" : "%.16g", sample->time);
		return;
	}

	char *text = json ? open_json_string(sample->time_text) : qp_printable(sample->time_text);

	put(text);
	put(json ? "\"" : "");
	free(text);
}

static void end_file(struct qp_results *results)
{
	/* The word may lie beyond a fault. */
	if (results->uneventful && results->read->broken == results->broken_before) {
		qp_print_text(stdout, results->place.path);
		put(": no event\n");
	}
	results->uneventful = false;
}

static bool fires(struct qp_results *results, const struct qp_result_texts *texts)
{
	if (qp_is_new_stream(&results->place, texts->source)) {
		end_file(results);
		results->listener = (struct qplug_listener){ .threshold = results->threshold };
		results->uneventful = !results->json;
		results->broken_before = results->read->broken;
	}
	qp_starts_stream(&results->place, texts->source);

	const bool fired = qplug_listen(&results->listener, texts->info, texts->sample);

	results->uneventful &= !fired;
	return fired;
}

static void put_event(const char *word, double score)
{
	put(": ");
	qp_print_text(stdout, word);
	printf(" %.2f\n", score);
}

/* For people, a wake word's model has lines only where it fires. */
static void put_lines(struct qp_results *results, struct qp_result_texts *texts,
                      const struct qplug_sample *samples, size_t count,
                      const struct qplug_buffer *outputs)
{
	const char *word = texts->info->sound ? texts->info->sound->wake_word : NULL;
	char *path = NULL;

	flockfile(stdout);
	for (size_t i = 0; i < count; i++) {
		if (i == 0 || samples[i].path != samples[i - 1].path) {
			free(path);
			path = texts->json ? open_json_string(samples[i].path)
			                   : qp_printable(samples[i].path);
		}
		texts->source = &samples[i];
		qp_select_sample(texts->sample, outputs, texts->info->outputs, texts->output_count,
		                 i);

		const bool event = word && fires(results, texts);

		if (word && !event && !texts->json)
			continue;
		if (texts->json)
			put("{\"input\": ");
		put(path);
		if (samples[i].numbered) {
			putchar_unlocked('[');
			put_integer((int64_t)samples[i].number);
			putchar_unlocked(']');
		}
		if (texts->json)
			putchar_unlocked('"');
		if (samples[i].timed)
			put_time(&samples[i], texts->json);
		if (word && texts->json)
			put(event ? ", \"event\": true" : ", \"event\": false");
		if (event && !texts->json)
			put_event(word, results->listener.score);
		else
			(texts->json ? put_json : put_for_people)(texts, texts->sample);
	}
	funlockfile(stdout);
	free(path);
}

static void free_texts(struct qp_result_texts *texts)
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

int qp_results_print(struct qp_results *results, const struct qplug_served *served)
{
	struct qp_result_texts **texts = &results->sides[served->side];

	if (!*texts || (*texts)->version != served->version) {
		free_texts(*texts);
		*texts = open_texts(served->model, results);
		(*texts)->version = served->version;
	}
	put_lines(results, *texts, served->samples, served->count, served->io.outputs);
	return qp_flush_results();
}

void qp_results_free(struct qp_results *results)
{
	end_file(results);
	free_texts(results->sides[0]);
	free_texts(results->sides[1]);
}
