#ifndef QP_MEDIA_SUFFIX_H
#define QP_MEDIA_SUFFIX_H

#include <stdbool.h>
#include <string.h>

/* Ignores ASCII case. */
static inline bool qp_has_suffix(const char *text, const char *suffix)
{
	size_t length = strlen(text);
	size_t suffix_length = strlen(suffix);

	return length >= suffix_length && strcasecmp(text + length - suffix_length, suffix) == 0;
}

#endif
