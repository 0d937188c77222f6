#include "loader/cli/ab/truth.h"

#include <stdlib.h>
#include <string.h>

#define ADVICE "; rename it, or pass --no-labels"

/* Looks through the folders between an argument and a file, so "test/cat" and "cat/2024" both do.
 */
static int search_below(struct qp_truth *truth, const struct qplug_tally *tally, char *below,
                        struct qplug_error *mismatch)
{
	char *rest;

	for (char *name = strtok_r(below, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) {
		size_t class;

		if (qplug_tally_find_class(tally, name, &class, mismatch))
			continue;
		if (truth->class != QPLUG_NO_CLASS && truth->class != class)
			return qp_fail("%s: this path names two classes" ADVICE, truth->folder);
		truth->class = class;
	}
	return 0;
}

/* The shell turns data/ followed by a star into class folders, or into the files inside them. */
static void try_argument(struct qp_truth *truth, const struct qplug_tally *tally, char *argument)
{
	struct qplug_error error;

	for (size_t end = strlen(argument); end && argument[end - 1] == '/'; end--)
		argument[end - 1] = '\0';
	if (!*argument)
		return;
	if (!qplug_tally_find_class(tally, basename(argument), &truth->class, &error))
		truth->argument_named_class = true;
	else if (!truth->unnamed_argument)
		truth->unnamed_argument = qp_text("%s: %s", argument, error.message);
}

static int classify_folder(struct qp_truth *truth, const struct qplug_tally *tally,
                           size_t argument_length)
{
	char *argument = qp_allocated(strndup(truth->folder, argument_length));
	char *below = qp_allocated(strdup(truth->folder + strlen(argument)));
	struct qplug_error mismatch = { 0 };

	truth->class = QPLUG_NO_CLASS;
	int status = search_below(truth, tally, below, &mismatch);

	if (truth->class == QPLUG_NO_CLASS)
		try_argument(truth, tally, argument);
	if (truth->class == QPLUG_NO_CLASS && mismatch.status)
		status = qp_fail("%s: %s" ADVICE, truth->folder, mismatch.message);
	else if (!status && truth->argument_named_class && truth->unnamed_argument)
		status = qp_fail("%s" ADVICE, truth->unnamed_argument);
	free(argument);
	free(below);
	return status;
}

int qp_truth_find(struct qp_truth *truth, const struct qplug_tally *tally,
                  const struct qp_sample *sample, size_t *class)
{
	const char *slash = strrchr(sample->path, '/');
	size_t length = slash ? (size_t)(slash - sample->path) : 0;
	int status = 0;

	if (!truth->folder || strlen(truth->folder) != length ||
	    strncmp(truth->folder, sample->path, length) != 0) {
		free(truth->folder);
		truth->folder = qp_allocated(strndup(sample->path, length));
		status = classify_folder(truth, tally, sample->argument_length);
	}
	*class = truth->class;
	return status;
}

void qp_truth_free(struct qp_truth *truth)
{
	free(truth->folder);
	free(truth->unnamed_argument);
}
