/* A .tflite named on the command line. */
#ifndef QP_CLI_MODEL_FILE_H
#define QP_CLI_MODEL_FILE_H

#include "plugin/pack/pack.h"

/* Returns NULL after printing every blocker. */
struct qp_graph *qp_open_model_file(const char *path, struct qplug_packing packing);

#endif
