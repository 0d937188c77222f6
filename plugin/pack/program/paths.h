/* The CPU paths that a plugin can hold. */
#ifndef QP_PATHS_H
#define QP_PATHS_H

#include <stdbool.h>

#include <qplug/abi.h>

#include "plugin/pack/support/problems.h"

#define QP_PATH_COUNT 8

enum qp_architecture {
	QP_ANY_ARCHITECTURE,
	QP_X86_64,
	QP_AARCH64,
	QP_RISCV64,
};

/* What a compiler's predefined macros say about it. Of the two major versions, one is 0. */
struct qp_compiler_target {
	enum qp_architecture architecture;
	int gcc, clang;
};

enum qp_extension {
	QP_DOT_PRODUCTS = 1,
	QP_BYTE_PERMUTES = 2,
};

struct qp_path {
	const char *name;
	enum qplug_isa number;
	enum qp_architecture architecture;
	/* The first major versions that can build it. */
	int gcc, clang;
	/* A path whose code it can run, or 0, and the enum qp_extension that it has beyond that. */
	enum qplug_isa base;
	unsigned extensions;
};

/* Best first. */
struct qp_paths {
	const struct qp_path *items[QP_PATH_COUNT];
	int count;
};

/*
 * The paths that the target can build, narrowed to `names` (separated by commas) unless that is
 * NULL. A name that is unknown or cannot be built is a problem.
 */
bool qp_paths_choose(const struct qp_compiler_target *target, const char *names,
                     struct qp_paths *paths, struct qp_problems *problems);

#endif
