/* From a graph to a plugin. */
#ifndef QP_PACK_H
#define QP_PACK_H

#include "plugin/pack/graph.h"
#include "plugin/pack/problems.h"

/* In 0..255 units. Each has one value, three, or none if it was not given. */
struct qp_normalization {
	float mean[3], std[3];
	int mean_count, std_count;
};

/* Told of each compiler run that ends. */
typedef void qp_pack_progress(int done, int total);

struct qp_pack_options {
	const char *name;
	/* A program and any arguments, separated by spaces. */
	const char *compiler;
	/* The header version: 6 or 2. */
	int abi;
	bool staged;
	/* Writes the C text only. */
	bool skip_compiling;
	/* How many compilers may run at once. */
	int jobs;
	struct qp_normalization normalization;

	/* The rest may be NULL. */
	const char *labels_path;
	const char *resize;
	const char *isas;
	const char *emit_folder;
	qp_pack_progress *progress;
};

/* Starts as { 0 }. */
struct qp_packed {
	const void *data;
	size_t bytes;
	/* What the user should know, although it stopped nothing. */
	struct qp_problems notes;
	struct qp_memory memory;
};

/*
 * For a program with one thread: while compilers run, it holds back SIGINT, SIGTERM and SIGHUP, and
 * lets one through only after it has stopped them and removed their files.
 */
bool qp_pack(const struct qp_graph *graph, const struct qp_pack_options *options,
             struct qp_packed *packed, struct qp_problems *problems);
void qp_packed_release(struct qp_packed *packed);

#endif
