/* What a model's readers share. They note any damage in the model's file, and read on. */
#ifndef QP_TFLITE_READER_H
#define QP_TFLITE_READER_H

#include "plugin/pack/tflite/tflite.h"

/* Field numbers, table by table. */
enum {
	MODEL_VERSION = 0,
	MODEL_CODES = 1,
	MODEL_SUBGRAPHS = 2,
	MODEL_BUFFERS = 4,
	MODEL_METADATA = 6,
	MODEL_SIGNATURES = 7
};
enum {
	SUBGRAPH_TENSORS,
	SUBGRAPH_INPUTS,
	SUBGRAPH_OUTPUTS,
	SUBGRAPH_OPERATORS
};
/* Metadata and a signature's entries both pair a name with an index. */
enum {
	ENTRY_NAME,
	ENTRY_INDEX
};

struct qp_reader {
	struct qp_tflite *model;
	struct qp_arena *memory;
	struct qp_table root, signature, subgraph;
	/* Where the tensors of the subgraph that is being read start among the model's. */
	int first_tensor;
	/* Of all expanded constants. They may share a buffer, so the file does not bound it. */
	size_t expanded_bytes;
};

/* reader.c */
const char *qp_read_name(const struct qp_reader *r, struct qp_table table, int field);
/* The entry of one of the root's lists that `table` refers to. */
struct qp_table qp_read_reference(const struct qp_reader *r, int list, struct qp_table table,
                                  int field);
struct qp_vector qp_read_buffer(const struct qp_reader *r, struct qp_table table, int field);
/* A subgraph's tensor indices, as the model numbers them. */
int *qp_read_indices(const struct qp_reader *r, struct qp_vector list, int lowest);
bool qp_within_limit(struct qp_problems *problems, size_t count, size_t limit, const char *things);

/* sparse.c. Puts the `count` stored values where they belong in `dense`, or fails if damaged. */
bool qp_scatter_sparse(struct qp_table sparsity, const struct qp_tensor *tensor, const void *values,
                       size_t count, void *dense);

/* tensors.c */
void qp_read_tensor(struct qp_reader *r, struct qp_table table, int index);

/* subgraph.c. Adds its tensors and operators to the model's, and counts those operators. */
bool qp_read_subgraph(struct qp_reader *r, struct qp_table subgraph, int *count,
                      struct qp_problems *problems);

/*
 * signatures.c. Chooses the one named, or else serving_default, or else the first subgraph with its
 * signature if any.
 */
bool qp_choose_signature(struct qp_reader *r, struct qp_problems *problems);
/* A port has the first name that the signature gives it, or else its tensor's. */
void qp_read_ports(const struct qp_reader *r);

/* variables.c. Reads what CALL_ONCE runs, and makes all handles of one variable one tensor. */
bool qp_read_variables(struct qp_reader *r, struct qp_problems *problems);

#endif
