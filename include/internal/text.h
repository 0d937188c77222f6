/* Users' bytes, made into UTF-8 text. Link with $(UNISTRING_LIBS). */
#ifndef QP_INTERNAL_TEXT_H
#define QP_INTERNAL_TEXT_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

/* U+FFFD */
#define QP_REPLACEMENT "\xef\xbf\xbd"

/* What becomes of a byte that is not UTF-8. */
enum qp_mending {
	QP_MEND_REPLACE,   /* QP_REPLACEMENT, for text that is stored */
	QP_MEND_ESCAPE,    /* \xNN, for text that names a file */
	QP_MEND_PRINTABLE, /* \xNN, and so do control characters, for a terminal or a page */
};

/* C0 and C1, line separators, and the marks that reorder the rest of a line. */
static inline bool qp_is_control(ucs4_t code)
{
	return code < 0x20 || (code >= 0x7f && code <= 0x9f) ||
	       (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* The caller frees the result. NULL for lack of memory. */
static inline char *qp_text_mend(const char *text, enum qp_mending mending)
{
	char *mended = malloc(strlen(text) * strlen("\\xNN") + 1);
	char *end = mended;

	if (!mended)
		return NULL;
	for (const uint8_t *next = (const uint8_t *)text; *next;) {
		ucs4_t code = *next;
		const int bytes = code < 0x80 ? 1 : u8_strmbtouc(&code, next);
		const bool kept =
			bytes > 0 && !(mending == QP_MEND_PRINTABLE && qp_is_control(code));

		if (kept)
			end = mempcpy(end, next, (size_t)bytes);
		else if (mending == QP_MEND_REPLACE)
			end = stpcpy(end, QP_REPLACEMENT);
		else
			end += sprintf(end, "\\x%02x", *next);
		next += kept ? bytes : 1;
	}
	*end = '\0';
	return mended;
}

/* A new JSON string. NULL for lack of memory. */
static inline json_t *qp_text_json(const char *text, enum qp_mending mending)
{
	char *mended = qp_text_mend(text, mending);
	json_t *string = json_string(mended);

	free(mended);
	return string;
}

#endif
