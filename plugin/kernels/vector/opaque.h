/* Values hidden from the compiler, where what it would do with them makes a tile slower. */
#ifndef QP_VECTOR_OPAQUE_H
#define QP_VECTOR_OPAQUE_H

#include <stdint.h>

/*
 * The same address, but the compiler cannot tell. That stops it from loading constants long before
 * their use, and spilling sums to keep them.
 */
QP_INLINE const uint8_t *qp_unhoisted(const uint8_t *address)
{
	__asm__ volatile("" : "+r"(address));
	return address;
}

/* The same count, but the compiler cannot tell, and so does not copy a whole tile for each pass. */
QP_INLINE int32_t qp_passes(int32_t count)
{
	if (count > 1)
		__asm__("" : "+r"(count));
	return count;
}

#endif
