/* Calls from a library's parameter blocks to ordinary C functions. */
#ifndef QP_LOADER_LIBRARY_IMPORTS_H
#define QP_LOADER_LIBRARY_IMPORTS_H

#include <qplug/qplug.h>

#include <internal/arena.h>

/* The first argument of the query and of every export. */
union qp_environment {
	_Alignas(QPLUG_ABI_STATE_ALIGNMENT) struct qplug_abi_environment current;
	struct qplug_abi_environment_v2 v2;
};

enum qplug_status qp_imports_bind(union qp_environment *environment, struct qp_arena *arena,
                                  const char *name, const struct qplug_library_info *info,
                                  const struct qplug_options *options, struct qplug_error *error);

#endif
