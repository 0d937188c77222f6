#include "plugin/pack/fused/parts.h"

#include "plugin/pack/passes/copies.h"
#include "plugin/pack/passes/window.h"

/* Shorter runs would leave so much of each vector empty that a copy costs less. */
#define MIN_RUN_BYTES 32

struct candidate {
	/* What copies write to it. More than its size means that one writes over another. */
	size_t copied_bytes;
	bool holds_parts;
	/* For a part, the copy that it would make needless. */
	const struct qp_step *copy;
};

struct part_finder {
	struct qp_placement *placements;
	struct candidate *tensors;
};

static bool is_free(const struct qp_placement *placement)
{
	return placement->tuned_only && !placement->row_bytes && !placement->whole;
}

/* `role` is that of the part in the copy. Parts do not nest. */
static void propose(struct part_finder *f, const struct qp_step *step, enum qp_role role)
{
	const bool joins = role == QP_FIRST;
	const int part = step->tensors[role], whole = step->tensors[joins ? QP_RESULT : QP_FIRST];
	struct qp_placement *placement = &f->placements[part];
	struct qp_runs runs;

	if (step->layer_count > 1 || !qp_layer_runs(step->graph, step->layer, &runs) ||
	    !(joins ? runs.reads_all : runs.writes_all) || !is_free(placement) ||
	    !is_free(&f->placements[whole]) || f->tensors[part].holds_parts ||
	    (runs.count > 1 && runs.bytes < MIN_RUN_BYTES) ||
	    f->tensors[step->tensors[QP_RESULT]].copied_bytes !=
	            qp_step_tensor(step, QP_RESULT)->bytes)
		return;
	placement->whole = &f->placements[whole];
	placement->offset = (size_t)(joins ? step->layer->copy.to : step->layer->copy.from).offset *
	                    step->layer->copy.element_bytes;
	if (runs.count > 1) {
		placement->row_bytes = runs.bytes;
		placement->pitch = joins ? runs.to_pitch : runs.from_pitch;
	}
	f->tensors[part].copy = step;
	f->tensors[whole].holds_parts = true;
}

static bool allows(const struct qp_step *step, enum qp_role role, const struct qp_placement *part)
{
	if (role == QP_FIRST && step->lead->padding) {
		const struct qp_padding padding = step->lead->padding(step);

		if (qp_window_pads(&padding.window))
			return false;
	}
	return !part->row_bytes ||
	       (role <= QP_RESULT && qp_step_allows_gaps(step, step->lead, role, part->row_bytes));
}

static void withdraw_refused(struct part_finder *f, const struct qp_step *step)
{
	for (enum qp_role role = 0; role < QP_ROLE_COUNT; role++) {
		const int tensor = step->tensors[role];

		if (tensor == QP_NO_TENSOR || !f->tensors[tensor].copy ||
		    allows(step, role, &f->placements[tensor]))
			continue;
		f->placements[tensor] = (struct qp_placement){ .binding = -1, .tuned_only = true };
		f->tensors[tensor].copy = NULL;
	}
}

const bool *qp_find_parts(struct qp_graph *graph, struct qp_placement *placements,
                          const struct qp_step *steps, int count)
{
	struct part_finder f = { placements, qp_allocate(&graph->memory, graph->tensor_count,
		                                         sizeof(*f.tensors)) };
	bool *needless = qp_allocate(&graph->memory, count, sizeof(*needless));

	for (const struct qp_step *step = steps; step < steps + count; step++)
		if (step->layer->kernel == QP_COPY)
			f.tensors[step->tensors[QP_RESULT]].copied_bytes +=
				(size_t)qp_copied_elements(&step->layer->copy) *
				step->layer->copy.element_bytes;
	for (int i = 0; i < 2 * count; i++)
		propose(&f, &steps[i % count], i < count ? QP_FIRST : QP_RESULT);
	for (int i = 0; i < count; i++)
		withdraw_refused(&f, &steps[i]);
	for (int i = 0; i < graph->tensor_count; i++)
		if (f.tensors[i].copy)
			needless[f.tensors[i].copy - steps] = true;
	return needless;
}
