/* Operators whose indices may be computed at run time. */
#include "plugin/pack/ops/parts/widen.h"

static bool check_indices(struct qp_op *op, const struct qp_tensor *indices)
{
	return (indices->type == QPLUG_INT64 || qp_op_type(op, indices, QPLUG_INT32)) &&
	       qp_op_rank(op, indices, -1);
}

static bool append_axes(struct qp_op *op, struct qp_shape *shape, const struct qp_tensor *tensor,
                        int from, int to)
{
	for (int axis = from; axis < to; axis++)
		if (!qp_shape_insert(op, shape, shape->rank, tensor->shape[axis]))
			return false;
	return true;
}

/* Which axes of the values an index spans, and how many leading axes both tensors share. */
struct indexing {
	int batch_axes, first_axis, end_axis;
	/* The axes of the indices that list them. Any further one holds a single index. */
	int list_axes;
};

static bool gather(struct qp_op *op, const struct qp_tensor *values,
                   const struct qp_tensor *indices, struct indexing at)
{
	const struct qp_shape in = qp_shape_of(values);
	struct qp_shape shape = { 0 };

	if (!qp_op_rank(op, values, -1) || !check_indices(op, indices) ||
	    !qp_op_type(op, op->out[0], values->type))
		return false;
	if (qp_op_details(op, values)->scales.count > 1)
		return qp_refuse(op,
		                 "it cannot gather from a tensor that is quantized per channel");

	struct qp_gather p = {
		.batch = qp_shape_product(in, 0, at.batch_axes),
		.outer = qp_shape_product(in, at.batch_axes, at.first_axis),
		.count = qp_shape_product(qp_shape_of(indices), at.batch_axes, at.list_axes),
		.run_bytes = qp_shape_product(in, at.end_axis, in.rank) *
		             (int32_t)qplug_type_bytes(values->type),
		.index_rank = at.end_axis - at.first_axis,
		.index_type = qp_tensor_type(indices),
	};
	for (int axis = 0; axis < p.index_rank; axis++)
		p.sizes[axis] = values->shape[at.first_axis + axis];
	if (indices->data && !qp_op_precompute(op, qp_tensor_elements(indices)))
		return false;
	for (int32_t i = 0; indices->data && i < qp_tensor_elements(indices); i++) {
		const int32_t index = qp_integer_at(indices, i), size = p.sizes[i % p.index_rank];

		if (index < 0 || index >= size)
			return qp_refuse(op, "index %d lies outside an axis of %d", index, size);
	}
	return append_axes(op, &shape, values, 0, at.first_axis) &&
	       append_axes(op, &shape, indices, at.batch_axes, at.list_axes) &&
	       append_axes(op, &shape, values, at.end_axis, in.rank) &&
	       qp_op_result(op, op->out[0], shape) &&
	       qp_op_emit(op, (struct qp_layer){ .kernel = QP_GATHER, .gather = p }, values,
	                  indices, op->out[0]);
}

static bool lower_gather(struct qp_op *op)
{
	enum {
		AXIS,
		BATCH_AXES
	};
	const struct qp_tensor *values = op->in[0], *indices = op->in[1];
	int axis, batch_axes = qp_option_word(op, BATCH_AXES);

	if (!qp_op_axis(op, qp_option_word(op, AXIS), values->rank, &axis))
		return false;
	batch_axes += batch_axes < 0 ? indices->rank : 0;

	bool fits = batch_axes >= 0 && batch_axes <= axis && batch_axes <= indices->rank;
	for (int i = 0; fits && i < batch_axes; i++)
		fits = values->shape[i] == indices->shape[i];
	if (!fits)
		return qp_refuse(op, "batch_dims does not fit its inputs");
	return gather(op, values, indices,
	              (struct indexing){ batch_axes, axis, axis + 1, indices->rank });
}

static bool lower_gather_nd(struct qp_op *op)
{
	const struct qp_tensor *values = op->in[0], *indices = op->in[1];
	const int32_t spanned = indices->rank ? indices->shape[indices->rank - 1] : 0;

	if (spanned < 1 || spanned > values->rank)
		return qp_refuse(op, "its indices span %d axes of a tensor of rank %d", spanned,
		                 values->rank);
	return gather(op, values, indices, (struct indexing){ 0, 0, spanned, indices->rank - 1 });
}

static bool lower_embedding_lookup(struct qp_op *op)
{
	const struct qp_tensor *table =
		op->out[0]->type == QPLUG_FLOAT32 ? qp_op_widened(op, op->in[1]) : op->in[1];
	int axis;

	return table && qp_op_axis(op, 0, table->rank, &axis) &&
	       gather(op, table, op->in[0], (struct indexing){ 0, 0, 1, op->in[0]->rank });
}

static bool lower_update_slice(struct qp_op *op)
{
	const struct qp_tensor *input = op->in[0], *box = op->in[1], *start = op->in[2];
	const struct qp_shape shape = qp_shape_of(input), part = qp_shape_of(box);

	if (!qp_op_type(op, box, input->type) || !qp_op_type(op, op->out[0], input->type) ||
	    !check_indices(op, start) || !qp_op_rank(op, box, input->rank) ||
	    !qp_op_result(op, op->out[0], shape))
		return false;

	struct qp_layer layer = {
		.kernel = QP_UPDATE,
		.input_count = 3,
		.output_count = 1,
		.update = { qp_copy_layer(part, input, qp_dense_view(part), qp_dense_view(shape))
		                    .copy,
		            (int32_t)input->bytes, input->rank,
		            .index_type = qp_tensor_type(start) },
	};
	bool fits = qp_tensor_elements(start) == input->rank;

	for (int axis = 0; axis < input->rank; axis++) {
		layer.update.latest[axis] = input->shape[axis] - box->shape[axis];
		fits &= layer.update.latest[axis] >= 0;
	}
	return fits ? qp_op_emit_many(op, layer, op->in, op->out)
	            : qp_refuse(op, "its update or its start does not fit the shape %s",
	                        qp_shape_text(op->memory, input));
}

const struct qp_operator_kind qp_gather_operators[] = {
	{ "DYNAMIC_UPDATE_SLICE", { 3, 3 }, .lower = lower_update_slice },
	{ "EMBEDDING_LOOKUP", { 2, 2 }, .lower = lower_embedding_lookup },
	{ "GATHER", { 2, 2 }, .lower = lower_gather, .options_type = 23 },
	{ "GATHER_ND", { 2, 2 }, .lower = lower_gather_nd },
	{ 0 },
};
