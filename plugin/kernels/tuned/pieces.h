/* How a count is cut into pieces. The kernels and their planner have to agree on it. */
#ifndef QP_TUNED_PIECES_H
#define QP_TUNED_PIECES_H

#include <stdint.h>

/* In a kernel, a CPU path's header has defined this. */
#ifndef QP_INLINE
#define QP_INLINE static inline
#endif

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

/* Where piece `index` of `size` starts, if the last moves back to end at `total`. */
QP_INLINE int32_t qp_piece_start(int32_t index, int32_t size, int32_t total)
{
	return total % size ? qp_min(index * size, qp_max(total - size, 0)) : index * size;
}

#endif
