/* A sample's true class, from the names of the folders that it lies in. */
#include "loader/base/error.h"

#include <qplug/comparison.h>
#include <stdlib.h>
#include <string.h>

#define MISNAMED(error, subject, format, ...)                                                      \
	QP_FAIL(error, QPLUG_ERROR_ARGUMENT, subject, format "; rename it, or pass --no-labels",   \
	        __VA_ARGS__)

struct qplug_truth {
	char *folder; /* The last one looked up, and its class. */
	size_t class;
	bool input_named_class;
	struct qplug_error unnamed_input; /* Why the first one that names no class does not. */
};

enum qplug_status qplug_truth_from_folders(struct qplug_truth **truth, struct qplug_error *error)
{
	*truth = calloc(1, sizeof **truth);
	return *truth ? QPLUG_OK : QP_NO_MEMORY(error, NULL);
}

void qplug_truth_close(struct qplug_truth *truth)
{
	if (truth)
		free(truth->folder);
	free(truth);
}

/*
 * Looks through the folders between an input and a file, so "test/cat" and "cat/2024" both do.
 * False if they name two classes.
 */
static bool search_below(struct qplug_truth *truth, const struct qplug_tally *tally, char *below,
                         struct qplug_error *mismatch)
{
	char *rest;

	for (char *name = strtok_r(below, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) {
		size_t class;

		if (qplug_tally_find_class(tally, name, &class, mismatch))
			continue;
		if (truth->class != QPLUG_NO_CLASS && truth->class != class)
			return false;
		truth->class = class;
	}
	return true;
}

/* The shell turns data/ followed by a star into class folders, or into the files inside them. */
static void try_input(struct qplug_truth *truth, const struct qplug_tally *tally, char *input)
{
	struct qplug_error error;

	for (size_t end = strlen(input); end && input[end - 1] == '/'; end--)
		input[end - 1] = '\0';
	if (!*input)
		return;
	if (!qplug_tally_find_class(tally, basename(input), &truth->class, &error))
		truth->input_named_class = true;
	else if (!truth->unnamed_input.status)
		qp_error_set(&truth->unnamed_input, error.status, input, "%s", error.message);
}

/* The folder's path comes in two parts, which are cut up. */
static enum qplug_status classify(struct qplug_truth *truth, const struct qplug_tally *tally,
                                  char *input, char *below, struct qplug_error *error)
{
	struct qplug_error mismatch = { 0 };

	if (!search_below(truth, tally, below, &mismatch))
		return MISNAMED(error, truth->folder, "%s", "this path names two classes");
	if (truth->class == QPLUG_NO_CLASS)
		try_input(truth, tally, input);
	if (truth->class == QPLUG_NO_CLASS && mismatch.status)
		return MISNAMED(error, truth->folder, "%s", mismatch.message);
	if (truth->input_named_class && truth->unnamed_input.status)
		return MISNAMED(error, NULL, "%s", truth->unnamed_input.message);
	return QPLUG_OK;
}

static enum qplug_status enter_folder(struct qplug_truth *truth, const struct qplug_tally *tally,
                                      const struct qplug_sample *sample, size_t length,
                                      struct qplug_error *error)
{
	size_t input_length = sample->input_length < length ? sample->input_length : length;
	char *input = strndup(sample->path, input_length);
	char *below = strndup(sample->path + input_length, length - input_length);

	free(truth->folder);
	truth->folder = strndup(sample->path, length);
	truth->class = QPLUG_NO_CLASS;

	enum qplug_status status = input && below && truth->folder
	                                   ? classify(truth, tally, input, below, error)
	                                   : QP_NO_MEMORY(error, NULL);

	if (status) {
		free(truth->folder);
		truth->folder = NULL;
	}
	free(input);
	free(below);
	return status;
}

enum qplug_status qplug_truth_find(struct qplug_truth *truth, const struct qplug_tally *tally,
                                   const struct qplug_sample *sample, size_t *index,
                                   struct qplug_error *error)
{
	const char *slash = strrchr(sample->path, '/');
	size_t length = slash ? (size_t)(slash - sample->path) : 0;
	enum qplug_status status = QPLUG_OK;

	if (!truth->folder || strlen(truth->folder) != length ||
	    strncmp(truth->folder, sample->path, length) != 0)
		status = enter_folder(truth, tally, sample, length, error);
	*index = status ? QPLUG_NO_CLASS : truth->class;
	return status;
}
