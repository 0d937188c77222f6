/* What kind of model a file holds, and what to tell someone whose operator has no kernel. */
#ifndef QP_SCHEME_H
#define QP_SCHEME_H

#include "plugin/pack/tflite/tflite.h"

/* A model with marks of several kinds counts as the last of them. */
enum qp_scheme {
	QP_SCHEME_FLOAT,
	QP_SCHEME_INT8,
	QP_SCHEME_PARTLY_INT8,
	QP_SCHEME_WEIGHTS_ONLY,
	QP_SCHEME_LEGACY_UINT8,
	QP_SCHEME_INT16,
};

enum qp_scheme qp_tflite_scheme(const struct qp_tflite *model);
const char *qp_scheme_name(enum qp_scheme scheme);

/* Why there is no kernel for this operator. */
const char *qp_operator_advice(const struct qp_operator *stored);

#endif
