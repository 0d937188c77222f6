/* Layers, and the descriptors of their kernels. plugin/kernels/plain/plain.h lists those. */
#ifndef QP_GRAPH_LAYER_H
#define QP_GRAPH_LAYER_H

#include "plugin/kernels/plain/plain.h"
#include "plugin/pack/graph/fields.h"

#define QP_NO_TENSOR (-1)
/* The most inputs that a layer can have, and the most outputs. */
#define QP_MAX_LAYER_OPERANDS 8
#define QP_MANY (-1)

#define QP_KERNEL_ID(id, function, member, inputs, outputs, cost) id,
#define QP_PARAMETER_MEMBER(member, tag, FIELDS) struct tag member;

enum qp_kernel_id {
	QP_PLAIN_KERNELS(QP_KERNEL_ID) QP_KERNEL_COUNT
};

/*
 * One call of a plain kernel. An operator lowers to none (a reshape), one, or several in a row
 * (a concatenation, whose layers each write a part of one output).
 */
struct qp_layer {
	enum qp_kernel_id kernel;
	/* The copy that gives an output its own storage counts as one past the last operator. */
	int operator_index;
	const char *operator_name;
	/* Tensors that own their storage. An input may be a constant. */
	int inputs[QP_MAX_LAYER_OPERANDS], outputs[QP_MAX_LAYER_OPERANDS];
	int input_count, output_count;
	union {
		QP_PLAIN_PARAMETERS(QP_PARAMETER_MEMBER)
		/* The address of whichever the kernel takes. */
		char parameters[1];
	};
};

struct qp_kernel {
	/* That of its function. */
	const char *name;
	const struct qp_parameter_type *parameters;
	/* Either may be QP_MANY. */
	int input_count, output_count;
	void (*evaluate)(const struct qp_layer *layer, const void *const *inputs,
	                 void *const *outputs);
	struct qp_cost (*cost)(const struct qp_layer *layer);
};

const struct qp_kernel *qp_layer_kernel(const struct qp_layer *layer);

/* Runs the plain kernel. Buffers may have any alignment. */
void qp_layer_evaluate(const struct qp_layer *layer, const void *const *inputs,
                       void *const *outputs);

/* Gives the layer one input and one output. */
void qp_layer_connect(struct qp_layer *layer, int input, int output);

/* Both are 0 for a layer without weights. */
size_t qp_layer_weight_count(const struct qp_layer *layer);
uint64_t qp_layer_macs(const struct qp_layer *layer);

#endif
