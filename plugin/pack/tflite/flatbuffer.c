#include "plugin/pack/tflite/flatbuffer.h"

#include <string.h>

static bool holds(struct qp_flatbuffer *buffer, uint64_t position, uint64_t bytes)
{
	if (position <= buffer->size && bytes <= buffer->size - position)
		return true;
	buffer->damaged = true;
	return false;
}

static uint64_t read_unsigned(struct qp_flatbuffer *buffer, uint64_t position, size_t bytes)
{
	uint64_t value = 0;

	if (holds(buffer, position, bytes))
		for (size_t i = 0; i < bytes; i++)
			value |= (uint64_t)buffer->bytes[position + i] << (8 * i);
	return value;
}

static int64_t read_signed(struct qp_flatbuffer *buffer, uint64_t position, size_t bytes)
{
	uint64_t sign = UINT64_C(1) << (8 * bytes - 1);

	return (int64_t)((read_unsigned(buffer, position, bytes) ^ sign) - sign);
}

static float read_float(struct qp_flatbuffer *buffer, uint64_t position)
{
	uint32_t bits = (uint32_t)read_unsigned(buffer, position, sizeof(bits));
	float value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}

/* Where the offset stored at `position` leads, or 0. Tables and vectors open with a word. */
static size_t follow(struct qp_flatbuffer *buffer, size_t position)
{
	uint64_t target = position + read_unsigned(buffer, position, 4);

	return holds(buffer, target, 4) ? (size_t)target : 0;
}

/* Where a field is stored, or 0. */
static size_t locate(struct qp_table table, int field)
{
	if (!table.position)
		return 0;
	uint64_t vtable = table.position - (uint64_t)read_signed(table.buffer, table.position, 4);
	uint64_t entry = 4 + 2 * (uint64_t)field;
	if (entry + 2 > read_unsigned(table.buffer, vtable, 2))
		return 0;
	size_t offset = (size_t)read_unsigned(table.buffer, vtable + entry, 2);
	return offset ? table.position + offset : 0;
}

struct qp_table qp_flatbuffer_root(struct qp_flatbuffer *buffer, const char *identifier)
{
	bool known = buffer->size >= 8 && memcmp(buffer->bytes + 4, identifier, 4) == 0;

	return (struct qp_table){ buffer, known ? follow(buffer, 0) : 0 };
}

int64_t qp_table_integer(struct qp_table table, int field, size_t bytes, int64_t fallback)
{
	size_t position = locate(table, field);

	return position ? read_signed(table.buffer, position, bytes) : fallback;
}

float qp_table_float(struct qp_table table, int field, float fallback)
{
	size_t position = locate(table, field);

	return position ? read_float(table.buffer, position) : fallback;
}

struct qp_table qp_table_child(struct qp_table table, int field)
{
	size_t position = locate(table, field);

	return (struct qp_table){ table.buffer, position ? follow(table.buffer, position) : 0 };
}

struct qp_vector qp_table_vector(struct qp_table table, int field, size_t element_bytes)
{
	struct qp_flatbuffer *buffer = table.buffer;
	size_t position = qp_table_child(table, field).position;
	uint64_t count = position ? read_unsigned(buffer, position, 4) : 0;

	if (!count || !holds(buffer, position + 4, count * element_bytes))
		return (struct qp_vector){ buffer, NULL, 0 };
	return (struct qp_vector){ buffer, buffer->bytes + position + 4, (size_t)count };
}

static size_t element(struct qp_vector vector, size_t index, size_t bytes)
{
	return (size_t)(vector.data - vector.buffer->bytes) + index * bytes;
}

int64_t qp_vector_integer(struct qp_vector vector, size_t index, size_t bytes)
{
	if (index >= vector.count)
		return 0;
	return read_signed(vector.buffer, element(vector, index, bytes), bytes);
}

float qp_vector_float(struct qp_vector vector, size_t index)
{
	return index < vector.count ? read_float(vector.buffer, element(vector, index, 4)) : 0;
}

struct qp_table qp_vector_table(struct qp_vector vector, size_t index)
{
	if (index >= vector.count)
		return (struct qp_table){ vector.buffer, 0 };
	return (struct qp_table){ vector.buffer, follow(vector.buffer, element(vector, index, 4)) };
}
