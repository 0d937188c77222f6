/* One layer made ready for one CPU path: its kernel's parameters and tables. */
#ifndef QP_FUSED_TASK_H
#define QP_FUSED_TASK_H

#include "plugin/kernels/tuned/params.h"
#include "plugin/pack/fused/family.h"
#include "plugin/pack/fused/layout.h"
#include "plugin/pack/fused/proof.h"
#include "plugin/pack/fused/traits.h"

struct qp_blob {
	uint8_t *data;
	size_t bytes;
};

struct qp_task {
	enum qp_family family;
	union {
		struct qp_tuned_conv conv;
		struct qp_tuned_depthwise depthwise;
		struct qp_tuned_map map;
		struct qp_tuned_pool pool;
		struct qp_tuned_resize resize;
	};
	/* To fill first, if it has rows. */
	struct qp_tuned_border border;
	/* From each tensor's first element to the address that the kernel is given. */
	int32_t offsets[QP_ROLE_COUNT];
	struct qp_blob weights, scales;
	/* The most threads that would each have work. */
	int32_t shares;
};

/* What one sum is made of, and what becomes of it. */
struct qp_channel {
	/* For activations in the model's encoding. */
	uint32_t bias;
	int32_t weight_sum;
	struct qp_staircase staircase;
	struct qp_line line;
};

/* The planning of one layer. It keeps what all CPU paths share. */
struct qp_job {
	const struct qp_graph *graph;
	const struct qp_layer *layer;
	const struct qp_home *homes[QP_ROLE_COUNT];
	/* For a layer with a table of scales. Their lines are for `float_method`, once that is set.
	 */
	struct qp_channel *channels;
	int32_t channel_count;
	enum qp_method float_method;
	struct qp_plane plane;
	/* Owns the channels, and the tables of this layer's tasks. */
	struct qp_memory memory;
};

/* Rewrites a clone of the graph and lays it out. Close the result with qp_graph_close(). */
struct qp_graph *qp_fused_graph(const struct qp_graph *graph, struct qp_layout *layout);

struct qp_job qp_job_open(const struct qp_graph *graph, const struct qp_layout *layout, int layer);
void qp_job_close(struct qp_job *job);
struct qp_task qp_job_plan(struct qp_job *job, const struct qp_traits *traits);

/* The size of a layer's packed weights, found without packing them. */
size_t qp_layer_weight_bytes(const struct qp_graph *graph, const struct qp_layout *layout,
                             int layer, const struct qp_traits *traits);

/* Kernels are given the first input in place of a second that the layer lacks. */
enum qp_role qp_job_role(const struct qp_job *job, enum qp_role role);

/* The rest is for the planners of the families. */

void qp_plan_conv(struct qp_job *job, const struct qp_traits *traits, struct qp_task *task);
void qp_plan_depthwise(struct qp_job *job, const struct qp_traits *traits, struct qp_task *task);
void qp_plan_map(struct qp_job *job, const struct qp_traits *traits, struct qp_task *task);
void qp_plan_pool(struct qp_job *job, const struct qp_traits *traits, struct qp_task *task);
void qp_plan_resize(struct qp_job *job, const struct qp_traits *traits, struct qp_task *task);

/* The convolutions' planners only size the weights. These fill them in, and add the scales. */
void qp_pack_conv(struct qp_job *job, const struct qp_traits *traits, struct qp_task *task);
void qp_pack_depthwise(struct qp_job *job, const struct qp_traits *traits, struct qp_task *task);

/* What turns the model's encoding into that of the tensor in this role. */
int32_t qp_encoding(const struct qp_job *job, const struct qp_traits *traits, enum qp_role role);

/* A window's loops, stepping by one output; and its taps'. Also sets the task's input offset. */
struct qp_walk {
	struct qp_loop images, rows, columns, tap_rows, tap_columns;
};

struct qp_walk qp_walk_window(const struct qp_job *job, struct qp_task *task);

/* An output without a table of scales. */
struct qp_output qp_plan_output(const struct qp_job *job, const struct qp_traits *traits,
                                struct qp_range range);

/* Sets the job's channels, for a layer that has a table of scales. */
void qp_find_channels(struct qp_job *job);

/*
 * An output with a table of scales. `channels` names the channel of every word of every vector of
 * every unit, or -1 for none.
 */
struct qp_output qp_plan_scales(struct qp_job *job, const struct qp_traits *traits,
                                const int32_t *channels, int32_t units, struct qp_blob *scales);

/* The same, for a layer with one channel. */
struct qp_output qp_plan_one_scale(struct qp_job *job, const struct qp_traits *traits,
                                   struct qp_blob *scales);

/* The same bytes as `rescale` gives, in a form that the tuned kernels take. */
struct qp_rescale qp_tuned_rescale(struct qp_rescale rescale);

/* Of one vector of weights. */
static inline size_t qp_weight_bytes(const struct qp_traits *traits)
{
	return (size_t)traits->vector_bytes * (traits->wide_weights ? 2 : 1);
}

static inline void qp_weights_set(struct qp_blob *weights, const struct qp_traits *traits,
                                  size_t vector, int byte, int8_t weight)
{
	if (traits->wide_weights)
		((int16_t *)weights->data)[vector * traits->vector_bytes +
		                           byte % 2 * traits->vector_bytes / 2 + byte / 2] = weight;
	else
		weights->data[vector * traits->vector_bytes + byte] = (uint8_t)weight;
}

#endif
