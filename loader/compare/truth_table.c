/* A sample's true class, from a table with a row for each file. */
#include "loader/compare/columns.h"
#include "loader/compare/truth.h"
#include "loader/source/source.h"

#include <sys/stat.h>
#include <uninorm.h>

struct entry {
	size_t class;
	char *sample; /* the file that it has been used for, or NULL */
};

struct table_truth {
	struct qplug_truth base;
	char *name, *working_folder;
	struct qp_sheet sheet;

	/* The rest needs the classes, and so waits for the first sample. */
	struct qp_columns columns;
	struct entry *entries; /* one for each row */
	json_t *rows;          /* by file */
	struct qplug_error refusal;
	size_t used_rows;
	uint64_t unlisted_samples;
	struct qplug_error first_unlisted;
};

/* One spelling for a path, whichever system wrote it. The caller frees it. */
static char *plain_path(const char *path)
{
	size_t bytes;
	char *plain = (char *)u8_normalize(UNINORM_NFC, (const uint8_t *)path, strlen(path) + 1,
	                                   NULL, &bytes);
	char *end = plain;

	for (const char *part = plain; part && *(part += strspn(part, "/\\"));) {
		const size_t length = strcspn(part, "/\\");

		if (length != 1 || *part != '.') {
			if (end > plain)
				*end++ = '/';
			end = (char *)memmove(end, part, length) + length;
		}
		part += length;
	}
	if (end)
		*end = '\0';
	return plain;
}

static const char *file_in(const struct table_truth *truth, size_t row)
{
	return qp_cell(&truth->sheet, row, truth->columns.file);
}

static const char *class_in(const struct table_truth *truth, size_t row)
{
	return qp_cell(&truth->sheet, row, truth->columns.class);
}

static unsigned line_of(const struct table_truth *truth, size_t row)
{
	return truth->sheet.rows[row].line;
}

/* Titles, headings in any language, notes and totals name neither a file nor a class. */
static bool is_misnamed(const struct table_truth *truth, size_t row, bool after_data)
{
	return truth->entries[row].class == QPLUG_NO_CLASS && *class_in(truth, row) &&
	       (truth->columns.has_suffixes ? qp_file_suffix(file_in(truth, row)) != NULL
	                                    : after_data || truth->columns.first_row);
}

static enum qplug_status list_row(struct table_truth *truth, size_t row, struct qplug_error *error)
{
	char *file = plain_path(file_in(truth, row));
	const json_t *earlier = file ? json_object_get(truth->rows, file) : NULL;
	const size_t other = (size_t)json_integer_value(earlier);
	const bool listed =
		file && (earlier || !json_object_set_new_nocheck(truth->rows, file,
	                                                         json_integer((json_int_t)row)));

	free(file);
	if (earlier && truth->entries[other].class != truth->entries[row].class)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, truth->name,
		               "lines %u and %u give '%s' different classes; keep one",
		               line_of(truth, other), line_of(truth, row), file_in(truth, row));
	return listed ? QPLUG_OK : QP_NO_MEMORY(error, truth->name);
}

static enum qplug_status list_rows(struct table_truth *truth, const struct qplug_tally *tally,
                                   struct qplug_error *error)
{
	struct qplug_tally_class first;

	if (!qplug_tally_class(tally, 0, &first))
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, truth->name,
		               "gives classes, but A and B have no outputs that could be classes");

	enum qplug_status status =
		qp_columns_find(&truth->columns, &truth->sheet, truth->name, tally, error);

	for (size_t row = truth->columns.first_row; !status && row < truth->sheet.row_count;
	     row++) {
		struct entry *entry = &truth->entries[row];
		struct qplug_error mismatch;
		size_t unused;

		entry->class = qp_class_in_cell(tally, class_in(truth, row));
		if (is_misnamed(truth, row, json_object_size(truth->rows)) &&
		    qplug_tally_find_class(tally, class_in(truth, row), &unused, &mismatch)) {
			truth->base.misnamed = true;
			return QP_FAIL(error, mismatch.status, NULL, "%s:%u: %s", truth->name,
			               line_of(truth, row), mismatch.message);
		}
		if (entry->class != QPLUG_NO_CLASS && *file_in(truth, row))
			status = list_row(truth, row, error);
	}
	if (!status && !json_object_size(truth->rows))
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, truth->name,
		               "no row has both a file's name and a class of these models");
	return status;
}

/* The row that gives the most of the path's end. Shortens the path, to leave what it was found as.
 */
static const json_t *look_up(const struct table_truth *truth, char *path)
{
	for (;;) {
		for (const char *end = path; end; end = strchr(end, '/')) {
			const json_t *row = json_object_get(truth->rows, end += *end == '/');

			if (row)
				return row;
		}

		/* A row may name a whole file of samples, and may leave out its suffix. */
		char *dot = (char *)qp_file_suffix(path);
		char *number = dot ? strchr(dot, '[') : NULL;

		if (!dot)
			return NULL;
		*(number ? number : dot) = '\0';
	}
}

/* From the root, since a row may name more folders than the input does. The caller frees it. */
static char *full_path(const struct table_truth *truth, const struct qplug_sample *sample)
{
	char *name = qp_sample_name(sample);
	char *joined = NULL, *plain = NULL;

	if (name &&
	    asprintf(&joined, "%s/%s", *name == '/' ? "" : truth->working_folder, name) >= 0) {
		plain = plain_path(joined);
		free(joined);
	}
	free(name);
	return plain;
}

static enum qplug_status use_row(struct table_truth *truth, size_t row, const char *path,
                                 struct qplug_error *error)
{
	struct entry *entry = &truth->entries[row];

	if (!entry->sample) {
		entry->sample = strdup(path);
		truth->used_rows++;
	}
	if (!entry->sample)
		return QP_NO_MEMORY(error, truth->name);
	if (strcmp(entry->sample, path) != 0)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "%s:%u: '%s' could be %s or %s; give more of its path", truth->name,
		               line_of(truth, row), file_in(truth, row), entry->sample, path);
	return QPLUG_OK;
}

static enum qplug_status find(struct qplug_truth *base, const struct qplug_tally *tally,
                              const struct qplug_sample *sample, size_t *index,
                              struct qplug_error *error)
{
	struct table_truth *truth = (struct table_truth *)base;

	if (truth->refusal.status ||
	    (!json_object_size(truth->rows) && list_rows(truth, tally, &truth->refusal)))
		return QP_FAIL(error, truth->refusal.status, NULL, "%s", truth->refusal.message);

	char *path = full_path(truth, sample);

	if (!path)
		return QP_NO_MEMORY(error, truth->name);

	const json_t *found = look_up(truth, path);
	const size_t row = (size_t)json_integer_value(found);

	free(path);
	if (found) {
		*index = truth->entries[row].class;
		return use_row(truth, row, sample->path, error);
	}
	if (!truth->unlisted_samples++)
		qp_error_set(&truth->first_unlisted, QPLUG_ERROR_ARGUMENT, NULL, "%s",
		             sample->path);
	return QPLUG_OK;
}

static void survey(struct qplug_truth *base, const struct qplug_source_options *inputs,
                   struct qp_misnamings *misnamings)
{
	struct table_truth *truth = (struct table_truth *)base;
	bool after_data = false;

	(void)inputs;
	for (size_t row = truth->columns.first_row; row < truth->sheet.row_count; row++) {
		char place[sizeof misnamings->first.message];

		truth->entries[row].class =
			qp_class_in_cell(misnamings->tally, class_in(truth, row));
		after_data |= truth->entries[row].class != QPLUG_NO_CLASS;
		if (is_misnamed(truth, row, after_data)) {
			snprintf(place, sizeof place, "%s:%u", truth->name, line_of(truth, row));
			qp_misnamings_add(misnamings, place, class_in(truth, row));
		}
	}
}

static void warn(const struct qplug_truth *base, const struct qplug_log *log)
{
	const struct table_truth *truth = (const struct table_truth *)base;
	const char *file;
	const json_t *row;

	if (truth->unlisted_samples)
		qp_log(log, "%s gives no class for %" PRIu64 " of the samples, such as %s",
		       truth->name, truth->unlisted_samples, truth->first_unlisted.message);
	json_object_foreach(truth->rows, file, row) {
		if (!truth->entries[json_integer_value(row)].sample) {
			qp_log(log, "%s: no sample was found for %zu of its rows, such as '%s'",
			       truth->name, json_object_size(truth->rows) - truth->used_rows, file);
			break;
		}
	}
}

static void close_truth(struct qplug_truth *base)
{
	struct table_truth *truth = (struct table_truth *)base;

	for (size_t row = 0; truth->entries && row < truth->sheet.row_count; row++)
		free(truth->entries[row].sample);
	free(truth->entries);
	json_decref(truth->rows);
	qp_sheet_free(&truth->sheet);
	free(truth->working_folder);
	free(truth->name);
	free(truth);
}

enum qplug_status qplug_truth_from_table(const char *name, const void *bytes, size_t size,
                                         struct qplug_truth **truth, struct qplug_error *error)
{
	static const struct qp_truth_form form = { "correct them in the table", find, survey, warn,
		                                   close_truth };
	struct table_truth *opened = calloc(1, sizeof *opened);

	*truth = NULL;
	if (!opened)
		return QP_NO_MEMORY(error, name);
	opened->base.form = &form;

	enum qplug_status status = qp_sheet_read(&opened->sheet, name, bytes, size, error);
	char *working_folder = realpath(".", NULL);

	opened->name = strdup(name);
	opened->working_folder = working_folder ? working_folder : strdup("");
	opened->entries = calloc(opened->sheet.row_count + 1, sizeof *opened->entries);
	opened->rows = json_object();
	if (!status && !(opened->name && opened->working_folder && opened->entries && opened->rows))
		status = QP_NO_MEMORY(error, name);
	if (status)
		close_truth(&opened->base);
	else
		*truth = &opened->base;
	return status;
}

enum qplug_status qplug_truth_open(const char *path, struct qplug_truth **truth,
                                   struct qplug_error *error)
{
	struct qplug_file *file = NULL;
	struct stat facts;

	*truth = NULL;
	if (stat(path, &facts) == 0 && S_ISDIR(facts.st_mode))
		return QP_FAIL(
			error, QPLUG_ERROR_ARGUMENT, path,
			"is a folder, not a CSV file; give folders named by class as inputs");

	enum qplug_status status = qplug_file_open(path, &file, error);

	if (!status)
		status = qplug_truth_from_table(path, qplug_file_bytes(file), qplug_file_size(file),
		                                truth, error);
	qplug_file_close(file);
	return status;
}
