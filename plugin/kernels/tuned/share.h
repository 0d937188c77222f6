/* How threads divide a kernel's work. */
#ifndef QP_TUNED_SHARE_H
#define QP_TUNED_SHARE_H

#include "plugin/kernels/tuned/params.h"

struct qp_share {
	int32_t first, end;
};

QP_INLINE int32_t qp_min(int32_t a, int32_t b)
{
	return a < b ? a : b;
}

QP_INLINE int32_t qp_max(int32_t a, int32_t b)
{
	return a > b ? a : b;
}

QP_INLINE int32_t qp_divide_up(int32_t count, int32_t size)
{
	return (count + size - 1) / size;
}

/*
 * The same address, but the compiler cannot tell. That stops it from loading constants long before
 * their use, and spilling sums to keep them.
 */
QP_INLINE const uint8_t *qp_afresh(const uint8_t *address)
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

QP_INLINE struct qp_share qp_share(const struct qp_operands *at, int32_t count)
{
	if (__builtin_expect(at->parts == 1, 1))
		return (struct qp_share){ 0, count };
	return (struct qp_share){ (int32_t)((int64_t)count * at->part / at->parts),
		                  (int32_t)((int64_t)count * (at->part + 1) / at->parts) };
}

/* Where piece `index` of `size` starts, if the last steps back to end at `total`. */
QP_INLINE int32_t qp_piece_start(int32_t index, int32_t size, int32_t total)
{
	return total % size ? qp_min(index * size, qp_max(total - size, 0)) : index * size;
}

#endif
