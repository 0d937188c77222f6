#include "loader/media/arrays/npy.h"

#include "loader/media/arrays/array.h"

#include <ctype.h>
#include <endian.h>
#include <string.h>

/* The header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), } */
struct npy_cursor {
	const char *next, *end;
};

struct npy_word {
	const char *text;
	int length;
};

static void skip_spaces(struct npy_cursor *cursor)
{
	while (cursor->next < cursor->end && isspace((unsigned char)*cursor->next))
		cursor->next++;
}

static bool take(struct npy_cursor *cursor, const char *token)
{
	size_t length = strlen(token);

	skip_spaces(cursor);
	if ((size_t)(cursor->end - cursor->next) < length ||
	    memcmp(cursor->next, token, length) != 0)
		return false;
	cursor->next += length;
	return true;
}

static bool take_string(struct npy_cursor *cursor, struct npy_word *word)
{
	if (!take(cursor, "'") && !take(cursor, "\""))
		return false;
	const char *close =
		memchr(cursor->next, cursor->next[-1], (size_t)(cursor->end - cursor->next));
	if (!close)
		return false;
	*word = (struct npy_word){ cursor->next, (int)(close - cursor->next) };
	cursor->next = close + 1;
	return true;
}

static bool take_number(struct npy_cursor *cursor, uint64_t *number)
{
	skip_spaces(cursor);
	const char *start = cursor->next;
	for (*number = 0; cursor->next < cursor->end && isdigit((unsigned char)*cursor->next);) {
		if (*number >= UINT64_MAX / 10)
			return false;
		*number = *number * 10 + (uint64_t)(*cursor->next++ - '0');
	}
	if (cursor->next == start)
		return false;
	take(cursor, "L"); /* Python 2 wrote that */
	return true;
}

static bool take_shape(struct npy_cursor *cursor, struct qplug_array *npy)
{
	if (!take(cursor, "("))
		return false;
	for (npy->rank = 0; !take(cursor, ")");) {
		if (npy->rank == QPLUG_MAX_ARRAY_RANK ||
		    !take_number(cursor, &npy->shape[npy->rank]))
			return false;
		npy->rank++;
		if (!take(cursor, ","))
			return take(cursor, ")");
	}
	return true;
}

static bool is(struct npy_word word, const char *text)
{
	return (size_t)word.length == strlen(text) && memcmp(word.text, text, strlen(text)) == 0;
}

static bool take_dictionary(struct npy_cursor *cursor, struct qplug_array *npy,
                            struct npy_word *type)
{
	bool has_order = false, has_shape = false;
	struct npy_word key;

	if (!take(cursor, "{"))
		return false;
	while (take_string(cursor, &key)) {
		bool taken = false;

		if (!take(cursor, ":"))
			return false;
		if (is(key, "descr")) {
			/* A list of fields: no need to read on, since the type is refused. */
			*type = (struct npy_word){ "records", 7 };
			if (take(cursor, "["))
				return true;
			taken = take_string(cursor, type);
		} else if (is(key, "fortran_order")) {
			npy->fortran_order = take(cursor, "True");
			taken = has_order = npy->fortran_order || take(cursor, "False");
		} else if (is(key, "shape")) {
			taken = has_shape = take_shape(cursor, npy);
		}
		if (!taken)
			return false;
		if (!take(cursor, ","))
			break;
	}
	return take(cursor, "}") && type->text && has_order && has_shape;
}

static bool read_type(struct npy_word type, struct qplug_array *npy)
{
	if (type.length != 3 || memchr(type.text, '\0', 3) || !strchr("<>|=", type.text[0]))
		return false;
	npy->big_endian = type.text[0] == '>';
	npy->kind = type.text[1];
	npy->item_bytes = (uint32_t)(type.text[2] - '0');
	return qp_is_number_type(npy->kind, npy->item_bytes);
}

bool qp_npy_parse(const uint8_t *head, size_t bytes, struct qplug_array *npy,
                  struct qplug_error *problem)
{
	enum {
		VERSION_OFFSET = 6,
		LENGTH_OFFSET = 8,
		SHORTEST = 12
	};
	static const char cut[] = "the .npy file is cut short in its header; save it again";
	struct npy_word type = { 0 };

	*npy = (struct qplug_array){ 0 };
	if (bytes < SHORTEST)
		return qp_refuse(problem, "%s", cut);
	unsigned version = head[VERSION_OFFSET];
	if (version < 1 || version > 3)
		return qp_refuse(problem, "the .npy file has version %u, expected 1 to 3", version);

	size_t length_bytes = version == 1 ? 2 : 4;
	uint32_t length = 0;
	memcpy(&length, head + LENGTH_OFFSET, length_bytes);

	size_t text_offset = LENGTH_OFFSET + length_bytes;
	uint64_t data_offset = text_offset + (uint64_t)le32toh(length);
	if (data_offset > QP_NPY_MAX_HEADER_BYTES)
		return qp_refuse(problem, "the .npy header passes the limit of %d bytes",
		                 QP_NPY_MAX_HEADER_BYTES);
	if (data_offset > bytes)
		return qp_refuse(problem, "%s", cut);
	npy->data = head + data_offset;
	npy->bytes = bytes - (size_t)data_offset;

	struct npy_cursor cursor = { (const char *)head + text_offset,
		                     (const char *)head + data_offset };
	if (!take_dictionary(&cursor, npy, &type))
		return qp_refuse(problem, "the .npy header is malformed; save it with numpy.save");
	if (!read_type(type, npy))
		return qp_refuse(problem, "the array holds '%.*s', expected integers or floats",
		                 type.length, type.text);
	return true;
}

enum qplug_status qplug_array_decode(const char *name, const void *bytes, size_t size,
                                     struct qplug_array *array, struct qplug_error *error)
{
	const size_t marked = strlen(QP_NPY_SIGNATURE);
	struct qplug_error problem;

	if (size < marked || memcmp(bytes, QP_NPY_SIGNATURE, marked) != 0)
		return QP_FAIL(error, QPLUG_ERROR_DAMAGED, name, "not a .npy file");
	return qp_npy_parse(bytes, size, array, &problem) ? QPLUG_OK
	                                                  : qp_pass_on(&problem, name, error);
}
