/* The parts of `qplug inspect`. */
#ifndef QP_CLI_INSPECT_H
#define QP_CLI_INSPECT_H

#include <qplug/qplug.h>

/* Describes a .tflite file, and returns the exit status. */
int qp_inspect_model(const char *path, bool json);

void qp_print_library_tables(struct qplug_file *file, const struct qplug_description *description);
void qp_print_library_json(struct qplug_file *file, const struct qplug_description *description);

#endif
