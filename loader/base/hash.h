#ifndef QP_LOADER_BASE_HASH_H
#define QP_LOADER_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

/* FNV-1a. It is unsalted, since splits and saved tallies must be the same in every process. */
static inline uint64_t qp_hash(const void *data, size_t bytes)
{
	uint64_t value = UINT64_C(0xcbf29ce484222325);

	for (size_t i = 0; i < bytes; i++)
		value = (value ^ ((const uint8_t *)data)[i]) * UINT64_C(0x100000001b3);
	return value;
}

#endif
