#ifndef QP_LOADER_LIBRARY_LIBRARY_H
#define QP_LOADER_LIBRARY_LIBRARY_H

#include "loader/base/threads.h"
#include "loader/elf/file.h"
#include "loader/elf/tables.h"
#include "loader/library/check.h"
#include "loader/library/imports.h"

struct qplug_library {
	union qp_environment environment;
	struct qplug_file *file;
	struct qp_parsed_manifest manifest; /* zeroed unless qplug packed the file */
	qplug_abi_query query;
	const void *answer; /* the query's */
	struct qp_tables tables;
	struct qp_threads threads;
	struct qp_arena arena;
};

/* Checks, maps and queries: enough to describe the library, but not to call it. */
enum qplug_status qp_library_query(struct qplug_file *file, enum qp_kind kind,
                                   const struct qplug_options *options,
                                   struct qplug_library **library, struct qplug_error *error);
enum qplug_status qp_library_load(struct qplug_file *file, enum qp_kind kind,
                                  const struct qplug_options *options,
                                  struct qplug_library **library, struct qplug_error *error);
/* What the query answers when asked for that CPU path; NULL if it cannot be had. */
const void *qp_library_path(const struct qplug_library *library, const char *isa);

#endif
