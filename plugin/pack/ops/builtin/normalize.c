/* Operators that scale each row, along the last axis, by what the whole row holds. */
#include <math.h>

#include "plugin/pack/ops/parts/curves.h"
#include "plugin/pack/ops/quantization.h"

enum {
	FRACTION_BITS = 26
};
/* The one option of L2_NORMALIZATION. */
enum {
	ACTIVATION
};

static int32_t depth_of(const struct qp_op *op)
{
	return op->in[0]->rank ? op->in[0]->shape[op->in[0]->rank - 1] : 1;
}

static int32_t rows_of(const struct qp_op *op)
{
	return qp_tensor_elements(op->in[0]) / depth_of(op);
}

static bool emit(struct qp_op *op, struct qp_layer layer)
{
	return qp_op_result(op, op->out[0], qp_shape_of(op->in[0])) &&
	       qp_op_emit(op, layer, op->in[0], NULL, op->out[0]);
}

/* An operator without that option has the beta 1. */
static bool read_beta(struct qp_op *op, float *beta)
{
	enum {
		BETA
	};

	*beta = op->variant == QP_REAL_SOFTMAX ? qp_table_float(op->options, BETA, 0) : 1;
	return (*beta >= 0 && isfinite(*beta)) ||
	       qp_refuse(op, "beta is %g, expected a finite number that is not negative",
	                 (double)*beta);
}

/* The variant is the kernel. */
static bool real_rows(struct qp_op *op)
{
	float beta;

	return qp_op_real(op, op->in[0]) && read_beta(op, &beta) &&
	       emit(op, (struct qp_layer){ .kernel = op->variant,
	                                   .real_rows = { rows_of(op), depth_of(op), beta } });
}

static struct qp_rescale difference_rescale(const struct qp_op *op, float beta)
{
	return qp_rescale_of((double)beta * op->in[0]->scale * (1 << FRACTION_BITS));
}

static const int32_t *tabulate_exponentials(struct qp_op *op, struct qp_rescale rescale)
{
	const int32_t radius = qp_input_radius(FRACTION_BITS, rescale);
	int32_t *exponentials = qp_allocate(op->memory, QP_BYTE_VALUES, sizeof(*exponentials));

	for (int32_t below = 0; below < QP_BYTE_VALUES && below <= radius; below++)
		exponentials[below] =
			qp_exponential(qp_apply_rescale(-below, rescale), FRACTION_BITS);
	return exponentials;
}

static float exponential(const struct qp_op *op, float x)
{
	(void)op;
	return (float)qp_exp(x);
}

static float reciprocal(const struct qp_op *op, float x)
{
	(void)op;
	return 1 / (1 + x);
}

static bool softmax_16(struct qp_op *op, float beta)
{
	const struct qp_tensor minus_ten_to_zero = { .scale = 10.0f / UINT16_MAX,
		                                     .zero_point = INT16_MAX };
	const struct qp_tensor zero_to_one = { .scale = 1.0f / UINT16_MAX,
		                               .zero_point = INT16_MIN };
	const struct qp_tensor share = { .scale = 2.0f / UINT16_MAX };

	if (!qp_op_int8_or_16(op, op->in[0]) || !qp_op_output_quantization(op, 32768, 0))
		return false;

	const struct qp_softmax_16 p = {
		rows_of(op),
		depth_of(op),
		qp_rescale_of((double)op->in[0]->scale * beta / (10.0 / UINT16_MAX)),
		qp_fit_curve(op, &minus_ten_to_zero, &share, exponential),
		qp_fit_curve(op, &zero_to_one, &share, reciprocal),
	};
	return emit(op, (struct qp_layer){ .kernel = QP_SOFTMAX_16, .softmax_16 = p });
}

static bool lower_softmax(struct qp_op *op)
{
	const struct qp_tensor *input = op->in[0];
	const bool widens = op->out[0]->type == QPLUG_INT16;
	float beta;

	if (!read_beta(op, &beta))
		return false;
	if (input->type == QPLUG_INT16)
		return softmax_16(op, beta);
	if (widens ? !qp_op_quantized(op, input, QPLUG_INT8) || !qp_op_rank(op, input, -1) ||
	                     !qp_op_output_quantization(op, 65536, INT16_MIN)
	           : !qp_op_int8(op, input) || !qp_op_output_quantization(op, 256, INT8_MIN))
		return false;

	const struct qp_softmax p = { rows_of(op), depth_of(op),
		                      tabulate_exponentials(op, difference_rescale(op, beta)) };
	return emit(op, (struct qp_layer){ .kernel = widens ? QP_SOFTMAX_TO_16 : QP_SOFTMAX,
	                                   .softmax = p });
}

static bool lower_log_softmax(struct qp_op *op)
{
	if (!qp_op_int8(op, op->in[0]) || !qp_op_output_quantization(op, 16, INT8_MAX))
		return false;

	const struct qp_rescale rescale = difference_rescale(op, 1);
	const struct qp_log_softmax p = {
		rows_of(op),
		depth_of(op),
		rescale,
		qp_rescale_of(ldexp(1, 31 - rescale.exponent) / rescale.multiplier),
		qp_input_radius(FRACTION_BITS, rescale),
		tabulate_exponentials(op, rescale),
	};
	return emit(op, (struct qp_layer){ .kernel = QP_LOG_SOFTMAX, .log_softmax = p });
}

static bool lower_l2_normalization(struct qp_op *op)
{
	const struct qp_tensor *input = op->in[0];

	if (!qp_op_no_activation(op, ACTIVATION) || !qp_op_int8(op, input) ||
	    !qp_op_output_quantization(op, 128, 0))
		return false;

	const struct qp_l2_normalize p = { rows_of(op), depth_of(op), input->zero_point,
		                           qp_op_is_legacy(op, input) ? 7 : 0 };
	return emit(op, (struct qp_layer){ .kernel = QP_L2_NORMALIZE, .l2_normalize = p });
}

static bool real_l2_normalization(struct qp_op *op)
{
	return qp_op_no_activation(op, ACTIVATION) && real_rows(op);
}

const struct qp_operator_kind qp_normalize_operators[] = {
	{ "L2_NORMALIZATION",
	  { 1, 1 },
	  lower_l2_normalization,
	  real_l2_normalization,
	  .variant = QP_REAL_L2_NORMALIZE,
	  .options_type = 12 },
	{ "LOG_SOFTMAX", { 1, 1 }, lower_log_softmax, real_rows, .variant = QP_REAL_LOG_SOFTMAX },
	{ "SOFTMAX",
	  { 1, 1 },
	  lower_softmax,
	  real_rows,
	  .variant = QP_REAL_SOFTMAX,
	  .options_type = 9 },
	{ 0 },
};
