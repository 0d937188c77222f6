/* Users' bytes as C, where they must stay text. */
#ifndef QP_LITERAL_H
#define QP_LITERAL_H

#include <stddef.h>
#include <stdio.h>

/* Writes any bytes as adjacent C string literals, one to a line. */
void qp_write_literal(FILE *out, const void *data, size_t bytes);

#endif
