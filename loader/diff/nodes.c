#include "loader/diff/nodes.h"

#include "loader/base/error.h"

static struct qp_node *add_node(struct qp_nodes *nodes, struct qp_node node)
{
	node.holder = nodes->count;
	node.moment = QP_NO_NODE;
	if (node.index >= 0)
		nodes->by_index[node.index] = nodes->count;
	nodes->list[nodes->count] = node;
	return &nodes->list[nodes->count++];
}

static size_t find(const struct qp_nodes *nodes, int32_t index)
{
	return index >= 0 && index < QPLUG_MAX_MODEL_TENSORS ? nodes->by_index[index] : QP_NO_NODE;
}

static bool add_listed(struct qp_nodes *nodes, const struct qplug_model_tensor *listed,
                       struct qp_arena *memory)
{
	size_t *reads = qp_arena_array(memory, listed->read_count, sizeof *reads), read_count = 0;
	const size_t holder = find(nodes, listed->storage);

	if (!reads)
		return false;
	for (size_t i = 0; i < listed->read_count; i++)
		if (find(nodes, listed->reads[i]) != QP_NO_NODE)
			reads[read_count++] = find(nodes, listed->reads[i]);

	struct qp_node *node = add_node(
		nodes, (struct qp_node){ listed->tensor, listed->index, listed->operator_index,
	                                 listed->kind, read_count, .reads = reads,
	                                 .bias_misfit = listed->bias_misfit });

	if (holder != QP_NO_NODE && nodes->list[holder].tensor.bytes == node->tensor.bytes)
		node->holder = holder;
	return true;
}

/* The first stage of a legacy uint8 model is no operator: it turns the input into int8. */
static bool converts_input(const struct qplug_model_info *info, size_t stage)
{
	return stage == 0 && info->input_count == 1 && info->stage_count > 1 &&
	       info->stages[0].operator_index > info->stages[1].operator_index;
}

static void add_unlisted(struct qp_nodes *nodes, size_t stage_number,
                         const struct qplug_stage_tensor *written)
{
	const struct qplug_stage *stage = &nodes->info->stages[stage_number];
	struct qplug_tensor tensor = written->tensor;

	if (written->is_uint8 && converts_input(nodes->info, stage_number)) {
		nodes->list[0].index = written->index;
		nodes->by_index[written->index] = 0;
		return;
	}
	if (written->is_uint8) {
		tensor.type = QPLUG_UINT8;
		tensor.zero_point = (uint8_t)((uint32_t)tensor.zero_point + 128);
	}
	add_node(nodes, (struct qp_node){ tensor, written->index, stage->operator_index,
	                                  .kind = stage->kind });
}

/* A tensor is whole after the last stage that writes it. */
static void place_results(struct qp_nodes *nodes)
{
	const struct qplug_model_info *info = nodes->info;

	for (size_t s = 0; s < info->stage_count; s++) {
		for (size_t t = 0; t < info->stages[s].tensor_count; t++) {
			const struct qplug_stage_tensor *written = &info->stages[s].tensors[t];

			if (written->index < 0 || written->index >= QPLUG_MAX_MODEL_TENSORS)
				continue;
			if (!nodes->has_edges && find(nodes, written->index) == QP_NO_NODE)
				add_unlisted(nodes, s, written);

			const size_t n = find(nodes, written->index);

			if (n == QP_NO_NODE || n < info->input_count ||
			    nodes->list[n].tensor.bytes != written->tensor.bytes)
				continue;
			nodes->list[n].moment = s + 1;
			nodes->list[n].place = t;
		}
	}
}

static void place_all(struct qp_nodes *nodes)
{
	const struct qplug_model_info *info = nodes->info;

	for (size_t i = 0; i < info->input_count; i++) {
		nodes->list[i].tensor = info->inputs[i];
		nodes->list[i].holder = nodes->list[i].place = i;
		nodes->list[i].moment = 0;
	}
	place_results(nodes);
	for (struct qp_node *node = nodes->list; node < nodes->list + nodes->count; node++) {
		const struct qp_node *holder = &nodes->list[node->holder];

		if (holder->tensor.bytes == node->tensor.bytes) {
			node->moment = holder->moment;
			node->place = holder->place;
		}
	}
	memset(nodes->firsts, 0xff, (info->stage_count + 1) * sizeof *nodes->firsts);
	for (size_t n = nodes->count; n-- > 0;) {
		if (!qp_node_is_visible(&nodes->list[n]))
			continue;
		nodes->list[n].next = nodes->firsts[nodes->list[n].moment];
		nodes->firsts[nodes->list[n].moment] = n;
	}
}

enum qplug_status qp_nodes_make(struct qp_nodes *nodes, struct qplug_model *model,
                                struct qp_arena *memory, struct qplug_error *error)
{
	const struct qplug_model_info *info = qplug_model_info(model);
	size_t room = info->input_count + info->tensor_count;

	*nodes = (struct qp_nodes){ model, info, qplug_file_name(qplug_model_file(model)),
		                    .has_edges = info->tensor_count >= info->input_count };
	if (!info->staged)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, nodes->name,
		               "a fused plugin keeps no tensors to compare; give its .tflite file, "
		               "or pack that with --stages");
	for (size_t s = 0; !nodes->has_edges && s < info->stage_count; s++)
		room += info->stages[s].tensor_count;
	nodes->list = qp_arena_array(memory, room, sizeof *nodes->list);
	nodes->by_index = qp_arena_array(memory, QPLUG_MAX_MODEL_TENSORS, sizeof *nodes->by_index);
	nodes->firsts = qp_arena_array(memory, info->stage_count + 1, sizeof *nodes->firsts);
	if (!nodes->list || !nodes->by_index || !nodes->firsts)
		return QP_NO_MEMORY(error, nodes->name);
	memset(nodes->by_index, 0xff, QPLUG_MAX_MODEL_TENSORS * sizeof *nodes->by_index);
	for (size_t i = 0; nodes->has_edges && i < info->tensor_count; i++)
		if (!add_listed(nodes, &info->tensors[i], memory))
			return QP_NO_MEMORY(error, nodes->name);
	while (nodes->count < info->input_count)
		add_node(nodes,
		         (struct qp_node){ .index = -1, .operator_index = -1, .kind = "INPUT" });
	place_all(nodes);
	return QPLUG_OK;
}

enum qplug_status qp_run_open(struct qp_run *run, const struct qp_nodes *nodes,
                              struct qplug_error *error)
{
	const struct qplug_model_info *info = nodes->info;

	run->nodes = nodes;
	if (!qp_buffers_reserve(&run->inputs, info->inputs, info->input_count, 1) ||
	    !qp_buffers_reserve(&run->outputs, info->outputs, info->output_count, 1))
		return QP_NO_MEMORY(error, nodes->name);
	return qplug_stream_open(nodes->model, &run->stream, error);
}

void qp_run_close(struct qp_run *run)
{
	qplug_stream_close(run->stream);
	free(run->inputs.storage);
	free(run->outputs.storage);
}

void qp_run_load(struct qp_run *run, const struct qplug_buffer *batch, size_t sample)
{
	for (size_t i = 0; i < run->nodes->info->input_count; i++) {
		const struct qplug_buffer *input = &run->inputs.list[i];

		memcpy(input->data, (const char *)batch[i].data + sample * input->bytes,
		       input->bytes);
	}
}

struct trace {
	const struct qp_nodes *nodes;
	qp_visitor *visit;
	void *context;
};

static void toggle_sign(const struct qplug_stage_tensor *written, uint8_t *data)
{
	const size_t bytes = written->is_uint8 ? written->tensor.bytes : 0;

	for (size_t i = 0; i < bytes; i++)
		data[i] ^= 0x80;
}

static bool after_stage(void *context, size_t stage, uint64_t nanoseconds, const void *const *data)
{
	const struct trace *trace = context;
	const struct qp_nodes *nodes = trace->nodes;

	(void)nanoseconds;
	for (size_t n = nodes->firsts[stage + 1]; n != QP_NO_NODE; n = nodes->list[n].next) {
		const size_t place = nodes->list[n].place;
		const struct qplug_stage_tensor *written =
			&nodes->info->stages[stage].tensors[place];
		void *bytes = (void *)data[place];

		toggle_sign(written, bytes);
		trace->visit(trace->context, n, bytes);
		toggle_sign(written, bytes);
	}
	return true;
}

enum qplug_status qp_run_trace(struct qp_run *run, bool fresh, qp_visitor *visit, void *context,
                               struct qplug_error *error)
{
	const struct qp_nodes *nodes = run->nodes;
	const struct qplug_io io = { run->inputs.list, nodes->info->input_count, run->outputs.list,
		                     nodes->info->output_count };
	const enum qplug_status status = fresh ? qplug_stream_reset(run->stream, error) : QPLUG_OK;

	if (status)
		return status;
	for (size_t n = nodes->firsts[0]; n != QP_NO_NODE; n = nodes->list[n].next)
		visit(context, n, run->inputs.list[nodes->list[n].place].data);
	return qplug_stream_trace(run->stream, &io, after_stage,
	                          &(struct trace){ nodes, visit, context }, error);
}
