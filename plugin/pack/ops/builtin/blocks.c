/* Operators that trade blocks of pixels for channels or for batches. */
#include "plugin/pack/ops/parts/moves.h"

static bool permute(struct qp_op *op, const struct qp_tensor *input, struct qp_shape as,
                    const int order[QP_MAX_RANK], struct qp_tensor *output)
{
	const struct qp_copy copy = qp_permutation_layer(input, as, order).copy;
	struct qp_shape box = { .rank = QP_MAX_RANK };

	for (int axis = 0; axis < QP_MAX_RANK; axis++)
		box.size[axis] = copy.shape[axis];
	return qp_op_copy(op, box, input, copy.from, output, copy.to);
}

static bool refuse_block(struct qp_op *op)
{
	return qp_refuse(op, "its block does not divide the shape %s",
	                 qp_shape_text(op->memory, op->in[0]));
}

/* The variant says whether pixels become channels. */
static bool lower_depth_blocks(struct qp_op *op)
{
	enum {
		BLOCK_SIZE
	};
	static const int order[] = { 0, 1, 3, 2, 4, 5 };
	const struct qp_tensor *input = op->in[0];
	const int64_t side = qp_option_word(op, BLOCK_SIZE), n = input->shape[0];
	const int64_t h = input->shape[1], w = input->shape[2], c = input->shape[3];

	if (!qp_op_rank(op, input, 4))
		return false;
	if (side < 1 || (op->variant ? h % side || w % side : c % (side * side)))
		return refuse_block(op);
	if (op->variant)
		return qp_op_result(op, op->out[0],
		                    (struct qp_shape){
					    4, { n, h / side, w / side, c * side * side } }) &&
		       permute(op, input,
		               (struct qp_shape){ 6, { n, h / side, side, w / side, side, c } },
		               order, op->out[0]);
	return qp_op_result(op, op->out[0],
	                    (struct qp_shape){ 4, { n, h * side, w * side, c / (side * side) } }) &&
	       permute(op, input,
	               (struct qp_shape){ 6, { n, h, w, side, side, c / (side * side) } }, order,
	               op->out[0]);
}

/* A tensor of rank 3 counts as one pixel wide. */
struct blocks {
	int64_t height, width;
	/* The padding or the crops, before and after each axis. */
	int32_t amounts[2 * QP_MAX_RANK];
};

static bool read_blocks(struct qp_op *op, struct blocks *blocks)
{
	const struct qp_tensor *input = op->in[0];
	const int axes = input->rank == 3 ? 1 : 2;

	if (!qp_op_rank(op, input, axes + 2) ||
	    !qp_op_integers(op, op->in[1], "block shape", axes) ||
	    !qp_op_integers(op, op->in[2], "list of amounts", 2 * axes))
		return false;
	*blocks = (struct blocks){ .height = qp_integer_at(op->in[1], 0),
		                   .width = axes == 2 ? qp_integer_at(op->in[1], 1) : 1 };
	for (int i = 0; i < 2 * axes; i++) {
		blocks->amounts[2 + i] = qp_integer_at(op->in[2], i);
		if (blocks->amounts[2 + i] < 0)
			return qp_refuse(op, "it pads or crops by a negative amount");
	}
	return (blocks->height > 0 && blocks->width > 0) || refuse_block(op);
}

static int64_t width_of(struct qp_shape shape)
{
	return shape.rank == 4 ? shape.size[2] : 1;
}

/* Pads with the real zero, as LiteRT does. TFLite Micro leaves that value undefined. */
static bool lower_space_to_batch(struct qp_op *op)
{
	static const int order[] = { 2, 4, 0, 1, 3, 5 };
	const struct qp_tensor *input = op->in[0];
	struct qp_shape shape;
	struct blocks blocks;

	if (!read_blocks(op, &blocks) || !qp_op_padded_shape(op, input, blocks.amounts, &shape))
		return false;
	if (shape.size[1] % blocks.height || width_of(shape) % blocks.width)
		return refuse_block(op);
	if (!qp_shapes_equal(shape, qp_shape_of(input))) {
		struct qp_tensor *padded = qp_op_temporary(op, op->out[0], shape);

		if (!padded || !qp_op_pad(op, input, blocks.amounts, NULL, padded))
			return false;
		input = padded;
	}

	const struct qp_shape as = { 6,
		                     { shape.size[0], shape.size[1] / blocks.height, blocks.height,
		                       width_of(shape) / blocks.width, blocks.width,
		                       shape.size[shape.rank - 1] } };
	shape.size[0] *= blocks.height * blocks.width;
	shape.size[1] /= blocks.height;
	shape.size[2] /= blocks.width;
	return qp_op_result(op, op->out[0], shape) && permute(op, input, as, order, op->out[0]);
}

static bool lower_batch_to_space(struct qp_op *op)
{
	static const int order[] = { 2, 3, 0, 4, 1, 5 };
	const struct qp_tensor *input = op->in[0];
	struct qp_shape shape = qp_shape_of(input);
	struct blocks blocks;

	if (!read_blocks(op, &blocks))
		return false;
	if (shape.size[0] % (blocks.height * blocks.width))
		return refuse_block(op);
	shape.size[0] /= blocks.height * blocks.width;

	const struct qp_shape as = { 6,
		                     { blocks.height, blocks.width, shape.size[0], shape.size[1],
		                       width_of(shape), shape.size[shape.rank - 1] } };
	shape.size[1] *= blocks.height;
	shape.size[2] *= blocks.width;

	struct qp_tensor *whole = qp_op_temporary(op, input, shape);
	struct qp_view from = qp_dense_view(shape);

	for (int i = 0; i < 2 * shape.rank; i++)
		shape.size[i / 2] -= blocks.amounts[i];
	if (!whole || !qp_op_result(op, op->out[0], shape) || !permute(op, input, as, order, whole))
		return false;
	for (int axis = 0; axis < shape.rank; axis++)
		from.offset +=
			blocks.amounts[2 * axis] * from.strides[QP_MAX_RANK - shape.rank + axis];
	return qp_op_copy(op, shape, whole, from, op->out[0], qp_dense_view(shape));
}

const struct qp_operator_kind qp_blocks_operators[] = {
	{ "BATCH_TO_SPACE_ND", { 3, 3 }, .lower = lower_batch_to_space },
	{ "DEPTH_TO_SPACE", { 1, 1 }, lower_depth_blocks, .options_type = 94 },
	{ "SPACE_TO_BATCH_ND", { 3, 3 }, .lower = lower_space_to_batch },
	{ "SPACE_TO_DEPTH", { 1, 1 }, lower_depth_blocks, .variant = true, .options_type = 19 },
	{ 0 },
};
