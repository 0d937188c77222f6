#include "plugin/pack/manifest/labels.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

#include "plugin/pack/support/files.h"

#define UTF8_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

/* A line that is not blank. */
struct label_line {
	const char *text;
	size_t position;
	/* If it reads "3 cat" or "3: cat": the number and the name. Otherwise `name` is NULL. */
	size_t number;
	const char *name;
};

struct label_reader {
	const char *file;
	struct label_line *lines;
	size_t count;
	bool has_code_page;
	struct qp_arena memory;
	struct qp_problems *problems;
};

static bool starts_with(struct qp_label_file file, const char *mark)
{
	return file.bytes >= strlen(mark) && memcmp(file.data, mark, strlen(mark)) == 0;
}

/* A copy in UTF-8 that ends in a NUL and holds no other; NULL if the bytes are not such text. */
static char *to_utf8(const char *encoding, const char *data, size_t bytes, struct qp_arena *memory)
{
	size_t room = 3 * bytes;
	char *text = qp_allocate(memory, room + 1, 1), *end = text;
	iconv_t converter = iconv_open("UTF-8", encoding);

	if (converter == (iconv_t)-1)
		return NULL;
	iconv(converter, (char **)&data, &bytes, &end, &room);
	iconv_close(converter);
	return !bytes && text + strlen(text) == end ? text : NULL;
}

/* Western words are mostly ASCII; in a Cyrillic, Greek or East Asian code page they are not. */
static bool is_mostly_ascii(struct qp_label_file file)
{
	size_t ascii = 0, other = 0;

	for (size_t i = 0; i < file.bytes; i++) {
		unsigned char byte = (unsigned char)file.data[i];

		ascii += byte > ' ' && byte < 0x80;
		other += byte >= 0x80;
	}
	return ascii >= other;
}

static char *decode(struct qp_label_file file, struct qp_arena *memory)
{
	if (starts_with(file, "\xff\xfe") || starts_with(file, "\xfe\xff"))
		return to_utf8("UTF-16", file.data, file.bytes, memory);
	if (memchr(file.data, '\0', file.bytes))
		return NULL;
	return memcpy(qp_allocate(memory, file.bytes + 1, 1), file.data, file.bytes);
}

/* Line by line, so that one stray byte spoils no other label. */
static char *mend_encoding(struct label_reader *reader, char *line)
{
	if (!u8_check((const uint8_t *)line, strlen(line)))
		return line;
	reader->has_code_page = true;

	char *western = to_utf8("WINDOWS-1252", line, strlen(line), &reader->memory);

	return western ? western : line;
}

static size_t blank_bytes(const char *text)
{
	static const char *const blanks[] = { " ", "\t", NO_BREAK_SPACE, UTF8_MARK };

	for (size_t i = 0; i < sizeof(blanks) / sizeof(*blanks); i++)
		if (strncmp(text, blanks[i], strlen(blanks[i])) == 0)
			return strlen(blanks[i]);
	return 0;
}

static char *skip_blanks(char *text)
{
	while (blank_bytes(text))
		text += blank_bytes(text);
	return text;
}

static char *trim(char *text)
{
	char *start = skip_blanks(text), *end = start;

	for (char *at = start; *at; at = skip_blanks(end))
		end = at + 1;
	*end = '\0';
	return start;
}

static void find_number(struct label_line *line, char *text)
{
	char *end;

	if (!isdigit((unsigned char)*text))
		return;
	line->number = strtoul(text, &end, 10);

	char *name = skip_blanks(end);

	/* A separator before a digit is part of a label such as 1,000 or 12:30. */
	if (*name && strchr(":,;.", *name) && !isdigit((unsigned char)name[1]))
		name = skip_blanks(name + 1);
	if (name != end && *name)
		line->name = name;
}

static void split(struct label_reader *reader, char *text)
{
	for (size_t position = 0; *text; position++) {
		char *end = text + strcspn(text, "\r\n");
		char *next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');

		*end = '\0';
		text = trim(mend_encoding(reader, text));
		if (*text) {
			reader->lines = qp_grow(&reader->memory, reader->lines, reader->count,
			                        sizeof(struct label_line));
			reader->lines[reader->count] =
				(struct label_line){ text, .position = position };
			find_number(&reader->lines[reader->count++], text);
		}
		text = next;
	}
}

/* Numbers such as those of "30 km/h" and "50 km/h" are part of the labels. */
static bool is_numbered(const struct label_reader *reader)
{
	size_t small = 0;

	for (size_t i = 0; i < reader->count; i++) {
		if (!reader->lines[i].name)
			return false;
		small += reader->lines[i].number <= reader->count;
	}
	return small > reader->count / 2;
}

static bool order_by_number(struct label_reader *reader)
{
	struct label_line *ordered = qp_allocate(&reader->memory, reader->count, sizeof(*ordered));

	for (size_t i = 0; i < reader->count; i++) {
		const struct label_line *line = &reader->lines[i];

		if (line->number >= reader->count || ordered[line->number].text)
			return qp_problem(reader->problems,
			                  "%s: line %zu has the number %zu; number the labels "
			                  "from 0 to %zu, each once, or leave the numbers out",
			                  reader->file, line->position + 1, line->number,
			                  reader->count - 1);
		ordered[line->number].text = line->name;
	}
	reader->lines = ordered;
	return true;
}

static bool check_count(const struct label_reader *reader, size_t classes)
{
	const char *advice = "give one label on each line, in the order of the classes";

	if (reader->count + 1 == classes)
		advice = "if class 0 is the background, add a first line for it";
	else if (reader->count == classes + 1)
		advice = "if the first line is a heading or a background class, remove it";
	return reader->count == classes ||
	       qp_problem(reader->problems,
	                  "%s: has %zu label%s, but the model has %zu class%s; %s", reader->file,
	                  reader->count, reader->count == 1 ? "" : "s", classes,
	                  classes == 1 ? "" : "es", advice);
}

static bool check_encoding(const struct label_reader *reader, struct qp_label_file file,
                           struct qp_problems *notes)
{
	if (!reader->has_code_page)
		return true;
	if (!is_mostly_ascii(file))
		return qp_problem(reader->problems,
		                  "%s: is not UTF-8 text, and its code page cannot be told; save "
		                  "the labels as UTF-8",
		                  file.name);
	qp_problem(notes,
	           "%s is not UTF-8, and was read as Windows-1252; if its labels look wrong, "
	           "save it as UTF-8",
	           file.name);
	return true;
}

const char **qp_labels_parse(struct qp_label_file file, size_t classes, struct qp_arena *memory,
                             struct qp_problems *notes, struct qp_problems *problems)
{
	struct label_reader reader = { .file = file.name, .problems = problems };
	char *text = decode(file, &reader.memory);
	const char **labels = NULL;

	if (!text) {
		qp_problem(problems, "%s: is not text; save the labels as UTF-8, one on each line",
		           file.name);
		goto done;
	}
	split(&reader, text);
	if (!check_encoding(&reader, file, notes) || !check_count(&reader, classes) ||
	    (is_numbered(&reader) && !order_by_number(&reader)))
		goto done;
	labels = qp_allocate(memory, reader.count, sizeof(*labels));
	for (size_t i = 0; i < reader.count; i++)
		labels[i] = qp_format(memory, "%s", reader.lines[i].text);
done:
	qp_arena_free(&reader.memory);
	return labels;
}

static const char **read_file(const char *path, size_t classes, struct qp_arena *memory,
                              struct qp_problems *notes, struct qp_problems *problems)
{
	struct qp_label_file file = { .name = path };

	file.data = qp_read_whole(path, QP_MAX_LABEL_BYTES, &file.bytes, memory);
	if (file.data)
		return qp_labels_parse(file, classes, memory, notes, problems);
	if (errno == EFBIG)
		qp_problem(problems, "%s: is larger than %d MiB, the limit for labels", path,
		           QP_MAX_LABEL_BYTES >> 20);
	else
		qp_problem(problems, "%s: %s", path, strerror(errno));
	return NULL;
}

static const char **read_zipped(const struct qp_graph *graph, const char *name, size_t classes,
                                struct qp_arena *memory, struct qp_problems *notes,
                                struct qp_problems *problems)
{
	struct qp_label_file file = {
		.name = qp_format(memory, "the model's own %s (--labels replaces it)", name)
	};

	file.data = qp_metadata_unzip(graph, name, QP_MAX_LABEL_BYTES, &file.bytes, memory);
	if (file.data)
		return qp_labels_parse(file, classes, memory, notes, problems);
	qp_problem(problems, "%s: is missing, damaged or too large", file.name);
	return NULL;
}

bool qp_labels_describe(struct qplug_model_info *info, const struct qp_manifest_source *source)
{
	const struct qp_graph *graph = source->graph;
	const struct qp_embedded *embedded = source->embedded;
	const char *path = source->options->labels_path;
	struct qp_problems *notes = source->notes;
	const struct qp_tensor *output = &graph->tensors[graph->outputs[0].tensor];
	const size_t classes = output->bytes / qplug_type_bytes(output->type);
	bool one_list = classes == 1;

	for (int i = 0; i < output->rank; i++)
		one_list |= (size_t)output->shape[i] == classes;
	if (!path && embedded->damaged)
		qp_problem(notes, "the model's metadata is damaged, and was left out");
	if (!path && !embedded->labels_file[0])
		return true;
	if (!path && !one_list) {
		qp_problem(notes, "the model's own labels were left out: its first output is not "
		                  "one score for each class");
		return true;
	}
	info->labels = path ? read_file(path, classes, source->memory, notes, source->problems)
	                    : read_zipped(graph, embedded->labels_file, classes, source->memory,
	                                  notes, source->problems);
	info->label_count = info->labels ? classes : 0;
	return info->labels != NULL;
}
