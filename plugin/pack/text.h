/* Users' bytes as JSON and as C, where they must stay text. */
#ifndef QP_PACK_TEXT_H
#define QP_PACK_TEXT_H

#include <jansson.h>
#include <stddef.h>
#include <stdio.h>

/* U+FFFD */
#define QP_REPLACEMENT "\xef\xbf\xbd"

/* A new JSON string, with QP_REPLACEMENT for each byte that is not UTF-8. */
json_t *qp_json_string(const char *text);

/* Writes any bytes as adjacent C string literals, one to a line. */
void qp_write_literal(FILE *out, const void *data, size_t bytes);

#endif
