/*
 * A Hann window, a real FFT of 512 points in 16 bits, and triangular mel filters. Every rounding
 * and wrap is that of TFLite Micro and its KISS FFT. Each lane of a vector holds another frame, so
 * the order of operations within a frame stays as it is there.
 */
#include "loader/media/sound/spectrum.h"

#include <math.h>
#include <pthread.h>

/* Vectors are passed only to functions that are inlined. */
#pragma GCC diagnostic ignored "-Wpsabi"
#define INLINE static inline __attribute__((always_inline))

enum {
	POINTS = 256, /* complex ones: each is two values of sound */
	WINDOW_BITS = 12,
	WEIGHT_ONE = 1 << 12,
	BANDS = QPLUG_SOUND_CHANNELS + 1, /* between the filters' peaks */
};

#define LOWEST_HZ 125.0
#define HIGHEST_HZ 7500.0
#define BIN_HZ (0.5 * QPLUG_SOUND_RATE / POINTS)
#define FIRST_BIN ((int)(1.5 + LOWEST_HZ / BIN_HZ))

typedef int32_t lanes __attribute__((vector_size(4 * QP_FRAMES_AT_ONCE)));
typedef uint32_t lane_bits __attribute__((vector_size(4 * QP_FRAMES_AT_ONCE)));

struct point {
	lanes re, im;
};

struct twiddle {
	int32_t re, im;
};

struct spectrum_weights {
	int32_t window[QP_FRAME_LENGTH];
	/* A bin's share in the filter that falls across its band, and in the one that rises. */
	double falling[POINTS], rising[POINTS];
};

static struct spectrum_tables {
	struct twiddle turns[POINTS], splits[POINTS / 2 + 1];
	int band_ends[BANDS];
	struct spectrum_weights micro, signal;
} tables;

static struct twiddle twiddle_at(double phase)
{
	return (struct twiddle){ (int32_t)floor(0.5 + INT16_MAX * cos(phase)),
		                 (int32_t)floor(0.5 + INT16_MAX * sin(phase)) };
}

static double mel_of(double hz)
{
	return 1127 * log1p(hz / 700);
}

static void make_filters(void)
{
	const double lowest = mel_of(LOWEST_HZ), spacing = (mel_of(HIGHEST_HZ) - lowest) / BANDS;

	for (int band = 0, bin = FIRST_BIN; band < BANDS; band++) {
		const double end = lowest + spacing * (band + 1);

		for (; bin * BIN_HZ < HIGHEST_HZ && mel_of(bin * BIN_HZ) <= end; bin++) {
			const double share = (end - mel_of(bin * BIN_HZ)) / spacing * WEIGHT_ONE;

			tables.micro.falling[bin] = round(share);
			tables.micro.rising[bin] = round(WEIGHT_ONE - share);
			tables.signal.falling[bin] = floor(share);
			tables.signal.rising[bin] = floor(WEIGHT_ONE - share);
		}
		tables.band_ends[band] = bin;
	}
}

/*
 * The library works its weights out in floats, which tips these near halves the other way. Floats
 * here would make the features depend on the compiler and the C library.
 */
static void tip_halves(struct spectrum_weights *micro)
{
	static const int bins[] = { 149, 221 };

	micro->window[17]++;
	for (size_t i = 0; i < sizeof bins / sizeof *bins; i++) {
		micro->falling[bins[i]]++;
		micro->rising[bins[i]]--;
	}
}

static void make_tables(void)
{
	for (int i = 0; i < QP_FRAME_LENGTH; i++) {
		const double hann = 0.5 - 0.5 * cos(2 * M_PI * (i + 0.5) / QP_FRAME_LENGTH);

		tables.micro.window[i] = (int32_t)lround(hann * (1 << WINDOW_BITS));
		tables.signal.window[i] = tables.micro.window[i];
	}
	for (int i = 0; i < POINTS; i++)
		tables.turns[i] = twiddle_at(-2 * M_PI * i / POINTS);
	for (int i = 0; i <= POINTS / 2; i++)
		tables.splits[i] = twiddle_at(-M_PI * ((double)i / POINTS + 0.5));
	make_filters();
	tip_halves(&tables.micro);
}

/* Sums are left to grow past 16 bits, and are wrapped before they are multiplied. */
#define WRAP(x) ((lanes)((lane_bits)(x) << 16) >> 16)
#define ROUND(product) (((product) + (1 << 14)) >> 15)

INLINE struct point divide(const struct point *x, int32_t by)
{
	return (struct point){ ROUND(WRAP(x->re) * (INT16_MAX / by)),
		               ROUND(WRAP(x->im) * (INT16_MAX / by)) };
}

INLINE void rotate(struct point *x, struct twiddle by)
{
	*x = (struct point){ ROUND(x->re * by.re - x->im * by.im),
		             ROUND(x->re * by.im + x->im * by.re) };
}

/* Where the FFT wants point i: at the number with its four base-4 digits reversed. */
INLINE size_t place_of(size_t i)
{
	return (i & 3) << 6 | (i & 12) << 2 | (i >> 2 & 12) | i >> 6;
}

/* In the signal operators -32768 wraps the peak so far, so what came before it is forgotten. */
static int32_t forgetful_peak(const struct point *points, size_t lane)
{
	int16_t peak = 0;

	for (size_t i = 0; i < QP_FRAME_LENGTH; i++) {
		const struct point *point = &points[place_of(i / 2)];
		const int32_t value = i % 2 ? point->im[lane] : point->re[lane];

		if (value > peak || -value > peak)
			peak = (int16_t)(value > peak ? value : -value);
	}
	return peak ? peak : INT16_MAX; /* With no peak, they shift nothing. */
}

/* Windows each frame, and shifts it as far left as its peak allows. */
INLINE void load_frames(const struct spectrum_weights *weights, const int16_t *pcm, size_t step,
                        struct point *points, lanes *shifts)
{
	lanes peaks = { 0 }, gains = { 0 };

	for (size_t i = 0; i < QP_FRAME_LENGTH / 2; i++) {
		lanes pairs = { 0 };

#pragma GCC unroll 8
		for (size_t lane = 0; lane < QP_FRAMES_AT_ONCE; lane++) {
			int32_t pair;

			memcpy(&pair, pcm + lane * step + 2 * i, sizeof pair);
			pairs[lane] = pair;
		}

		const lanes re = WRAP(pairs) * weights->window[2 * i] >> WINDOW_BITS;
		const lanes im = (pairs >> 16) * weights->window[2 * i + 1] >> WINDOW_BITS;

		/* Only the peak's top bit matters. In the library, -32768 is no peak. */
		peaks |= ((re ^ re >> 31) - (re >> 31)) | ((im ^ im >> 31) - (im >> 31));
		points[place_of(i)] = (struct point){ re, im };
	}
	for (size_t lane = 0; lane < QP_FRAMES_AT_ONCE; lane++) {
		if (weights == &tables.signal && peaks[lane] > INT16_MAX)
			peaks[lane] = forgetful_peak(points, lane);
		(*shifts)[lane] = __builtin_clz((unsigned)(peaks[lane] & INT16_MAX) << 1 | 1) - 16;
		gains[lane] = 1 << (*shifts)[lane];
	}
	for (size_t i = QP_FRAME_LENGTH / 2; i < POINTS; i++)
		points[place_of(i)] = (struct point){ 0 };
	for (size_t i = 0; i < POINTS; i++) {
		points[i].re *= gains;
		points[i].im *= gains;
	}
}

INLINE void butterfly(struct point *x, size_t span, size_t turn)
{
	const struct point a = divide(x, 4);
	struct point b = divide(x + span, 4), c = divide(x + 2 * span, 4);
	struct point d = divide(x + 3 * span, 4);

	rotate(&b, tables.turns[turn]);
	rotate(&c, tables.turns[2 * turn]);
	rotate(&d, tables.turns[3 * turn]);

	const struct point even = { a.re + c.re, a.im + c.im }, odd = { b.re + d.re, b.im + d.im };
	const struct point near = { a.re - c.re, a.im - c.im }, far = { b.re - d.re, b.im - d.im };

	x[0] = (struct point){ even.re + odd.re, even.im + odd.im };
	x[span] = (struct point){ near.re + far.im, near.im - far.re };
	x[2 * span] = (struct point){ even.re - odd.re, even.im - odd.im };
	x[3 * span] = (struct point){ near.re - far.im, near.im + far.re };
}

INLINE void store_energy(lanes *energy, const struct point *doubled)
{
	const lanes re = doubled->re >> 1, im = doubled->im >> 1;

	*energy = re * re + im * im;
}

/* Untangles the real signal's spectrum from that of its even and odd values. Bin 0 is not set. */
INLINE void find_energies(const struct point *points, lanes *energies)
{
	for (size_t i = 1; i <= POINTS / 2; i++) {
		const struct point mirror = { points[POINTS - i].re, -points[POINTS - i].im };
		const struct point low = divide(&points[i], 2), high = divide(&mirror, 2);
		const struct point even = { low.re + high.re, low.im + high.im };
		struct point odd = { low.re - high.re, low.im - high.im };

		rotate(&odd, tables.splits[i]);
		odd = (struct point){ WRAP(odd.re), WRAP(odd.im) };
		store_energy(&energies[i], &(struct point){ even.re + odd.re, even.im + odd.im });
		store_energy(&energies[POINTS - i],
		             &(struct point){ even.re - odd.re, odd.im - even.im });
	}
}

/* The device's root is rounded to nearest, but stays within 16 bits if the sum is within 32. */
INLINE uint32_t root_of(double sum)
{
	const uint32_t root = (uint32_t)(int32_t)(sqrt(sum) + 0.5); /* NOLINT(*-roundings) */

	return root - (root == 1 << 16 && sum < 0x1p32);
}

/* The sums stay below 2^48, so doubles hold them exactly. */
INLINE void apply_filters(const struct spectrum_weights *weights, const lanes *energies,
                          const lanes *shifts, uint32_t loudness[][QPLUG_SOUND_CHANNELS])
{
	double sums[QP_FRAMES_AT_ONCE] = { 0 };

	for (int band = 0, bin = FIRST_BIN; band < BANDS; band++) {
		double next[QP_FRAMES_AT_ONCE] = { 0 };

		for (; bin < tables.band_ends[band]; bin++) {
			for (size_t lane = 0; lane < QP_FRAMES_AT_ONCE; lane++) {
				sums[lane] += weights->falling[bin] * energies[bin][lane];
				next[lane] += weights->rising[bin] * energies[bin][lane];
			}
		}
		for (size_t lane = 0; band > 0 && lane < QP_FRAMES_AT_ONCE; lane++)
			loudness[lane][band - 1] = root_of(sums[lane]) >> (*shifts)[lane];
		memcpy(sums, next, sizeof sums);
	}
}

INLINE void measure(const struct spectrum_weights *weights, const int16_t *pcm, size_t step,
                    uint32_t loudness[][QPLUG_SOUND_CHANNELS])
{
	struct point points[POINTS];
	lanes energies[POINTS], shifts = { 0 };

	load_frames(weights, pcm, step, points, &shifts);
	for (size_t span = 1, turn = POINTS / 4; span < POINTS; span *= 4, turn /= 4)
		for (size_t first = 0; first < POINTS; first += 4 * span)
			for (size_t i = 0; i < span; i++)
				butterfly(points + first + i, span, i * turn);
	find_energies(points, energies);
	apply_filters(weights, energies, &shifts, loudness);
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void
measure_with_avx2(const struct spectrum_weights *weights, const int16_t *pcm, size_t step,
                  uint32_t loudness[][QPLUG_SOUND_CHANNELS])
{
	measure(weights, pcm, step, loudness);
}
#endif

void qp_measure_channels(enum qplug_front_end_kind kind, const int16_t *pcm, size_t step,
                         uint32_t loudness[][QPLUG_SOUND_CHANNELS])
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const struct spectrum_weights *weights =
		kind == QPLUG_FRONT_END_MICRO ? &tables.micro : &tables.signal;

	pthread_once(&once, make_tables);
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx2")) {
		measure_with_avx2(weights, pcm, step, loudness);
		return;
	}
#endif
	measure(weights, pcm, step, loudness);
}
