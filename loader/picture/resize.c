#include "loader/picture/resize.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Inner loops run over LANES bytes, a fixed count that compilers turn into vector code. */
enum {
	LANES = 16,
	WEIGHT_BITS = 22
};

/* In two halves, since 16-bit multiplication is all that every vector unit does quickly. */
struct weight {
	uint16_t low, high;
};

/* One output pixel, as a weighted sum of `count` input pixels. */
struct taps {
	size_t first, count;
	const struct weight *weights;
};

struct filter {
	struct taps *taps;
	struct weight *weights;
	size_t out;
	struct qp_span span; /* Taps count from its first pixel. */
};

struct pass {
	const uint8_t *in;
	size_t in_stride;
	uint8_t *out;
	size_t out_stride;
};

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

static double triangle(size_t pixel, double centre, double slope)
{
	double distance = fabs(((double)pixel - centre + 0.5) * slope);

	return distance < 1 ? 1 - distance : 0;
}

/* The order of the floating-point operations from here on decides the last bit of each weight. */
static double step_of(const struct qp_resize_axis *axis)
{
	return (double)(axis->to - axis->from) / (double)axis->out;
}

static double reach_of(const struct qp_resize_axis *axis)
{
	return fmax(step_of(axis), 1);
}

static double centre_of(const struct qp_resize_axis *axis, size_t output)
{
	return axis->from + ((double)output + 0.5) * step_of(axis);
}

static struct qp_span span_of(const struct qp_resize_axis *axis, size_t output)
{
	double centre = centre_of(axis, output);

	return (struct qp_span){ (size_t)fmax(centre - reach_of(axis) + 0.5, 0),
		                 smaller((size_t)(centre + reach_of(axis) + 0.5), axis->in) };
}

struct qp_span qp_resize_span(const struct qp_resize_axis *axis)
{
	return (struct qp_span){ span_of(axis, 0).first, span_of(axis, axis->out - 1).end };
}

static bool filter_init(struct filter *filter, const struct qp_resize_axis *axis)
{
	double slope = 1 / reach_of(axis);
	size_t most_taps = 2 * (size_t)ceil(reach_of(axis)) + 1;

	filter->out = axis->out;
	filter->span = qp_resize_span(axis);
	filter->taps = calloc(axis->out, sizeof *filter->taps);
	filter->weights = calloc(axis->out, most_taps * sizeof *filter->weights);
	if (!filter->taps || !filter->weights)
		return false;

	for (size_t i = 0; i < axis->out; i++) {
		double centre = centre_of(axis, i);
		struct qp_span span = span_of(axis, i);
		struct weight *weights = filter->weights + i * most_taps;
		double total = 0;

		for (size_t k = span.first; k < span.end; k++)
			total += triangle(k, centre, slope);
		for (size_t k = span.first; k < span.end && total > 0; k++) {
			double share = triangle(k, centre, slope) / total;
			uint32_t fixed = (uint32_t)(0.5 + share * (1 << WEIGHT_BITS));

			weights[k - span.first] = (struct weight){ fixed & 0xffff, fixed >> 16 };
		}
		filter->taps[i] = (struct taps){ span.first - filter->span.first,
			                         span.end - span.first, weights };
	}
	return true;
}

/* Weighs `lanes` neighbouring bytes at once. Successive taps are `stride` apart. */
static inline __attribute__((always_inline)) void blend(uint8_t *restrict out, const uint8_t *in,
                                                        size_t stride, const struct taps *taps,
                                                        size_t lanes)
{
	uint32_t low[LANES] = { 0 };
	uint16_t high[LANES] = { 0 };

	in += taps->first * stride;
	for (size_t k = 0; k < taps->count; k++, in += stride) {
		uint16_t weight_low = taps->weights[k].low;
		uint16_t weight_high = taps->weights[k].high;

		for (size_t i = 0; i < lanes; i++) {
			low[i] += (uint32_t)in[i] * weight_low;
			high[i] += (uint16_t)(in[i] * weight_high);
		}
	}
	for (size_t i = 0; i < lanes; i++) {
		uint16_t sum = (uint16_t)((low[i] >> 16) + high[i] + (1 << (WEIGHT_BITS - 17)));
		int16_t value = (int16_t)(sum >> (WEIGHT_BITS - 16));

		out[i] = (uint8_t)(value < 255 ? value : 255);
	}
}

static void resize_down(const struct pass *pass, const struct filter *filter, size_t row_bytes)
{
	for (size_t y = 0; y < filter->out; y++) {
		uint8_t *out = pass->out + y * pass->out_stride;
		const struct taps *taps = &filter->taps[y];
		size_t x = 0;

		for (; x + LANES <= row_bytes; x += LANES)
			blend(out + x, pass->in + x, pass->in_stride, taps, LANES);
		if (x < row_bytes)
			blend(out + x, pass->in + x, pass->in_stride, taps, row_bytes - x);
	}
}

static inline void riffle(uint8_t *restrict out, const uint8_t *restrict in)
{
	for (size_t i = 0; i < LANES * LANES / 2; i++) {
		out[2 * i] = in[i];
		out[2 * i + 1] = in[LANES * LANES / 2 + i];
	}
}

/* Each riffle rotates the bits of a byte's position by one, so four swap its row and column. */
static void transpose(uint8_t square[LANES * LANES])
{
	uint8_t other[LANES * LANES];

	riffle(other, square);
	riffle(square, other);
	riffle(other, square);
	riffle(square, other);
}

static inline void copy_lanes(uint8_t *out, const uint8_t *in, size_t available)
{
	if (available >= LANES)
		memcpy(out, in, LANES);
	else
		memcpy(out, in, available);
}

/* Turns bands of LANES rows on their side, so that this direction is a blend of columns too. */
static bool resize_across(const struct pass *pass, const struct filter *filter, size_t channels,
                          size_t rows)
{
	size_t in_bytes = (filter->span.end - filter->span.first) * channels;
	size_t out_bytes = filter->out * channels;
	uint8_t *in = calloc(in_bytes + LANES + out_bytes + LANES, LANES);

	if (!in)
		return false;
	uint8_t *out = in + (in_bytes + LANES) * LANES;

	for (size_t top = 0; top < rows; top += LANES) {
		size_t band = smaller(rows - top, LANES);

		for (size_t x = 0; x < in_bytes; x += LANES) {
			for (size_t y = 0; y < band; y++)
				copy_lanes(in + (x + y) * LANES,
				           pass->in + (top + y) * pass->in_stride + x,
				           in_bytes - x);
			transpose(in + x * LANES);
		}
		for (size_t x = 0; x < filter->out; x++)
			for (size_t c = 0; c < channels; c++)
				blend(out + (x * channels + c) * LANES, in + c * LANES,
				      channels * LANES, &filter->taps[x], LANES);
		for (size_t x = 0; x < out_bytes; x += LANES) {
			transpose(out + x * LANES);
			for (size_t y = 0; y < band; y++)
				copy_lanes(pass->out + (top + y) * pass->out_stride + x,
				           out + (x + y) * LANES, out_bytes - x);
		}
	}
	free(in);
	return true;
}

/* Each pass rounds to bytes, so their order shows in the result. This is Pillow's rule for it. */
static bool goes_down_first(const struct qp_resize *resize)
{
	return resize->y.in > resize->y.out &&
	       resize->y.in - resize->y.out + 2 * resize->x.out > 2 * resize->x.in;
}

static bool run_passes(const struct qp_resize *resize, const struct filter *x,
                       const struct filter *y)
{
	bool down_first = goes_down_first(resize);
	size_t rows = down_first ? y->out : y->span.end - y->span.first;
	size_t row_bytes = (down_first ? x->span.end - x->span.first : x->out) * resize->channels;
	uint8_t *middle = reallocarray(NULL, rows, row_bytes);
	const uint8_t *corner = resize->in + y->span.first * resize->in_stride_bytes +
	                        x->span.first * resize->channels;
	struct pass first = { corner, resize->in_stride_bytes, middle, row_bytes };
	struct pass second = { middle, row_bytes, resize->out, resize->out_stride_bytes };

	if (!middle)
		return false;
	if (down_first)
		resize_down(&first, y, row_bytes);
	bool ok = resize_across(down_first ? &second : &first, x, resize->channels, rows);

	if (ok && !down_first)
		resize_down(&second, y, row_bytes);
	free(middle);
	return ok;
}

static bool changes_nothing(const struct qp_resize_axis *axis)
{
	return axis->in == axis->out && axis->from == 0 && axis->to == (float)axis->in;
}

bool qp_resize(const struct qp_resize *resize)
{
	assert(resize->x.in && resize->x.out && resize->y.in && resize->y.out && resize->channels);

	if (changes_nothing(&resize->x) && changes_nothing(&resize->y)) {
		for (size_t row = 0; row < resize->y.out; row++)
			memcpy(resize->out + row * resize->out_stride_bytes,
			       resize->in + row * resize->in_stride_bytes,
			       resize->x.out * resize->channels);
		return true;
	}

	struct filter x = { 0 };
	struct filter y = { 0 };
	bool ok = filter_init(&x, &resize->x) && filter_init(&y, &resize->y) &&
	          run_passes(resize, &x, &y);

	free(x.taps);
	free(x.weights);
	free(y.taps);
	free(y.weights);
	return ok;
}
