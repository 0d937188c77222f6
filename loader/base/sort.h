#ifndef QP_LOADER_BASE_SORT_H
#define QP_LOADER_BASE_SORT_H

#include <stdlib.h>

static inline int qp_compare_doubles(const void *first, const void *second)
{
	const double a = *(const double *)first, b = *(const double *)second;

	return (a > b) - (a < b);
}

/* Smallest first. None may be NaN. */
static inline void qp_sort_doubles(double *values, size_t count)
{
	qsort(values, count, sizeof *values, qp_compare_doubles);
}

#endif
