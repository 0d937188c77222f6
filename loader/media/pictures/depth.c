/* Samples of more than 8 bits become bytes. */
#include "loader/media/pictures/decoder.h"

#include <math.h>
#include <string.h>

enum {
	/* Cameras of up to 14 bits save 16, so such a file must span more than they could. */
	FLAT_LEVELS_OF_16_BITS = 64,
	FLAT_LEVELS = 16,
	/* One sample in so many, at each end, may be a dead or hot pixel. */
	OUTLIER_SHARE = 1000,
};

#define RANGE_ADVICE "say which values are black and white, with --range LOW,HIGH"

struct deep_samples {
	const uint8_t *data;
	size_t count;
	uint32_t channels;
	struct qp_depth depth;
};

struct qp_depth qp_depth_of(char kind, uint32_t bytes)
{
	if (kind == 'u' && (bytes == 1 || bytes == 2))
		return (struct qp_depth){ kind, bytes, bytes == 1 ? UINT8_MAX : UINT16_MAX };
	if ((kind == 'i' && bytes == 2) ||
	    ((kind == 'i' || kind == 'u' || kind == 'f') && bytes == 4))
		return (struct qp_depth){ kind, bytes, 0 };
	return (struct qp_depth){ 0 };
}

static double sample_at(const struct deep_samples *samples, size_t index)
{
	union {
		uint16_t u16;
		int16_t i16;
		uint32_t u32;
		int32_t i32;
		float f32;
	} stored;
	const bool is_signed = samples->depth.kind == 'i';

	if (samples->depth.bytes == 2) {
		memcpy(&stored, samples->data + index * 2, 2);
		return is_signed ? stored.i16 : stored.u16;
	}
	memcpy(&stored, samples->data + index * 4, 4);
	if (samples->depth.kind == 'f')
		return stored.f32;
	return is_signed ? (double)stored.i32 : (double)stored.u32;
}

static bool is_alpha(const struct deep_samples *samples, size_t index)
{
	return samples->channels % 2 == 0 &&
	       (index & (samples->channels - 1)) == samples->channels - 1;
}

/* A NaN, which marks a missing value, is black. */
static uint8_t level_within(struct qplug_range range, double value)
{
	double level = (value - range.low) * 255 / (range.high - range.low) + 0.5;

	return level >= 255 ? 255 : level > 0 ? (uint8_t)level : 0;
}

static uint8_t own_level(const struct qp_depth *depth, double value)
{
	if (depth->white == UINT16_MAX)
		return (uint8_t)((unsigned)value >> 8);
	return level_within((struct qplug_range){ 0, depth->white ? depth->white : 1 }, value);
}

/* Whether the samples differ by much more than their levels would show. */
static bool would_be_flat(const struct deep_samples *samples)
{
	const struct qp_depth *depth = &samples->depth;
	size_t histogram[256] = { 0 }, counted = 0;
	bool loses_detail = false;

	for (size_t i = 0; i < samples->count; i++) {
		if (is_alpha(samples, i))
			continue;

		unsigned value = (unsigned)sample_at(samples, i), level = own_level(depth, value);

		histogram[level]++;
		counted++;
		/* A picture that was widened from 8 bits, in either usual way, loses nothing. */
		loses_detail |= value != (level * depth->white + 127) / 255 &&
		                value != level * (depth->white + 1) / 256;
	}

	unsigned darkest = 0, lightest = 255;

	for (size_t passed = histogram[darkest]; passed <= counted / OUTLIER_SHARE;)
		passed += histogram[++darkest];
	for (size_t passed = histogram[lightest]; passed <= counted / OUTLIER_SHARE;)
		passed += histogram[--lightest];
	return loses_detail &&
	       lightest - darkest <
	               (depth->white == UINT16_MAX ? FLAT_LEVELS_OF_16_BITS : FLAT_LEVELS);
}

static bool check_own_range(const struct deep_samples *samples, struct qplug_error *problem)
{
	const struct qp_depth *depth = &samples->depth;
	double least = INFINITY, most = -INFINITY;

	if (depth->white && !would_be_flat(samples))
		return true;
	for (size_t i = 0; i < samples->count; i++) {
		if (!is_alpha(samples, i)) {
			least = fmin(least, sample_at(samples, i));
			most = fmax(most, sample_at(samples, i));
		}
	}
	if (!depth->white)
		return qp_refuse(problem,
		                 "the picture holds %u-bit %s from %g to %g, which have no fixed "
		                 "range; " RANGE_ADVICE,
		                 depth->bytes * 8, depth->kind == 'f' ? "floats" : "integers",
		                 least, most);
	return qp_refuse(problem,
	                 "the %d-bit picture would come out nearly flat, with values from %g to %g "
	                 "of a possible %u; " RANGE_ADVICE,
	                 ilogb(depth->white) + 1, least, most, depth->white);
}

bool qp_narrow_picture(struct qp_decoding *decoding)
{
	struct qp_raster *picture = decoding->picture;
	const struct qplug_range range = decoding->range;
	const bool has_range = range.low < range.high;
	const struct deep_samples samples = {
		.data = picture->pixels,
		.count = (size_t)picture->width * picture->height * picture->channels,
		.channels = picture->channels,
		.depth = decoding->depth,
	};

	if (samples.depth.bytes < 2)
		return true;
	if (!has_range && !check_own_range(&samples, decoding->problem))
		return false;
	for (size_t i = 0; i < samples.count; i++) {
		double value = sample_at(&samples, i);

		picture->pixels[i] = has_range && !is_alpha(&samples, i)
		                             ? level_within(range, value)
		                             : own_level(&samples.depth, value);
	}
	decoding->depth = (struct qp_depth){ 0 };
	return true;
}
