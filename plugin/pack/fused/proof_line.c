/* Finds floats that follow one channel's staircase. kernels/tuned/output.h is what they run on. */
#include <math.h>
#include <string.h>

#include "plugin/kernels/plain/fixed_point.h"
#include "plugin/pack/fused/proof.h"

/* Floats from 2^23 to 2^24 are the whole numbers, and their bits count up with them. */
#define WHOLE_FIRST 0x1p23
#define WHOLE_FIRST_BITS 0x4b000000
/* The one of those whose low 16 bits are zero and that lies furthest from both ends. */
#define WHOLE_MIDDLE 0x1.8p23

#define SCALE_TRIES 9
#define ANCHOR_TRIES 20000

/* From sum `at` up, the byte is at least `value`. */
struct step {
	int64_t at;
	int32_t value;
};

struct search {
	const struct qp_staircase *staircase;
	enum qp_method method;
	double scale;
	struct step steps[QP_BYTE_VALUES];
	int count;
};

/* The offsets strictly between these follow every step. */
struct window {
	double low, high;
};

static int32_t reference(const struct qp_staircase *s, int64_t sum)
{
	return qp_requantize((int32_t)sum, s->rescale, s->out);
}

/* The first sum that gives at least `value`, which the lowest does not and the highest does. */
static int64_t find_step(const struct search *search, int32_t value)
{
	const struct qp_staircase *s = search->staircase;
	int64_t below = s->low, at = s->high;
	double guess = (value - s->out.zero - 0.5) / search->scale;

	if (guess - 3 > (double)below && guess + 3 < (double)at &&
	    reference(s, (int64_t)guess - 2) < value && reference(s, (int64_t)guess + 2) >= value) {
		below = (int64_t)guess - 2;
		at = below + 4;
	}
	while (at - below > 1) {
		int64_t middle = below + (at - below) / 2;

		*(reference(s, middle) < value ? &below : &at) = middle;
	}
	return at;
}

/* What the kernel computes. INT32_MIN stands for a sum at which the method stops being monotone. */
static int32_t predict(const struct search *search, const struct qp_line *line, int64_t sum)
{
	const struct qp_range *out = &search->staircase->out;

	if (search->method == QP_BY_SIGNED_FLOAT) {
		float y =
			fmaf((float)sum, line->multiplier, sum < 0 ? -line->offset : line->offset);

		return fabsf(y) < 0x1p31f ? qp_clamp((int64_t)y + out->zero, out->min, out->max)
		                          : INT32_MIN;
	}
	uint32_t bits = (uint32_t)sum + line->bias;
	float x;

	memcpy(&x, &bits, sizeof(x));
	double y = fmaf(x, line->multiplier, line->offset) - WHOLE_MIDDLE;

	return isnormal(x) && x > 0 && fabs(y) <= INT16_MAX
	               ? qp_clamp((int64_t)y + INT8_MIN, out->min, out->max)
	               : INT32_MIN;
}

static bool agrees_at(const struct search *search, const struct qp_line *line, int64_t sum)
{
	return predict(search, line, sum) == reference(search->staircase, sum);
}

/* This is the proof. All else in this file only proposes. */
static bool agrees(const struct search *search, const struct qp_line *line)
{
	for (int i = 0; i < search->count; i++)
		if (!agrees_at(search, line, search->steps[i].at - 1) ||
		    !agrees_at(search, line, search->steps[i].at))
			return false;
	return agrees_at(search, line, search->staircase->low) &&
	       agrees_at(search, line, search->staircase->high);
}

/* The line must pass `level` between x - 1 and x. */
static void narrow(struct window *window, double scale, int64_t x, double level)
{
	double low = level - (double)x * scale;

	window->low = low > window->low ? low : window->low;
	window->high = low + scale < window->high ? low + scale : window->high;
}

static struct qp_line propose_signed(const struct search *search, float scale)
{
	struct window window = { 0, 1 };

	for (const struct step *step = search->steps; step < search->steps + search->count;
	     step++) {
		int32_t value = step->value - search->staircase->out.zero;
		float size = (float)(value > 0 ? value : 1 - value);

		/* What lies within half a unit in the last place below `size` rounds up to it. */
		narrow(&window, scale, value > 0 ? step->at : 1 - step->at,
		       ((double)size + nextafterf(size, 0)) / 2);
	}
	return (struct qp_line){ window.low < window.high, 0, scale,
		                 (float)((window.low + window.high) / 2) };
}

/*
 * The offset has to be a whole number. Its fraction comes from where the first step is anchored
 * among the whole floats, since the anchor times the scale adds to it.
 */
static struct qp_line propose_bits(const struct search *search, float scale)
{
	const int64_t first = search->steps[0].at;
	const double room = WHOLE_FIRST - 4 - (double)(search->steps[search->count - 1].at - first);
	struct window window = { -INFINITY, INFINITY };

	for (const struct step *step = search->steps; step < search->steps + search->count; step++)
		narrow(&window, scale, step->at - first, step->value - INT8_MIN - 0.5);
	/* Anchors near the middle come first: they keep far sums among the whole floats too. */
	for (int i = 0; i < ANCHOR_TRIES && window.low < window.high && room > 0; i++) {
		double spread = fmod(i * 0.6180339887498949, 1) - 0.5;
		double whole =
			floor((WHOLE_FIRST + 2 + room * (0.5 + spread * i / ANCHOR_TRIES)) * scale -
		              window.low);
		double anchor = floor((window.low + whole) / scale) + 1;

		if (anchor * scale - whole < window.high && anchor > WHOLE_FIRST &&
		    anchor < WHOLE_FIRST + room)
			return (struct qp_line){ true,
				                 WHOLE_FIRST_BITS +
				                         (uint32_t)(anchor - WHOLE_FIRST) -
				                         (uint32_t)first,
				                 scale, (float)(WHOLE_MIDDLE - whole) };
	}
	return (struct qp_line){ 0 };
}

static struct qp_line propose(const struct search *search, float scale)
{
	const struct qp_staircase *s = search->staircase;

	if (search->method == QP_BY_SIGNED_FLOAT)
		return propose_signed(search, scale);
	if (search->count)
		return propose_bits(search, scale);
	return (struct qp_line){ true, WHOLE_FIRST_BITS - (uint32_t)s->low, 0,
		                 (float)(WHOLE_MIDDLE + reference(s, s->low) - INT8_MIN) };
}

struct qp_line qp_prove_line(const struct qp_staircase *s, enum qp_method method)
{
	struct search search = { s, method, ldexp(s->rescale.multiplier, s->rescale.exponent - 31),
		                 .count = 0 };

	/* A sum that can wrap is not monotone, and neither are bits that pass a float's sign. */
	if (s->low < INT32_MIN || s->high > INT32_MAX || s->high - s->low > INT32_MAX)
		return (struct qp_line){ 0 };
	for (int32_t value = reference(s, s->low) + 1, last = reference(s, s->high); value <= last;
	     value++)
		search.steps[search.count++] = (struct step){ find_step(&search, value), value };

	float up = (float)search.scale, down = up;

	for (int i = 0; i < SCALE_TRIES; i++) {
		struct qp_line line = propose(&search, i % 2 ? up : down);

		if (line.proved && agrees(&search, &line))
			return line;
		if (i % 2)
			down = nextafterf(down, 0);
		else
			up = nextafterf(up, INFINITY);
	}
	return (struct qp_line){ 0 };
}
