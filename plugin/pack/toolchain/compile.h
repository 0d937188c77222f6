/* Drives the user's C compiler. No shell is involved. */
#ifndef QP_COMPILE_H
#define QP_COMPILE_H

#include "plugin/pack/pack.h"
#include "plugin/pack/program/paths.h"
#include "plugin/pack/program/program.h"

bool qp_compiler_probe(const char *compiler, struct qp_compiler_target *target,
                       struct qp_problems *problems);

/* Sets the data and size of `packed`. */
bool qp_compile(const struct qp_program *program, const struct qp_pack_options *options,
                struct qp_packed *packed, struct qp_problems *problems);

#endif
