/* A staged model as a graph of its own tensors, and a run that shows each of them. */
#ifndef QP_DIFF_NODES_H
#define QP_DIFF_NODES_H

#include "loader/source/buffers.h"

#include <internal/arena.h>
#include <qplug/stream.h>

#define QP_NO_NODE SIZE_MAX

struct qp_node {
	struct qplug_tensor tensor;
	int32_t index;          /* in the model; -1 if the plugin does not say */
	int32_t operator_index; /* -1 for an input */
	const char *kind;
	size_t read_count;
	size_t *reads; /* earlier nodes */
	/* The node whose bytes these are: itself, unless it is a reshape. */
	size_t holder;
	float bias_misfit; /* as in the manifest */

	/* When its bytes can be seen: 0 is before the first stage. QP_NO_NODE if they never can. */
	size_t moment;
	size_t place; /* among the inputs, or among the stage's tensors */
	size_t next;  /* of the same moment */
};

/* Starts zeroed. The inputs come first, and the rest in running order. */
struct qp_nodes {
	struct qplug_model *model;
	const struct qplug_model_info *info;
	const char *name;
	struct qp_node *list;
	size_t count;
	/* A plugin without `tensors` shows no reshapes, and its nodes read nothing. */
	bool has_edges;
	size_t *by_index; /* QPLUG_MAX_MODEL_TENSORS of them */
	size_t *firsts;   /* for each moment */
};

enum qplug_status qp_nodes_make(struct qp_nodes *nodes, struct qplug_model *model,
                                struct qp_arena *memory, struct qplug_error *error);

static inline bool qp_node_is_visible(const struct qp_node *node)
{
	return node->moment != QP_NO_NODE;
}

/* Is lent a node's bytes, in the model's own type. The run goes on with what it leaves there. */
typedef void qp_visitor(void *context, size_t node, void *data);

/* One stream of samples through a model. Starts zeroed. */
struct qp_run {
	const struct qp_nodes *nodes;
	struct qplug_stream *stream;
	struct qp_buffers inputs, outputs;
};

enum qplug_status qp_run_open(struct qp_run *run, const struct qp_nodes *nodes,
                              struct qplug_error *error);
void qp_run_close(struct qp_run *run);
/* Copies one sample of a batch to the run's inputs. */
void qp_run_load(struct qp_run *run, const struct qplug_buffer *batch, size_t sample);
/* Runs those inputs, from the initial state if `fresh`. */
enum qplug_status qp_run_trace(struct qp_run *run, bool fresh, qp_visitor *visit, void *context,
                               struct qplug_error *error);

#endif
