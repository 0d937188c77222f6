/*
 * A model can take less time than jansson needs to build one line, so each piece of text is
 * encoded once and lines are joined from the pieces.
 */
#include "loader/cli/results.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
	TOP_IN_JSON = 5,
	TOP_FOR_PEOPLE = 3,
	VALUES_FOR_PEOPLE = 8,
	PLUGIN_DIGITS = 12,
};

struct qp_results {
	const struct qplug_model_info *info;
	bool json;
	bool classifier;
	const char *sha256;
	/* Text that is made when first needed. */
	char **classes;
	size_t class_count;
	char scores[256][24]; /* by raw value, for a first output of one byte */
};

struct qp_results *qp_results_open(const struct qplug_model *model, bool json)
{
	struct qp_results *results = qp_allocated(calloc(1, sizeof *results));

	results->info = qplug_model_info(model);
	results->json = json;
	results->classifier = qplug_is_classifier(results->info);
	if (json)
		results->sha256 = qplug_file_sha256(qplug_model_file(model));
	if (results->classifier) {
		results->class_count = results->info->outputs->elements;
		results->classes = qp_allocated(calloc(results->class_count, sizeof(char *)));
	}
	return results;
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
static char *describe_class(const struct qp_results *results, const struct qplug_score *class)
{
	if (!class->label)
		return results->json ? qp_text("{\"index\": %zu, \"label\": null, \"score\": ",
		                               class->index)
		                     : qp_text("class %zu ", class->index);

	char *label = results->json ? open_json_string(class->label) : qp_printable(class->label);
	char *text = results->json ? qp_text("{\"index\": %zu, \"label\": %s\", \"score\": ",
	                                     class->index, label)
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

static void put_top(struct qp_results *results, const uint8_t *output)
{
	struct qplug_score top[TOP_IN_JSON];
	size_t count =
		qplug_top(results->info, output, top, results->json ? TOP_IN_JSON : TOP_FOR_PEOPLE);
	bool narrow = results->info->outputs->bytes == results->info->outputs->elements;

	for (size_t i = 0; i < count; i++) {
		char **class = &results->classes[top[i].index];
		char *score = results->scores[narrow ? output[top[i].index] : 0];

		if (!*class)
			*class = describe_class(results, &top[i]);
		if (!narrow || !*score) {
			if (results->json)
				format_real(score, top[i].score, true);
			else
				snprintf(score, sizeof *results->scores, "%.2f", top[i].score);
		}
		if (i)
			put(", ");
		put(*class);
		put(score);
		if (results->json)
			putchar_unlocked('}');
	}
}

static void put_raw_value(enum qplug_type type, const uint8_t *data, size_t index)
{
	union {
		int32_t int32;
		int64_t int64;
		float float32;
	} wide;
	char text[24];

	if (type == QPLUG_INT8 || type == QPLUG_UINT8) {
		put_integer(type == QPLUG_INT8 ? (int8_t)data[index] : data[index]);
		return;
	}
	memcpy(&wide, data + index * qplug_type_bytes(type), qplug_type_bytes(type));
	if (type == QPLUG_FLOAT32) {
		format_real(text, wide.float32, true);
		put(text);
	} else {
		put_integer(type == QPLUG_INT32 ? wide.int32 : wide.int64);
	}
}

static const uint8_t *output_of(const struct qp_results *results, const void *const *outputs,
                                size_t output, size_t sample)
{
	return (const uint8_t *)outputs[output] + sample * results->info->outputs[output].bytes;
}

static void put_json(struct qp_results *results, const void *const *outputs, size_t sample)
{
	put("\", \"plugin\": \"");
	fwrite_unlocked(results->sha256, 1, PLUGIN_DIGITS, stdout);
	put("\", \"outputs\": [");
	for (size_t i = 0; i < results->info->output_count; i++) {
		const struct qplug_tensor *tensor = &results->info->outputs[i];
		const uint8_t *data = output_of(results, outputs, i, sample);

		put(i ? ", [" : "[");
		for (size_t j = 0; j < tensor->elements; j++) {
			if (j) {
				putchar_unlocked(',');
				putchar_unlocked(' ');
			}
			put_raw_value(tensor->type, data, j);
		}
		putchar_unlocked(']');
	}
	if (results->classifier) {
		put("], \"top\": [");
		put_top(results, output_of(results, outputs, 0, sample));
	}
	put("]}\n");
}

static void put_real_values(const struct qplug_tensor *tensor, const uint8_t *data)
{
	char text[24];

	for (size_t i = 0; i < tensor->elements && i < VALUES_FOR_PEOPLE; i++) {
		if (tensor->scale == 0 && tensor->type != QPLUG_FLOAT32) {
			put(i ? " " : "");
			put_raw_value(tensor->type, data, i);
		} else {
			format_real(text, qplug_tensor_value(tensor, data, i), false);
			put(i ? " " : "");
			put(text);
		}
	}
	if (tensor->elements > VALUES_FOR_PEOPLE)
		printf(" ... (%zu values)", tensor->elements);
}

static void put_for_people(struct qp_results *results, const void *const *outputs, size_t sample)
{
	for (size_t i = 0; i < results->info->output_count; i++) {
		put(i ? "; " : ": ");
		if (i == 0 && results->classifier)
			put_top(results, output_of(results, outputs, i, sample));
		else
			put_real_values(&results->info->outputs[i],
			                output_of(results, outputs, i, sample));
	}
	putchar_unlocked('\n');
}

void qp_results_print(struct qp_results *results, const struct qp_sample *samples, size_t count,
                      const void *const *outputs)
{
	char *path = NULL;

	flockfile(stdout);
	for (size_t i = 0; i < count; i++) {
		if (i == 0 || samples[i].path != samples[i - 1].path) {
			free(path);
			path = results->json ? open_json_string(samples[i].path)
			                     : qp_printable(samples[i].path);
		}
		if (results->json)
			put("{\"input\": ");
		put(path);
		if (samples[i].numbered) {
			putchar_unlocked('[');
			put_integer((int64_t)samples[i].number);
			putchar_unlocked(']');
		}
		(results->json ? put_json : put_for_people)(results, outputs, i);
	}
	funlockfile(stdout);
	free(path);
}

void qp_results_close(struct qp_results *results)
{
	if (!results)
		return;
	for (size_t i = 0; i < results->class_count; i++)
		free(results->classes[i]);
	free(results->classes);
	free(results);
}
