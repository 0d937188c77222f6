/* A line of standard output for each sample, for people or as JSON. */
#ifndef QP_CLI_RESULTS_H
#define QP_CLI_RESULTS_H

#include "loader/cli/input/source.h"

struct qp_results;

/* Lines for one model, which must stay open while they are printed. */
struct qp_results *qp_results_open(const struct qplug_model *model, bool json);
/* `outputs` holds, for each of the model's outputs, `count` tensors back to back. */
void qp_results_print(struct qp_results *results, const struct qp_sample *samples, size_t count,
                      const void *const *outputs);
void qp_results_close(struct qp_results *results);

#endif
