/* The C file with a plugin's notes, exports and library tables. */
#ifndef QP_TABLES_H
#define QP_TABLES_H

#include <jansson.h>

#include "plugin/pack/graph/graph.h"
#include "plugin/pack/program/paths.h"
#include "plugin/pack/program/program.h"

struct qp_export_tables {
	const struct qp_graph *graph;
	const struct qp_pack_options *options;
	const struct qp_paths *paths;
	size_t scratch_bytes;
	const json_t *manifest;
};

/* Adds the file to the program. */
void qp_tables_write(const struct qp_export_tables *tables, struct qp_program *program);

#endif
