/*
 * A model is any run of byte values that begins as a .tflite file does. Its declaration is read
 * only for a name and a size, so no attribute, macro or type can hide it.
 */
#include "plugin/pack/support/c_array.h"

#include <inttypes.h>
#include <strings.h>

#include "plugin/pack/support/c_tokens.h"

enum {
	MAX_QUOTED_BYTES = 60
};

struct array {
	/* Empty for a bare list, such as `xxd -i` makes of its standard input. */
	struct qp_c_token name;
	/* Between the brackets, or 0. */
	int64_t declared_bytes;
	bool is_string;
	const char *start, *end;
	uint8_t *data;
	size_t bytes;
};

struct reader {
	const char *text, *first_token;
	struct qp_c_token token;
	struct qp_problems *problems;
};

static size_t line_of(const struct reader *reader, const char *place)
{
	size_t line = 1;

	for (const char *at = reader->text; at < place; at++)
		line += *at == '\n' || (*at == '\r' && at[1] != '\n');
	return line;
}

/* For "%.*s". */
static int width(struct qp_c_token token)
{
	return token.end - token.start < MAX_QUOTED_BYTES ? (int)(token.end - token.start)
	                                                  : MAX_QUOTED_BYTES;
}

static void advance(struct reader *reader)
{
	reader->token = qp_c_token_at(reader->token.end);
}

/* Reads as far as there are values with commas between them, or adjacent strings. */
static void read_run(struct reader *reader, struct array *array)
{
	uint8_t *next = array->data;

	array->start = reader->token.start;
	array->is_string = reader->token.kind == QP_C_STRING;
	while ((reader->token.kind == QP_C_STRING) == array->is_string &&
	       qp_c_token_bytes(reader->token, &next)) {
		advance(reader);
		if (array->is_string)
			continue;
		if (reader->token.kind != ',')
			break;
		advance(reader);
	}
	array->end = reader->token.start;
	array->bytes = (size_t)(next - array->data);
}

static bool check_end(const struct reader *reader, const struct array *array)
{
	const struct qp_c_token token = reader->token;
	const bool is_bare = reader->first_token == array->start;

	if (token.kind == '}' || (token.kind == ';' && array->is_string) ||
	    (token.kind == QP_C_END && is_bare))
		return true;
	if (qp_c_token_at(token.end).kind == QP_C_END)
		return qp_problem(
			reader->problems,
			"the file is cut short: it ends inside the model's array, after %zu "
			"bytes; copy it again",
			array->bytes);
	return qp_problem(
		reader->problems,
		"line %zu: the model's array has `%.*s` where a byte or a comma should be",
		line_of(reader, token.start), width(token), token.start);
}

static bool names_length(struct qp_c_token word, struct qp_c_token name)
{
	static const char *const suffixes[] = { "_len", "_length", "_size" };
	const size_t bytes = (size_t)(name.end - name.start), all = (size_t)(word.end - word.start);

	for (size_t i = 0; bytes && i < sizeof(suffixes) / sizeof(*suffixes); i++)
		if (all == bytes + strlen(suffixes[i]) &&
		    !strncasecmp(word.start, name.start, bytes) &&
		    !strncasecmp(word.start + bytes, suffixes[i], all - bytes))
			return true;
	return false;
}

/* A string's size may count its NUL. */
static bool check_length(const struct reader *reader, const struct array *array,
                         struct qp_c_token word, int64_t stated)
{
	if (stated == (int64_t)array->bytes ||
	    (array->is_string && stated == (int64_t)array->bytes + 1))
		return true;
	return qp_problem(
		reader->problems,
		"line %zu: `%.*s` gives the model %" PRId64 " bytes, but its array has %zu; "
		"copy the array again or, if it is whole, correct that number",
		line_of(reader, word.start), width(word), word.start, stated, array->bytes);
}

/* Those of the forms `NAME_len = 123;` and `#define NAME_len 123`. */
static bool check_lengths(const struct reader *reader, const struct array *array)
{
	if (array->declared_bytes &&
	    !check_length(reader, array, array->name, array->declared_bytes))
		return false;
	for (struct qp_c_token word = qp_c_token_at(reader->text); word.kind != QP_C_END;
	     word = qp_c_token_at(word.start == array->start ? array->end : word.end)) {
		if (word.kind != QP_C_WORD || !names_length(word, array->name))
			continue;

		struct qp_c_token value = qp_c_token_at(word.end);
		const bool is_assigned = value.kind == '=';
		int64_t stated;

		if (is_assigned)
			value = qp_c_token_at(value.end);
		if (qp_c_token_number(value, &stated) &&
		    (!is_assigned || qp_c_token_at(value.end).kind == ';') &&
		    !check_length(reader, array, word, stated))
			return false;
	}
	return true;
}

static bool check_same(const struct reader *reader, const struct array *first,
                       const struct array *second)
{
	if (first->bytes == second->bytes && memcmp(first->data, second->data, first->bytes) == 0)
		return true;
	return qp_problem(
		reader->problems,
		"it holds two models, `%.*s` at line %zu and `%.*s` at line %zu; save the "
		"one that you want in a file of its own",
		width(first->name), first->name.start, line_of(reader, first->start),
		width(second->name), second->name.start, line_of(reader, second->start));
}

/* Notes `NAME[` and `NAME[SIZE]`, which hold until the statement ends. True if it saw one. */
static bool read_declaration(struct reader *reader, struct array *array)
{
	const struct qp_c_token first = reader->token;

	advance(reader);
	if (first.kind == ';')
		*array = (struct array){ .name = { 0, first.end, first.end }, .data = array->data };
	if (first.kind != QP_C_WORD || reader->token.kind != '[')
		return false;

	const struct qp_c_token size = qp_c_token_at(reader->token.end);

	/* Two brackets open an attribute. */
	if (size.kind == '[')
		return false;
	array->name = first;
	if (!qp_c_token_number(size, &array->declared_bytes) || qp_c_token_at(size.end).kind != ']')
		array->declared_bytes = 0;
	return true;
}

const uint8_t *qp_c_array_model(const char *text, size_t *bytes, struct qp_arena *memory,
                                struct qp_problems *problems)
{
	const struct qp_c_token first = qp_c_token_at(text);
	struct reader reader = { text, first.start, first, problems };
	struct array model = { 0 }, next = { .name = { 0, text, text } };
	bool has_arrays = false;

	/* A web page that shows the source. */
	if (reader.token.kind == '<')
		return NULL;
	/* Pages of the block that are never written cost nothing. */
	next.data = qp_allocate(memory, strlen(text), 1);
	while (reader.token.kind != QP_C_END) {
		read_run(&reader, &next);
		if (qp_starts_as_model(next.data, next.bytes)) {
			if (!check_end(&reader, &next) ||
			    (model.data && !check_same(&reader, &model, &next)))
				return NULL;
			if (!model.data) {
				model = next;
				next.data += next.bytes;
			}
		}
		if (next.end == next.start)
			has_arrays |= read_declaration(&reader, &next);
	}
	if (!model.data && has_arrays)
		qp_problem(problems,
		           "not a TFLite model: no array in this source holds one; give the "
		           "file with the model's bytes, or the .tflite file");
	*bytes = model.bytes;
	return model.data && check_lengths(&reader, &model) ? model.data : NULL;
}
