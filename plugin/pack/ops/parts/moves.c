#include "plugin/pack/ops/parts/moves.h"

struct qp_layer qp_permutation_layer(const struct qp_tensor *input, struct qp_shape shape,
                                     const int *order)
{
	struct qp_shape box = { .rank = shape.rank };
	struct qp_view from = { 0 };

	for (int i = 0; i < shape.rank; i++) {
		box.size[i] = shape.size[order[i]];
		from.strides[QP_MAX_RANK - shape.rank + i] =
			qp_shape_product(shape, order[i] + 1, shape.rank);
	}
	return qp_copy_layer(box, input, from, qp_dense_view(box));
}

bool qp_op_padded_shape(struct qp_op *op, const struct qp_tensor *input, const int32_t *amounts,
                        struct qp_shape *shape)
{
	*shape = qp_shape_of(input);
	for (int i = 0; i < 2 * input->rank; i++) {
		if (amounts[i] < 0)
			return qp_refuse(op, "negative padding is not supported; use a slice");
		shape->size[i / 2] += amounts[i];
	}
	return qp_op_rank(op, input, -1);
}

/* Fills the slabs around the input, axis by axis, so that no element is written twice. */
static bool pad_by_copies(struct qp_op *op, const struct qp_tensor *input, const int32_t *amounts,
                          const struct qp_tensor *value, struct qp_tensor *output)
{
	struct qp_shape box;

	if (!qp_op_padded_shape(op, input, amounts, &box))
		return false;
	struct qp_view to = qp_dense_view(box);

	for (int axis = 0; axis < input->rank; axis++, amounts += 2) {
		const int32_t stride = to.strides[QP_MAX_RANK - input->rank + axis];

		for (int side = 0; side < 2; side++) {
			struct qp_view slab = to;

			box.size[axis] = amounts[side];
			slab.offset += side * (amounts[0] + input->shape[axis]) * stride;
			if (amounts[side] &&
			    !qp_op_copy(op, box, value, (struct qp_view){ 0 }, output, slab))
				return false;
		}
		box.size[axis] = input->shape[axis];
		to.offset += amounts[0] * stride;
	}
	return qp_op_copy(op, box, input, qp_dense_view(box), output, to);
}

bool qp_op_pad(struct qp_op *op, const struct qp_tensor *input, const int32_t *amounts,
               const struct qp_tensor *value, struct qp_tensor *output)
{
	struct qp_layer layer = { .kernel = QP_PAD };

	if (!value) {
		void *zero = qp_allocate(op->memory, 1, sizeof(int64_t));

		qplug_integer_store(output->type, zero, 0,
		                    qp_is_quantized(output) ? output->zero_point : 0);
		value = qp_op_constant(op, output, (struct qp_shape){ 0 }, zero);
	}
	if (!value || !qp_op_type(op, output, input->type))
		return false;
	if (input->type != QPLUG_INT8)
		return pad_by_copies(op, input, amounts, value, output);
	layer.pad.value = (int32_t)qp_load(QP_INT8, value->data, 0);
	qp_shape_pad(qp_shape_of(input), layer.pad.shape);
	for (int axis = QP_MAX_RANK - input->rank; axis < QP_MAX_RANK; axis++) {
		layer.pad.before[axis] = *amounts++;
		layer.pad.after[axis] = *amounts++;
	}
	return qp_op_emit(op, layer, input, NULL, output);
}

struct qp_tensor *qp_op_pick(struct qp_op *op, const struct qp_tensor *input, int axis,
                             const int32_t *indices, int32_t count)
{
	struct qp_shape shape = qp_shape_of(input);
	const struct qp_lanes lanes = qp_lanes_along(shape, axis);
	const struct qp_layer layer = {
		.kernel = QP_GATHER,
		.gather = { 1,
		            lanes.outer,
		            count,
		            lanes.inner * (int32_t)qplug_type_bytes(input->type),
		            1,
		            { lanes.depth },
		            QP_INT32 },
	};

	shape.size[axis] = count;
	struct qp_tensor *list =
		qp_op_constant(op, input, (struct qp_shape){ 1, { count } }, indices);
	struct qp_tensor *output = list ? qp_op_temporary(op, input, shape) : NULL;

	if (!output)
		return NULL;
	list->type = QPLUG_INT32;
	list->bytes = (size_t)count * sizeof(*indices);
	return qp_op_emit(op, layer, input, list, output) ? output : NULL;
}
