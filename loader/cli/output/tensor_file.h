/*
 * Samples written to a file as they come, in the form that its name ends in:
 *   .npy   one array, with the samples along its first axis; several tensors are a record's fields
 *   .png   the one picture that a model's input stands for
 *   else   raw bytes: each sample's tensors in order
 */
#ifndef QP_CLI_OUTPUT_TENSOR_FILE_H
#define QP_CLI_OUTPUT_TENSOR_FILE_H

#include "loader/cli/common/common.h"

#include <qplug/qplug.h>

struct qp_tensor_file;

/* Only .png needs `shown`, the model whose input it is. Returns NULL after saying why. */
struct qp_tensor_file *qp_tensor_file_open(const char *path, const struct qplug_tensor *tensors,
                                           size_t tensor_count,
                                           const struct qplug_model_info *shown);
/* data[i] holds `samples` of tensors[i], back to back. Returns 0 on success, and for no file. */
int qp_tensor_file_write(struct qp_tensor_file *file, const struct qplug_buffer *data,
                         size_t samples);
/* Puts the file in place if `keep`, and frees it. Returns 0 on success, and for NULL. */
int qp_tensor_file_close(struct qp_tensor_file *file, bool keep);
/* As qp_output_is_direct(). */
bool qp_tensor_file_is_direct(const struct qp_tensor_file *file);

#endif
