/* Arithmetic on shapes. Its operands are integer constants, so it leaves no layer behind. */
#include "plugin/pack/ops/builtin/integer.h"
#include "plugin/kernels/plain/bytes.h"
#include "plugin/pack/ops/op.h"
#include "plugin/pack/ops/quantization.h"

static bool is_integer(const struct qp_tensor *tensor)
{
	return tensor->type == QPLUG_INT32 || tensor->type == QPLUG_INT64;
}

bool qp_op_on_shapes(const struct qp_op *op)
{
	bool integers = op->folds && is_integer(op->out[0]);

	for (int i = 0; i < op->in_count; i++)
		integers = integers && op->in[i] && is_integer(op->in[i]);
	return integers;
}

/* Makes the result a constant of that shape, to be filled by store(). */
static bool start_result(struct qp_op *op, struct qp_shape shape)
{
	struct qp_tensor *out = op->out[0];

	if (!qp_op_result(op, out, shape))
		return false;
	out->data = qp_op_table(op, qp_tensor_elements(out), qplug_type_bytes(out->type));
	return out->data != NULL;
}

/* Operands are read saturated, so a value at either end of int32_t may stand for a larger one. */
static bool store(struct qp_op *op, int32_t index, int64_t value)
{
	const struct qp_tensor *out = op->out[0];

	if (value <= INT32_MIN || value >= INT32_MAX)
		return qp_refuse(op, "its shape arithmetic overflows 32 bits");
	if (out->type == QPLUG_INT32)
		((int32_t *)out->data)[index] = (int32_t)value;
	else
		((int64_t *)out->data)[index] = value;
	return true;
}

static bool lower_shape(struct qp_op *op)
{
	const struct qp_tensor *input = op->in[0];
	bool done = is_integer(op->out[0])
	                    ? start_result(op, (struct qp_shape){ 1, { input->rank } })
	                    : qp_refuse_type(op, op->out[0]);

	for (int axis = 0; done && axis < input->rank; axis++)
		done = store(op, axis, input->shape[axis]);
	return done;
}

static bool combine(struct qp_op *op, int64_t (*function)(int64_t, int64_t))
{
	enum {
		ACTIVATION
	};
	struct qp_binary binary;
	int32_t at[QP_MAX_RANK] = { 0 }, index = 0;

	if (qp_option_byte(op, ACTIVATION))
		return qp_refuse(op, "a fused activation is not supported on integers");
	if (!qp_op_broadcast(op, &binary) || !start_result(op, qp_shape_of(op->out[0])))
		return false;
	do {
		int32_t a = qp_integer_at(op->in[0], qp_box_offset(at, binary.a.strides));
		int32_t b = qp_integer_at(op->in[1], qp_box_offset(at, binary.b.strides));

		if (!store(op, index, a) || !store(op, index, b) ||
		    !store(op, index, function(a, b)))
			return false;
		index++;
	} while (qp_box_next(at, binary.shape, QP_MAX_RANK));
	return true;
}

static int64_t add(int64_t a, int64_t b)
{
	return a + b;
}

static int64_t subtract(int64_t a, int64_t b)
{
	return a - b;
}

static int64_t multiply(int64_t a, int64_t b)
{
	return a * b;
}

static int64_t floor_divide(int64_t a, int64_t b)
{
	return b ? a / b - (a % b && (a < 0) != (b < 0)) : INT64_MAX;
}

static int64_t larger(int64_t a, int64_t b)
{
	return a > b ? a : b;
}

static int64_t smaller(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

bool qp_fold_add(struct qp_op *op)
{
	return combine(op, add);
}

bool qp_fold_sub(struct qp_op *op)
{
	return combine(op, subtract);
}

bool qp_fold_mul(struct qp_op *op)
{
	return combine(op, multiply);
}

static bool fold_floor_div(struct qp_op *op)
{
	return combine(op, floor_divide);
}

bool qp_fold_maximum(struct qp_op *op)
{
	return combine(op, larger);
}

bool qp_fold_minimum(struct qp_op *op)
{
	return combine(op, smaller);
}

static bool fold_cast(struct qp_op *op)
{
	bool done = start_result(op, qp_shape_of(op->in[0]));

	for (int32_t i = 0; done && i < qp_tensor_elements(op->in[0]); i++)
		done = store(op, i, qp_integer_at(op->in[0], i));
	return done;
}

static bool fold_gather(struct qp_op *op)
{
	const struct qp_tensor *sizes = op->in[0], *indices = op->in[1];
	bool done = qp_op_rank(op, sizes, 1) && start_result(op, qp_shape_of(indices));

	for (int32_t i = 0; done && i < qp_tensor_elements(indices); i++) {
		int32_t index = qp_integer_at(indices, i);

		if (index < 0 || index >= sizes->shape[0])
			return qp_refuse(op, "index %d lies outside a list of %d", index,
			                 sizes->shape[0]);
		done = store(op, i, qp_integer_at(sizes, index));
	}
	return done;
}

static bool fold_reduce_prod(struct qp_op *op)
{
	enum {
		KEEP_RANK
	};
	const struct qp_tensor *sizes = op->in[0];
	int64_t product = 1;
	bool done =
		qp_op_rank(op, sizes, 1) && qp_op_integers(op, sizes, "list of sizes", -1) &&
		qp_op_integers(op, op->in[1], "axis", 1) &&
		start_result(op, (struct qp_shape){ qp_option_byte(op, KEEP_RANK) != 0, { 1 } });

	for (int32_t i = 0; done && i < sizes->shape[0]; i++) {
		product *= qp_integer_at(sizes, i);
		done = store(op, 0, product);
	}
	return done;
}

const struct qp_operator_kind qp_integer_operators[] = {
	{ "CAST", { 1, 1 }, .fold = fold_cast },
	{ "FLOOR_DIV", { 2, 2 }, .fold = fold_floor_div },
	{ "GATHER", { 2, 2 }, .fold = fold_gather },
	{ "REDUCE_PROD", { 2, 2 }, .fold = fold_reduce_prod, .options_type = 27 },
	{ "SHAPE", { 1, 1 }, .lower = lower_shape },
	{ 0 },
};
