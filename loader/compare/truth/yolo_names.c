#include "loader/compare/truth/yolo_names.h"

#include <internal/text_file.h>
#include <internal/yaml_tree.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	MAX_FILE_BYTES = 16 << 20,
	LEVELS_ABOVE = 2,
};

static const char *const file_names[] = { "/classes.txt", "/data.yaml", "/data.yml",
	                                  "/dataset.yaml", NULL };

enum qplug_status qp_yolo_read_text(const char *path, char **text, struct qplug_error *error)
{
	FILE *file = fopen(path, "re");
	struct qplug_error problem;

	*text = NULL;
	if (!file) {
		qp_cannot_read(&problem);
		return qp_pass_on(&problem, path, error);
	}

	struct stat facts = { 0 };
	const size_t room = (fstat(fileno(file), &facts) ? MAX_FILE_BYTES
	                                                 : MIN(facts.st_size, MAX_FILE_BYTES)) +
	                    1;
	char *bytes = malloc(room);
	const size_t size = bytes ? fread(bytes, 1, room, file) : 0;
	struct qp_decoded_text decoded = { .problem = "cannot be read" };

	if (size > MAX_FILE_BYTES)
		decoded.problem = "is larger than 16 MiB, the limit for a YOLO data set's files";
	else if (bytes && !ferror(file))
		decoded = qp_text_file_decode(bytes, size);
	fclose(file);
	free(bytes);
	*text = decoded.text;
	return *text ? QPLUG_OK : QP_FAIL(error, QPLUG_ERROR_DAMAGED, path, "%s", decoded.problem);
}

/* A NULL number is the name's place in a list. False for lack of memory. */
static bool add_name(json_t *names, const char *number, size_t place, const char *name)
{
	char text[24];

	snprintf(text, sizeof text, "%zu", place);
	return !*name || !json_object_set_new_nocheck(names, number ? number : text,
	                                              json_string_nocheck(name));
}

static bool read_lines(json_t *names, char *text)
{
	bool added = true;

	for (size_t place = 0; added && text; place++) {
		char *line = strsep(&text, "\n");
		size_t length = strlen(line);

		while (length && strchr(" \t\r", line[length - 1]))
			line[--length] = '\0';
		added = add_name(names, NULL, place, line);
	}
	return added;
}

/* False unless `names` is a list or a dictionary of texts. */
static bool read_description(json_t *names, const json_t *description)
{
	json_t *given = json_object_get(description, "names"), *name;
	const char *number;
	bool sound = true;
	size_t place;

	json_array_foreach(given, place, name) {
		sound &= json_is_string(name) &&
		         add_name(names, NULL, place, json_string_value(name));
	}
	json_object_foreach(given, number, name) {
		sound &=
			json_is_string(name) && add_name(names, number, 0, json_string_value(name));
	}
	return sound && json_object_size(names);
}

static enum qplug_status read_yaml(json_t *names, const char *path, const char *text,
                                   struct qplug_error *error)
{
	const struct qp_yaml_tree tree = qp_yaml_read(text);
	const bool read = read_description(names, tree.root);

	if (!tree.root)
		return QP_FAIL(error, QPLUG_ERROR_DAMAGED, path,
		               "expected YAML with `names`, but near line %zu %s", tree.line,
		               tree.problem);
	json_decref(tree.root);
	return read ? QPLUG_OK
	            : QP_FAIL(error, QPLUG_ERROR_DAMAGED, path,
	                      "expected YAML with `names`: a list, or a dictionary from class "
	                      "numbers to names");
}

enum qplug_status qp_yolo_names_read(struct qp_yolo_names *names, const char *path,
                                     struct qplug_error *error)
{
	char *text;
	enum qplug_status status = qp_yolo_read_text(path, &text, error);

	if (!text)
		return status;

	json_t *read = json_object();

	if (qp_is_yaml(path))
		status = read_yaml(read, path, text, error);
	else if (!read_lines(read, text))
		status = QP_NO_MEMORY(error, path);
	if (!status && names->path && !json_equal(read, names->by_number))
		status = QP_FAIL(error, QPLUG_ERROR_ARGUMENT, path,
		                 "names the classes otherwise than %s; mend or remove one",
		                 names->path);
	else if (!status && !names->path && json_object_size(read)) {
		*names = (struct qp_yolo_names){ strdup(path), json_incref(read) };
		status = names->path ? QPLUG_OK : QP_NO_MEMORY(error, path);
	}
	json_decref(read);
	free(text);
	return status;
}

bool qp_is_yolo_names_file(const char *path)
{
	const char *const *name = file_names;

	while (*name && !qp_has_suffix(path, *name))
		name++;
	return *name;
}

static enum qplug_status read_folder(struct qp_yolo_names *names, const char *folder,
                                     struct qplug_error *error)
{
	enum qplug_status status = QPLUG_OK;
	char path[PATH_MAX];

	for (const char *const *name = file_names; !status && *name; name++)
		if (snprintf(path, sizeof path, "%s%s", folder, *name) < PATH_MAX &&
		    access(path, F_OK) == 0)
			status = qp_yolo_names_read(names, path, error);
	return status;
}

/* Without a `labels` on the way up, what lies above may be another data set. */
enum qplug_status qp_yolo_names_above(struct qp_yolo_names *names, const char *folder,
                                      struct qplug_error *error)
{
	char *path = realpath(folder, NULL);
	enum qplug_status status = QPLUG_OK;
	bool in_labels = false;

	for (int level = 0; path && *path && !status && !names->path && level < LEVELS_ABOVE;
	     level++) {
		in_labels |= qp_has_suffix(path, "/labels");
		*strrchr(path, '/') = '\0';
		if (in_labels || qp_has_suffix(path, "/labels"))
			status = read_folder(names, path, error);
	}
	free(path);
	return status;
}

void qp_yolo_names_free(struct qp_yolo_names *names)
{
	json_decref(names->by_number);
	free(names->path);
}
