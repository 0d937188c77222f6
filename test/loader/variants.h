/* Variants of the fixture model, made by rewriting its constants and manifest in memory. */
#ifndef QP_TEST_LOADER_VARIANTS_H
#define QP_TEST_LOADER_VARIANTS_H

#include <qplug/qplug.h>

#include "test/loader/fixtures/model.h"

#define FIXTURES BUILD_FOLDER "/test/loader/fixtures"
#define HELPER BUILD_FOLDER "/qplug-trial"

struct variant {
	uint8_t addend;
	enum fault fault;
	uint32_t header_version; /* 0 means 6 */
	bool stateful;           /* with a warm-up of one sample */
	bool wrong_weights;
	bool foreign;     /* marked as built for s390 */
	size_t cut_bytes; /* taken off the end */
	const char
		*changes; /* JSON with ' for ": keys of the manifest to replace, or null to drop */
};

/* Named sums.so. These abort if the fixture is missing. */
struct qplug_file *make_variant(struct variant variant);
void expected_output(const void *input, unsigned addend, uint8_t output[OUTPUT_BYTES]);
/* Of a stateful variant. `before` is the sample before, or NULL for the first. */
void expected_after(const void *before, const void *input, unsigned addend,
                    uint8_t output[OUTPUT_BYTES]);
/* The entries of a folder such as /proc/self/fd. */
size_t count_entries(const char *folder);

#endif
