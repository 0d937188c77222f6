#ifndef QP_MEDIA_BYTE_ORDER_H
#define QP_MEDIA_BYTE_ORDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An unsigned number of up to 4 bytes, at any alignment. */
static inline uint32_t qp_unsigned_at(const uint8_t *bytes, size_t count, bool big_endian)
{
	uint32_t number = 0;

	for (size_t i = 0; i < count; i++)
		number = number << 8 | bytes[big_endian ? i : count - 1 - i];
	return number;
}

static inline uint32_t qp_little_endian(const uint8_t *bytes, size_t count)
{
	return qp_unsigned_at(bytes, count, false);
}

#endif
