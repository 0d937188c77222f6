/* A window that slides over rows as they come. */
#ifndef QP_MEDIA_SLIDING_H
#define QP_MEDIA_SLIDING_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Free `data` at the end. */
struct qp_sliding {
	size_t row_bytes, rows, hop;
	size_t filled, to_skip;
	uint8_t *data; /* oldest row first */
};

/* False for lack of memory. */
static inline bool qp_sliding_open(struct qp_sliding *window, size_t row_bytes, size_t rows,
                                   size_t hop)
{
	*window = (struct qp_sliding){ row_bytes, rows, hop, .data = calloc(rows, row_bytes) };
	return window->data;
}

/* True if the row completes a window, which stays in `data` until the next call. */
static inline bool qp_sliding_add(struct qp_sliding *window, const void *row)
{
	if (window->filled == window->rows) {
		const size_t gone = window->hop < window->rows ? window->hop : window->rows;

		window->filled -= gone;
		window->to_skip = window->hop - gone;
		memmove(window->data, window->data + gone * window->row_bytes,
		        window->filled * window->row_bytes);
	}
	if (window->to_skip) {
		window->to_skip--;
		return false;
	}
	memcpy(window->data + window->filled++ * window->row_bytes, row, window->row_bytes);
	return window->filled == window->rows;
}

#endif
