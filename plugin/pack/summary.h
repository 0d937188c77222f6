/* What can be said of a model file, whether or not it packs. */
#ifndef QP_SUMMARY_H
#define QP_SUMMARY_H

#include "plugin/pack/graph.h"

struct qp_summary_tensor {
	/* Its name is the port's, and its scale is 0 unless it is quantized. */
	struct qp_tensor tensor;
	/* Any of the schema's types. */
	const char *type;
};

struct qp_summary_layer {
	const char *operator_name;
	/* Of its first result; NULL if it has none. */
	const struct qp_tensor *result;
	uint64_t macs;
};

/* Starts as { 0 }. */
struct qp_summary {
	const char *scheme;
	/* "per channel", "per tensor", both, or NULL without quantized weights. */
	const char *weight_scales;
	struct qp_summary_tensor *inputs, *outputs;
	struct qp_summary_layer *layers;
	int input_count, output_count, layer_count;
	uint64_t macs;
	/* The model packs if there are none. */
	struct qp_problems problems;
	/* Lends the file's bytes, and owns the rest. */
	struct qp_graph graph;
};

/* Fails, with the reason in `problems`, only if the file cannot be read as a model. */
bool qp_summary_open(const char *path, struct qp_summary *summary);
void qp_summary_release(struct qp_summary *summary);

#endif
