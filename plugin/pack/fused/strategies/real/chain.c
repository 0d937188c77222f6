#include "plugin/pack/fused/strategies/real/chain.h"

#include <string.h>

#include "plugin/pack/passes/copies.h"
#include "plugin/pack/passes/window.h"

/* The grid's axes, and then the run. */
#define AXES (QP_GRID_AXES + 1)
#define MAX_CONSTANTS 4
#define NO_VALUE (-1)
#define RUN QP_GRID_AXES
#define REAL_BYTES ((int32_t)sizeof(float))

struct chain_reader {
	const struct qp_graph *graph;
	/* In elements. */
	int32_t shape[AXES], elements;
	/* Its strides are those of dense tensors. */
	struct qp_chain chain;
	/* For each value, the tensor inside the chain that it stands for, or QP_NO_TENSOR. */
	int tensors[QP_FIRST_LINK + QP_MAX_LINKS];
};

static bool is_elementwise(const struct qp_layer *layer)
{
	return layer->kernel == QP_REAL || layer->kernel == QP_COMBINE;
}

enum qp_link qp_link_of_operation(enum qp_operation operation)
{
	static const enum qp_link links[QP_EQUAL] = {
		[QP_PLUS] = QP_LINK_ADD,
		[QP_MINUS] = QP_LINK_SUB,
		[QP_TIMES] = QP_LINK_MUL,
		[QP_QUOTIENT] = QP_LINK_DIV,
		[QP_SQUARED_DISTANCE] = QP_LINK_SQUARED_DIFFERENCE,
		[QP_LARGER] = QP_LINK_MAXIMUM,
		[QP_SMALLER] = QP_LINK_MINIMUM,
		[QP_LEAK] = QP_LINK_PRELU,
	};

	return operation < QP_EQUAL ? links[operation] : 0;
}

/* 0 if the layer is none. A square is a product whose b is its a. */
static enum qp_link link_of(const struct qp_graph *graph, const struct qp_layer *layer)
{
	static const enum qp_link links[] = {
		[QP_ABS] = QP_LINK_ABS,
		[QP_CLAMP] = QP_LINK_KEEP,
		[QP_HARD_SWISH] = QP_LINK_HARD_SWISH,
		[QP_LEAKY_RELU] = QP_LINK_LEAKY_RELU,
		[QP_NEG] = QP_LINK_NEG,
		[QP_SQUARE] = QP_LINK_MUL,
	};

	if (!is_elementwise(layer) || !qp_layer_has_type(graph, layer, QPLUG_FLOAT32))
		return 0;
	if (layer->kernel == QP_COMBINE)
		return qp_link_of_operation(layer->combine.operation);
	return layer->real.function < sizeof(links) / sizeof(*links) ? links[layer->real.function]
	                                                             : 0;
}

enum qp_real_curve qp_curve_of(const struct qp_layer *layer)
{
	static const enum qp_real_curve curves[] = {
		[QP_EXP] = QP_CURVE_EXP,     [QP_LOGISTIC] = QP_CURVE_LOGISTIC,
		[QP_RSQRT] = QP_CURVE_RSQRT, [QP_SQRT] = QP_CURVE_SQRT,
		[QP_TANH] = QP_CURVE_TANH,
	};

	return layer->kernel == QP_REAL && layer->real.function < sizeof(curves) / sizeof(*curves)
	               ? curves[layer->real.function]
	               : QP_NO_CURVE;
}

/* The last axes that are longer than 1. Any others join the first of them. */
static void take_shape(struct chain_reader *r, const int32_t *shape, int rank)
{
	for (int axis = 0; axis < AXES; axis++)
		r->shape[axis] = 1;
	for (int axis = RUN; rank--; axis -= axis && shape[rank] > 1)
		r->shape[axis] *= shape[rank];
}

/* Where a box with these strides has its element number `index`. */
static int64_t element_offset(const int32_t *shape, const int32_t *strides, int32_t index)
{
	int64_t offset = 0;

	for (int axis = QP_LAST_AXIS; axis >= 0; index /= shape[axis--])
		offset += (int64_t)(index % shape[axis]) * strides[axis];
	return offset;
}

static bool starts_an_axis(const struct chain_reader *r, int32_t elements)
{
	int32_t inner = 1;

	for (int axis = RUN; axis >= 0 && inner < elements; axis--)
		inner *= r->shape[axis];
	return inner == elements;
}

/* An operand's strides along the chain's own axes, in elements. False if it has none. */
static bool restride(const struct chain_reader *r, const int32_t *shape, const int32_t *strides,
                     int32_t own[AXES])
{
	int64_t onward = 0;

	for (int32_t axis = QP_LAST_AXIS, inner = 1; axis >= 0; inner *= shape[axis--]) {
		if (shape[axis] == 1)
			continue;
		if (strides[axis] != onward && !starts_an_axis(r, inner))
			return false;
		onward = (int64_t)strides[axis] * shape[axis];
	}
	for (int32_t axis = RUN, inner = 1; axis >= 0; inner *= r->shape[axis--])
		own[axis] = r->shape[axis] > 1 ? (int32_t)element_offset(shape, strides, inner) : 0;
	return own[RUN] == 0 || own[RUN] == 1;
}

/* Those of a dense tensor with the grid's places, and `run` elements in each. */
static void dense_strides(const struct chain_reader *r, int32_t run, int32_t strides[AXES])
{
	strides[RUN] = r->shape[RUN] > 1;
	for (int axis = QP_COLUMNS; axis >= 0; run *= r->shape[axis--])
		strides[axis] = r->shape[axis] > 1 ? run : 0;
}

/* Returns its value, or NO_VALUE if there is no room. */
static int add_input(struct chain_reader *r, const int32_t strides[AXES])
{
	const int input = r->chain.input_count;

	if (input == QP_MAX_TUNED_INPUTS)
		return NO_VALUE;
	for (int axis = 0; axis < QP_GRID_AXES; axis++)
		r->chain.strides[axis][input] = strides[axis] * REAL_BYTES;
	r->chain.repeats[input] = !strides[RUN];
	return r->chain.input_count++;
}

static int find_value(struct chain_reader *r, const struct qp_layer *layer, int side)
{
	const struct qp_combine *p = &layer->combine;
	int32_t dense[AXES], strides[AXES];

	dense_strides(r, r->shape[RUN], dense);
	memcpy(strides, dense, sizeof(dense));
	if (layer->kernel == QP_COMBINE &&
	    !restride(r, p->shape, (side ? p->b : p->a).strides, strides))
		return NO_VALUE;
	for (int value = 0; value < QP_FIRST_LINK + r->chain.link_count; value++)
		if (r->tensors[value] == layer->inputs[side])
			return memcmp(strides, dense, sizeof(dense)) ? NO_VALUE : value;
	return add_input(r, strides);
}

static void set_bits(int32_t *bits, float value)
{
	memcpy(bits, &value, sizeof(value));
}

static void add_link(struct chain_reader *r, const struct qp_layer *layer, enum qp_link operation,
                     int a, int b)
{
	struct qp_real_bounds bounds;
	struct qp_chain *chain = &r->chain;
	const int i = chain->link_count++;

	qp_layer_bounds(layer, &bounds);
	chain->operations[i] = operation;
	chain->a[i] = a;
	chain->b[i] = b;
	set_bits(&chain->min[i], bounds.min);
	set_bits(&chain->max[i], bounds.max);
	if (operation == QP_LINK_LEAKY_RELU)
		set_bits(&chain->slopes[i], layer->real.slope);
	r->tensors[QP_FIRST_LINK + i] = layer->outputs[0];
}

static bool read_link(struct chain_reader *r, const struct qp_layer *layer)
{
	const enum qp_link link = link_of(r->graph, layer);

	if (r->chain.link_count == QP_MAX_LINKS || !link ||
	    qp_tensor_elements(&r->graph->tensors[layer->outputs[0]]) != r->elements)
		return false;
	const int a = find_value(r, layer, 0),
		  b = layer->input_count > 1 ? find_value(r, layer, 1) : a;

	if (a == NO_VALUE || b == NO_VALUE)
		return false;
	add_link(r, layer, link, a, b);
	return true;
}

/* Two copies that add zeros to the end of each run, as a residual that lacks channels has. */
static bool read_padding(struct chain_reader *r, const struct qp_layer *layers, int count)
{
	int32_t strides[AXES] = { 0 };
	struct qp_pad pad;

	if (count < 2 || !qp_layers_pad(r->graph, layers, 2, &pad))
		return false;
	const int32_t kept = pad.shape[QP_LAST_AXIS];

	if (!pad.after[QP_LAST_AXIS] || kept + pad.after[QP_LAST_AXIS] != r->shape[RUN] ||
	    qp_tensor_elements(&r->graph->tensors[layers->outputs[0]]) != r->elements ||
	    layers->copy.to.offset != kept ||
	    qp_tensor_elements(&r->graph->tensors[layers[1].inputs[0]]) !=
	            r->elements / r->shape[RUN] * kept)
		return false;
	for (int value = 0; value < QP_FIRST_LINK + r->chain.link_count; value++)
		if (r->tensors[value] == layers[1].inputs[0])
			return false;
	/* The zero is one of the step's inputs too. */
	add_input(r, strides);
	dense_strides(r, kept, strides);

	const int input = add_input(r, strides);

	if (input == NO_VALUE)
		return false;
	r->chain.short_bytes[input] = kept * REAL_BYTES;
	r->tensors[input] = layers->outputs[0];
	return true;
}

static void read_grid(struct chain_reader *r, const struct qp_layer *layer)
{
	const struct qp_tensor *result = &r->graph->tensors[layer->outputs[0]];
	int32_t strides[AXES];

	if (layer->kernel == QP_COMBINE) {
		take_shape(r, layer->combine.shape, QP_MAX_RANK);
	} else if (layer->kernel == QP_REAL) {
		take_shape(r, result->shape, result->rank);
	} else {
		const struct qp_window w = qp_layer_window(layer);

		memcpy(r->shape, (int32_t[]){ w.batch, w.out.height, w.out.width, w.out.channels },
		       sizeof(r->shape));
	}
	r->elements = qp_tensor_elements(result);
	r->chain.run_bytes = r->shape[RUN] * REAL_BYTES;
	dense_strides(r, r->shape[RUN], strides);
	for (int axis = 0; axis < QP_GRID_AXES; axis++) {
		r->chain.counts[axis] = r->shape[axis];
		r->chain.strides[axis][QP_CHAIN_RESULT] = strides[axis] * REAL_BYTES;
	}
}

/* Returns how many layers it took. The chain is right if that is all of them. */
static int read_chain(const struct qp_graph *graph, const struct qp_layer *layers, int count,
                      struct qp_chain *chain)
{
	struct chain_reader r = { .graph = graph };
	int taken = 0;

	for (int value = 0; value < QP_FIRST_LINK + QP_MAX_LINKS; value++)
		r.tensors[value] = QP_NO_TENSOR;
	read_grid(&r, layers);
	if (!is_elementwise(layers) || qp_curve_of(layers)) {
		int32_t strides[AXES];

		dense_strides(&r, r.shape[RUN], strides);
		add_input(&r, strides);
		taken = 1;
		add_link(&r, layers, QP_LINK_KEEP, 0, 0);
	}
	while (taken < count) {
		const int next = taken + (read_padding(&r, layers + taken, count - taken) ? 2 : 0);

		if (next == count || !read_link(&r, &layers[next]))
			break;
		taken = next + 1;
	}
	*chain = r.chain;
	return taken;
}

int qp_match_chain(const struct qp_graph *graph, const struct qp_layer *layers, int count)
{
	struct qp_chain chain;

	return read_chain(graph, layers, count, &chain);
}

static int tensor_number(enum qp_role role)
{
	return role == QP_RESULT ? QP_CHAIN_RESULT : (int)role;
}

struct qp_chain qp_plan_chain(const struct qp_step *step)
{
	struct qp_chain chain;

	read_chain(step->graph, step->layer, step->layer_count, &chain);
	for (enum qp_role role = 0; role <= QP_RESULT; role++) {
		const struct qp_placement *placement = step->placements[role];
		const int i = tensor_number(role);

		for (int axis = 0; placement && axis < QP_GRID_AXES; axis++)
			chain.strides[axis][i] =
				qp_placement_distance(placement, chain.strides[axis][i]);
		if (placement && role < QP_RESULT && chain.short_bytes[i])
			chain.overreads[i] = placement->tuned_only;
	}
	chain.shows_nan = step->placements[QP_RESULT]->shows_nan;
	return chain;
}

struct qp_window_loops qp_plan_conv_chain(const struct qp_step *step, struct qp_call *call,
                                          struct qp_chain *chain)
{
	const struct qp_window_loops loops = qp_plan_window_loops(step, call);

	*chain = qp_plan_chain(step);
	chain->strides[QP_IMAGES][0] = loops.images.in_stride;
	chain->strides[QP_ROWS][0] = loops.rows.in_stride;
	chain->strides[QP_COLUMNS][0] = loops.columns.in_stride;
	return loops;
}

static void drop_axis(struct qp_chain *chain, int axis)
{
	chain->counts[axis] = 1;
	memset(chain->strides[axis], 0, sizeof(chain->strides[axis]));
}

static void join_to_next(struct qp_chain *chain, int axis)
{
	const int32_t *outer = chain->strides[axis];
	int32_t *inner = chain->strides[axis + 1];

	if (chain->counts[axis + 1] == 1)
		memcpy(inner, outer, sizeof(chain->strides[axis]));
	for (int i = 0; i <= QP_CHAIN_RESULT; i++)
		if (outer[i] != (int64_t)inner[i] * chain->counts[axis + 1])
			return;
	chain->counts[axis + 1] *= chain->counts[axis];
	drop_axis(chain, axis);
}

void qp_chain_join_rows(struct qp_chain *chain)
{
	for (int pass = 0; pass < 2; pass++) {
		join_to_next(chain, QP_ROWS);
		join_to_next(chain, QP_IMAGES);
	}
}

void qp_chain_join_columns(struct qp_chain *chain)
{
	const int32_t *strides = chain->strides[QP_COLUMNS];
	const bool single = chain->run_bytes == REAL_BYTES;

	if (strides[QP_CHAIN_RESULT] != chain->run_bytes)
		return;
	for (int i = 0; i < chain->input_count; i++)
		if (chain->short_bytes[i] ||
		    (strides[i] ? strides[i] != chain->run_bytes || (chain->repeats[i] && !single)
		                : !chain->repeats[i] && !single))
			return;
	for (int i = 0; i < chain->input_count; i++)
		chain->repeats[i] = !strides[i];
	chain->run_bytes *= chain->counts[QP_COLUMNS];
	drop_axis(chain, QP_COLUMNS);
}

int qp_tile_registers(const struct qp_chain *chain, const struct qp_traits *traits)
{
	int constants = chain->shows_nan;

	for (int i = 0; i < chain->input_count; i++)
		constants += chain->short_bytes[i] != 0;
	for (int i = 0; i < chain->link_count; i++)
		constants += chain->operations[i] == QP_LINK_HARD_SWISH
		                     ? 3
		                     : chain->operations[i] >= QP_LINK_PRELU;
	return traits->real_registers - qp_min(constants, MAX_CONSTANTS);
}

/* Each axis must either move by whole rows or, with all others of its kind, stay inside one. */
bool qp_chain_allows_gaps(const struct qp_step *step, enum qp_role role, int32_t row_bytes)
{
	const int i = tensor_number(role);
	struct qp_chain chain;

	if (role == QP_FIRST && !is_elementwise(step->layer))
		return qp_window_allows_gaps(step, role, row_bytes);
	read_chain(step->graph, step->layer, step->layer_count, &chain);

	int64_t reach = chain.run_bytes;

	if (role != QP_RESULT && (chain.repeats[i] || chain.short_bytes[i]))
		reach = chain.repeats[i] ? REAL_BYTES : chain.short_bytes[i];
	for (int axis = 0; axis < QP_GRID_AXES; axis++)
		if (chain.strides[axis][i] % row_bytes)
			reach += (int64_t)(chain.counts[axis] - 1) * chain.strides[axis][i];
	return reach <= row_bytes;
}

unsigned qp_no_extensions(const struct qp_call *call)
{
	(void)call;
	return 0;
}
