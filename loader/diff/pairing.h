/* Which layer of one model is which of its twin. */
#ifndef QP_DIFF_PAIRING_H
#define QP_DIFF_PAIRING_H

#include "loader/diff/nodes.h"

/*
 * An input or an operator's result, with the conversions and reshapes that follow it. It also takes
 * in a ReLU that alone reads it, since a converter may fuse that in one twin only.
 */
struct qp_diff_layer {
	size_t head;    /* the node that starts it */
	size_t result;  /* the node that holds its values */
	size_t partner; /* among the other model's layers, or QP_NO_NODE */
};

struct qp_diff_layers {
	struct qp_nodes nodes;
	struct qp_diff_layer *list;
	size_t count;
	size_t *of_node; /* may be QP_NO_NODE */
};

/* Fills in all but the nodes. Both have equally many inputs. False for lack of memory. */
bool qp_pair_layers(struct qp_diff_layers sides[2], struct qp_arena *memory);

/* Whether its elements stand for real values, and not for indices or the like. */
static inline bool qp_holds_reals(const struct qplug_tensor *tensor)
{
	return qplug_type_is_float(tensor->type) || tensor->scale > 0;
}

/* `names` is a list such as " ADD MUL ". */
bool qp_kind_is_among(const char *kind, const char *names);

#endif
