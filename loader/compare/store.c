/*
 * A saved tally is a JSON object: `format`, the two `manifests` as text, `largest_difference` (null
 * for infinity), and `counts`, a list of [position, count] for each count that is not 0.
 * It has `threshold` if that was set, and `first_rules` if it still counts as format 1 did.
 * It has `clips` if its samples are. Any `journal` is a list of entries, each its little-endian
 * words in Base64: as JSON numbers, those of a large data set would take half a gigabyte to read.
 */
#include "loader/answer/accuracy.h"
#include "loader/base/error.h"
#include "loader/compare/tally.h"

#include <endian.h>
#include <math.h>
#include <nettle/base64.h>
#include <stdlib.h>

enum {
	FORMAT = 2,
	/* Format 1 had its four cells of right and wrong here, and its classes after the ratios. */
	FIRST_CELLS = 4,
};

#define MAX_COUNT (INT64_C(1) << 40)
#define MAX_KIND_COUNT (INT64_C(1) << 60) /* a sample may add 2^20 */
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

static json_t *save_entry(const uint32_t *entry)
{
	const size_t length = entry[QP_ENTRY_LENGTH], bytes = length * sizeof *entry;
	uint32_t *words = malloc(bytes);
	char *text = malloc(BASE64_ENCODE_RAW_LENGTH(bytes));
	json_t *saved = NULL;

	if (words && text) {
		for (size_t i = 0; i < length; i++)
			words[i] = htole32(entry[i]);
		base64_encode_raw(text, bytes, (const uint8_t *)words);
		saved = json_stringn_nocheck(text, BASE64_ENCODE_RAW_LENGTH(bytes));
	}
	free(words);
	free(text);
	return saved;
}

static json_t *save_journal(struct qp_journal *journal)
{
	json_t *list = json_array();
	bool whole = true;

	qp_journal_sort(journal);
	for (size_t i = 0; whole && i < journal->count; i++)
		whole = !json_array_append_new(list, save_entry(journal->entries[i]));
	if (!whole)
		json_decref(list);
	return whole ? list : NULL;
}

size_t qplug_tally_save(const struct qplug_tally *tally, void *bytes, size_t capacity)
{
	const struct qplug_threshold *threshold = &tally->pairing.threshold;
	json_t *root =
		json_pack("{si s[ss] so? so}", "format", FORMAT, "manifests", tally->texts[0],
	                  tally->texts[1], "largest_difference",
	                  json_real(tally->largest_difference), "counts", save_counts(tally));
	const bool whole =
		(!tally->pairing.clips || !json_object_set_new(root, "clips", json_true())) &&
		(!tally->journal.count ||
	         !json_object_set_new(root, "journal",
	                              save_journal((struct qp_journal *)&tally->journal))) &&
		(!threshold->set ||
	         !json_object_set_new(root, "threshold", json_real(threshold->score))) &&
		(!tally->first_rules || !json_object_set_new(root, "first_rules", json_true()));
	size_t size = whole ? json_dumpb(root, bytes, capacity, JSON_COMPACT) : 0;

	json_decref(root);
	return size;
}

/* False if format 1 had no such position. */
static bool migrate_count(struct qplug_tally *tally, size_t position, uint64_t count)
{
	const struct qp_output_pair *first = tally->pairing.list;
	uint64_t *of_classes = qp_pair_counts(tally, first);

	if (position < FIRST_CELLS || (position >= QP_TIMES && position < QP_PER_PAIR)) {
		tally->counts[position] = count;
		if (position == QP_DISAGREEMENTS && tally->pairing.count == 1)
			*qp_pair_disagreements(tally, first) = count;
		return true;
	}
	if (first != tally->scored)
		return false;
	if (position < QP_TIMES) {
		of_classes[QP_NEITHER_RIGHT + position - FIRST_CELLS] = count;
		tally->counts[QP_LABELLED] += count;
		return tally->counts[QP_LABELLED] <= MAX_COUNT;
	}
	if (position - QP_PER_PAIR >= first->classes.count * QP_CLASS_COUNTS)
		return false;
	of_classes[QP_PER_CLASS + position - QP_PER_PAIR] = count;
	return true;
}

/* The statistics take time that grows with a count, and trust a part to be within its whole. */
static bool counts_add_up(const struct qplug_tally *tally)
{
	const uint64_t *counts = tally->counts;

	for (size_t i = 0; tally->scored && i < tally->scored->count_length; i++)
		if (qp_pair_counts(tally, tally->scored)[i] > MAX_COUNT)
			return false;
	return counts[QP_DISAGREEMENTS] <= counts[QP_SAMPLES] &&
	       counts[QP_DISAGREEMENTS_AS_CLASSES] <= counts[QP_SAMPLES];
}

static bool load_counts(struct qplug_tally *tally, json_t *list, bool migrate)
{
	size_t i;
	json_t *entry;

	json_array_foreach(list, i, entry) {
		json_int_t position, count;

		if (json_unpack(entry, "[II!]", &position, &count) || position < 0 ||
		    position >= (json_int_t)tally->length || count < 0 ||
		    count > (position < QP_PER_PAIR ? MAX_COUNT : MAX_KIND_COUNT))
			return false;
		if (!migrate)
			tally->counts[position] = (uint64_t)count;
		else if (!migrate_count(tally, (size_t)position, (uint64_t)count))
			return false;
	}
	return json_is_array(list) && counts_add_up(tally);
}

static bool load_entry(struct qplug_tally *tally, const json_t *text)
{
	size_t bytes = BASE64_DECODE_LENGTH(json_string_length(text));
	uint32_t *entry = calloc(bytes / sizeof *entry + 1, sizeof *entry);
	struct base64_decode_ctx decoder;

	base64_decode_init(&decoder);

	bool sound = entry && json_is_string(text) &&
	             base64_decode_update(&decoder, &bytes, (uint8_t *)entry,
	                                  json_string_length(text), json_string_value(text)) &&
	             base64_decode_final(&decoder) && bytes % sizeof *entry == 0;
	const size_t length = bytes / sizeof *entry;

	for (size_t i = 0; sound && i < length; i++)
		entry[i] = le32toh(entry[i]);
	sound = sound && length >= QP_SHORTEST_ENTRY && entry[QP_ENTRY_LENGTH] == length &&
	        tally->scored->kind->is_entry(tally->scored, entry) &&
	        qp_journal_add(&tally->journal, &entry, 1);
	free(entry);
	return sound;
}

static bool load_journal(struct qplug_tally *tally, const json_t *list)
{
	const bool kept = tally->scored && tally->scored->kind->is_entry;
	bool sound = json_array_size(list) == (kept ? tally->counts[QP_LABELLED] : 0);

	for (size_t i = 0; kept && sound && i < json_array_size(list); i++)
		sound = load_entry(tally, json_array_get(list, i));
	return sound;
}

/* Under today's rules if they count these models alike, so that it merges with new tallies. */
static enum qplug_status open_migrated(const char *const manifests[2], struct qplug_tally **tally,
                                       struct qplug_error *error)
{
	struct qplug_tally *current = NULL;
	const enum qplug_status status = qp_tally_open(
		manifests, (struct qp_tally_rules){ .first_rules = true }, tally, error);

	if (!status && !qp_tally_open(manifests, (struct qp_tally_rules){ 0 }, &current, NULL) &&
	    qp_tally_rules_match(*tally, current)) {
		qplug_tally_close(*tally);
		*tally = current;
	} else {
		qplug_tally_close(current);
	}
	return status;
}

static enum qplug_status load(json_t *root, struct qplug_tally **tally, struct qplug_error *error)
{
	struct qp_tally_rules rules = { .threshold.set = json_object_get(root, "threshold") };
	const char *manifests[2];
	json_int_t format;
	json_t *largest, *counts;
	json_error_t problem;

	if (json_unpack(root, "{sI}", "format", &format))
		return QP_FAIL(error, QPLUG_ERROR_DAMAGED, SUBJECT, "it has no format number");
	if (format < 1 || format > FORMAT)
		return QP_FAIL(error, QPLUG_ERROR_UNSUPPORTED, SUBJECT,
		               "its format is %" JSON_INTEGER_FORMAT
		               ", and this library reads 1 to %d",
		               format, FORMAT);
	if (json_unpack_ex(root, &problem, 0, "{s[ss!] so so s?F}", "manifests", &manifests[0],
	                   &manifests[1], "largest_difference", &largest, "counts", &counts,
	                   "threshold", &rules.threshold.score))
		return QP_FAIL(error, QPLUG_ERROR_DAMAGED, SUBJECT, "%s", problem.text);
	rules.clips = json_is_true(json_object_get(root, "clips"));
	rules.first_rules = json_is_true(json_object_get(root, "first_rules"));

	enum qplug_status status = format == 1 ? open_migrated(manifests, tally, error)
	                                       : qp_tally_open(manifests, rules, tally, error);

	if (status)
		return status;
	(*tally)->largest_difference =
		json_is_number(largest) ? json_number_value(largest) : INFINITY;
	if (load_counts(*tally, counts, format == 1) &&
	    load_journal(*tally, json_object_get(root, "journal")))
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
