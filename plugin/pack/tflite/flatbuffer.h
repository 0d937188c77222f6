/*
 * Reads FlatBuffers that may be damaged. Whatever lies outside the buffer reads as absent and
 * sets `damaged`, so a caller reads on and checks once. Fields are numbered as in the schema, from
 * 0; a union takes two numbers, its type and then its table.
 */
#ifndef QP_FLATBUFFER_H
#define QP_FLATBUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct qp_flatbuffer {
	const uint8_t *bytes;
	size_t size;
	bool damaged;
};

/* An absent table has position 0, and all its fields are absent. */
struct qp_table {
	struct qp_flatbuffer *buffer;
	size_t position;
};

/* An absent vector is empty. `data` has any alignment. A string is a vector of bytes. */
struct qp_vector {
	struct qp_flatbuffer *buffer;
	const uint8_t *data;
	size_t count;
};

/* Absent unless the buffer carries the four-letter identifier. */
struct qp_table qp_flatbuffer_root(struct qp_flatbuffer *buffer, const char *identifier);

/* A signed integer, an enumeration or a boolean that is `bytes` wide. */
int64_t qp_table_integer(struct qp_table table, int field, size_t bytes, int64_t fallback);
float qp_table_float(struct qp_table table, int field, float fallback);
struct qp_table qp_table_child(struct qp_table table, int field);
/* Elements that are tables or strings take 4 bytes. */
struct qp_vector qp_table_vector(struct qp_table table, int field, size_t element_bytes);

/* Elements past the end read as zero or absent. `bytes` is the vector's element size. */
int64_t qp_vector_integer(struct qp_vector vector, size_t index, size_t bytes);
float qp_vector_float(struct qp_vector vector, size_t index);
struct qp_table qp_vector_table(struct qp_vector vector, size_t index);

#endif
