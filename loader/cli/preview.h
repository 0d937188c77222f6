#ifndef QP_CLI_PREVIEW_H
#define QP_CLI_PREVIEW_H

#include "loader/cli/input/picture.h"

#include <qplug/qplug.h>

/* The picture that one sample of a model's input stands for. The caller frees its pixels. */
struct qp_picture qp_preview(const struct qplug_tensor *input, const struct qplug_picture *form,
                             const void *sample);

#endif
