/* The parts of `qplug inspect`. */
#ifndef QP_CLI_INSPECT_H
#define QP_CLI_INSPECT_H

#include "loader/cli/common/table.h"

#include <qplug/qplug.h>

/* Describes a model, and returns the exit status. */
int qp_inspect_model(const char *path, bool json);
/* `inspect --tensors ports|whole MODEL [SIGNATURE [SHAPE...]]`, for the Python module alone. */
int qp_inspect_tensors(char **words, int count);

void qp_print_library_tables(struct qplug_file *file, const struct qplug_description *description);
void qp_print_library_json(struct qplug_file *file, const struct qplug_description *description);

/* An input or output, of a plugin or of a model. */
struct qp_tensor_row {
	const char *kind;
	size_t index;
	const char *type;
	const uint32_t *shape;
	uint32_t rank;
	float scale;
	int32_t zero_point;
	const char *name;
};

struct qp_text_table qp_start_tensor_table(void);
void qp_add_tensor_row(struct qp_text_table *table, const struct qp_tensor_row *row);

#endif
