#include "plugin/pack/fused/plan.h"

#include <assert.h>

#include "plugin/pack/graph/edit.h"
#include "plugin/pack/passes/passes.h"

/* Every CPU path has the same steps, so a lead strategy must take the same layers on all. */
static int match_everywhere(const struct qp_plan *plan, const struct qp_strategy *strategy,
                            const struct qp_layer *layers, int count)
{
	const int taken = strategy->match(plan->graph, layers, count, plan->paths[0]);

	for (int i = 1; taken && plan->paths[i]; i++)
		if (strategy->match(plan->graph, layers, count, plan->paths[i]) != taken)
			return 0;
	return taken;
}

static int count_writers(const struct qp_step *step, int tensor)
{
	int count = 0;

	for (int i = 0; i < step->layer_count - 1; i++)
		for (int j = 0; j < step->layer[i].output_count; j++)
			count += step->layer[i].outputs[j] == tensor;
	return count;
}

/* Whether nothing outside the step needs what its layers pass to each other. */
static bool hides_intermediates(const struct qp_step *step, const struct qp_use *uses)
{
	const struct qp_layer *last = &step->layer[step->layer_count - 1];

	for (const struct qp_layer *layer = step->layer; layer < last; layer++) {
		for (int i = 0; i < layer->output_count; i++) {
			const struct qp_use *use = &uses[layer->outputs[i]];

			if (use->binding >= 0 || use->reader > last - step->graph->layers ||
			    use->writer_count > count_writers(step, layer->outputs[i]))
				return false;
		}
		if (qp_layer_writes_state(step->graph, layer))
			return false;
	}
	return true;
}

static bool can_pass_operands(const struct qp_step *step, const struct qp_strategy *strategy)
{
	return !strategy->parameters ||
	       (step->tensors[QP_FIRST + QP_MAX_TUNED_INPUTS] == QP_NO_TENSOR &&
	        step->tensors[QP_RESULT + QP_MAX_TUNED_OUTPUTS] == QP_NO_TENSOR);
}

/* The longest step that starts with the first of these layers. */
static struct qp_step next_step(const struct qp_plan *plan, const struct qp_use *uses,
                                struct qp_layer *layers, int count)
{
	struct qp_step best = { 0 }, step;

	for (const struct qp_strategy *const *strategy = plan->strategies; *strategy; strategy++) {
		int taken = match_everywhere(plan, *strategy, layers, count);

		while (taken > best.layer_count) {
			if (qp_step_make(&step, plan->graph, layers, taken) &&
			    hides_intermediates(&step, uses) &&
			    can_pass_operands(&step, *strategy)) {
				best = step;
				best.lead = *strategy;
			} else {
				taken = taken > 1 ? match_everywhere(plan, *strategy, layers,
				                                     taken - 1)
				                  : 0;
			}
		}
	}
	assert(best.lead);
	return best;
}

/* The strategy that leads a copy of a whole tensor. */
static const struct qp_strategy *find_copier(const struct qp_plan *plan, const struct qp_use *uses)
{
	static const int32_t shape[QP_MAX_RANK] = { 1, 1, 1, 1, 1, 1 };
	struct qp_layer copy = qp_graph_copy(plan->graph, &(struct qp_layer){ 0 }, 0, 0, shape);

	return next_step(plan, uses, &copy, 1).lead;
}

void qp_plan_open(struct qp_plan *plan, const struct qp_graph *model)
{
	struct qp_graph *graph = plan->graph = qp_graph_clone(model);

	qp_run_passes(graph);

	const struct qp_use *uses = qp_graph_uses(graph);
	struct qp_step *steps = qp_allocate(&graph->memory, graph->layer_count, sizeof(*steps));
	int count = 0;

	for (int i = 0; i < graph->layer_count; i += steps[count++].layer_count)
		steps[count] = next_step(plan, uses, &graph->layers[i], graph->layer_count - i);
	for (int i = 0; i < count; i++)
		qp_step_add_work(&steps[i], graph, plan->strategies, plan->paths);
	plan->layout = qp_lay_out(graph, steps, count, find_copier(plan, uses));
}

void qp_plan_close(struct qp_plan *plan)
{
	for (int i = 0; i < plan->layout.step_count; i++)
		qp_step_release(&plan->layout.steps[i]);
	qp_graph_close(plan->graph);
}

static bool suits_layout(const struct qp_step *step, const struct qp_strategy *strategy)
{
	for (enum qp_role role = 0; role < QP_ROLE_COUNT; role++) {
		const struct qp_placement *placement = step->placements[role];

		if (placement && placement->encoded && !strategy->parameters)
			return false;
		if (placement && placement->row_bytes &&
		    !qp_step_allows_gaps(step, strategy, role, placement->row_bytes))
			return false;
	}
	return !strategy->padding || strategy->padding == step->lead->padding;
}

const struct qp_strategy *qp_plan_strategy(const struct qp_plan *plan, const struct qp_step *step,
                                           const struct qp_traits *traits)
{
	const struct qp_strategy *best = step->lead;
	double least = -1;

	for (const struct qp_strategy *const *other = plan->strategies; *other; other++) {
		if (*other == step->lead ||
		    (*other)->match(step->graph, step->layer, step->layer_count, traits) !=
		            step->layer_count ||
		    !can_pass_operands(step, *other) || !suits_layout(step, *other))
			continue;
		const double cycles = (*other)->cycles(step, traits);

		/* An estimate can be a search, so a lead without a rival is not asked. */
		if (least < 0)
			least = best->cycles(step, traits);
		if (cycles < least) {
			least = cycles;
			best = *other;
		}
	}
	return best;
}

static struct qp_tuned_border plan_border(const struct qp_step *step,
                                          const struct qp_traits *traits, int32_t result_offset)
{
	const struct qp_placement *result = step->placements[QP_RESULT];

	return (struct qp_tuned_border){
		.origin = -result_offset,
		.before = qp_placement_lead(result),
		.rows = (int32_t)(qp_step_tensor(step, QP_RESULT)->bytes / result->row_bytes),
		.row_bytes = result->row_bytes,
		.gap = result->pitch - result->row_bytes,
		.after = result->below * result->pitch,
		.value = result->border_value + qp_encoding(step, traits, QP_RESULT),
	};
}

static struct qp_call plan_unpacked(const struct qp_strategy *strategy, struct qp_step *step,
                                    const struct qp_traits *traits)
{
	struct qp_call call = { .strategy = strategy, .shares = 1 };

	if (strategy->parameters) {
		call.parameters = qp_allocate(&step->memory, 1, strategy->parameters->bytes);
		strategy->plan(step, traits, &call);
	}
	if (step->fills_border)
		call.border = plan_border(step, traits, call.offsets[QP_RESULT]);
	return call;
}

struct qp_call qp_plan_call(const struct qp_plan *plan, struct qp_step *step,
                            const struct qp_traits *traits)
{
	struct qp_call call = plan_unpacked(qp_plan_strategy(plan, step, traits), step, traits);

	if (call.strategy->pack) {
		call.weights.data = qp_allocate(&step->memory, call.weights.bytes, 1);
		call.strategy->pack(step, traits, &call);
	}
	return call;
}

size_t qp_plan_weight_bytes(const struct qp_plan *plan, struct qp_step *step,
                            const struct qp_traits *traits)
{
	const struct qp_strategy *strategy = qp_plan_strategy(plan, step, traits);

	return strategy->pack ? plan_unpacked(strategy, step, traits).weights.bytes : 0;
}

void qp_plan_reset(const struct qp_plan *plan, const struct qp_traits *traits, uint8_t *state)
{
	for (int i = 0; i < plan->graph->tensor_count; i++) {
		const struct qp_tensor *tensor = &plan->graph->tensors[i];
		const struct qp_placement *placement = &plan->layout.placements[i];
		const uint8_t *initial = tensor->initial;

		for (size_t at = 0; tensor->is_state && at < tensor->bytes; at++)
			state[placement->offset + at] = (initial ? initial[at] : 0) ^
			                                (placement->encoded ? traits->xor_mask : 0);
	}
}
