/* A tensor's values, as firmware prints them. */
#ifndef QP_DIFF_DUMPS_PRINTED_H
#define QP_DIFF_DUMPS_PRINTED_H

#include "loader/media/problem.h"

enum qp_base {
	QP_BASE_UNKNOWN = 0,
	QP_BASE_DECIMAL = 10,
	QP_BASE_HEX = 16,
};

/* How much of a printed float was rounded away. Zeroed if nothing was. */
struct qp_precision_of_print {
	double half_unit; /* of the finest decimal place in the file */
	int digits;       /* the most significant ones that any number has */
};

/* How far from a printed float the true one may lie. */
double qp_rounding_of_print(struct qp_precision_of_print precision, double value);

/* What settles numbers that could be in either base. */
struct qp_base_hints {
	enum qp_base named;  /* by the file's suffix */
	enum qp_base likely; /* from the other dumps */
};

struct qp_printed {
	enum qp_base base; /* what the numbers show by themselves, with no 0x */
	bool ambiguous;    /* It failed only for want of a base. */
	struct qp_precision_of_print precision;
	size_t skipped_line; /* the first that was taken for a title, or 0 */
};

/* Writes all the values, in the tensor's type. Spoils the text. Needs the C locale. */
bool qp_printed_read(char *text, size_t first_line, const struct qplug_tensor *tensor,
                     struct qp_base_hints hints, FILE *values, struct qp_printed *printed,
                     struct qplug_error *problem);

/* Whether an element holds this, as signed or as unsigned. Devices print either. */
static inline bool qp_fits_element(int64_t value, size_t bytes)
{
	return bytes == sizeof value ||
	       (value >= -(1LL << (8 * bytes - 1)) && value < 1LL << 8 * bytes);
}

#endif
