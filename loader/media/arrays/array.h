/* An array as samples of a model's input: converted rightly, or refused. */
#ifndef QP_MEDIA_ARRAYS_ARRAY_H
#define QP_MEDIA_ARRAYS_ARRAY_H

#include "loader/media/problem.h"

#define QP_CUT_ARRAY "the array is cut short; save it again"
#define QP_LONG_ARRAY "more data follows the array; save one array to a file"

/* Whether NumPy's kind and size name a type that we read. */
bool qp_is_number_type(char kind, uint32_t item_bytes);
/* One sample, in C order, of an array that fits. `note` gets a message if a channel saturates. */
bool qp_array_convert(const struct qplug_array *array, const uint8_t *sample,
                      const struct qplug_tensor *input, uint8_t *tensor, struct qplug_error *note,
                      struct qplug_error *problem);
/* Whether that many bytes are exactly `samples` of `sample_bytes` each. */
bool qp_array_check_size(uint64_t bytes, uint64_t samples, size_t sample_bytes,
                         struct qplug_error *problem);
/*
 * From Fortran order to samples in C order. `stored` holds `count` of the array's `samples`, with
 * the first axis running fastest, and the samples faster still.
 */
void qp_array_transpose(const struct qplug_array *array, uint64_t samples, size_t sample_bytes,
                        const uint8_t *stored, size_t count, uint8_t *result);

#endif
