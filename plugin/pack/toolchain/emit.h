/* A plugin as a folder of C text, and how to build that. */
#ifndef QP_EMIT_H
#define QP_EMIT_H

#include "plugin/pack/program/program.h"
#include "plugin/pack/support/problems.h"

/* Words separated by spaces. The folder itself must also be on the include path. */
#define QP_COMPILE_FLAGS                                                                           \
	"-std=c11 -O2 -fPIC -ffreestanding -fvisibility=hidden -ffp-contract=off "                 \
	"-fno-strict-aliasing -fno-stack-protector -U_FORTIFY_SOURCE -ffunction-sections "         \
	"-fdata-sections -pipe"
#define QP_LINK_FLAGS                                                                              \
	"-shared -nostdlib -Wl,--hash-style=both -Wl,--gc-sections -Wl,--build-id "                \
	"-Wl,-z,defs -Wl,-z,noexecstack"

struct qp_text_file {
	const char *path;
	const char *text;
	size_t bytes;
};

/* The kernel sources, which the build embeds. A NULL path ends the list. */
extern const struct qp_text_file qp_kernel_files[];

/* The paths of the files to compile, without their ".c", in the order of linking; NULL ends it. */
const char **qp_emit_units(const struct qp_program *program, struct qp_arena *memory);

/*
 * Writes the program's files, the kernel sources and a Makefile. It replaces files only in a folder
 * that it has written before, and there removes the earlier program's.
 */
bool qp_emit(const struct qp_program *program, const char *folder, struct qp_problems *problems);

#endif
