/* The files that a truth lists, and which of them each sample is. */
#ifndef QP_COMPARE_LISTING_H
#define QP_COMPARE_LISTING_H

#include "loader/compare/truth/truth.h"

struct qp_listing {
	char *name, *working_folder;
	/* By file, an object of the form's own. It may have a `line`, and gains a `sample`. */
	json_t *rows;
	size_t used_rows;
	uint64_t unlisted_samples;
	struct qplug_error first_unlisted;
};

/* False for lack of memory. Close it either way. */
bool qp_listing_open(struct qp_listing *listing, const char *name);
void qp_listing_close(struct qp_listing *listing);
/* Takes over `row`. Gives it back, or an earlier one for that file, or NULL for lack of memory. */
json_t *qp_listing_add(struct qp_listing *listing, const char *file, json_t *row);
/* The row is NULL if there is none. */
enum qplug_status qp_listing_find(struct qp_listing *listing, const struct qplug_sample *sample,
                                  const json_t **row, struct qplug_error *error);
/* `lacking` is as in "gives no class". */
void qp_listing_warn(const struct qp_listing *listing, const char *lacking,
                     const struct qplug_log *log);

#endif
