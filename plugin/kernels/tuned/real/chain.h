/*
 * What the kernels for float32 share: a grid of results, and a chain of elementwise operations that
 * each vector passes through before it is stored. They read nothing outside their inputs.
 */
#ifndef QP_TUNED_REAL_CHAIN_H
#define QP_TUNED_REAL_CHAIN_H

#include "plugin/kernels/tuned/params.h"

#define QP_MAX_LINKS 6
/* A kernel's tensors are numbered from its first input on, and then comes its result. */
#define QP_CHAIN_RESULT QP_MAX_TUNED_INPUTS
/* Values are numbered likewise: one from each input, and then one from each link. */
#define QP_FIRST_LINK QP_MAX_TUNED_INPUTS

#define QP_INFINITY_BITS 0x7f800000
#define QP_NAN_BITS 0x7fc00000

/* What a link does with its values a and b, before it applies its bounds. */
enum qp_link {
	QP_LINK_KEEP = 1,
	QP_LINK_ADD,
	QP_LINK_SUB,
	QP_LINK_MUL,
	QP_LINK_DIV,
	QP_LINK_SQUARED_DIFFERENCE,
	QP_LINK_MAXIMUM,
	QP_LINK_MINIMUM,
	/* The rest each need a constant. */
	QP_LINK_PRELU,
	/* Its b is the link's slope. */
	QP_LINK_LEAKY_RELU,
	QP_LINK_ABS,
	QP_LINK_NEG,
	QP_LINK_HARD_SWISH,
};

enum qp_grid_axis {
	QP_IMAGES,
	QP_ROWS,
	QP_COLUMNS,
	QP_GRID_AXES,
};

/* A kernel that computes a value of its own gives that in place of its first input's. */
struct qp_chain {
	/* Each place in the grid has a run of results, which follow on. */
	int32_t counts[QP_GRID_AXES], run_bytes;
	int32_t strides[QP_GRID_AXES][QP_CHAIN_RESULT + 1];

	int32_t input_count;
	/* Whether one element of an input stands for the whole run. */
	int32_t repeats[QP_MAX_TUNED_INPUTS];
	/* If not 0, an input's runs end here, and zeros stand for the rest. */
	int32_t short_bytes[QP_MAX_TUNED_INPUTS];
	/* Whether such an input may be read past its end. */
	int32_t overreads[QP_MAX_TUNED_INPUTS];

	int32_t link_count;
	enum qp_link operations[QP_MAX_LINKS];
	int32_t a[QP_MAX_LINKS], b[QP_MAX_LINKS];
	/* The bits of floats: the bounds of its result, and its slope. */
	int32_t min[QP_MAX_LINKS], max[QP_MAX_LINKS], slopes[QP_MAX_LINKS];
	/* Whether the bits of a NaN could be seen, and so have to be the usual ones. */
	int32_t shows_nan;
};

/* clang-format off */
#define QP_CHAIN_FIELDS(FIELD) \
	FIELD(chain.counts) FIELD(chain.run_bytes) FIELD(chain.strides[QP_IMAGES]) \
	FIELD(chain.strides[QP_ROWS]) FIELD(chain.strides[QP_COLUMNS]) FIELD(chain.input_count) \
	FIELD(chain.repeats) FIELD(chain.short_bytes) FIELD(chain.overreads) \
	FIELD(chain.link_count) FIELD(chain.operations) FIELD(chain.a) FIELD(chain.b) \
	FIELD(chain.min) FIELD(chain.max) FIELD(chain.slopes) FIELD(chain.shows_nan)
/* clang-format on */

#ifdef VEC_BYTES

#include "plugin/kernels/tuned/share.h"
#include "plugin/kernels/vector/opaque.h"

/* Where a run lies in each tensor, or a part of it that starts `offset` into it. */
struct qp_runs_at {
	const uint8_t *in[QP_MAX_TUNED_INPUTS];
	uint8_t *out;
	int32_t offset;
	/* The chain once more, to read its numbers from. */
	const struct qp_chain *numbers;
};

QP_INLINE struct qp_runs_at qp_grid_move(const struct qp_chain *p, struct qp_runs_at at,
                                         enum qp_grid_axis axis, ptrdiff_t by)
{
	const int32_t *strides = p->strides[axis];

	return (struct qp_runs_at){ { at.in[0] + by * strides[0], at.in[1] + by * strides[1],
		                      at.in[2] + by * strides[2], at.in[3] + by * strides[3] },
		                    at.out + by * strides[QP_CHAIN_RESULT],
		                    at.offset,
		                    at.numbers };
}

QP_INLINE const uint8_t *qp_input_move(const struct qp_chain *p, int input, const uint8_t *run,
                                       int32_t bytes)
{
	return input < p->input_count && !p->repeats[input] ? qp_unhoisted(run + bytes) : run;
}

/*
 * For a tile, after its sums. The compiler would otherwise work out every address and load every
 * bound beforehand, and spill sums to keep them.
 */
QP_INLINE struct qp_runs_at qp_run_move(const struct qp_chain *p, struct qp_runs_at at,
                                        int32_t bytes)
{
	at.in[1] = qp_input_move(p, 1, at.in[1], bytes);
	at.in[2] = qp_input_move(p, 2, at.in[2], bytes);
	at.in[3] = qp_input_move(p, 3, at.in[3], bytes);
	at.out = (uint8_t *)qp_unhoisted(at.out + bytes);
	at.offset += bytes;
	at.numbers = (const struct qp_chain *)qp_unhoisted((const uint8_t *)p);
	return at;
}

QP_INLINE struct qp_runs_at qp_grid_place(const struct qp_chain *p, const struct qp_operands *all,
                                          int32_t image, int32_t y, int32_t x)
{
	/* The first input stands in for any that is missing, since NULL may not even move by 0. */
	const struct qp_runs_at first = { { all->in[0], all->in[p->input_count > 1 ? 1 : 0],
		                            all->in[p->input_count > 2 ? 2 : 0],
		                            all->in[p->input_count > 3 ? 3 : 0] },
		                          all->out[0],
		                          0,
		                          p };

	return qp_grid_move(p,
	                    qp_grid_move(p, qp_grid_move(p, first, QP_IMAGES, image), QP_ROWS, y),
	                    QP_COLUMNS, x);
}

QP_INLINE vec_f32 qp_load_reals(const uint8_t *from, int bytes)
{
	return (vec_f32)vec_load_part(from, bytes);
}

QP_INLINE vec_f32 qp_chain_load(const struct qp_chain *p, const struct qp_runs_at *at, int input,
                                ptrdiff_t offset, int bytes)
{
	const uint8_t *run = at->in[input];
	const int32_t end = p->short_bytes[input], left = end - at->offset - (int32_t)offset;

	if (input >= p->input_count || (end && left <= 0))
		return (vec_f32){ 0 };
	if (p->repeats[input])
		return vec_load_real(run);
	if (!end || left >= bytes)
		return qp_load_reals(run + offset, bytes);
	return (vec_f32)((p->overreads[input] ? vec_load(run + offset)
	                                      : vec_load_part(run + offset, left)) &
	                 (VEC_WORD_NUMBERS * 4 < left));
}

QP_INLINE vec_f32 qp_link_operation(enum qp_link operation, vec_f32 a, vec_f32 b)
{
	switch (operation) {
	case QP_LINK_ADD:
		return a + b;
	case QP_LINK_SUB:
		return a - b;
	case QP_LINK_MUL:
		return a * b;
	case QP_LINK_DIV:
		return a / b;
	case QP_LINK_SQUARED_DIFFERENCE:
		return (a - b) * (a - b);
	case QP_LINK_MAXIMUM:
		return vec_larger(a, b);
	case QP_LINK_MINIMUM:
		return vec_smaller(a, b);
	case QP_LINK_PRELU:
		return vec_choose(a >= 0, a, a * b);
	case QP_LINK_LEAKY_RELU:
		return vec_choose(a > 0, a, a * b);
	case QP_LINK_ABS:
		return (vec_f32)((vec)a & INT32_MAX);
	case QP_LINK_NEG:
		return -a;
	case QP_LINK_HARD_SWISH:
		return a * vec_smaller(vec_real(6), vec_larger(vec_real(0), a + 3)) / 6;
	default:
		return a;
	}
}

QP_INLINE vec_f32 qp_chain_number(const int32_t *bits)
{
	return vec_load_real((const uint8_t *)bits);
}

QP_INLINE vec_f32 qp_chain_link(const struct qp_chain *p, const struct qp_chain *numbers, int i,
                                vec_f32 *values)
{
	const enum qp_link operation = p->operations[i];
	vec_f32 x = values[p->a[i]];

	if (i >= p->link_count)
		return values[QP_FIRST_LINK + i] = values[QP_FIRST_LINK + i - 1];
	x = qp_link_operation(operation, x,
	                      operation == QP_LINK_LEAKY_RELU ? qp_chain_number(&numbers->slopes[i])
	                                                      : values[p->b[i]]);
	if (p->min[i] != (QP_INFINITY_BITS | INT32_MIN))
		x = vec_larger(qp_chain_number(&numbers->min[i]), x);
	if (p->max[i] != QP_INFINITY_BITS)
		x = vec_smaller(qp_chain_number(&numbers->max[i]), x);
	return values[QP_FIRST_LINK + i] = x;
}

QP_INLINE void qp_store_reals(uint8_t *to, vec_f32 x, int bytes, bool shows_nan)
{
	const vec is_number = x == x; /* NOLINT(misc-redundant-expression) */

	vec_store_part(to,
	               shows_nan ? vec_select(is_number, (vec)x, vec_splat(QP_NAN_BITS)) : (vec)x,
	               bytes);
}

/* The links are written out, so that the compiler has folded them before it unrolls a tile. */
QP_INLINE void qp_chain_store(const struct qp_chain *p, const struct qp_runs_at *at,
                              ptrdiff_t offset, int bytes, vec_f32 first)
{
	vec_f32 values[QP_FIRST_LINK + QP_MAX_LINKS] = {
		first,
		qp_chain_load(p, at, 1, offset, bytes),
		qp_chain_load(p, at, 2, offset, bytes),
		qp_chain_load(p, at, 3, offset, bytes),
	};

	_Static_assert(QP_MAX_TUNED_INPUTS == 4 && QP_MAX_LINKS == 6, "all are listed");
	qp_chain_link(p, at->numbers, 0, values);
	qp_chain_link(p, at->numbers, 1, values);
	qp_chain_link(p, at->numbers, 2, values);
	qp_chain_link(p, at->numbers, 3, values);
	qp_chain_link(p, at->numbers, 4, values);
	qp_store_reals(at->out + offset, qp_chain_link(p, at->numbers, 5, values), bytes,
	               p->shows_nan);
}

#endif
#endif
