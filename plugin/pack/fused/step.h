/*
 * The fused form runs as steps, each of which covers one or more layers. A strategy is one way to
 * run a step, and a call is what it makes of that step for one CPU path.
 */
#ifndef QP_FUSED_STEP_H
#define QP_FUSED_STEP_H

#include "plugin/kernels/tuned/border.h"
#include "plugin/pack/fused/placement.h"
#include "plugin/pack/fused/traits.h"
#include "plugin/pack/graph/graph.h"
#include "plugin/pack/program/paths.h"

/* Numbers a step's tensors: its inputs from QP_FIRST on, and its outputs from QP_RESULT on. */
enum qp_role {
	QP_FIRST = 0,
	QP_SECOND = 1,
	QP_RESULT = QP_MAX_LAYER_OPERANDS,
	/* In a step with one result: scratch for its kernel alone. */
	QP_WORK = QP_RESULT + 1,
	QP_ROLE_COUNT = 2 * QP_MAX_LAYER_OPERANDS,
};

struct qp_step {
	const struct qp_graph *graph;
	/* The first of `layer_count` in a row. */
	struct qp_layer *layer;
	int layer_count;
	/*
	 * What its layers read from outside it, in their order, and what the last one writes. A
	 * role that is not filled has QP_NO_TENSOR, and no placement.
	 */
	int tensors[QP_ROLE_COUNT];
	const struct qp_placement *placements[QP_ROLE_COUNT];
	/* The strategy that the tensors are laid out for. */
	const struct qp_strategy *lead;
	/* Its result has a border, and no earlier step writes that tensor. */
	bool fills_border;

	/* Proofs that every CPU path shares, made on first use. */
	struct qp_channels *channels;
	const struct qp_linear_sum *linear_sum;
	/* Owns those, and the step's calls. */
	struct qp_arena memory;
};

struct qp_blob {
	uint8_t *data;
	size_t bytes;
};

struct qp_call {
	const struct qp_strategy *strategy;
	/* Of the strategy's type. They start as zeros. */
	void *parameters;
	/* From each tensor's first element to the address that the kernel is given. */
	int32_t offsets[QP_ROLE_COUNT];
	/* To fill first, if it has rows. */
	struct qp_tuned_border border;
	struct qp_blob weights, scales;
	/* The most threads that would each have work. */
	int32_t shares;
};

/* A window, and the byte that it must find wherever it reaches past its input. */
struct qp_padding {
	struct qp_window window;
	int32_t value;
};

struct qp_strategy {
	const char *name;
	/*
	 * A header in plugin/kernels/tuned/, and the parameters of a kernel in it, whose tag is
	 * also the kernel's name. Both are NULL for the layer's own plain kernel.
	 */
	const char *header;
	const struct qp_parameter_type *parameters;

	/* How many of the `count` layers it takes, from the first on; 0 if none. */
	int (*match)(const struct qp_graph *graph, const struct qp_layer *layers, int count,
	             const struct qp_traits *traits);
	/* An estimate, to compare with the other strategies that match. */
	double (*cycles)(const struct qp_step *step, const struct qp_traits *traits);
	/* Sets the call's parameters, offsets, tables and shares. */
	void (*plan)(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call);

	/* The rest may be NULL. */

	/* Lays out the weights, and adds the scales. `plan` then only gives the weights' size. */
	void (*pack)(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call);
	/* Whether it could use that tensor with a gap after every `row_bytes` of it. */
	bool (*allows_gaps)(const struct qp_step *step, enum qp_role role, int32_t row_bytes);
	/* The enum qp_extension that its kernel uses; all if NULL. Only speed depends on it. */
	unsigned (*extensions)(const struct qp_call *call);
	/* It needs its first input with this border and, if of integers, encoded in scratch. */
	struct qp_padding (*padding)(const struct qp_step *step);
	/* What it needs in the role QP_WORK, for all threads. The step is not yet laid out. */
	int32_t (*work_bytes)(const struct qp_step *step, const struct qp_traits *traits);
};

/* A step of these layers, not yet laid out. False if they have too many inputs. */
bool qp_step_make(struct qp_step *step, const struct qp_graph *graph, struct qp_layer *layers,
                  int count);

/* Adds the most QP_WORK that any of these strategies needs on any path. NULL ends each list. */
void qp_step_add_work(struct qp_step *step, struct qp_graph *graph,
                      const struct qp_strategy *const *strategies,
                      const struct qp_traits *const *paths);

/* Frees its calls and proofs. */
void qp_step_release(struct qp_step *step);

const struct qp_tensor *qp_step_tensor(const struct qp_step *step, enum qp_role role);

/* Tuned kernels are given the first input in place of a second that the step lacks. */
enum qp_role qp_step_role(const struct qp_step *step, enum qp_role role);

bool qp_step_allows_gaps(const struct qp_step *step, const struct qp_strategy *strategy,
                         enum qp_role role, int32_t row_bytes);

/* The XOR mask that turns the model's encoding into that of the tensor in this role. */
int32_t qp_encoding(const struct qp_step *step, const struct qp_traits *traits, enum qp_role role);

/* A first estimate of cycles: all of the layers' work, a vector at a time. */
double qp_vector_cycles(const struct qp_step *step, const struct qp_traits *traits);

#endif
