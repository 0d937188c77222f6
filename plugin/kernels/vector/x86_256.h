/* What the two 256-bit x86-64 paths share. */
#ifndef QP_VECTOR_X86_256_H
#define QP_VECTOR_X86_256_H

#define VEC_BYTES 32
#define VEC_REGISTER __m256i
#define VEC_INTRINSIC(name) _mm256_##name

#include "plugin/kernels/vector/x86.h"

#define vec_load_widened(from) ((vec)_mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)(from))))
#define vec_widen_halves(x) ((vec)_mm256_cvtepi16_epi32((__m128i)(x)))

#define vec_any_zero(x) (_mm256_movemask_epi8((__m256i)((x) == 0)) != 0)

#define vec_all(mask) (_mm256_movemask_ps((__m256)(mask)) == 0xff)

#define vec_lookup_sixteen vec_lookup_sixteen
QP_INLINE vec_f32 vec_lookup_sixteen(const float *table, vec x)
{
	return _mm256_blendv_ps(_mm256_permutevar8x32_ps(_mm256_loadu_ps(table), (__m256i)x),
	                        _mm256_permutevar8x32_ps(_mm256_loadu_ps(table + 8), (__m256i)x),
	                        (__m256)((vec_u32)x << 28));
}

#define vec_to_doubles(x, high)                                                                    \
	_mm256_cvtps_pd((high) ? _mm256_extractf128_ps(x, 1) : _mm256_castps256_ps128(x))
#define vec_from_doubles(low, high) _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low))

#define vec_low_halves vec_low_halves
QP_INLINE vec vec_low_halves(vec a, vec b)
{
	return VEC_BINARY(packus_epi32, a & 0xffff, b & 0xffff);
}

#define vec_even_runs vec_even_runs
QP_INLINE vec vec_even_runs(vec a, vec b, int run_bytes)
{
	if (run_bytes == 16)
		return (vec)_mm256_permute2x128_si256((__m256i)a, (__m256i)b, 0x20);
	return (vec)_mm256_permute4x64_epi64((__m256i)VEC_BINARY(unpacklo_epi64, a, b), 0xd8);
}

/* Both sizes are multiples of 4 here. */
#define vec_compact vec_compact
QP_INLINE vec vec_compact(vec x, int lane_bytes, int pixel_bytes)
{
	const int kept = lane_bytes / 4;
	const vec pixel = VEC_WORD_NUMBERS / (pixel_bytes / 4);
	const vec at = VEC_WORD_NUMBERS % (pixel_bytes / 4);

	return VEC_BINARY(permutevar8x32_epi32, x, at / kept * 4 + pixel * kept + at % kept);
}

/* A shuffle takes the low four bits of an index, and gives zero where its top bit is set. */
QP_INLINE vec vec_lookup_lane(const uint8_t *entries, vec x)
{
	return VEC_BINARY(shuffle_epi8,
	                  _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)entries)),
	                  x);
}

/* Each byte of `yes` where that of `x` has this bit. */
QP_INLINE vec vec_select_by_bit(vec x, int bit, vec yes, vec no)
{
	return (vec)_mm256_blendv_epi8((__m256i)no, (__m256i)yes,
	                               (__m256i)((vec_u16)x << (7 - bit)));
}

#define vec_lookup vec_lookup
QP_INLINE vec vec_lookup(const uint8_t *table, vec x)
{
	vec found[8];

	QP_UNROLL
	for (int i = 0; i < 8; i++) {
		found[i] =
			vec_lookup_lane(table + i * VEC_LANE_BYTES, x) |
			vec_lookup_lane(table + (i + 8) * VEC_LANE_BYTES, x ^ vec_splat_byte(0x80));
		if (i % 2 == 1)
			found[i] = vec_select_by_bit(x, 4, found[i], found[i - 1]);
		if (i % 4 == 3)
			found[i] = vec_select_by_bit(x, 5, found[i], found[i - 2]);
	}
	return vec_select_by_bit(x, 6, found[7], found[3]);
}

#define vec_lookup_words vec_lookup_words
QP_INLINE vec vec_lookup_words(const uint8_t *table, vec x)
{
	return (vec)_mm256_i32gather_epi32((const int *)table, (__m256i)x, 4);
}

#define vec_join_lanes vec_join_lanes
QP_INLINE vec vec_join_lanes(const vec_lane *lanes)
{
	return (vec)_mm256_set_m128i((__m128i)lanes[1], (__m128i)lanes[0]);
}

QP_INLINE vec_lane vec_take_lane(vec x, int lane)
{
	return (vec_lane)(lane ? _mm256_extracti128_si256((__m256i)x, 1)
	                       : _mm256_castsi256_si128((__m256i)x));
}

#define vec_order_words vec_order_words
QP_INLINE vec vec_order_words(vec x, bool back)
{
	const vec ordered = { 0, 4, 1, 5, 2, 6, 3, 7 }, interleaved = { 0, 2, 4, 6, 1, 3, 5, 7 };

	return VEC_BINARY(permutevar8x32_epi32, x, back ? interleaved : ordered);
}

#endif
