#ifndef QP_LOADER_LIBRARY_DISPATCH_H
#define QP_LOADER_LIBRARY_DISPATCH_H

#include "loader/library/library.h"

struct qp_grid {
	_Alignas(QPLUG_ABI_STATE_ALIGNMENT) struct qplug_abi_dispatch state;
	size_t ordinal;
	struct qp_threads *pool; /* NULL for the calling thread alone */
	bool more_follows;
	bool flush_denormals;
};

/* QPLUG_OK if the export returned 0. */
enum qplug_status qp_export_status(const struct qplug_library *library, size_t ordinal, int result,
                                   struct qplug_error *error);

/* Runs every workgroup. The caller has checked the ordinal and the limits of the grid. */
enum qplug_status qp_dispatch(const struct qplug_library *library, struct qp_grid *grid,
                              struct qplug_error *error);

#endif
