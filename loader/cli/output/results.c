/*
 * A model can take less time than jansson needs to build one line, so each piece of text is
 * encoded once and lines are joined from the pieces.
 */
#include "loader/cli/output/results.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
	TOP_IN_JSON = 5,
	TOP_FOR_PEOPLE = 3,
	VALUES_FOR_PEOPLE = 8,
	PLUGIN_DIGITS = 12,
};

struct qp_result_texts {
	const struct qplug_model_info *info;
	uint64_t version;
	bool json;
	bool classifier;
	const char *sha256;
	/* Text that is made when first needed. */
	char **classes;
	size_t class_count;
	char scores[256][24]; /* by raw value, for a first output of one byte */
};

static struct qp_result_texts *open_texts(const struct qplug_model *model, bool json)
{
	struct qp_result_texts *texts = qp_allocated(calloc(1, sizeof *texts));

	texts->info = qplug_model_info(model);
	texts->json = json;
	texts->classifier = qplug_is_classifier(texts->info);
	if (json)
		texts->sha256 = qplug_file_sha256(qplug_model_file(model));
	if (texts->classifier) {
		texts->class_count = texts->info->outputs->elements;
		texts->classes = qp_allocated(calloc(texts->class_count, sizeof(char *)));
	}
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
static char *describe_class(const struct qp_result_texts *texts, const struct qplug_score *class)
{
	if (!class->label)
		return texts->json ? qp_text("{\"index\": %zu, \"label\": null, \"score\": ",
		                             class->index)
		                   : qp_text("class %zu ", class->index);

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

static void put_top(struct qp_result_texts *texts, const uint8_t *output)
{
	struct qplug_score top[TOP_IN_JSON];
	size_t count =
		qplug_top(texts->info, output, top, texts->json ? TOP_IN_JSON : TOP_FOR_PEOPLE);
	bool narrow = texts->info->outputs->bytes == texts->info->outputs->elements;

	for (size_t i = 0; i < count; i++) {
		char **class = &texts->classes[top[i].index];
		char *score = texts->scores[narrow ? output[top[i].index] : 0];

		if (!*class)
			*class = describe_class(texts, &top[i]);
		if (!narrow || !*score) {
			if (texts->json)
				format_real(score, top[i].score, true);
			else
				snprintf(score, sizeof *texts->scores, "%.2f", top[i].score);
		}
		if (i)
			put(", ");
		put(*class);
		put(score);
		if (texts->json)
			putchar_unlocked('}');
	}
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

static const uint8_t *output_of(const struct qp_result_texts *texts,
                                const struct qplug_buffer *outputs, size_t output, size_t sample)
{
	return (const uint8_t *)outputs[output].data + sample * texts->info->outputs[output].bytes;
}

static void put_json(struct qp_result_texts *texts, const struct qplug_buffer *outputs,
                     size_t sample)
{
	put("\", \"plugin\": \"");
	fwrite_unlocked(texts->sha256, 1, PLUGIN_DIGITS, stdout);
	put("\", \"outputs\": [");
	for (size_t i = 0; i < texts->info->output_count; i++) {
		const struct qplug_tensor *tensor = &texts->info->outputs[i];
		const uint8_t *data = output_of(texts, outputs, i, sample);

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
	if (texts->classifier) {
		put("], \"top\": [");
		put_top(texts, output_of(texts, outputs, 0, sample));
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

static void put_for_people(struct qp_result_texts *texts, const struct qplug_buffer *outputs,
                           size_t sample)
{
	for (size_t i = 0; i < texts->info->output_count; i++) {
		put(i ? "; " : ": ");
		if (i == 0 && texts->classifier)
			put_top(texts, output_of(texts, outputs, i, sample));
		else
			put_real_values(&texts->info->outputs[i],
			                output_of(texts, outputs, i, sample));
	}
	putchar_unlocked('\n');
}

static void put_lines(struct qp_result_texts *texts, const struct qplug_sample *samples,
                      size_t count, const struct qplug_buffer *outputs)
{
	char *path = NULL;

	flockfile(stdout);
	for (size_t i = 0; i < count; i++) {
		if (i == 0 || samples[i].path != samples[i - 1].path) {
			free(path);
			path = texts->json ? open_json_string(samples[i].path)
			                   : qp_printable(samples[i].path);
		}
		if (texts->json)
			put("{\"input\": ");
		put(path);
		if (samples[i].numbered) {
			putchar_unlocked('[');
			put_integer((int64_t)samples[i].number);
			putchar_unlocked(']');
		}
		(texts->json ? put_json : put_for_people)(texts, outputs, i);
	}
	funlockfile(stdout);
	free(path);
}

static void free_texts(struct qp_result_texts *texts)
{
	if (!texts)
		return;
	for (size_t i = 0; i < texts->class_count; i++)
		free(texts->classes[i]);
	free(texts->classes);
	free(texts);
}

int qp_results_print(struct qp_results *results, const struct qplug_served *served)
{
	struct qp_result_texts **texts = &results->sides[served->side];

	if (!*texts || (*texts)->version != served->version) {
		free_texts(*texts);
		*texts = open_texts(served->model, results->json);
		(*texts)->version = served->version;
	}
	put_lines(*texts, served->samples, served->count, served->io.outputs);
	return qp_flush_results();
}

void qp_results_free(struct qp_results *results)
{
	free_texts(results->sides[0]);
	free_texts(results->sides[1]);
}
