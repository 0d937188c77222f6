/* A detector's labels. Their files often count classes in another way than the model does. */
#include "plugin/pack/manifest/labels/file.h"

#include <internal/text_file.h>
#include <strings.h>

/* COCO numbers its 80 classes from 1 to 90. */
enum {
	COCO_CLASSES = 80,
	COCO_NUMBERS = 90,
};

static bool is_coco_gap(size_t index)
{
	static const uint8_t unused[] = { 12, 26, 29, 30, 45, 66, 68, 69, 71, 83 };

	return memchr(unused, (int)index + 1, sizeof(unused)) != NULL;
}

static bool names_nothing(const char *label)
{
	static const char *const fillers[] = {
		"", "???", "n/a", "background", "__background__", "_background_", "bg", "unlabeled"
	};

	for (size_t i = 0; i < sizeof(fillers) / sizeof(*fillers); i++)
		if (strcasecmp(label, fillers[i]) == 0)
			return true;
	return false;
}

/* False if these labels are not for that many classes. */
static bool renumber(const char *const *given, size_t count, const char **labels, size_t classes)
{
	if (count != classes && names_nothing(*given)) {
		given++;
		count--;
	}

	const bool is_coco = count && !strcasecmp(given[0], "person") &&
	                     !strcasecmp(given[count - 1], "toothbrush");
	const bool spreads = is_coco && count == COCO_CLASSES && classes == COCO_NUMBERS;
	const bool closes = is_coco && count == COCO_NUMBERS && classes == COCO_CLASSES;

	if (count != classes && !spreads && !closes)
		return false;
	for (size_t i = 0, next = 0; i < classes; i++) {
		while (closes && is_coco_gap(next))
			next++;

		const char *label = spreads && is_coco_gap(i) ? "" : given[next++];

		labels[i] = strcmp(label, "???") && strcasecmp(label, "n/a") ? label : "";
	}
	return true;
}

/* The quoted text after a key in one item of a label map, or NULL. */
static const char *quoted(const char *item, const char *key, struct qp_arena *memory)
{
	const char *start = strstr(item, key);

	if (!start || !*(start += strcspn(start, "\"'")))
		return NULL;
	return qp_format(memory, "%.*s", (int)(strchrnul(start + 1, *start) - start - 1),
	                 start + 1);
}

/* The Object Detection API's `item { id: 1 name: 'cat' }`, as numbered lines. */
static struct qp_label_file flatten_label_map(struct qp_label_file file, struct qp_arena *memory)
{
	char *text = qp_text_file_decode(file.data, file.bytes).text, *rest = text;
	const char *first = text ? strstr(text, "item") : NULL;

	if (first && first[4 + strspn(first + 4, " :\r\n")] == '{') {
		char *end = qp_allocate(memory, strlen(text) + 1, 2);

		file.data = end;
		for (const char *item; (item = strsep(&rest, "}"));) {
			const char *id = strstr(item, "id:"),
				   *shown = quoted(item, "display_name:", memory);
			const char *name = shown ? shown : quoted(item, "name:", memory);

			if (id && name)
				end += sprintf(end, "%u: %s\n", (uint16_t)strtoul(id + 3, NULL, 10),
				               name);
		}
		file.bytes = (size_t)(end - file.data);
	}
	free(text);
	return file;
}

bool qp_object_labels_parse(struct qp_label_file file, struct qplug_tensor *output,
                            struct qp_arena *memory, struct qp_problems *notes,
                            struct qp_problems *problems)
{
	const size_t classes = output->detector->class_count;
	const size_t counts[] = { classes, classes + 1, COCO_CLASSES, COCO_NUMBERS,
		                  COCO_NUMBERS + 1 };
	const char **labels = (const char **)qp_allocate(memory, classes, sizeof(*labels));
	struct qp_problems refusals = { 0 };

	file = flatten_label_map(file, memory);
	for (size_t i = 0; !output->labels && i < sizeof(counts) / sizeof(*counts); i++) {
		struct qplug_tensor read = { 0 };

		if (qp_labels_parse(file, counts[i], &read, memory, notes, &refusals) &&
		    renumber(read.labels, counts[i], labels, classes)) {
			output->labels = labels;
			output->label_count = classes;
		}
	}
	if (!output->labels)
		qp_problem(problems, "%s", refusals.lines[0]);
	qp_problems_release(&refusals);
	return output->labels != NULL;
}
