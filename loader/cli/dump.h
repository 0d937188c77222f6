/* Runs a staged plugin, and writes each tensor of each stage to a .npy file in one folder. */
#ifndef QP_CLI_DUMP_H
#define QP_CLI_DUMP_H

#include "loader/cli/cli.h"

#include <qplug/qplug.h>

struct qp_dump;

/* Creates the folder if need be. Returns NULL after saying why. */
struct qp_dump *qp_dump_open(const char *folder, struct qplug_model *model);
/* Does what qplug_model_run() does. Returns 0 on success. */
int qp_dump_run(struct qp_dump *dump, const struct qplug_io *io);
/* Puts the files in place if `keep`. Returns 0 on success, and for NULL. */
int qp_dump_close(struct qp_dump *dump, bool keep);

#endif
