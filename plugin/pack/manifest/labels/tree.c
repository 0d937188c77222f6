/* Labels in JSON or YAML. A list or dictionary that Python printed is YAML too. */
#include <internal/yaml_tree.h>

#include "plugin/pack/manifest/labels/list.h"

/* Under which a dataset's or a model's description keeps its labels. */
static const char *const list_keys[] = { "names",       "labels",   "classes",
	                                 "class_names", "id2label", "categories" };

enum {
	LIST_KEY_COUNT = sizeof(list_keys) / sizeof(*list_keys)
};

static bool starts_with_list_key(const char *line)
{
	for (size_t i = 0; i < LIST_KEY_COUNT; i++)
		if (!strncmp(line, list_keys[i], strlen(list_keys[i])) &&
		    line[strlen(list_keys[i])] == ':')
			return true;
	return false;
}

bool qp_labels_are_a_tree(const char *text)
{
	size_t lines = 0, items = 0;

	text += strspn(text, " \t\r\n");
	/* A first line such as [PAD] is a label. */
	if (*text == '{' || (*text == '[' && text[strcspn(text, "]\"',\n")] != ']'))
		return true;
	for (const char *line = text; *line; line += strspn(line, "\r\n")) {
		const char *start = line + strspn(line, " ");

		if (starts_with_list_key(line))
			return true;
		lines += !strchr("#\r\n", *start) && strncmp(start, "---", 3) != 0;
		items += strncmp(start, "- ", 2) == 0;
		line += strcspn(line, "\r\n");
	}
	return items && items == lines;
}

static json_t *parse(struct qp_label_list *list, const char *text)
{
	/* libyaml takes most JSON, but not its escapes for characters such as emoji. */
	json_t *root = json_loads(text, JSON_REJECT_DUPLICATES, NULL);

	if (root)
		return root;

	const struct qp_yaml_tree tree = qp_yaml_read(text);

	if (!tree.root)
		qp_problem(list->problems,
		           "%s: looks like JSON or YAML, but near line %zu %s; mend it, or give "
		           "one label on each line",
		           list->file, tree.line, tree.problem);
	return tree.root;
}

static const char *text_of(struct qp_label_list *list, const json_t *value)
{
	if (json_is_integer(value))
		return qp_format(&list->memory, "%lld", json_integer_value(value));
	return json_is_string(value) ? qp_format(&list->memory, "%s", json_string_value(value))
	                             : NULL;
}

static size_t number_of(struct qp_label_list *list, const json_t *value)
{
	const char *text = text_of(list, value);

	return text ? qp_label_number(text) : QP_NO_NUMBER;
}

/* `key` is NULL in a list. The name is NULL if the value is no label. */
static struct qp_label_entry read_entry(struct qp_label_list *list, const char *key,
                                        const json_t *value)
{
	const size_t number = key ? qp_label_number(key) : QP_NO_NUMBER;
	const char *id = text_of(list, json_array_get(value, 0));
	const char *name = text_of(list, json_array_get(value, 1));

	if (!key && json_is_object(value)) /* COCO's categories */
		return (struct qp_label_entry){ text_of(list, json_object_get(value, "name")),
			                        .number = number_of(list,
			                                            json_object_get(value, "id")) };
	if (json_array_size(value) == 2 && id && name && *id == 'n') /* Keras's ImageNet index */
		return (struct qp_label_entry){ qp_format(&list->memory, "%s %s", id, name),
			                        .number = number };
	return (struct qp_label_entry){ !key || number != QP_NO_NUMBER ? text_of(list, value)
		                                                       : NULL,
		                        .number = number };
}

/* As in {"cat": 0}, or {"10": 0} for a class named 10; but not {"0": "7"} or {"0": 7}. */
static bool maps_names_to_numbers(struct qp_label_list *list, json_t *object, size_t *ambiguous)
{
	size_t keys_fit = 0, values_fit = 0, differ = 0;
	const char *key;
	json_t *value;

	json_object_foreach(object, key, value) {
		keys_fit += qp_label_number(key) < list->classes;
		values_fit += number_of(list, value) <= list->classes;
		differ += qp_label_number(key) != number_of(list, value);
	}
	*ambiguous = keys_fit == json_object_size(object) && values_fit == keys_fit ? differ : 0;
	return values_fit == json_object_size(object) && keys_fit < values_fit;
}

static bool read_entries(struct qp_label_list *list, json_t *labels)
{
	size_t index, ambiguous;
	const bool inverted = maps_names_to_numbers(list, labels, &ambiguous);
	const char *key;
	json_t *value;

	if (ambiguous)
		return qp_problem(list->problems,
		                  "%s: both its keys and its values could be the classes' numbers; "
		                  "give the labels as a list",
		                  list->file);
	json_array_foreach(labels, index, value) {
		qp_label_add(list, read_entry(list, NULL, value));
	}
	json_object_foreach(labels, key, value) {
		qp_label_add(list,
		             inverted
		                     ? (struct qp_label_entry){ qp_format(&list->memory, "%s", key),
		                                                .number = number_of(list, value) }
		                     : read_entry(list, key, value));
	}
	for (size_t i = 0; i < list->count; i++)
		if (!list->entries[i].name)
			return qp_problem(
				list->problems,
				"%s: is JSON or YAML, but its entry %zu is no label; give a list "
				"of names, or a dictionary between names and numbers",
				list->file, i + 1);
	return true;
}

bool qp_labels_read_tree(struct qp_label_list *list, const char *text)
{
	json_t *root = parse(list, text), *labels = root;

	for (size_t i = 0; labels == root && i < LIST_KEY_COUNT; i++) {
		json_t *member = json_object_get(root, list_keys[i]);

		if (json_is_array(member) || json_is_object(member))
			labels = member;
	}

	const bool read = root && read_entries(list, labels);

	json_decref(root);
	return read;
}
