/*
 * Noise subtraction, per-channel gain control and a logarithm, in TFLite Micro's fixed point, with
 * the settings that microWakeWord and micro_speech share.
 */
#include "loader/media/sound/gain.h"

#include <math.h>
#include <pthread.h>
#include <sys/param.h>

enum {
	NOISE_BITS = 10, /* of fraction, in the estimate of the noise */
	SHARE_BITS = 14,
	EVEN_SMOOTHING = (1 << SHARE_BITS) * 25 / 1000,
	ODD_SMOOTHING = (1 << SHARE_BITS) * 60 / 1000,
	LEAST_KEPT = (1 << SHARE_BITS) * 50 / 1000,
	GAIN_BITS = 21,
	LOST_BITS = 3, /* by the FFT's scaling, less what the filters' weights add */
	RATIO_BITS = 12,
	LEVEL_BITS = 6,
	LOUDEST_LEVEL = 4096, /* from here on, a feature is 127 */
};

#define FEATURE_UNIT (10.0F / 256) /* Training divides the logarithm by 25.6. */
#define GAIN_OFFSET 80
#define GAIN_STRENGTH 0.95

static struct gain_tables {
	/* The gain is a parabola between each two powers of two. */
	struct parabola {
		int16_t start, slope, bend;
	} gains[33];
	int8_t features[LOUDEST_LEVEL + 1];
} tables;

static int bit_length(uint32_t value)
{
	return value ? 32 - __builtin_clz(value) : 0;
}

static int32_t exact_gain(uint32_t noise)
{
	const double real = (double)noise / (1 << (NOISE_BITS - LOST_BITS));
	const double gain = (1 << GAIN_BITS) * pow(real + GAIN_OFFSET, -GAIN_STRENGTH);

	return (int32_t)fmin(round(gain), INT16_MAX);
}

/* How far log2(1 + x) lies above x, at one of 128 steps from 0 to 1, in 16 bits of fraction. */
static int32_t log_excess(int32_t step)
{
	return (int32_t)lround(65536 * (log2(1 + step / 128.0) - step / 128.0));
}

/* 64 times the natural logarithm of a level, with its lost bits put back; or 0. */
static int32_t logarithm_of(uint32_t level)
{
	const uint32_t value = level << LOST_BITS;

	if (!value)
		return 0;

	const int whole = bit_length(value) - 1;
	const int32_t fraction = (int32_t)((uint64_t)value << 16 >> whole & 0xffff),
		      step = fraction >> 9;
	const int32_t rise = (log_excess(step + 1) - log_excess(step)) * (fraction & 511) >> 16;
	const int64_t binary = (whole << 16) + fraction + log_excess(step) + rise;
	const int64_t natural = (binary * lround(M_LN2 * 65536) + 32768) >> 16;

	return (int32_t)((natural * 64 + 32768) >> 16);
}

static void make_tables(void)
{
	/* An int8 input spans features from 0 to 26. */
	const int32_t full_scale = 666;

	for (uint32_t length = 0; length < 2; length++)
		tables.gains[length].start = (int16_t)exact_gain(length);
	for (int length = 2; length <= 32; length++) {
		const uint32_t low = 1U << (length - 1);
		const int32_t start = exact_gain(low), half = exact_gain(low + low / 2) - start;
		const int32_t whole = exact_gain(length < 32 ? 2 * low : UINT32_MAX) - start;

		tables.gains[length] =
			(struct parabola){ (int16_t)start, (int16_t)(4 * half - whole),
			                   (int16_t)(2 * whole - 4 * half) };
	}
	for (int32_t level = 0; level <= LOUDEST_LEVEL; level++) {
		const int32_t logarithm = logarithm_of((uint32_t)level);

		tables.features[level] =
			(int8_t)MIN((logarithm * 256 + full_scale / 2) / full_scale - 128, 127);
	}
}

static uint32_t gain_for(uint32_t noise)
{
	const int length = bit_length(noise);
	const struct parabola *gain = &tables.gains[length];
	const int32_t along = (int32_t)((uint64_t)noise << 11 >> length & 1023);
	const int32_t slope = (gain->bend * along >> 5) + gain->slope * 32;

	return (uint32_t)(int16_t)(gain->start + ((slope * along + (1 << 14)) >> 15));
}

/* Quadratic while the signal is under twice the noise, and linear from there. */
static uint32_t level_of(uint32_t ratio)
{
	const uint32_t quiet = ratio * ratio >> (2 + 2 * RATIO_BITS - LEVEL_BITS);
	const uint32_t loud = (ratio >> (RATIO_BITS - LEVEL_BITS)) - (1 << LEVEL_BITS);

	return ratio < 2 << RATIO_BITS ? quiet : loud;
}

void qp_level_channels(const uint32_t *loudness, uint32_t *noise, uint32_t *levels)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, make_tables);
	for (size_t i = 0; i < QPLUG_SOUND_CHANNELS; i++) {
		const uint64_t share = i % 2 ? ODD_SMOOTHING : EVEN_SMOOTHING;
		const uint32_t fine = loudness[i] << NOISE_BITS;
		const uint32_t background =
			(uint32_t)((fine * share + noise[i] * ((1 << SHARE_BITS) - share)) >>
		                   SHARE_BITS);
		const uint64_t above = (fine - MIN(background, fine)) >> NOISE_BITS;
		const uint64_t kept = MAX(above, (uint64_t)loudness[i] * LEAST_KEPT >> SHARE_BITS);

		noise[i] = background;
		levels[i] = level_of((uint32_t)(kept * gain_for(background) >>
		                                (GAIN_BITS - LOST_BITS - RATIO_BITS)));
	}
}

void qp_quantized_features(const uint32_t *levels, int8_t *features)
{
	for (size_t i = 0; i < QPLUG_SOUND_CHANNELS; i++)
		features[i] = tables.features[MIN(levels[i], LOUDEST_LEVEL)];
}

void qp_real_features(const uint32_t *levels, float *features)
{
	for (size_t i = 0; i < QPLUG_SOUND_CHANNELS; i++)
		features[i] = (float)logarithm_of(levels[i]) * FEATURE_UNIT;
}
