/* From JSON to structs, by the tables of manifest_keys.h. */
#ifndef QP_LOADER_LIBRARY_KEY_READER_H
#define QP_LOADER_LIBRARY_KEY_READER_H

#include <jansson.h>

#include <internal/arena.h>
#include <internal/manifest_keys.h>

/* Keeps the first fault. */
struct qp_key_reader {
	const char *name; /* of the file */
	struct qp_arena *arena;
	struct qplug_error *error;
	enum qplug_status status;
};

/* Unless `holds`, notes that the key is not as expected. True if there has been no fault. */
bool qp_key_expect(struct qp_key_reader *reader, bool holds, const char *key,
                   const char *expectation);
/* Fills a zeroed object, which borrows its texts from the JSON. A fault leaves it partial. */
void qp_keys_read(struct qp_key_reader *reader, const struct qp_key *keys, const json_t *json,
                  void *object);

#endif
