/* Setting up a diff, and telling whether its models are twins at all. */
#include "loader/diff/twins.h"

#include "loader/base/error.h"

#include <math.h>
#include <sys/param.h>

#define WEIGHTED                                                                                   \
	" CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED SVDF TRANSPOSE_CONV "                          \
	"UNIDIRECTIONAL_SEQUENCE_LSTM "
#define ADVICE "diff needs two conversions of one trained model, and qplug ab compares any two"
/* A bad scale leaves a layer's values correlated with its partner's. Other weights do not. */
#define LEAST_CORRELATION 0.5

enum qplug_type qp_usual_type(const struct qp_nodes *nodes)
{
	enum qplug_type usual = nodes->list->tensor.type;
	size_t most = 0;

	for (unsigned type = 0; qplug_type_traits(type); type++) {
		size_t count = 0;

		for (const struct qp_node *node = nodes->list + nodes->info->input_count;
		     node < nodes->list + nodes->count; node++)
			count += node->tensor.type == type &&
			         strcmp(node->kind, "DEQUANTIZE") != 0 &&
			         qp_holds_reals(&node->tensor);
		if (count > most) {
			most = count;
			usual = type;
		}
	}
	return usual;
}

static const char *name_of(const struct qplug_diff *diff, int side)
{
	return diff->layers[side != diff->reference_side].nodes.name;
}

#define UNRELATED(diff, error, format, ...)                                                        \
	QP_FAIL(error, QPLUG_ERROR_INCOMPATIBLE, NULL,                                             \
	        "%s and %s are not twins: " format "; " ADVICE, name_of(diff, 0),                  \
	        name_of(diff, 1), __VA_ARGS__)

/* Inputs pair in their order, but converters may change that. Only a name that has moved shows it.
 */
static enum qplug_status check_order(const struct qplug_diff *diff, struct qplug_error *error)
{
	const struct qplug_model_info *a = diff->layers[diff->reference_side].nodes.info;
	const struct qplug_model_info *b = diff->layers[!diff->reference_side].nodes.info;

	for (size_t i = 0; i < a->input_count; i++)
		for (size_t j = 0;
		     j < a->input_count && strcmp(a->inputs[i].name, b->inputs[i].name) != 0; j++)
			if (*a->inputs[i].name && strcmp(a->inputs[i].name, b->inputs[j].name) == 0)
				return QP_FAIL(error, QPLUG_ERROR_INCOMPATIBLE, name_of(diff, 0),
				               "its input `%s` is number %zu, but %zu in %s; "
				               "convert both with their inputs in one order",
				               a->inputs[i].name, i, j, name_of(diff, 1));
	return QPLUG_OK;
}

static enum qplug_status check_inputs(const struct qplug_diff *diff, struct qplug_error *error)
{
	const struct qplug_model_info *a = diff->layers[diff->reference_side].nodes.info;
	const struct qplug_model_info *b = diff->layers[!diff->reference_side].nodes.info;

	if (a->input_count != b->input_count)
		return UNRELATED(diff, error, "they have %zu and %zu inputs", a->input_count,
		                 b->input_count);

	const enum qplug_status status = check_order(diff, error);

	if (status)
		return status;
	for (size_t i = 0; i < a->input_count; i++)
		if (a->inputs[i].elements != b->inputs[i].elements)
			return UNRELATED(diff, error,
			                 "input %zu has %zu values in one and %zu in the other", i,
			                 a->inputs[i].elements, b->inputs[i].elements);
	return QPLUG_OK;
}

static bool reads_unpaired(const struct qplug_diff *diff, int role, const struct qp_node *head)
{
	const struct qp_diff_layers *layers = &diff->layers[role];

	for (size_t i = 0; i < head->read_count; i++) {
		const size_t read = layers->of_node[head->reads[i]];

		if (read != QP_NO_NODE &&
		    diff->pair_of_node[role][layers->list[read].result] == QP_NO_NODE)
			return true;
	}
	return false;
}

static void add_pair(struct qplug_diff *diff, const struct qp_diff_layer *const layers[2])
{
	struct qp_layer_pair pair = { .offset = diff->value_count };

	for (int role = 0; role < 2; role++) {
		pair.heads[role] = &diff->layers[role].nodes.list[layers[role]->head];
		pair.results[role] = &diff->layers[role].nodes.list[layers[role]->result];
		if (!qp_node_is_visible(pair.results[role]))
			return;
		pair.follows_unpaired |= reads_unpaired(diff, role, pair.heads[role]);
	}
	for (int role = 0; role < 2; role++)
		diff->pair_of_node[role][layers[role]->result] = diff->pair_count;
	diff->pairs[diff->pair_count++] = pair;
	diff->value_count += pair.results[0]->tensor.elements;
}

static bool list_pairs(struct qplug_diff *diff)
{
	const struct qp_diff_layers *quantized = &diff->layers[QP_QUANTIZED];

	diff->pairs = qp_arena_array(&diff->memory, quantized->count, sizeof *diff->pairs);
	diff->sums = qp_arena_array(&diff->memory, quantized->count, sizeof *diff->sums);
	for (int role = 0; role < 2; role++) {
		const size_t count = diff->layers[role].nodes.count;

		diff->pair_of_node[role] = qp_arena_array(&diff->memory, count, sizeof(size_t));
		if (!diff->pair_of_node[role] || !diff->pairs || !diff->sums)
			return false;
		memset(diff->pair_of_node[role], 0xff, count * sizeof(size_t));
	}
	for (const struct qp_diff_layer *layer = quantized->list;
	     layer < quantized->list + quantized->count; layer++)
		if (layer->partner != QP_NO_NODE)
			add_pair(diff,
			         (const struct qp_diff_layer *[]){
					 &diff->layers[QP_REFERENCE].list[layer->partner], layer });
	return true;
}

static enum qplug_status pair_up(struct qplug_diff *diff, struct qplug_error *error)
{
	if (!qp_pair_layers(diff->layers, &diff->memory) || !list_pairs(diff))
		return QP_NO_MEMORY(error, NULL);

	const size_t inputs = diff->layers->nodes.info->input_count;
	const size_t layers = MIN(diff->layers[0].count, diff->layers[1].count) - inputs;
	size_t paired = 0;

	for (size_t l = inputs; l < diff->layers->count; l++)
		paired += diff->layers->list[l].partner != QP_NO_NODE;
	if (2 * paired >= layers)
		return QPLUG_OK;
	if (!diff->layers[0].nodes.has_edges || !diff->layers[1].nodes.has_edges)
		return QP_FAIL(
			error, QPLUG_ERROR_INCOMPATIBLE,
			diff->layers[diff->layers[0].nodes.has_edges].nodes.name,
			"only %zu of %zu layers pair up, and this plugin is too old to say how its "
			"layers connect; give its .tflite file",
			paired, layers);
	return UNRELATED(diff, error, "only %zu of %zu layers pair up", paired, layers);
}

enum qplug_status qp_check_kinship(const struct qplug_diff *diff, struct qplug_error *error)
{
	size_t judged = 0, unrelated = 0;

	for (size_t p = 0; p < diff->pair_count; p++) {
		const struct qp_error_sums *sums = &diff->sums[p].alone;
		const double x = sums->xx - sums->x * sums->x / sums->count;
		const double y = sums->yy - sums->y * sums->y / sums->count;
		const double xy = sums->xy - sums->x * sums->y / sums->count;

		/* Constant values correlate with nothing. */
		if (!qp_kind_is_among(diff->pairs[p].heads[0]->kind, WEIGHTED) ||
		    !(x > 1e-9 * sums->xx && y > 1e-9 * sums->yy))
			continue;
		judged++;
		unrelated += xy < LEAST_CORRELATION * sqrt(x * y);
	}
	if (2 * unrelated <= judged)
		return QPLUG_OK;
	return UNRELATED(
		diff, error,
		"%zu of %zu layers with weights give unrelated results for the same inputs",
		unrelated, judged);
}

static enum qplug_status start(struct qplug_diff *diff, struct qplug_model *const models[2],
                               struct qplug_error *error)
{
	struct qp_nodes sides[2];
	enum qplug_status status = qp_nodes_make(&sides[0], models[0], &diff->memory, error);

	if (!status)
		status = qp_nodes_make(&sides[1], models[1], &diff->memory, error);
	if (status)
		return status;
	diff->reference_side = qplug_type_bytes(qp_usual_type(&sides[1])) >
	                       qplug_type_bytes(qp_usual_type(&sides[0]));
	diff->layers[QP_REFERENCE].nodes = sides[diff->reference_side];
	diff->layers[QP_QUANTIZED].nodes = sides[!diff->reference_side];
	status = check_inputs(diff, error);
	return status ? status : pair_up(diff, error);
}

enum qplug_status qplug_diff_open(struct qplug_model *const models[2],
                                  const struct qplug_diff_options *options,
                                  struct qplug_diff **diff, struct qplug_error *error)
{
	struct qplug_diff *opened = calloc(1, sizeof *opened);

	*diff = NULL;
	if (!opened)
		return QP_NO_MEMORY(error, NULL);
	if (options)
		opened->options = *options;
	opened->threads.count = qp_threads_count(opened->options.threads);

	const enum qplug_status status = start(opened, models, error);

	if (status)
		qplug_diff_close(opened);
	else
		*diff = opened;
	return status;
}

void qplug_diff_close(struct qplug_diff *diff)
{
	if (!diff)
		return;
	qp_threads_free(&diff->threads);
	for (unsigned i = 0; i < diff->lane_count; i++)
		for (int pass = 0; pass < QP_PASS_COUNT; pass++)
			qp_run_close(&diff->lanes[i].runs[pass]);
	qp_arena_free(&diff->memory);
	free(diff);
}
