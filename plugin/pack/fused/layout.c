#include "plugin/pack/fused/layout.h"

#include "plugin/pack/fused/parts.h"
#include "plugin/pack/graph/edit.h"
#include "plugin/pack/passes/passes.h"
#include "plugin/pack/passes/window.h"
#include "plugin/pack/program/scratch.h"

struct layout_builder {
	struct qp_graph *graph;
	/* One for each tensor, with room for a copy before each step. */
	struct qp_placement *placements;
	struct qp_layout layout;
};

static int32_t pixel_bytes(const struct qp_step *step, const struct qp_window *w)
{
	return w->in.channels * (int32_t)qplug_type_bytes(qp_step_tensor(step, QP_FIRST)->type);
}

/* Whatever a host or a plain kernel touches stays as the model has it. */
static void find_tuned_tensors(struct layout_builder *b, const struct qp_step *steps, int count)
{
	const struct qp_use *uses = qp_graph_uses(b->graph);

	for (int i = 0; i < b->graph->tensor_count; i++) {
		b->placements[i].binding = uses[i].binding;
		b->placements[i].tuned_only = uses[i].binding < 0 && uses[i].writer >= 0;
	}
	for (const struct qp_step *step = steps; step < steps + count; step++)
		for (enum qp_role role = 0; role < QP_ROLE_COUNT; role++)
			if (!step->lead->parameters && step->tensors[role] != QP_NO_TENSOR)
				b->placements[step->tensors[role]].tuned_only = false;
}

/* Copies keep the bits of a NaN. No layer that computes with floats does, or depends on them. */
static void find_shown_tensors(struct layout_builder *b)
{
	const struct qp_graph *graph = b->graph;

	for (int i = 0; i < graph->tensor_count; i++)
		b->placements[i].shows_nan =
			b->placements[i].binding >= 0 || graph->tensors[i].is_state;
	for (int i = graph->layer_count - 1; i >= 0; i--) {
		const struct qp_layer *layer = &graph->layers[i];
		const enum qp_kernel_id kernel = layer->kernel;
		const bool computes = qp_is_real_convolution(layer) || qp_is_real_pool(layer) ||
		                      kernel == QP_COMBINE || kernel == QP_REAL ||
		                      kernel == QP_REDUCE || kernel == QP_RESIZE_REAL ||
		                      kernel == QP_REAL_SOFTMAX;

		for (int j = 0; j < layer->input_count; j++)
			b->placements[layer->inputs[j]].shows_nan |=
				kernel == QP_COPY ? b->placements[layer->outputs[0]].shows_nan
						  : !computes;
	}
}

/* The first padding reader of a tensor chooses its rows and border, if all its users allow them. */
static void choose_borders(struct qp_placement *placements, const struct qp_step *steps, int count)
{
	for (const struct qp_step *step = steps; step < steps + count; step++) {
		if (!step->lead->padding)
			continue;
		const struct qp_padding padding = step->lead->padding(step);
		struct qp_placement *input = &placements[step->tensors[QP_FIRST]];

		if (qp_window_pads(&padding.window) && input->tuned_only && !input->row_bytes &&
		    !qp_step_tensor(step, QP_FIRST)->is_state) {
			input->row_bytes =
				padding.window.in.width * pixel_bytes(step, &padding.window);
			input->border_value = padding.value;
		}
	}
	for (const struct qp_step *step = steps; step < steps + count; step++) {
		for (enum qp_role role = 0; role < QP_ROLE_COUNT; role++) {
			const int tensor = step->tensors[role];

			if (tensor == QP_NO_TENSOR || !placements[tensor].row_bytes)
				continue;
			/* A step fills the border of its first output only. */
			if (role > QP_RESULT || !qp_step_allows_gaps(step, step->lead, role,
			                                             placements[tensor].row_bytes))
				placements[tensor].row_bytes = 0;
		}
	}
}

static void append_step(struct layout_builder *b, const struct qp_step *step)
{
	struct qp_layout *layout = &b->layout;

	layout->steps =
		qp_grow(&b->graph->memory, layout->steps, layout->step_count, sizeof(*step));
	layout->steps[layout->step_count++] = *step;
}

static void read_through_copy(struct layout_builder *b, struct qp_step *step,
                              struct qp_padding padding, const struct qp_strategy *copier)
{
	const struct qp_window *w = &padding.window;
	const int32_t shape[QP_MAX_RANK] = { 1,           1,
		                             w->batch,    w->in.height,
		                             w->in.width, w->in.channels };
	const int tensor = qp_graph_add_tensor(b->graph, qp_step_tensor(step, QP_FIRST)->type,
	                                       w->batch, w->in);
	struct qp_layer *layer = qp_allocate(&b->graph->memory, 1, sizeof(*layer));
	struct qp_step copy;

	*layer = qp_graph_copy(b->graph, step->layer, step->tensors[QP_FIRST], tensor, shape);
	qp_step_make(&copy, b->graph, layer, 1);
	copy.lead = copier;
	append_step(b, &copy);
	step->tensors[QP_FIRST] = tensor;
	b->placements[tensor] = (struct qp_placement){
		.binding = -1,
		.tuned_only = true,
		.row_bytes = qp_window_pads(w) ? w->in.width * pixel_bytes(step, w) : 0,
		.border_value = padding.value,
	};
}

static void widen_border(struct qp_placement *input, const struct qp_window *w, int32_t pixel)
{
	input->above = qp_max(input->above, qp_pad_before(w->y));
	input->below = qp_max(input->below, qp_pad_after(w->y, w->in.height, w->out.height));
	input->left = qp_max(input->left, qp_pad_before(w->x) * pixel);
	input->right = qp_max(input->right, qp_pad_after(w->x, w->in.width, w->out.width) * pixel);
	/* One gap is the right border of a row and the left of the next. */
	input->pitch = input->row_bytes + qp_max(input->left, input->right);
	if (input->pitch > input->row_bytes)
		input->pitch = qp_divide_up(input->pitch, QP_ALIGNMENT) * QP_ALIGNMENT;
}

/* One reader's tall border and another's wide one can make a huge one together. */
static bool can_share_border(struct qp_placement input, struct qp_padding padding, int32_t pixel)
{
	const struct qp_window *w = &padding.window;

	if (input.row_bytes != w->in.width * pixel || input.border_value != padding.value)
		return false;
	widen_border(&input, w, pixel);
	return qp_border_is_modest((double)w->in.height * input.row_bytes,
	                           (double)input.above + w->in.height + input.below,
	                           input.row_bytes + qp_max(input.left, input.right));
}

static void provide_padding(struct layout_builder *b, struct qp_step *step,
                            const struct qp_strategy *copier)
{
	const struct qp_padding padding = step->lead->padding(step);
	const struct qp_placement *input = &b->placements[step->tensors[QP_FIRST]];
	const int32_t pixel = pixel_bytes(step, &padding.window);
	const bool pads = qp_window_pads(&padding.window);
	/* Kernels for floats neither read past their input nor want it encoded. */
	const bool reads_in_place = !pads && qp_step_tensor(step, QP_FIRST)->type == QPLUG_FLOAT32;

	if (reads_in_place)
		return;
	if (!input->tuned_only || (pads && !can_share_border(*input, padding, pixel)))
		read_through_copy(b, step, padding, copier);
	if (pads)
		widen_border(&b->placements[step->tensors[QP_FIRST]], &padding.window, pixel);
}

static size_t bytes_with_border(const struct qp_placement *placement, size_t bytes)
{
	if (!placement->row_bytes)
		return bytes;
	return qp_placement_lead(placement) +
	       (bytes / placement->row_bytes + placement->below) * placement->pitch;
}

/* A tensor that only the layers inside one step see takes no room. */
static void place_in_scratch(struct layout_builder *b)
{
	const struct qp_tensor *tensors = b->graph->tensors;
	const int count = b->graph->tensor_count;
	struct qp_buffer *buffers = qp_allocate(&b->graph->memory, count, sizeof(*buffers));

	for (int i = 0; i < b->layout.step_count; i++) {
		struct qp_step *step = &b->layout.steps[i];

		for (enum qp_role role = 0; role < QP_ROLE_COUNT; role++) {
			if (step->tensors[role] == QP_NO_TENSOR)
				continue;
			const struct qp_placement *own = &b->placements[step->tensors[role]];
			const struct qp_placement *placement = own->whole ? own->whole : own;
			const ptrdiff_t tensor = placement - b->placements;

			step->placements[role] = own;
			if (role >= QP_RESULT && placement->binding < 0 &&
			    !tensors[tensor].is_state && !buffers[tensor].bytes) {
				buffers[tensor] = (struct qp_buffer){
					bytes_with_border(placement, tensors[tensor].bytes),
					QP_ALIGNMENT, .first = i
				};
				step->fills_border |= placement->row_bytes != 0;
			}
			buffers[tensor].last = i;
		}
	}
	b->layout.scratch_bytes = qp_scratch_plan(buffers, count) + QP_OVERREAD_BYTES;
	for (int i = 0; i < count; i++) {
		struct qp_placement *placement = &b->placements[i];
		const ptrdiff_t buffer = placement->whole ? placement->whole - b->placements : i;

		placement->offset += buffers[buffer].offset + qp_placement_lead(placement);
		placement->encoded = placement->tuned_only && tensors[i].type == QPLUG_INT8;
	}
}

/* With laps enough to pass all that it keeps, a window copies about as much as it takes in. */
static void give_laps(struct layout_builder *b, struct qp_step *step)
{
	struct qp_placement *window = &b->placements[step->tensors[QP_RESULT]];

	window->slide_bytes = qp_slide_bytes(b->graph, step->layer);
	window->laps = 1;
	while ((window->laps + 1) * (size_t)window->slide_bytes <
	       qp_step_tensor(step, QP_RESULT)->bytes)
		window->laps *= 2;
}

/* The step that slides a window is given the start of its buffer. */
static void hold_still(struct layout_builder *b, struct qp_step *step)
{
	struct qp_placement *buffer =
		qp_duplicate(&b->graph->memory, step->placements[QP_RESULT], sizeof(*buffer));

	buffer->slide_bytes = 0;
	step->placements[QP_FIRST] = step->placements[QP_RESULT] = buffer;
}

static void place_in_state(struct layout_builder *b)
{
	struct qp_step *steps = b->layout.steps, *end = steps + b->layout.step_count;
	size_t bytes = 0;

	for (struct qp_step *step = steps; step < end; step++)
		if (qp_slide_bytes(b->graph, step->layer))
			give_laps(b, step);
	for (int i = 0; i < b->graph->tensor_count; i++) {
		struct qp_placement *placement = &b->placements[i];

		if (!b->graph->tensors[i].is_state)
			continue;
		placement->offset = qp_align(bytes + (placement->laps ? sizeof(uint32_t) : 0));
		bytes = placement->offset + b->graph->tensors[i].bytes +
		        (placement->laps - 1) * (size_t)placement->slide_bytes;
	}
	for (struct qp_step *step = steps; step < end; step++)
		if (qp_slide_bytes(b->graph, step->layer))
			hold_still(b, step);
	b->layout.state_bytes = bytes ? bytes + QP_OVERREAD_BYTES : 0;
}

struct qp_layout qp_lay_out(struct qp_graph *graph, const struct qp_step *steps, int count,
                            const struct qp_strategy *copier)
{
	struct layout_builder b = { .graph = graph,
		                    .placements =
		                            qp_allocate(&graph->memory, graph->tensor_count + count,
		                                        sizeof(*b.placements)) };

	find_tuned_tensors(&b, steps, count);
	choose_borders(b.placements, steps, count);

	const bool *needless = qp_find_parts(graph, b.placements, steps, count);

	find_shown_tensors(&b);
	for (int i = 0; i < count; i++) {
		struct qp_step step = steps[i];

		if (needless[i])
			continue;
		if (step.lead->padding)
			provide_padding(&b, &step, copier);
		append_step(&b, &step);
	}
	place_in_scratch(&b);
	place_in_state(&b);
	b.layout.placements = b.placements;
	return b.layout;
}
