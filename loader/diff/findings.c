#include "loader/diff/findings.h"

#include <math.h>
#include <stdlib.h>

/* Infinite without any error, and NaN without any signal. */
static double decibels(const struct qp_error_sums *sums)
{
	if (sums->noise == 0)
		return INFINITY;
	return sums->xx > 0 ? 10 * log10(sums->xx / sums->noise) : NAN;
}

/* Wrong weights scale a layer's whole result. A wrong input scales only its bias. */
static bool is_all_scaled(const struct qp_error_sums *rescaled, double misfit)
{
	return rescaled->noise < 0.25 * (misfit - 1) * (misfit - 1) * rescaled->xx;
}

/* A changed scale may cost its own layer little, and still ruin the next one's bias. */
static void blame_input(const struct qplug_diff *diff, struct qp_findings *found,
                        const struct qp_layer_cost *row)
{
	const struct qp_diff_layers *layers = &diff->layers[QP_QUANTIZED];

	if (row->head->bias_misfit == 0 || row->misscaled_weights || !row->head->read_count)
		return;

	const size_t layer = layers->of_node[row->head->reads[0]];
	const size_t pair = layer == QP_NO_NODE
	                            ? QP_NO_NODE
	                            : diff->pair_of_node[QP_QUANTIZED][layers->list[layer].result];
	struct qp_layer_cost *cause = pair == QP_NO_NODE ? NULL : &found->rows[pair];

	if (cause && (!cause->spoiled || row->alone < cause->spoiled->alone))
		cause->spoiled = row;
}

/* Lower is worse. A cause ties with what it spoiled, and then leads by coming earlier. */
static double rank_of(const struct qp_layer_cost *row)
{
	return row->spoiled ? fmin(row->alone, row->spoiled->alone) : row->alone;
}

bool qp_find_costs(const struct qplug_diff *diff, struct qp_findings *found)
{
	*found = (struct qp_findings){ .rows = calloc(diff->pair_count + 1, sizeof *found->rows) };
	if (!found->rows)
		return false;
	for (size_t p = 0; p < diff->pair_count; p++) {
		const struct qp_layer_pair *pair = &diff->pairs[p];
		const struct qp_layer_sums *sums = &diff->sums[p];

		found->rows[p] = (struct qp_layer_cost){
			pair,
			pair->heads[QP_QUANTIZED],
			pair->results[QP_QUANTIZED],
			.snr = decibels(&sums->total),
			.alone = decibels(&sums->alone),
			.rms_error = sqrt(sums->total.noise / sums->total.count),
			.saturated = pair->results[QP_QUANTIZED]->tensor.scale > 0
			                     ? sums->saturated / sums->total.count
			                     : NAN,
			.misscaled_weights = is_all_scaled(&sums->rescaled,
			                                   pair->heads[QP_QUANTIZED]->bias_misfit),
		};
		blame_input(diff, found, &found->rows[p]);
		found->has_footnote |= pair->follows_unpaired;
		found->has_unmeasured |= isnan(found->rows[p].snr) || isnan(found->rows[p].alone);
	}
	for (int rank = 0; rank < QP_COSTLIEST; rank++) {
		struct qp_layer_cost *worst = NULL;

		for (struct qp_layer_cost *row = found->rows; row < found->rows + diff->pair_count;
		     row++)
			if (!row->costly && rank_of(row) < (worst ? rank_of(worst) : INFINITY))
				worst = row;
		if (worst)
			worst->costly = true;
		found->costliest[rank] = worst;
	}
	return true;
}
