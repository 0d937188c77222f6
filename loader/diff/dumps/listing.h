/* What xxd and hexdump print: an address, bytes in hex, and perhaps the same as characters. */
#ifndef QP_DIFF_DUMPS_LISTING_H
#define QP_DIFF_DUMPS_LISTING_H

#include "loader/media/problem.h"

/* Of a printed dump, and of the values that it stands for. */
#define QP_MAX_PRINTED_BYTES (256 << 20)

bool qp_is_hex_listing(const char *text);
/* Writes the bytes that it lists. */
bool qp_hex_listing_read(const char *text, size_t first_line, FILE *bytes,
                         struct qplug_error *problem);

/* Writes the bytes of an even number of hex digits. */
void qp_write_hex_pairs(const char *digits, size_t count, FILE *bytes);

#define QP_HEX_DIGITS "0123456789abcdefABCDEF"

#endif
