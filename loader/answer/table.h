#ifndef QP_LOADER_ANSWER_TABLE_H
#define QP_LOADER_ANSWER_TABLE_H

#include "loader/answer/kind.h"

const struct qp_output_kind *qp_kind_of(const struct qplug_tensor *output);
enum qplug_kind qp_kind_number(const struct qp_output_kind *kind);
/* The main output is the first for which this is highest. */
int qp_prominence(const struct qp_output_kind *kind, bool labelled);

#endif
