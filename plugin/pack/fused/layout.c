#include "plugin/pack/fused/layout.h"

#include "plugin/kernels/runtime/step.h"
#include "plugin/kernels/tuned/params.h"
#include "plugin/pack/arena.h"
#include "plugin/pack/fused/family.h"
#include "plugin/pack/fused/rewrite.h"

static int32_t aligned(int32_t bytes)
{
	return qp_divide_up(bytes, QP_ALIGNMENT) * QP_ALIGNMENT;
}

int32_t qp_home_lead(const struct qp_home *home)
{
	return aligned(home->above * home->pitch + home->left);
}

/* Whatever a host or a plain kernel touches stays in the model's encoding. */
static struct qp_home *first_homes(struct qp_graph *graph)
{
	const struct qp_use *uses = qp_graph_uses(graph);
	struct qp_home *homes = qp_allocate(
		&graph->memory, graph->tensor_count + graph->layer_count, sizeof(*homes));

	for (int i = 0; i < graph->tensor_count; i++) {
		homes[i].binding = uses[i].binding;
		homes[i].native = uses[i].binding < 0 && uses[i].writer >= 0 &&
		                  graph->tensors[i].type == QP_INT8;
	}
	for (const struct qp_layer *layer = graph->layers;
	     layer < graph->layers + graph->layer_count; layer++)
		for (enum qp_role role = 0; role < QP_ROLE_COUNT; role++)
			if (qp_layer_family(layer) == QP_FAMILY_PLAIN &&
			    qp_layer_tensor(layer, role) != QP_NO_TENSOR)
				homes[qp_layer_tensor(layer, role)].native = false;
	return homes;
}

/* The first padding reader of a tensor chooses its rows and border, if all its users allow them. */
static void choose_borders(const struct qp_graph *graph, struct qp_home *homes)
{
	const struct qp_layer *end = graph->layers + graph->layer_count;

	for (const struct qp_layer *layer = graph->layers; layer < end; layer++) {
		const struct qp_window *w = &layer->conv.window;
		struct qp_home *home = &homes[layer->inputs[0]];

		if (qp_is_tiled(layer) && qp_window_pads(w) && home->native && !home->row_bytes) {
			home->row_bytes = w->in.width * w->in.channels;
			home->border_value = layer->conv.in_zero;
		}
	}
	for (const struct qp_layer *layer = graph->layers; layer < end; layer++) {
		for (enum qp_role role = 0; role < QP_ROLE_COUNT; role++) {
			int tensor = qp_layer_tensor(layer, role);

			if (tensor != QP_NO_TENSOR && homes[tensor].row_bytes &&
			    !qp_layer_allows_gaps(graph, layer, role, homes[tensor].row_bytes))
				homes[tensor].row_bytes = 0;
		}
	}
}

static void read_through_copy(struct qp_graph *graph, struct qp_home *homes, struct qp_layer *layer)
{
	const struct qp_window *w = &layer->conv.window;
	const int32_t shape[QP_MAX_RANK] = { 1,           1,
		                             w->batch,    w->in.height,
		                             w->in.width, w->in.channels };
	struct qp_layer copy = qp_graph_copy(layer, layer->inputs[0],
	                                     qp_graph_add_tensor(graph, w->batch, w->in), shape);

	qp_graph_append(graph, &copy);
	layer->inputs[0] = copy.output;
	homes[copy.output] = (struct qp_home){
		.binding = -1,
		.native = true,
		.row_bytes = qp_window_pads(w) ? w->in.width * w->in.channels : 0,
		.border_value = layer->conv.in_zero,
	};
}

static void widen_border(struct qp_home *home, const struct qp_window *w)
{
	home->above = qp_max(home->above, qp_pad_before(w->y));
	home->below = qp_max(home->below, qp_pad_after(w->y, w->in.height, w->out.height));
	home->left = qp_max(home->left, qp_pad_before(w->x) * w->in.channels);
	home->right =
		qp_max(home->right, qp_pad_after(w->x, w->in.width, w->out.width) * w->in.channels);
	/* One gap is the right border of a row and the left of the next. */
	home->pitch = home->row_bytes + qp_max(home->left, home->right);
	if (home->pitch > home->row_bytes)
		home->pitch = aligned(home->pitch);
}

/* One reader's tall border and another's wide one can make a huge one together. */
static bool can_share_border(struct qp_home home, const struct qp_conv *conv)
{
	const struct qp_window *w = &conv->window;

	if (home.row_bytes != w->in.width * w->in.channels || home.border_value != conv->in_zero)
		return false;
	widen_border(&home, w);
	return qp_border_is_modest((double)w->in.height * home.row_bytes,
	                           (double)home.above + w->in.height + home.below,
	                           home.row_bytes + qp_max(home.left, home.right));
}

static void serve_convolution(struct qp_graph *graph, struct qp_home *homes, struct qp_layer *layer)
{
	const struct qp_window *w = &layer->conv.window;
	const struct qp_home *home = &homes[layer->inputs[0]];

	if (!home->native || (qp_window_pads(w) && !can_share_border(*home, &layer->conv)))
		read_through_copy(graph, homes, layer);
	if (qp_window_pads(w))
		widen_border(&homes[layer->inputs[0]], w);
}

static size_t place_in_scratch(struct qp_graph *graph, struct qp_home *homes)
{
	const struct qp_use *uses = qp_graph_uses(graph);
	struct qp_buffer *buffers =
		qp_allocate(&graph->memory, graph->tensor_count, sizeof(*buffers));

	for (int i = graph->layer_count - 1; i >= 0; i--)
		homes[graph->layers[i].output].first_writer = i;
	for (int i = 0; i < graph->tensor_count; i++) {
		const struct qp_home *home = &homes[i];
		size_t bytes = graph->tensors[i].bytes;

		if (home->binding >= 0 || uses[i].writer < 0)
			continue;
		if (home->row_bytes)
			bytes = qp_home_lead(home) +
			        (bytes / home->row_bytes + home->below) * home->pitch;
		buffers[i] = (struct qp_buffer){ bytes, QP_ALIGNMENT, home->first_writer,
			                         qp_max(uses[i].reader, uses[i].writer), 0 };
	}
	size_t scratch_bytes = qp_arena_plan(buffers, graph->tensor_count);

	for (int i = 0; i < graph->tensor_count; i++)
		homes[i].offset = buffers[i].offset + qp_home_lead(&homes[i]);
	return scratch_bytes + QP_OVERREAD_BYTES;
}

struct qp_layout qp_lay_out(struct qp_graph *graph)
{
	struct qp_home *homes = first_homes(graph);
	int count;

	choose_borders(graph, homes);
	struct qp_layer *layers = qp_graph_take_layers(graph, &count);

	for (int i = 0; i < count; i++) {
		if (qp_is_tiled(&layers[i]))
			serve_convolution(graph, homes, &layers[i]);
		qp_graph_append(graph, &layers[i]);
	}
	return (struct qp_layout){ homes, place_in_scratch(graph, homes) };
}
