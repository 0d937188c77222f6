/*
 * Memory for code that trusts the lengths of its bindings, as all from iree-compile does. Going
 * past the end of one faults, or leaves a trace, and so never passes for a result.
 */
#ifndef QP_CLI_BINDINGS_H
#define QP_CLI_BINDINGS_H

#include <qplug/qplug.h>

enum {
	QP_MAX_BINDING_BYTES = 1 << 30
};

/* Zeroed, and aligned as the ABI asks. */
struct qplug_buffer qp_binding_create(size_t bytes);
/* One that holds what a file or a pipe gives. Returns 0, or EXIT_FAILURE after saying why. */
int qp_binding_read(const char *path, struct qplug_buffer *binding);
/* Whether something wrote just past the end. */
bool qp_binding_overrun(struct qplug_buffer binding);
/* Harmless on a zeroed struct. */
void qp_binding_free(struct qplug_buffer binding);

#endif
