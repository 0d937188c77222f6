/* The element types of tensors: one table, for packer and loader alike. */
#ifndef QPLUG_TYPES_H
#define QPLUG_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* New types go at the end. */
enum qplug_type {
	QPLUG_INT8,
	QPLUG_UINT8,
	QPLUG_INT32,
	QPLUG_INT64,
	QPLUG_FLOAT32,
	QPLUG_INT16,
	QPLUG_BOOL,
};

struct qplug_type_traits {
	const char *name;   /* as in the manifest and in NumPy */
	const char *c_name; /* as in generated C */
	size_t bytes;
	char kind;           /* NumPy's: 'i' signed, 'u' unsigned, 'f' floating, 'b' boolean */
	int64_t least, most; /* of an integer type */
	enum qplug_type accumulator; /* holds a sum of products */
};

/* NULL for a number that is no type's, so a loop from 0 visits them all. */
static inline const struct qplug_type_traits *qplug_type_traits(unsigned type)
{
	static const struct qplug_type_traits table[] = {
		{ "int8", "int8_t", 1, 'i', INT8_MIN, INT8_MAX, QPLUG_INT32 },
		{ "uint8", "uint8_t", 1, 'u', 0, UINT8_MAX, QPLUG_INT32 },
		{ "int32", "int32_t", 4, 'i', INT32_MIN, INT32_MAX, QPLUG_INT64 },
		{ "int64", "int64_t", 8, 'i', INT64_MIN, INT64_MAX, QPLUG_INT64 },
		{ "float32", "float", 4, 'f', 0, 0, QPLUG_FLOAT32 },
		{ "int16", "int16_t", 2, 'i', INT16_MIN, INT16_MAX, QPLUG_INT64 },
		{ "bool", "uint8_t", 1, 'b', 0, 1, QPLUG_INT32 },
	};

	return type < sizeof(table) / sizeof(table[0]) ? &table[type] : NULL;
}

static inline const char *qplug_type_name(enum qplug_type type)
{
	return qplug_type_traits(type)->name;
}

static inline size_t qplug_type_bytes(enum qplug_type type)
{
	return qplug_type_traits(type)->bytes;
}

static inline bool qplug_type_is_float(enum qplug_type type)
{
	return qplug_type_traits(type)->kind == 'f';
}

/* One element of an integer type, at any alignment. Every host is little-endian. */
static inline int64_t qplug_integer_load(enum qplug_type type, const void *data, size_t index)
{
	const struct qplug_type_traits *traits = qplug_type_traits(type);
	const uint8_t *element = (const uint8_t *)data + index * traits->bytes;
	const uint64_t sign = 0 - (uint64_t)traits->least;
	uint64_t bits = *element;

	for (size_t i = 1; i < traits->bytes; i++)
		bits |= (uint64_t)element[i] << 8 * i;
	return (int64_t)((bits ^ sign) - sign);
}

/* Keeps the low bytes of a value that is out of range. */
static inline void qplug_integer_store(enum qplug_type type, void *data, size_t index,
                                       int64_t value)
{
	memcpy((char *)data + index * qplug_type_bytes(type), &value, qplug_type_bytes(type));
}

#endif
