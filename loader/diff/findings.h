/* From the sums over all samples to each layer's figures, and the layers that cost most. */
#ifndef QP_DIFF_FINDINGS_H
#define QP_DIFF_FINDINGS_H

#include "loader/diff/twins.h"

enum {
	QP_COSTLIEST = 3
};

struct qp_layer_cost {
	const struct qp_layer_pair *pair;
	const struct qp_node *head, *result; /* the quantized model's */
	double snr, alone, rms_error, saturated;
	/* If its bias does not fit its scales: whether its weights' is the wrong one. */
	bool misscaled_weights;
	/* The worst layer whose bias this one's scale does not fit, or NULL. */
	const struct qp_layer_cost *spoiled;
	bool costly;
};

struct qp_findings {
	struct qp_layer_cost *rows; /* one for each pair; the caller frees them */
	const struct qp_layer_cost *costliest[QP_COSTLIEST + 1]; /* NULL after the last */
	bool has_footnote, has_unmeasured;
};

/* Fails only for lack of memory. */
bool qp_find_costs(const struct qplug_diff *diff, struct qp_findings *found);

#endif
