/* As much of C's lexical rules as it takes to find an array of bytes. Nothing is preprocessed. */
#ifndef QP_PACK_C_TOKENS_H
#define QP_PACK_C_TOKENS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Any other kind is the punctuation mark itself. */
enum qp_c_token_kind {
	QP_C_END = 256,
	QP_C_WORD,
	/* With its minus sign. */
	QP_C_NUMBER,
	QP_C_STRING,
	QP_C_CHARACTER,
};

struct qp_c_token {
	int kind;
	const char *start, *end;
};

/* The first token of the text, which ends in a NUL. Blanks and comments are passed over. */
struct qp_c_token qp_c_token_at(const char *text);

/* False unless it is a whole number. */
bool qp_c_token_number(struct qp_c_token token, int64_t *value);
/*
 * Writes the bytes of a number or a literal at `*out`, and moves that past them. They are no more
 * than the token's own. False if the token is damaged, or holds a value that is no byte.
 */
bool qp_c_token_bytes(struct qp_c_token token, uint8_t **out);

#endif
