/* Elementwise kernels with one input. */
#ifndef QP_PLAIN_CONVERT_H
#define QP_PLAIN_CONVERT_H

#include "plugin/kernels/plain/bytes.h"
#include "plugin/kernels/plain/fixed_point.h"

/* Any function of one byte: out[i] = table[in[i]], both read as unsigned. */
struct QP_UNPADDED qp_lookup {
	int32_t count;
	const uint8_t *table;
};

#define QP_LOOKUP_FIELDS(FIELD, TABLE) FIELD(count) TABLE(table, QP_BYTE_VALUES)

/* Between float32 and int8. */
struct qp_convert {
	int32_t count;
	float scale;
	int32_t zero;
};

#define QP_CONVERT_FIELDS(FIELD, TABLE) FIELD(count) FIELD(scale) FIELD(zero)

/* From this scale up, no result depends on whether the CPU flushes denormals to zero. */
#define QP_MIN_FLOAT_SCALE 1e-30f

/* Ties round away from zero, NaN gives 0, and the result stops where any byte has saturated. */
static inline int32_t qp_round_steps(float x)
{
	if (!(x > -256 && x < 256))
		return x > 0 ? 256 : x < 0 ? -256 : 0;
	int32_t whole = (int32_t)x;
	float rest = x - (float)whole;
	return whole + (rest >= 0.5f) - (rest <= -0.5f);
}

static inline int8_t qp_quantize_one(float x, float scale, int32_t zero)
{
	return (int8_t)qp_clamp(zero + qp_round_steps(x / scale), INT8_MIN, INT8_MAX);
}

static inline void qp_plain_quantize(const struct qp_convert *p, const void *in, void *out)
{
	for (int32_t i = 0; i < p->count; i++)
		((int8_t *)out)[i] = qp_quantize_one(qp_load_f32(in, i), p->scale, p->zero);
}

static inline void qp_plain_dequantize(const struct qp_convert *p, const void *in, void *out)
{
	for (int32_t i = 0; i < p->count; i++)
		qp_store_f32(out, i, p->scale * (float)(((const int8_t *)in)[i] - p->zero));
}

static inline void qp_plain_lookup(const struct qp_lookup *p, const void *in, void *out)
{
	for (int32_t i = 0; i < p->count; i++)
		((uint8_t *)out)[i] = p->table[((const uint8_t *)in)[i]];
}

#endif
