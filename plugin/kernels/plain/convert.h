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

/* Between float32 and int8 or int16. */
struct qp_convert {
	int32_t count;
	float scale;
	int32_t zero;
};

#define QP_CONVERT_FIELDS(FIELD, TABLE) FIELD(count) FIELD(scale) FIELD(zero)

/* From this scale up, no result depends on whether the CPU flushes denormals to zero. */
#define QP_MIN_FLOAT_SCALE 1e-30f

/* Ties round away from zero, NaN gives 0, and the result stops where any int16 has saturated. */
static inline int32_t qp_round_steps(float x)
{
	if (!(x > -65536 && x < 65536))
		return x > 0 ? 65536 : x < 0 ? -65536 : 0;
	int32_t whole = (int32_t)x;
	float rest = x - (float)whole;
	return whole + (rest >= 0.5f) - (rest <= -0.5f);
}

static inline void qp_quantize_to(enum qp_type type, const struct qp_convert *p, const void *in,
                                  void *out)
{
	const struct qp_range range = qp_range_of(type, p->zero);

	for (int32_t i = 0; i < p->count; i++)
		qp_store(type, out, i,
		         qp_clamp(p->zero + qp_round_steps(qp_load_f32(in, i) / p->scale),
		                  range.min, range.max));
}

static inline void qp_dequantize_from(enum qp_type type, const struct qp_convert *p, const void *in,
                                      void *out)
{
	for (int32_t i = 0; i < p->count; i++)
		qp_store_f32(out, i, p->scale * (float)(int32_t)(qp_load(type, in, i) - p->zero));
}

static inline void qp_plain_quantize(const struct qp_convert *p, const void *in, void *out)
{
	qp_quantize_to(QP_INT8, p, in, out);
}

static inline void qp_plain_quantize_16(const struct qp_convert *p, const void *in, void *out)
{
	qp_quantize_to(QP_INT16, p, in, out);
}

static inline void qp_plain_dequantize(const struct qp_convert *p, const void *in, void *out)
{
	qp_dequantize_from(QP_INT8, p, in, out);
}

static inline void qp_plain_dequantize_16(const struct qp_convert *p, const void *in, void *out)
{
	qp_dequantize_from(QP_INT16, p, in, out);
}

static inline void qp_plain_lookup(const struct qp_lookup *p, const void *in, void *out)
{
	for (int32_t i = 0; i < p->count; i++)
		((uint8_t *)out)[i] = p->table[((const uint8_t *)in)[i]];
}

/* As C converts, but a real beyond 32 bits stops there, and NaN gives 0. `in_offset` is added. */
struct qp_cast {
	int32_t count;
	enum qp_type in_type, out_type;
	int32_t in_offset;
};

#define QP_CAST_FIELDS(FIELD, TABLE) FIELD(count) FIELD(in_type) FIELD(out_type) FIELD(in_offset)

static inline int64_t qp_truncate(enum qp_type type, float x)
{
	const float limit = type == QP_INT64 ? 0x1p63f : 0x1p31f;
	const int64_t most = type == QP_INT64 ? INT64_MAX : INT32_MAX;

	if (type == QP_BOOL)
		return x != 0;
	return x >= limit ? most : x < -limit ? -most - 1 : x == x ? (int64_t)x : 0;
}

static inline void qp_plain_cast(const struct qp_cast *p, const void *in, void *out)
{
	for (int32_t i = 0; i < p->count; i++) {
		const int64_t value = p->in_type == QP_FLOAT32
		                              ? qp_truncate(p->out_type, qp_load_f32(in, i))
		                              : qp_load(p->in_type, in, i);
		const int64_t moved = (int64_t)((uint64_t)value + (uint64_t)p->in_offset);

		if (p->out_type == QP_FLOAT32)
			qp_store_f32(out, i, (float)moved);
		else
			qp_store(p->out_type, out, i, moved);
	}
}

/* Two straight lines that meet at zero: a change of scale, a ReLU of any kind, or ABS. */
struct qp_ramp {
	int32_t count;
	enum qp_type in_type, out_type;
	int32_t in_zero;
	struct qp_rescale above, below;
	/* Whether what `below` gives is negated after its rounding. */
	int32_t negates;
	struct qp_range out;
};

/* clang-format off */
#define QP_RAMP_FIELDS(FIELD, TABLE) \
	FIELD(count) FIELD(in_type) FIELD(out_type) FIELD(in_zero) FIELD(above) FIELD(below) \
	FIELD(negates) FIELD(out)
/* clang-format on */

static inline void qp_plain_ramp(const struct qp_ramp *p, const void *in, void *out)
{
	for (int32_t i = 0; i < p->count; i++) {
		const int32_t x = qp_saturate(qp_load(p->in_type, in, i) - p->in_zero);
		const int64_t y = qp_apply_rescale(x, x < 0 ? p->below : p->above);

		qp_store(p->out_type, out, i,
		         qp_clamp(p->out.zero + (x < 0 && p->negates ? -y : y), p->out.min,
		                  p->out.max));
	}
}

/* From int32 sums to int8, by input * weights / output in double, with ties away from zero. */
struct qp_scale_sums {
	int32_t count;
	float input, weights, output;
	struct qp_range out;
};

#define QP_SCALE_SUMS_FIELDS(FIELD, TABLE)                                                         \
	FIELD(count) FIELD(input) FIELD(weights) FIELD(output) FIELD(out)

static inline void qp_plain_scale_sums(const struct qp_scale_sums *p, const void *in, void *out)
{
	const double ratio = (double)p->input * p->weights / p->output;

	for (int32_t i = 0; i < p->count; i++) {
		const double x = qp_load_i32(in, i) * ratio;
		const int32_t halves = x > 512 ? 1024 : x < -512 ? -1024 : (int32_t)(2 * x);

		qp_store(QP_INT8, out, i,
		         qp_clamp(p->out.zero + halves - halves / 2, p->out.min, p->out.max));
	}
}

#endif
