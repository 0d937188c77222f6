/* One view of a library's tables, whatever their version, loaded or still in the file. */
#ifndef QP_LOADER_ELF_TABLES_H
#define QP_LOADER_ELF_TABLES_H

#include "loader/elf/image.h"
#include <internal/arena.h>

struct qp_tables {
	struct qplug_library_info info;
	const qplug_abi_export *functions; /* only of a loaded library */
};

/* The header versions understood, highest first, and then 0. */
uint32_t qp_known_version(size_t index);
enum qplug_status qp_refuse_version(const char *name, uint32_t version, struct qplug_error *error);

/* Both lend strings from their source. */
enum qplug_status qp_tables_from_memory(struct qp_tables *tables, struct qp_arena *arena,
                                        const char *name, const void *library,
                                        struct qplug_error *error);
enum qplug_status qp_tables_from_image(struct qp_tables *tables, struct qp_arena *arena,
                                       const struct qp_image *image, struct qplug_error *error);

#endif
