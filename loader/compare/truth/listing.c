#include "loader/compare/truth/listing.h"

#include "loader/compare/truth/columns.h"
#include "loader/source/source.h"

#include <uninorm.h>

bool qp_listing_open(struct qp_listing *listing, const char *name)
{
	char *working_folder = realpath(".", NULL);

	*listing = (struct qp_listing){ strdup(name), working_folder ? working_folder : strdup(""),
		                        .rows = json_object() };
	return listing->name && listing->working_folder && listing->rows;
}

void qp_listing_close(struct qp_listing *listing)
{
	json_decref(listing->rows);
	free(listing->working_folder);
	free(listing->name);
}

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

json_t *qp_listing_add(struct qp_listing *listing, const char *file, json_t *row)
{
	char *plain = plain_path(file);
	json_t *listed = plain ? json_object_get(listing->rows, plain) : NULL;

	if (plain && !listed && !json_object_set_nocheck(listing->rows, plain, row))
		listed = row;
	json_decref(row);
	free(plain);
	return listed;
}

/* An iterator at the row that gives the most of the path's end. Shortens the path. */
static void *look_up(const struct qp_listing *listing, char *path)
{
	for (;;) {
		for (const char *end = path; end; end = strchr(end, '/')) {
			void *row = json_object_iter_at(listing->rows, end += *end == '/');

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
static char *full_path(const struct qp_listing *listing, const struct qplug_sample *sample)
{
	char *name = qp_sample_name(sample);
	char *joined = NULL, *plain = NULL;

	if (name &&
	    asprintf(&joined, "%s/%s", *name == '/' ? "" : listing->working_folder, name) >= 0) {
		plain = plain_path(joined);
		free(joined);
	}
	free(name);
	return plain;
}

static enum qplug_status use_row(struct qp_listing *listing, json_t *row, const char *file,
                                 const char *path, struct qplug_error *error)
{
	const char *earlier = json_string_value(json_object_get(row, "sample"));
	const json_t *line = json_object_get(row, "line");
	char place[32] = "";

	listing->used_rows += !earlier;
	if (!earlier && json_object_set_new(row, "sample", json_string_nocheck(path)))
		return QP_NO_MEMORY(error, listing->name);
	if (!earlier || strcmp(earlier, path) == 0)
		return QPLUG_OK;
	if (line)
		snprintf(place, sizeof place, ":%lld", json_integer_value(line));
	return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
	               "%s%s: '%s' could be %s or %s; give more of its path", listing->name, place,
	               file, earlier, path);
}

enum qplug_status qp_listing_find(struct qp_listing *listing, const struct qplug_sample *sample,
                                  const json_t **row, struct qplug_error *error)
{
	char *path = full_path(listing, sample);
	enum qplug_status status = QPLUG_OK;

	*row = NULL;
	if (!path)
		return QP_NO_MEMORY(error, listing->name);

	void *found = look_up(listing, path);

	*row = json_object_iter_value(found);
	if (found)
		status = use_row(listing, json_object_iter_value(found),
		                 json_object_iter_key(found), sample->path, error);
	else if (!listing->unlisted_samples++)
		qp_error_set(&listing->first_unlisted, QPLUG_ERROR_ARGUMENT, NULL, "%s",
		             sample->path);
	free(path);
	return status;
}

void qp_listing_warn(const struct qp_listing *listing, const char *lacking,
                     const struct qplug_log *log)
{
	const char *file;
	const json_t *row;

	if (listing->unlisted_samples)
		qp_log(log, "%s %s for %" PRIu64 " of the samples, such as %s", listing->name,
		       lacking, listing->unlisted_samples, listing->first_unlisted.message);
	json_object_foreach(listing->rows, file, row) {
		if (!json_object_get(row, "sample")) {
			qp_log(log, "%s: no sample was found for %zu of its rows, such as '%s'",
			       listing->name, json_object_size(listing->rows) - listing->used_rows,
			       file);
			break;
		}
	}
}
