/* Writes each tensor of each stage of a staged plugin to a .npy file in one folder. */
#ifndef QP_CLI_OUTPUT_DUMP_H
#define QP_CLI_OUTPUT_DUMP_H

#include "loader/cli/common/common.h"

#include <qplug/qplug.h>

struct qp_dump;

/* Creates the folder if need be. Returns NULL after saying why. */
struct qp_dump *qp_dump_open(const char *folder, struct qplug_model *model);
/* A qplug_observer, whose context is the address of a pointer to the dump. */
bool qp_dump_stage(void *context, size_t index, uint64_t nanoseconds, const void *const *data);
/* 0 unless a write has failed, and for NULL. */
int qp_dump_status(const struct qp_dump *dump);
/* Puts the files in place if `keep`. Returns 0 on success, and for NULL. */
int qp_dump_close(struct qp_dump *dump, bool keep);

#endif
