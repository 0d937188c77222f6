/* Finds floats that follow one channel's staircase. kernels/tuned/output.h is what they run on. */
#include <math.h>
#include <string.h>

#include "plugin/kernels/plain/fixed_point.h"
#include "plugin/pack/fused/proof/proof.h"

/* Floats from 2^23 to 2^24 are the whole numbers, and their bits count up with them. */
#define WHOLE_FIRST 0x1p23
#define WHOLE_FIRST_BITS 0x4b000000
/* The one of those whose low 16 bits are zero and that lies furthest from both ends. */
#define WHOLE_MIDDLE 0x1.8p23

#define SCALE_TRIES 9
#define ANCHOR_TRIES 20000

/* From sum `at` up, the byte is at least `value`. */
struct rise {
	int64_t at;
	int32_t value;
};

struct fit_search {
	const struct qp_staircase *staircase;
	enum qp_method method;
	double scale;
	struct rise rises[QP_BYTE_VALUES];
	int count;
	/* If not NULL, this rise has been moved up by one, and the sum that it left is an
	 * exception. */
	struct rise *moved;
};

/* The offsets strictly between these follow every rise. */
struct offset_range {
	double low, high;
	/* The rise that sets `low`. */
	int tightest;
};

static int32_t reference(const struct qp_staircase *s, int64_t sum)
{
	return qp_requantize((int32_t)sum, s->rescale, s->out);
}

/* The first sum that gives at least `value`, which the lowest does not and the highest does. */
static int64_t find_rise(const struct fit_search *search, int32_t value)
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

/* What QP_BY_FLOAT_BITS gives before it saturates, or NaN where its bits are not in order. */
static double bits_result(const struct qp_float_fit *fit, int64_t sum)
{
	uint32_t bits = (uint32_t)sum + fit->bias;
	float x;

	memcpy(&x, &bits, sizeof(x));
	float y = fmaf(x, fit->multiplier, fit->offset);

	return isnormal(x) && x > 0 && isnormal(y) && y > 0 ? y - WHOLE_MIDDLE : NAN;
}

/* What the kernel computes. INT32_MIN stands for a sum at which the method stops being monotone. */
static int32_t predict(const struct fit_search *search, const struct qp_float_fit *fit, int64_t sum)
{
	const struct qp_range *out = &search->staircase->out;

	if (search->method == QP_BY_SIGNED_FLOAT) {
		float y = fmaf((float)sum, fit->multiplier, sum < 0 ? -fit->offset : fit->offset);

		return fabsf(y) < 0x1p31f ? qp_clamp((int64_t)y + out->zero, out->min, out->max)
		                          : INT32_MIN;
	}
	double y = bits_result(fit, sum);

	return isnan(y) ? INT32_MIN : (int32_t)fmin(fmax(y + INT8_MIN, out->min), out->max);
}

static bool agrees_at(const struct fit_search *search, const struct qp_float_fit *fit, int64_t sum)
{
	bool left_behind = search->moved && sum == search->moved->at - 1;

	return predict(search, fit, sum) == reference(search->staircase, sum - left_behind);
}

/* This is the proof. All else in this file only proposes. */
static bool agrees(const struct fit_search *search, const struct qp_float_fit *fit)
{
	for (int i = 0; i < search->count; i++)
		if (!agrees_at(search, fit, search->rises[i].at - 1) ||
		    !agrees_at(search, fit, search->rises[i].at))
			return false;
	return agrees_at(search, fit, search->staircase->low) &&
	       agrees_at(search, fit, search->staircase->high);
}

/* The fit must pass `level` between x - 1 and x. */
static void narrow(struct offset_range *offsets, int rise, double scale, int64_t x, double level)
{
	double low = level - (double)x * scale;

	if (low > offsets->low) {
		offsets->low = low;
		offsets->tightest = rise;
	}
	if (low + scale < offsets->high)
		offsets->high = low + scale;
}

static struct qp_float_fit propose_signed(const struct fit_search *search, float scale)
{
	struct offset_range offsets = { 0, 1, 0 };

	for (const struct rise *rise = search->rises; rise < search->rises + search->count;
	     rise++) {
		int32_t value = rise->value - search->staircase->out.zero;
		float size = (float)(value > 0 ? value : 1 - value);

		/* What lies within half a unit in the last place below `size` rounds up to it. */
		narrow(&offsets, 0, scale, value > 0 ? rise->at : 1 - rise->at,
		       ((double)size + nextafterf(size, 0)) / 2);
	}
	return (struct qp_float_fit){ .proved = offsets.low < offsets.high,
		                      0,
		                      scale,
		                      (float)((offsets.low + offsets.high) / 2) };
}

/* Sums count from the first rise. */
static struct offset_range bits_offsets(const struct fit_search *search, float scale)
{
	struct offset_range offsets = { -INFINITY, INFINITY, 0 };

	for (int i = 0; i < search->count; i++)
		narrow(&offsets, i, scale, search->rises[i].at - search->rises[0].at,
		       search->rises[i].value - INT8_MIN - 0.5);
	return offsets;
}

/*
 * The offset has to be a whole number. Its fraction comes from where the first rise is anchored
 * among the whole floats, since the anchor times the scale adds to it.
 */
static struct qp_float_fit propose_bits(const struct fit_search *search, float scale)
{
	const int64_t first = search->rises[0].at;
	const double room = WHOLE_FIRST - 4 - (double)(search->rises[search->count - 1].at - first);
	const struct offset_range offsets = bits_offsets(search, scale);
	/* There are only room * scale whole numbers to try. */
	const double tries = room > 0 ? fmin(4 * room * scale + 1, ANCHOR_TRIES) : 0;

	/* Anchors near the middle come first: they keep far sums among the whole floats too. */
	for (int i = 0; i < tries && offsets.low < offsets.high; i++) {
		double spread = fmod(i * 0.6180339887498949, 1) - 0.5;
		double whole = floor((WHOLE_FIRST + 2 + room * (0.5 + spread * i / tries)) * scale -
		                     offsets.low);
		double anchor = floor((offsets.low + whole) / scale) + 1;

		if (anchor * scale - whole < offsets.high && anchor > WHOLE_FIRST &&
		    anchor < WHOLE_FIRST + room)
			return (struct qp_float_fit){ .proved = true,
				                      WHOLE_FIRST_BITS +
				                              (uint32_t)(anchor - WHOLE_FIRST) -
				                              (uint32_t)first,
				                      scale,
				                      (float)(WHOLE_MIDDLE - whole) };
	}
	return (struct qp_float_fit){ 0 };
}

static struct qp_float_fit propose(const struct fit_search *search, float scale)
{
	const struct qp_staircase *s = search->staircase;

	if (search->method == QP_BY_SIGNED_FLOAT)
		return propose_signed(search, scale);
	if (search->count)
		return propose_bits(search, scale);
	return (struct qp_float_fit){ .proved = true,
		                      WHOLE_FIRST_BITS - (uint32_t)s->low,
		                      0,
		                      (float)(WHOLE_MIDDLE + reference(s, s->low) - INT8_MIN) };
}

static struct qp_float_fit try_fit(struct fit_search *search, float scale)
{
	struct qp_float_fit fit = propose(search, scale);

	fit.proved = fit.proved && agrees(search, &fit);
	fit.exception = (uint32_t)search->staircase->low + fit.bias - 1;
	fit.overflows = search->method == QP_BY_FLOAT_BITS &&
	                (bits_result(&fit, search->staircase->low) < INT16_MIN ||
	                 bits_result(&fit, search->staircase->high) > INT16_MAX);
	return fit;
}

/* Where no fit follows every rise, one usually follows all but the tightest. */
static struct qp_float_fit try_exception(struct fit_search *search, float scale)
{
	const struct qp_staircase *s = search->staircase;
	struct rise *rise = &search->rises[bits_offsets(search, scale).tightest];

	if (rise->at == s->high || reference(s, rise->at + 1) != rise->value ||
	    reference(s, rise->at - 1) != rise->value - 1)
		return (struct qp_float_fit){ 0 };
	search->moved = rise;
	rise->at++;
	struct qp_float_fit fit = try_fit(search, scale);

	rise->at--;
	fit.exception = (uint32_t)rise->at + fit.bias;
	fit.excepts = true;
	return fit;
}

/* Tries the floats around the true scale, nearest first. */
static struct qp_float_fit try_scales(struct fit_search *search,
                                      struct qp_float_fit (*attempt)(struct fit_search *, float))
{
	float up = (float)search->scale, down = up;
	struct qp_float_fit fit = attempt(search, up);

	for (int i = 1; i < SCALE_TRIES && !fit.proved; i++) {
		if (i % 2)
			up = nextafterf(up, INFINITY);
		else
			down = nextafterf(down, 0);
		fit = attempt(search, i % 2 ? up : down);
	}
	return fit;
}

struct qp_float_fit qp_prove_float_fit(const struct qp_staircase *s, enum qp_method method)
{
	struct fit_search search = { s, method,
		                     ldexp(s->rescale.multiplier, s->rescale.exponent - 31),
		                     .count = 0 };

	/* A sum that can wrap is not monotone, and neither are bits that pass a float's sign. */
	if (s->low < INT32_MIN || s->high > INT32_MAX || s->high - s->low > INT32_MAX)
		return (struct qp_float_fit){ 0 };
	for (int32_t value = reference(s, s->low) + 1, last = reference(s, s->high); value <= last;
	     value++)
		search.rises[search.count++] = (struct rise){ find_rise(&search, value), value };

	struct qp_float_fit fit = try_scales(&search, try_fit);

	return fit.proved || method != QP_BY_FLOAT_BITS || !search.count
	               ? fit
	               : try_scales(&search, try_exception);
}
