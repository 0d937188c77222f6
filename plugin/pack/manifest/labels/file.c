/* Matching a file's labels to classes: by their numbers if they have any, or else in order. */
#include "plugin/pack/manifest/labels/file.h"

#include <internal/cells.h>
#include <internal/text_file.h>
#include <jansson.h>
#include <uninorm.h>

#include "plugin/pack/manifest/labels/list.h"

#define WORDNET_ID_BYTES 9 /* n01440764 */

/* What the entries' numbers look like, taken together. */
struct numbering {
	size_t count, small; /* entries with a number; with one that could be a class */
	size_t lowest, highest;
	bool rising;
	/* Every number might be a part of its label. */
	bool doubtful;
};

static struct numbering survey(const struct qp_label_list *list)
{
	struct numbering numbers = { .lowest = SIZE_MAX, .rising = true, .doubtful = true };

	for (size_t i = 0; i < list->count; i++) {
		const struct qp_label_entry *entry = &list->entries[i];

		if (entry->number == QP_NO_NUMBER)
			continue;
		numbers.rising &= !numbers.count || entry->number > numbers.highest;
		numbers.doubtful &= entry->doubtful;
		numbers.count++;
		numbers.small += entry->number <= list->classes;
		numbers.lowest = entry->number < numbers.lowest ? entry->number : numbers.lowest;
		numbers.highest = entry->number > numbers.highest ? entry->number : numbers.highest;
	}
	return numbers;
}

static size_t count_names(const struct qp_label_list *list)
{
	json_t *names = json_object();

	for (size_t i = 0; i < list->count; i++)
		if (*list->entries[i].name)
			json_object_set_new_nocheck(names, list->entries[i].name, json_null());

	const size_t distinct = json_object_size(names);

	json_decref(names);
	return distinct;
}

static bool check_count(const struct qp_label_list *list)
{
	const size_t classes = list->classes;
	const char *advice = "give one label on each line, in the order of the classes";

	if (list->count + 1 == classes)
		advice = "if class 0 is the background, add a first line for it";
	else if (list->count == classes + 1)
		advice = "if the first line is a heading or a background class, remove it";
	return list->count == classes ||
	       qp_problem(list->problems, "%s: has %zu label%s, but the model has %zu class%s; %s",
	                  list->file, list->count, list->count == 1 ? "" : "s", classes,
	                  classes == 1 ? "" : "es", advice);
}

static bool place_in_order(const struct qp_label_list *list, const char **labels)
{
	if (!check_count(list))
		return false;
	for (size_t i = 0; i < list->count; i++) {
		const struct qp_label_entry *entry = &list->entries[i];

		labels[i] =
			entry->number != QP_NO_NUMBER && entry->line ? entry->line : entry->name;
	}
	return true;
}

static bool place_by_number(const struct qp_label_list *list, struct numbering numbers,
                            const char **labels)
{
	const size_t base = list->count == list->classes && numbers.lowest == 1 &&
	                    numbers.highest == list->classes;

	/* A list that stops short may be for a model without a background class. */
	if ((list->count > list->classes || numbers.highest + 1 < list->classes) &&
	    !check_count(list))
		return false;
	for (size_t i = 0; i < list->count; i++) {
		const struct qp_label_entry *entry = &list->entries[i];
		const size_t class = entry->number - base;

		if (class >= list->classes || labels[class])
			return qp_problem(list->problems,
			                  "%s: `%.80s` has the number %zu; number the labels from "
			                  "0 to %zu, each once, or leave the numbers out",
			                  list->file, entry->name, entry->number,
			                  list->classes - 1);
		labels[class] = entry->name;
	}
	return true;
}

/* Where numbers rise from line to line, either reading gives each line to the same class. */
static bool place(const struct qp_label_list *list, const char **labels)
{
	const struct numbering numbers = survey(list);
	const bool all_numbered = numbers.count && numbers.count == list->count;
	const bool look_like_classes = numbers.small > list->count / 2;

	if (all_numbered && !numbers.doubtful && count_names(list))
		return place_by_number(list, numbers, labels);
	/* "0 people" and "2 people" need their numbers. ImageNet's few repeats do not count. */
	if (all_numbered && look_like_classes && numbers.highest < list->classes &&
	    4 * count_names(list) > 3 * list->count)
		return place_by_number(list, numbers, labels);
	/* Bare numbers are names: "0", "1", "10", "2" is how folders sort. */
	if (!look_like_classes || numbers.rising || !*list->entries[0].name)
		return place_in_order(list, labels);
	return check_count(list) &&
	       qp_problem(list->problems,
	                  "%s: its lines start with numbers that may be the classes' or a part of "
	                  "the labels; write each as `NUMBER: label`, from 0",
	                  list->file);
}

/* Blanks out comments, and the fences of text that was copied from a page. */
static void erase_comments(char *text)
{
	for (char *line = text; *line; line += strspn(line, "\r\n")) {
		const size_t bytes = strcspn(line, "\r\n");

		if (!strncmp(line, "```", 3) || !strncmp(line, "// ", 3) ||
		    (!strncmp(line, "# ", 2) && bytes > 2))
			memset(line, ' ', bytes);
		line += bytes;
	}
}

/* One spelling for what looks alike: composed accents, and plain spaces. */
static const char *tidy(const char *label, struct qp_arena *memory)
{
	size_t bytes;
	uint8_t *composed =
		u8_normalize(UNINORM_NFC, (const uint8_t *)label, strlen(label) + 1, NULL, &bytes);

	if (!composed)
		qp_out_of_memory();

	char *text = memcpy(qp_allocate(memory, bytes, 1), composed, bytes);

	qp_make_plain(text, QP_NO_BREAK_SPACE, " ");
	free(composed);
	return text;
}

static bool starts_with_wordnet_id(const char *label)
{
	return *label == 'n' && strspn(label + 1, "0123456789") == WORDNET_ID_BYTES - 1 &&
	       label[WORDNET_ID_BYTES] && strchr(" \t,;:", label[WORDNET_ID_BYTES]);
}

static void store(const char **labels, size_t count, struct qplug_tensor *output,
                  struct qp_arena *memory)
{
	const char **names = (const char **)qp_allocate(memory, count, sizeof(*names));
	const char **ids = (const char **)qp_allocate(memory, count, sizeof(*ids));

	for (size_t i = 0; i < count; i++) {
		const char *label = tidy(labels[i] ? labels[i] : "", memory);

		ids[i] = "";
		if (starts_with_wordnet_id(label)) {
			ids[i] = qp_format(memory, "%.*s", WORDNET_ID_BYTES, label);
			label += WORDNET_ID_BYTES + strspn(label + WORDNET_ID_BYTES, " \t,;:");
			output->label_ids = ids;
		}
		names[i] = label;
	}
	output->labels = names;
	output->label_count = count;
}

bool qp_labels_parse(struct qp_label_file file, size_t classes, struct qplug_tensor *output,
                     struct qp_arena *memory, struct qp_problems *notes,
                     struct qp_problems *problems)
{
	const struct qp_decoded_text decoded = qp_text_file_decode(file.data, file.bytes);

	if (!decoded.text)
		return qp_problem(problems, "%s: %s", file.name, decoded.problem);
	erase_comments(decoded.text);

	struct qp_label_list list = { file.name, classes, .problems = problems };
	const char **labels = (const char **)qp_allocate(&list.memory, classes, sizeof(*labels));
	const bool placed =
		(qp_labels_are_a_tree(decoded.text) ? qp_labels_read_tree(&list, decoded.text)
	                                            : qp_labels_read_lines(&list, decoded.text)) &&
		place(&list, labels);

	if (placed)
		store(labels, classes, output, memory);
	if (placed && decoded.is_windows_1252)
		qp_problem(notes, "%s " QP_WINDOWS_1252_NOTE, file.name);
	qp_arena_free(&list.memory);
	free(decoded.text);
	return placed;
}
