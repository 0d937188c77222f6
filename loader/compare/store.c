/*
 * A saved tally is a JSON object: `format`, the two `manifests` as text, `largest_difference` (null
 * for infinity), and `counts`, a list of [position, count] for each count that is not 0.
 */
#include "loader/base/error.h"
#include "loader/compare/tally.h"

#include <math.h>

enum {
	FORMAT = 1
};

#define MAX_COUNT (INT64_C(1) << 40)
#define SUBJECT "saved tally"

static json_t *save_counts(const struct qplug_tally *tally)
{
	json_t *list = json_array();

	for (size_t i = 0; i < tally->length; i++) {
		json_int_t count = (json_int_t)tally->counts[i];

		if (count && json_array_append_new(list, json_pack("[II]", (json_int_t)i, count))) {
			json_decref(list);
			return NULL;
		}
	}
	return list;
}

size_t qplug_tally_save(const struct qplug_tally *tally, void *bytes, size_t capacity)
{
	json_t *root = json_pack("{si s[ss] so? so}", "format", FORMAT, "manifests",
	                         tally->models[0]->manifest, tally->models[1]->manifest,
	                         "largest_difference", json_real(tally->largest_difference),
	                         "counts", save_counts(tally));
	size_t size = json_dumpb(root, bytes, capacity, JSON_COMPACT);

	json_decref(root);
	return size;
}

static bool load_counts(struct qplug_tally *tally, json_t *list)
{
	size_t i;
	json_t *entry;

	json_array_foreach(list, i, entry) {
		json_int_t position, count;

		if (json_unpack(entry, "[II!]", &position, &count) || position < 0 ||
		    position >= (json_int_t)tally->length || count < 0 || count > MAX_COUNT)
			return false;
		tally->counts[position] = (uint64_t)count;
	}
	return json_is_array(list) && tally->counts[QP_DISAGREEMENTS] <= tally->counts[QP_SAMPLES];
}

static enum qplug_status load(json_t *root, struct qplug_tally **tally, struct qplug_error *error)
{
	const char *manifests[2];
	json_int_t format;
	json_t *largest, *counts;
	json_error_t problem;

	if (json_unpack(root, "{sI}", "format", &format))
		return QP_FAIL(error, QPLUG_ERROR_DAMAGED, SUBJECT, "it has no format number");
	if (format != FORMAT)
		return QP_FAIL(error, QPLUG_ERROR_UNSUPPORTED, SUBJECT,
		               "its format is %" JSON_INTEGER_FORMAT ", and this library reads %d",
		               format, FORMAT);
	if (json_unpack_ex(root, &problem, 0, "{s[ss!] so so}", "manifests", &manifests[0],
	                   &manifests[1], "largest_difference", &largest, "counts", &counts))
		return QP_FAIL(error, QPLUG_ERROR_DAMAGED, SUBJECT, "%s", problem.text);

	enum qplug_status status = qp_tally_open(manifests, tally, error);

	if (status)
		return status;
	(*tally)->largest_difference =
		json_is_number(largest) ? json_number_value(largest) : INFINITY;
	if (load_counts(*tally, counts))
		return QPLUG_OK;
	qplug_tally_close(*tally);
	*tally = NULL;
	return QP_FAIL(error, QPLUG_ERROR_DAMAGED, SUBJECT, "its counts are out of range");
}

enum qplug_status qplug_tally_load(const void *bytes, size_t size, struct qplug_tally **tally,
                                   struct qplug_error *error)
{
	json_error_t problem;
	json_t *root = json_loadb(bytes, size, 0, &problem);

	*tally = NULL;
	if (!root)
		return QP_FAIL(error, QPLUG_ERROR_DAMAGED, SUBJECT, "%s", problem.text);

	enum qplug_status status = load(root, tally, error);

	json_decref(root);
	return status;
}
