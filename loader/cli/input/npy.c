#include "loader/cli/input/npy.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* The header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), } */
struct cursor {
	const char *next, *end;
};

struct word {
	const char *text;
	int length;
};

static void skip_spaces(struct cursor *cursor)
{
	while (cursor->next < cursor->end && isspace((unsigned char)*cursor->next))
		cursor->next++;
}

static bool take(struct cursor *cursor, const char *token)
{
	size_t length = strlen(token);

	skip_spaces(cursor);
	if ((size_t)(cursor->end - cursor->next) < length ||
	    memcmp(cursor->next, token, length) != 0)
		return false;
	cursor->next += length;
	return true;
}

static bool take_string(struct cursor *cursor, struct word *word)
{
	if (!take(cursor, "'") && !take(cursor, "\""))
		return false;
	const char *close =
		memchr(cursor->next, cursor->next[-1], (size_t)(cursor->end - cursor->next));
	if (!close)
		return false;
	*word = (struct word){ cursor->next, (int)(close - cursor->next) };
	cursor->next = close + 1;
	return true;
}

static bool take_number(struct cursor *cursor, uint64_t *number)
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

static bool take_shape(struct cursor *cursor, struct qp_npy *npy)
{
	if (!take(cursor, "("))
		return false;
	for (npy->rank = 0; !take(cursor, ")");) {
		if (npy->rank == QP_NPY_MAX_RANK || !take_number(cursor, &npy->shape[npy->rank]))
			return false;
		npy->rank++;
		if (!take(cursor, ","))
			return take(cursor, ")");
	}
	return true;
}

static bool is(struct word word, const char *text)
{
	return (size_t)word.length == strlen(text) && memcmp(word.text, text, strlen(text)) == 0;
}

static bool take_dictionary(struct cursor *cursor, struct qp_npy *npy, struct word *type)
{
	bool has_order = false, has_shape = false;
	struct word key;

	if (!take(cursor, "{"))
		return false;
	while (take_string(cursor, &key)) {
		bool taken = false;

		if (!take(cursor, ":"))
			return false;
		if (is(key, "descr")) {
			/* A list of fields: no need to read on, since the type is refused. */
			*type = (struct word){ "records", 7 };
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

static bool read_type(struct word type, struct qp_npy *npy)
{
	if (type.length != 3 || memchr(type.text, '\0', 3) || !strchr("<>|=", type.text[0]) ||
	    !strchr("iuf", type.text[1]) || !strchr("1248", type.text[2]))
		return false;
	npy->big_endian = type.text[0] == '>';
	npy->kind = type.text[1];
	npy->item_bytes = (uint32_t)(type.text[2] - '0');
	return npy->kind != 'f' || npy->item_bytes > 1;
}

bool qp_npy_parse(const uint8_t *head, size_t bytes, struct qp_npy *npy, struct qp_problem *problem)
{
	enum {
		VERSION_OFFSET = 6,
		LENGTH_OFFSET = 8,
		SHORTEST = 12
	};
	static const char cut[] = "the .npy file is cut short in its header; save it again";
	struct word type = { 0 };

	*npy = (struct qp_npy){ 0 };
	if (bytes < SHORTEST)
		return qp_refuse(problem, "%s", cut);
	unsigned version = head[VERSION_OFFSET];
	if (version < 1 || version > 3)
		return qp_refuse(problem, "the .npy file has version %u, expected 1 to 3", version);

	const struct qp_npy length_type = { .item_bytes = version == 1 ? 2 : 4 };
	size_t text_offset = LENGTH_OFFSET + length_type.item_bytes;
	uint64_t data_offset = text_offset + qp_npy_bits(&length_type, head + LENGTH_OFFSET);
	if (data_offset > QP_NPY_MAX_HEADER_BYTES)
		return qp_refuse(problem, "the .npy header passes the limit of %d bytes",
		                 QP_NPY_MAX_HEADER_BYTES);
	if (data_offset > bytes)
		return qp_refuse(problem, "%s", cut);
	npy->data_offset = (size_t)data_offset;

	struct cursor cursor = { (const char *)head + text_offset,
		                 (const char *)head + data_offset };
	if (!take_dictionary(&cursor, npy, &type))
		return qp_refuse(problem, "the .npy header is malformed; save it with numpy.save");
	if (!read_type(type, npy))
		return qp_refuse(problem, "the array holds '%.*s', expected integers or floats",
		                 type.length, type.text);
	return true;
}

uint64_t qp_npy_bits(const struct qp_npy *npy, const uint8_t *element)
{
	uint64_t bits = 0;

	for (uint32_t i = 0; i < npy->item_bytes; i++)
		bits = bits << 8 | element[npy->big_endian ? i : npy->item_bytes - 1 - i];
	return bits;
}

static float from_half(unsigned bits)
{
	int exponent = (int)(bits >> 10 & 31);
	unsigned fraction = bits & 1023;
	float magnitude = exponent ? ldexpf((float)(1024 + fraction), exponent - 25)
	                           : ldexpf((float)fraction, -24);

	if (exponent == 31)
		magnitude = fraction ? NAN : INFINITY;
	return bits & 0x8000 ? -magnitude : magnitude;
}

float qp_npy_float(const struct qp_npy *npy, const uint8_t *element)
{
	uint64_t bits = qp_npy_bits(npy, element);

	if (npy->item_bytes == 2)
		return from_half((unsigned)bits);
	if (npy->item_bytes == 4)
		return (union {
			       uint32_t bits;
			       float value;
		       }){ (uint32_t)bits }
		        .value;
	return (float)(union {
		       uint64_t bits;
		       double value;
	       }){ bits }
	        .value;
}
