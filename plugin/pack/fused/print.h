/* A task's parameters as C text. */
#ifndef QP_FUSED_PRINT_H
#define QP_FUSED_PRINT_H

#include <stdio.h>

#include "plugin/pack/fused/task.h"

/* Prints statements that run a tuned task on `struct qp_operands at`. They hold no address. */
void qp_task_print(FILE *file, const struct qp_task *task);

#endif
