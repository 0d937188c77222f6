/* What is gathered about a model and its quantized twin. */
#ifndef QP_DIFF_TWINS_H
#define QP_DIFF_TWINS_H

#include "loader/base/threads.h"
#include "loader/diff/pairing.h"
#include "loader/host/place.h"

#include <qplug/diff.h>

/* The finer model, and the one whose error is measured. */
enum qp_role {
	QP_REFERENCE,
	QP_QUANTIZED
};

/* Sums over the reference's values x and the quantized model's y. */
struct qp_error_sums {
	double count, x, y, xx, yy, xy, noise;
};

struct qp_layer_sums {
	struct qp_error_sums total; /* each model running by itself */
	struct qp_error_sums alone; /* both layers given the same inputs */
	double saturated;
	/* For a layer with a `bias_misfit`: alone, with that factor taken out, where nothing clips.
	 */
	struct qp_error_sums rescaled;
};

/* Two layers that pair up, and whose values can both be seen. */
struct qp_layer_pair {
	const struct qp_node *heads[2], *results[2]; /* by role */
	size_t offset;                               /* of its values among those of all pairs */
	/* It reads a layer that is in no pair, whose error then counts as its own. */
	bool follows_unpaired;
};

/* A sample runs twice through each model. */
enum qp_diff_pass {
	QP_FREE_REFERENCE,
	QP_FREE_QUANTIZED,
	/* After each pair, both go on with the free reference's values, quantized. */
	QP_LED_QUANTIZED,
	QP_LED_REFERENCE,
	QP_PASS_COUNT
};

/* What one thread works with. */
struct qp_lane {
	struct qplug_diff *diff;
	struct qp_run runs[QP_PASS_COUNT];
	enum qp_diff_pass pass;
	/* The real values of all pairs, from each model's latest pass; and room for one pair's. */
	float *reference, *quantized, *spare;
	struct qp_layer_sums *sums;
	struct qplug_error failure;
};

struct qplug_diff {
	struct qplug_diff_options options;
	int reference_side; /* 0 if that is A */
	/* By role, like the next, which gives the pair that a node is the result of. */
	struct qp_diff_layers layers[2];
	size_t *pair_of_node[2];
	struct qp_layer_pair *pairs;
	size_t pair_count, value_count;
	uint64_t samples;
	struct qp_layer_sums *sums; /* for each pair */

	struct qp_threads threads;
	struct qp_lane *lanes; /* one for each thread, or just one if there is state */
	unsigned lane_count;
	const struct qplug_batch *batch;
	atomic_size_t next_sample;
	struct qp_stream_place place;
	struct qp_arena memory;
};

/* The type that most of a model's layers have. */
enum qplug_type qp_usual_type(const struct qp_nodes *nodes);
/* Fails if most layers with weights gave values that have nothing to do with their partners'. */
enum qplug_status qp_check_kinship(const struct qplug_diff *diff, struct qplug_error *error);

#endif
