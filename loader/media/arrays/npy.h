/* The header of NumPy's .npy files, versions 1 to 3. */
#ifndef QP_MEDIA_ARRAYS_NPY_H
#define QP_MEDIA_ARRAYS_NPY_H

#include "loader/media/problem.h"

#define QP_NPY_SIGNATURE "\x93NUMPY"

enum {
	QP_NPY_MAX_HEADER_BYTES = 16384
};

/*
 * From the first bytes of a file: all of it, or QP_NPY_MAX_HEADER_BYTES. The array's data is
 * whatever follows the header in those bytes.
 */
bool qp_npy_parse(const uint8_t *head, size_t bytes, struct qplug_array *npy,
                  struct qplug_error *problem);

#endif
