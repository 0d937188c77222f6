/* An array from a .npy file as samples of a model's input: converted rightly, or refused. */
#ifndef QP_CLI_INPUT_ARRAY_H
#define QP_CLI_INPUT_ARRAY_H

#include "loader/cli/input/npy.h"

#include <qplug/qplug.h>

/* Gives the number of samples in the array. */
bool qp_array_fits(const struct qp_npy *npy, const struct qplug_tensor *input, uint64_t *samples,
                   struct qp_problem *problem);
/* One sample of an array that fits. Sets `saturated` if most values lie outside the input's range.
 */
bool qp_array_convert(const struct qp_npy *npy, const uint8_t *sample,
                      const struct qplug_tensor *input, uint8_t *tensor, bool *saturated,
                      struct qp_problem *problem);
/* The least and greatest real value that the input can hold. */
void qp_input_range(const struct qplug_tensor *input, double range[2]);

#endif
