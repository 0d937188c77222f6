/* A sample's true class, from a table with a row for each file. */
#include "loader/compare/truth/columns.h"
#include "loader/compare/truth/listing.h"

#include <stdlib.h>

struct table_truth {
	struct qplug_truth base;
	struct qp_listing listing;
	struct qp_sheet sheet;

	/* The rest needs the classes, and so waits for the first sample. */
	struct qp_columns columns;
	size_t *classes; /* one for each row */
	struct qplug_error refusal;
};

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

static size_t row_of(const json_t *listed)
{
	return (size_t)json_integer_value(json_object_get(listed, "row"));
}

/* Titles, headings in any language, notes and totals name neither a file nor a class. */
static bool is_misnamed(const struct table_truth *truth, size_t row, bool after_data)
{
	return truth->classes[row] == QPLUG_NO_CLASS && *class_in(truth, row) &&
	       (truth->columns.has_suffixes ? qp_file_suffix(file_in(truth, row)) != NULL
	                                    : after_data || truth->columns.first_row);
}

static enum qplug_status list_row(struct table_truth *truth, size_t row, struct qplug_error *error)
{
	const json_t *listed = qp_listing_add(&truth->listing, file_in(truth, row),
	                                      json_pack("{sI sI}", "row", (json_int_t)row, "line",
	                                                (json_int_t)line_of(truth, row)));
	const size_t other = row_of(listed);

	if (listed && truth->classes[other] != truth->classes[row])
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, truth->listing.name,
		               "lines %u and %u give '%s' different classes; keep one",
		               line_of(truth, other), line_of(truth, row), file_in(truth, row));
	return listed ? QPLUG_OK : QP_NO_MEMORY(error, truth->listing.name);
}

static enum qplug_status list_rows(struct table_truth *truth, const struct qplug_tally *tally,
                                   struct qplug_error *error)
{
	struct qplug_tally_class first;

	if (!qplug_tally_class(tally, 0, &first))
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, truth->listing.name,
		               "gives classes, but A and B have no outputs that could be classes");

	enum qplug_status status =
		qp_columns_find(&truth->columns, &truth->sheet, truth->listing.name, tally, error);

	for (size_t row = truth->columns.first_row; !status && row < truth->sheet.row_count;
	     row++) {
		struct qplug_error mismatch;
		size_t unused;

		truth->classes[row] = qp_class_in_cell(tally, class_in(truth, row));
		if (is_misnamed(truth, row, json_object_size(truth->listing.rows)) &&
		    qplug_tally_find_class(tally, class_in(truth, row), &unused, &mismatch)) {
			truth->base.misnamed = true;
			return QP_FAIL(error, mismatch.status, NULL, "%s:%u: %s",
			               truth->listing.name, line_of(truth, row), mismatch.message);
		}
		if (truth->classes[row] != QPLUG_NO_CLASS && *file_in(truth, row))
			status = list_row(truth, row, error);
	}
	if (!status && !json_object_size(truth->listing.rows))
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, truth->listing.name,
		               "no row has both a file's name and a class of these models");
	return status;
}

static enum qplug_status find(struct qplug_truth *base, const struct qplug_tally *tally,
                              const struct qplug_sample *sample, size_t *index,
                              struct qplug_error *error)
{
	struct table_truth *truth = (struct table_truth *)base;

	if (truth->refusal.status ||
	    (!json_object_size(truth->listing.rows) && list_rows(truth, tally, &truth->refusal)))
		return qp_pass_on(&truth->refusal, NULL, error);

	const json_t *listed;
	const enum qplug_status status = qp_listing_find(&truth->listing, sample, &listed, error);

	if (listed)
		*index = truth->classes[row_of(listed)];
	return status;
}

static void survey(struct qplug_truth *base, const struct qplug_source_options *inputs,
                   struct qp_misnamings *misnamings)
{
	struct table_truth *truth = (struct table_truth *)base;
	bool after_data = false;

	(void)inputs;
	for (size_t row = truth->columns.first_row; row < truth->sheet.row_count; row++) {
		char place[sizeof misnamings->first.message];

		truth->classes[row] = qp_class_in_cell(misnamings->tally, class_in(truth, row));
		after_data |= truth->classes[row] != QPLUG_NO_CLASS;
		if (is_misnamed(truth, row, after_data)) {
			snprintf(place, sizeof place, "%s:%u", truth->listing.name,
			         line_of(truth, row));
			qp_misnamings_add(misnamings, place, class_in(truth, row));
		}
	}
}

static void warn(const struct qplug_truth *base, const struct qplug_log *log)
{
	qp_listing_warn(&((const struct table_truth *)base)->listing, "gives no class", log);
}

static void close_truth(struct qplug_truth *base)
{
	struct table_truth *truth = (struct table_truth *)base;

	free(truth->classes);
	qp_sheet_free(&truth->sheet);
	qp_listing_close(&truth->listing);
	free(truth);
}

enum qplug_status qplug_truth_from_table(const char *name, const void *bytes, size_t size,
                                         struct qplug_truth **truth, struct qplug_error *error)
{
	static const struct qp_truth_form form = {
		.remedy = "correct them in the table",
		.find = find,
		.survey = survey,
		.warn = warn,
		.close = close_truth,
	};
	struct table_truth *opened = calloc(1, sizeof *opened);

	*truth = NULL;
	if (!opened)
		return QP_NO_MEMORY(error, name);
	opened->base.form = &form;

	enum qplug_status status = qp_sheet_read(&opened->sheet, name, bytes, size, error);

	opened->classes = calloc(opened->sheet.row_count + 1, sizeof *opened->classes);

	if (!status && !(opened->classes && qp_listing_open(&opened->listing, name)))
		status = QP_NO_MEMORY(error, name);
	opened->base.name = opened->listing.name;
	if (status)
		close_truth(&opened->base);
	else
		*truth = &opened->base;
	return status;
}
