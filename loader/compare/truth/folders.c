/* A sample's true class, from the names of the folders that it lies in. */
#include "loader/compare/truth/truth.h"
#include "loader/source/walk.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#define REMEDY "name the classes with --labels FILE, rename the folders, or pass --no-labels"

/* What one folder's path says. */
struct naming {
	char folder[PATH_MAX];
	size_t input_length; /* how much of it is an input as given */
	size_t class;
	bool two_classes;
	bool by_input;           /* No folder below the input had a say. */
	char name[NAME_MAX + 1]; /* If there is no class: the name that should have given one. */
};

struct folder_truth {
	struct qplug_truth base;
	struct naming last;
	bool looked;
	/* By `by_input`: whether a folder has named a class, and why the first that names none. */
	bool named[2];
	struct qplug_error unnamed[2];
};

static size_t class_named(const struct qplug_tally *tally, const char *text, size_t length,
                          char name[static NAME_MAX + 1])
{
	size_t class;

	snprintf(name, NAME_MAX + 1, "%.*s", (int)length, text);
	return qplug_tally_find_class(tally, name, &class, NULL) ? QPLUG_NO_CLASS : class;
}

/* The shell turns data/ followed by a star into class folders, or into the files inside them. */
static void read_input(struct naming *naming, const struct qplug_tally *tally)
{
	const char *end = naming->folder + naming->input_length;
	char name[NAME_MAX + 1];

	while (end > naming->folder && end[-1] == '/')
		end--;

	const char *slash = memrchr(naming->folder, '/', (size_t)(end - naming->folder));
	const char *start = slash ? slash + 1 : naming->folder;

	naming->class = class_named(tally, start, (size_t)(end - start), name);
	naming->by_input = naming->class != QPLUG_NO_CLASS || !*naming->name;
	if (naming->by_input)
		memcpy(naming->name, name, sizeof name);
}

/*
 * Looks through the folders between an input and a file, so "test/cat" and "cat/2024" both do.
 * False if `naming` was of this folder already.
 */
static bool read_path(struct naming *naming, bool has_folder, const struct qplug_tally *tally,
                      const struct qplug_sample *sample)
{
	const char *slash = strrchr(sample->path, '/');
	const size_t length = slash ? (size_t)MIN(slash - sample->path, PATH_MAX - 1) : 0;
	const size_t input_length = MIN(sample->input_length, length);

	if (has_folder && naming->input_length == input_length && !naming->folder[length] &&
	    strncmp(naming->folder, sample->path, length) == 0)
		return false;
	*naming = (struct naming){ .input_length = input_length, .class = QPLUG_NO_CLASS };
	memcpy(naming->folder, sample->path, length);
	for (const char *rest = naming->folder + input_length; *(rest += strspn(rest, "/"));
	     rest += strcspn(rest, "/")) {
		const size_t class = class_named(tally, rest, strcspn(rest, "/"), naming->name);

		if (class == QPLUG_NO_CLASS)
			continue;
		naming->two_classes |= naming->class != QPLUG_NO_CLASS && naming->class != class;
		naming->class = class;
	}
	if (naming->class == QPLUG_NO_CLASS)
		read_input(naming, tally);
	return true;
}

static bool is_misnamed(const struct naming *naming)
{
	return naming->class == QPLUG_NO_CLASS && *naming->name;
}

/*
 * An input's own name need not be a class unless another's is. Nor need any folder's, for models
 * that only true classes would make classifiers.
 */
static enum qplug_status find(struct qplug_truth *base, const struct qplug_tally *tally,
                              const struct qplug_sample *sample, size_t *index,
                              struct qplug_error *error)
{
	struct folder_truth *truth = (struct folder_truth *)base;
	struct naming *naming = &truth->last;
	struct qplug_tally_class first;
	struct qplug_error mismatch;

	if (!qplug_tally_class(tally, 0, &first))
		return QPLUG_OK;

	const bool is_new = read_path(naming, truth->looked, tally, sample);

	truth->looked = true;
	if (naming->two_classes)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, naming->folder,
		               "this path names two classes; rename it, or pass --no-labels");
	/* Whatever is not named for a wake word is sound without it. */
	if (qp_compares_as(tally, QPLUG_KIND_EVENTS)) {
		*index = naming->class == QPLUG_NO_CLASS ? 0 : naming->class;
		return QPLUG_OK;
	}
	if (is_new) {
		truth->named[naming->by_input] |= naming->class != QPLUG_NO_CLASS;
		if (is_misnamed(naming) && !truth->unnamed[naming->by_input].status &&
		    qplug_tally_find_class(tally, naming->name, index, &mismatch))
			qp_error_set(&truth->unnamed[naming->by_input], mismatch.status,
			             naming->folder, "%s", mismatch.message);
	}

	const bool below_fails =
		truth->unnamed[false].status && (truth->named[false] || truth->named[true] ||
	                                         qp_compares_as(tally, QPLUG_KIND_CLASSES));

	base->misnamed = below_fails || (truth->unnamed[true].status && truth->named[true]);
	if (base->misnamed)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL, "%s; " REMEDY,
		               truth->unnamed[!below_fails].message);
	*index = naming->class;
	return QPLUG_OK;
}

static void survey_file(struct folder_truth *truth, const char *input, const char *path,
                        struct qp_misnamings *misnamings)
{
	const struct qplug_sample sample = { .path = path, .input_length = strlen(input) };
	struct naming *naming = &truth->last;

	if (!read_path(naming, true, misnamings->tally, &sample))
		return;
	truth->named[naming->by_input] |= naming->class != QPLUG_NO_CLASS;
	if (is_misnamed(naming) && (!naming->by_input || truth->named[true]))
		qp_misnamings_add(misnamings, naming->folder, naming->name);
}

static void survey(struct qplug_truth *base, const struct qplug_source_options *inputs,
                   struct qp_misnamings *misnamings)
{
	struct folder_truth *truth = (struct folder_truth *)base;

	truth->last = (struct naming){ .input_length = SIZE_MAX };
	for (size_t i = 0; i < inputs->input_count; i++) {
		const char *input = inputs->inputs[i];
		struct stat facts;
		int problem = 0;

		if (stat(input, &facts) || !S_ISDIR(facts.st_mode)) {
			survey_file(truth, input, input, misnamings);
			continue;
		}

		struct qp_folder_walk *walk = qp_walk_open(input);

		for (char *path; walk && problem != ENOMEM && (path = qp_walk_next(walk, &problem));
		     free(path))
			survey_file(truth, input, path, misnamings);
		qp_walk_close(walk);
	}
}

static void warn(const struct qplug_truth *base, const struct qplug_log *log)
{
	const struct folder_truth *truth = (const struct folder_truth *)base;

	if (truth->unnamed[false].status)
		qp_log(log, "the folders give no true classes: %s", truth->unnamed[false].message);
}

static void close_truth(struct qplug_truth *truth)
{
	free(truth);
}

enum qplug_status qplug_truth_from_folders(struct qplug_truth **truth, struct qplug_error *error)
{
	static const struct qp_truth_form form = {
		.remedy = REMEDY,
		.find = find,
		.survey = survey,
		.warn = warn,
		.close = close_truth,
	};

	struct folder_truth *opened = calloc(1, sizeof *opened);

	*truth = (struct qplug_truth *)opened;
	if (!opened)
		return QP_NO_MEMORY(error, NULL);
	opened->base.form = &form;
	return QPLUG_OK;
}
