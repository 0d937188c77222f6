/* What a .tflite says about its own use: TFLite's metadata, and the files zipped onto its end. */
#ifndef QP_METADATA_H
#define QP_METADATA_H

#include "plugin/pack/graph/graph.h"

#define QP_ZIPPED_NAME_BYTES 256

struct qp_embedded {
	/* Of the first input. A count may be any number; only the first three values are kept. */
	struct qp_normalization normalization;
	/* The zipped file that names each output's classes, or empty. */
	char label_files[QPLUG_ABI_MAX_BINDINGS][QP_ZIPPED_NAME_BYTES];
	/* One that names the values of an output, as for SSD's class numbers. */
	char value_label_file[QP_ZIPPED_NAME_BYTES];
	/* One that no metadata speaks of. */
	char loose_label_file[QP_ZIPPED_NAME_BYTES];
	/* There is metadata, and it cannot be read. */
	bool damaged;
};

struct qp_embedded qp_metadata_read(const struct qp_graph *graph);

/* A zipped file's bytes. NULL if it is missing, damaged or larger than `limit`. */
char *qp_metadata_unzip(const struct qp_graph *graph, const char *name, size_t limit, size_t *bytes,
                        struct qp_arena *memory);

#endif
