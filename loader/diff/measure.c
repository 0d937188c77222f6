/* Runs samples through twins, and adds up each layer's error. */
#include "loader/diff/twins.h"
#include "loader/media/problem.h"

#include <math.h>
#include <sys/param.h>

static enum qp_role role_of(enum qp_diff_pass pass)
{
	return pass == QP_FREE_REFERENCE || pass == QP_LED_REFERENCE ? QP_REFERENCE : QP_QUANTIZED;
}

static void read_values(const struct qplug_tensor *tensor, const void *data, float *values)
{
	const size_t count = tensor->elements;
	const float scale = tensor->scale, zero = (float)tensor->zero_point;

	if (tensor->type == QPLUG_FLOAT32)
		memcpy(values, data, tensor->bytes);
	else if (tensor->type == QPLUG_INT8 && scale > 0)
		for (size_t i = 0; i < count; i++)
			values[i] = ((float)((const int8_t *)data)[i] - zero) * scale;
	else
		for (size_t i = 0; i < count; i++)
			values[i] = (float)qplug_tensor_value(tensor, data, i);
}

static void add_sums(struct qp_error_sums *sums, const struct qp_error_sums *more)
{
	*sums = (struct qp_error_sums){ sums->count + more->count, sums->x + more->x,
		                        sums->y + more->y,         sums->xx + more->xx,
		                        sums->yy + more->yy,       sums->xy + more->xy,
		                        sums->noise + more->noise };
}

static void add_errors(struct qp_error_sums *sums, const float *reference, const float *quantized,
                       size_t count)
{
	struct qp_error_sums more = { .count = (double)count };

	for (size_t i = 0; i < count; i++) {
		const double x = reference[i], y = quantized[i];

		add_sums(&more, &(struct qp_error_sums){ 0, x, y, x * x, y * y, x * y,
		                                         (x - y) * (x - y) });
	}
	add_sums(sums, &more);
}

struct real_range {
	float least, most;
};

/* What a quantized tensor holds, and that many steps more at each end. */
static struct real_range range_of(const struct qplug_tensor *tensor, double steps)
{
	const struct qplug_type_traits *type = qplug_type_traits(tensor->type);

	return (struct real_range){
		(float)((double)type->least - steps - tensor->zero_point) * tensor->scale,
		(float)((double)type->most + steps - tensor->zero_point) * tensor->scale
	};
}

static bool lies_outside(struct real_range range, float value)
{
	return value < range.least || value > range.most;
}

/* A softmax's 1 lies one step past its range by design, so only what lies further out counts. */
static size_t count_saturated(const struct qplug_tensor *tensor, const float *values)
{
	const struct real_range range = range_of(tensor, 1);
	size_t count = 0;

	for (size_t i = 0; tensor->scale > 0 && i < tensor->elements; i++)
		count += lies_outside(range, values[i]);
	return count;
}

static void add_rescaled(struct qp_error_sums *sums, const struct qp_layer_pair *pair,
                         const float *reference, const float *quantized)
{
	const struct qplug_tensor *tensor = &pair->results[QP_QUANTIZED]->tensor;
	const float misfit = pair->heads[QP_QUANTIZED]->bias_misfit;
	const struct real_range range = range_of(tensor, -0.5);

	for (size_t i = 0; misfit != 0 && i < tensor->elements; i++)
		if (!lies_outside(range, reference[i]) && !lies_outside(range, quantized[i]))
			add_errors(sums, &reference[i], &(float){ quantized[i] * misfit }, 1);
}

static void visit(void *context, size_t node, void *data)
{
	struct qp_lane *lane = context;
	const enum qp_role role = role_of(lane->pass);
	const size_t p = lane->diff->pair_of_node[role][node];

	if (p == QP_NO_NODE)
		return;

	const struct qp_layer_pair *pair = &lane->diff->pairs[p];
	const struct qplug_tensor *tensor = &pair->results[role]->tensor;
	float *reference = lane->reference + pair->offset,
	      *quantized = lane->quantized + pair->offset;
	/* A float does not hold every index. */
	const bool leads = qp_holds_reals(tensor);

	switch (lane->pass) {
	case QP_FREE_REFERENCE:
		read_values(tensor, data, reference);
		break;
	case QP_FREE_QUANTIZED:
		read_values(tensor, data, quantized);
		add_errors(&lane->sums[p].total, reference, quantized, tensor->elements);
		lane->sums[p].saturated += (double)count_saturated(tensor, reference);
		break;
	case QP_LED_QUANTIZED:
		read_values(tensor, data, quantized);
		if (leads) {
			qplug_tensor_quantize(tensor, reference, tensor->elements, data);
			read_values(tensor, data, reference);
		}
		break;
	default:
		read_values(tensor, data, lane->spare);
		add_errors(&lane->sums[p].alone, lane->spare, quantized, tensor->elements);
		add_rescaled(&lane->sums[p].rescaled, pair, lane->spare, quantized);
		if (leads)
			qplug_tensor_quantize(tensor, reference, tensor->elements, data);
	}
}

static void load(struct qp_lane *lane, size_t sample)
{
	const struct qplug_diff *diff = lane->diff;
	struct qp_run *run = &lane->runs[lane->pass];
	const enum qp_role role = role_of(lane->pass);
	const int side = role == QP_REFERENCE ? diff->reference_side : !diff->reference_side;

	if (diff->options.inputs == QPLUG_INPUTS_OF_BOTH) {
		qp_run_load(run, diff->batch->inputs[side], sample);
	} else if (diff->options.inputs == (side ? QPLUG_INPUTS_OF_B : QPLUG_INPUTS_OF_A)) {
		qp_run_load(run, diff->batch->inputs[0], sample);
	} else {
		for (size_t i = 0; i < run->nodes->info->input_count; i++) {
			const struct qplug_tensor *given =
				&diff->layers[!role].nodes.info->inputs[i];

			read_values(given,
			            (const char *)diff->batch->inputs[0][i].data +
			                    sample * given->bytes,
			            lane->spare);
			qplug_tensor_quantize(&run->nodes->info->inputs[i], lane->spare,
			                      given->elements, run->inputs.list[i].data);
		}
	}
}

static bool carries_state(const struct qplug_diff *diff)
{
	return !diff->options.independent &&
	       (diff->layers[0].nodes.info->state_bytes || diff->layers[1].nodes.info->state_bytes);
}

static void work(void *context, size_t number)
{
	struct qplug_diff *diff = context;
	struct qp_lane *lane = &diff->lanes[number];
	size_t sample;

	while (!lane->failure.status && (sample = diff->next_sample++) < diff->batch->count) {
		const bool fresh = !carries_state(diff) ||
		                   qp_starts_stream(&diff->place, &diff->batch->samples[sample]);

		for (lane->pass = 0; !lane->failure.status && lane->pass < QP_PASS_COUNT;
		     lane->pass++) {
			load(lane, sample);
			qp_run_trace(&lane->runs[lane->pass], fresh, visit, lane, &lane->failure);
		}
	}
}

static enum qplug_status open_lane(struct qplug_diff *diff, struct qplug_error *error)
{
	struct qp_lane *lane = &diff->lanes[diff->lane_count++];
	enum qplug_status status = QPLUG_OK;
	size_t largest = 0;

	for (size_t p = 0; p < diff->pair_count; p++)
		largest = MAX(largest, diff->pairs[p].results[0]->tensor.elements);
	for (size_t i = 0; i < diff->layers->nodes.info->input_count; i++)
		largest = MAX(largest, diff->layers->nodes.info->inputs[i].elements);
	lane->diff = diff;
	lane->reference = qp_arena_array(&diff->memory, diff->value_count, sizeof(float));
	lane->quantized = qp_arena_array(&diff->memory, diff->value_count, sizeof(float));
	lane->spare = qp_arena_array(&diff->memory, largest, sizeof(float));
	lane->sums = qp_arena_array(&diff->memory, diff->pair_count, sizeof *lane->sums);
	if (!lane->reference || !lane->quantized || !lane->spare || !lane->sums)
		status = QP_NO_MEMORY(&lane->failure, NULL);
	for (enum qp_diff_pass pass = 0; !status && pass < QP_PASS_COUNT; pass++)
		status = qp_run_open(&lane->runs[pass], &diff->layers[role_of(pass)].nodes,
		                     &lane->failure);
	return status ? qp_pass_on(&lane->failure, NULL, error) : QPLUG_OK;
}

static enum qplug_status collect(struct qplug_diff *diff, struct qp_lane *lane,
                                 struct qplug_error *error)
{
	if (lane->failure.status)
		return qp_pass_on(&lane->failure, NULL, error);
	for (size_t p = 0; p < diff->pair_count; p++) {
		add_sums(&diff->sums[p].total, &lane->sums[p].total);
		add_sums(&diff->sums[p].alone, &lane->sums[p].alone);
		add_sums(&diff->sums[p].rescaled, &lane->sums[p].rescaled);
		diff->sums[p].saturated += lane->sums[p].saturated;
	}
	memset(lane->sums, 0, diff->pair_count * sizeof *lane->sums);
	return QPLUG_OK;
}

enum qplug_status qplug_diff_add(struct qplug_diff *diff, const struct qplug_batch *batch,
                                 struct qplug_error *error)
{
	const unsigned wanted =
		carries_state(diff) ? 1 : (unsigned)MIN(diff->threads.count, batch->count);
	enum qplug_status status = QPLUG_OK;

	if (diff->options.inputs == QPLUG_INPUTS_OF_BOTH && !batch->inputs[1])
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "the batch is not for two models");
	if (!diff->lanes)
		diff->lanes =
			qp_arena_array(&diff->memory, diff->threads.count, sizeof *diff->lanes);
	if (!diff->lanes)
		return QP_NO_MEMORY(error, NULL);
	while (!status && diff->lane_count < wanted)
		status = open_lane(diff, error);
	if (status)
		return status;

	struct qp_threads *pool = wanted > 1 ? qp_threads_take(&diff->threads) : NULL;

	diff->batch = batch;
	diff->next_sample = 0;
	qp_threads_run(pool, work, diff, wanted, false);
	qp_threads_return(pool);
	for (unsigned i = 0; !status && i < wanted; i++)
		status = collect(diff, &diff->lanes[i], error);
	diff->samples += batch->count;
	return status;
}
