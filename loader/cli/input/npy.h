/* The header of NumPy's .npy files, versions 1 to 3. */
#ifndef QP_CLI_INPUT_NPY_H
#define QP_CLI_INPUT_NPY_H

#include "loader/cli/input/problem.h"

#include <stddef.h>
#include <stdint.h>

enum {
	QP_NPY_MAX_RANK = 64,
	QP_NPY_MAX_HEADER_BYTES = 16384,
};

struct qp_npy {
	char kind;           /* 'i', 'u' or 'f' */
	uint32_t item_bytes; /* 1, 2, 4 or 8 */
	bool big_endian;
	bool fortran_order;
	uint32_t rank;
	uint64_t shape[QP_NPY_MAX_RANK];
	size_t data_offset;
};

/* From the first bytes of a file: all of it, or QP_NPY_MAX_HEADER_BYTES. */
bool qp_npy_parse(const uint8_t *head, size_t bytes, struct qp_npy *npy,
                  struct qp_problem *problem);
/* The bits of one element, whatever the byte order. */
uint64_t qp_npy_bits(const struct qp_npy *npy, const uint8_t *element);
/* The value of one element of kind 'f'. */
float qp_npy_float(const struct qp_npy *npy, const uint8_t *element);

#endif
