#include "plugin/pack/tflite/flexbuffer.h"

#include <string.h>

/* The upper six bits of a type's byte. The lower two give a width, as a power of two. */
enum {
	INTEGER = 1,
	UNSIGNED = 2,
	REAL = 3,
	MAP = 9,
	TRUTH = 26
};

static bool inside(struct qp_vector bytes, uint64_t position, uint64_t length)
{
	return position <= bytes.count && length <= bytes.count - position;
}

/* What lies outside the buffer reads as zero. */
static uint64_t load(struct qp_vector bytes, uint64_t position, uint64_t width)
{
	uint64_t value = 0;

	if (width && width <= sizeof(value) && inside(bytes, position, width))
		memcpy(&value, bytes.data + position, width);
	return value;
}

/* Offsets point backwards. */
static uint64_t follow(struct qp_vector bytes, uint64_t position, uint64_t width)
{
	return position - load(bytes, position, width);
}

static double decode(uint64_t bits, uint64_t width, uint64_t type, double fallback)
{
	const union {
		uint64_t bits;
		float single;
		double twice;
	} real = { bits };
	const uint64_t sign = UINT64_C(1) << (8 * width - 1);

	if (type == REAL && width >= sizeof(float))
		return width == sizeof(float) ? real.single : real.twice;
	if (type == INTEGER)
		return (double)(int64_t)((bits ^ sign) - sign);
	return type == UNSIGNED || type == TRUTH ? (double)bits : fallback;
}

double qp_flexbuffer_number(struct qp_vector bytes, const char *key, double fallback)
{
	const uint64_t root_width = load(bytes, bytes.count - 1, 1),
		       root_type = load(bytes, bytes.count - 2, 1);
	const uint64_t map = follow(bytes, bytes.count - 2 - root_width, root_width);
	/* A map is its keys' place, their width, their count, the values and their types. */
	const uint64_t width = UINT64_C(1) << (root_type & 3),
		       count = load(bytes, map - width, width);
	const uint64_t key_width = load(bytes, map - 2 * width, width),
		       keys = follow(bytes, map - 3 * width, width);
	const size_t key_bytes = strlen(key) + 1;

	for (uint64_t i = 0; root_type >> 2 == MAP && i < count && i < UINT8_MAX; i++) {
		const uint64_t name = follow(bytes, keys + i * key_width, key_width);

		if (inside(bytes, name, key_bytes) &&
		    memcmp(bytes.data + name, key, key_bytes) == 0)
			return decode(load(bytes, map + i * width, width), width,
			              load(bytes, map + count * width + i, 1) >> 2, fallback);
	}
	return fallback;
}
