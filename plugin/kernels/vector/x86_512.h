/* What the x86-64 paths with AVX-512 VNNI share. */
#ifndef QP_VECTOR_X86_512_H
#define QP_VECTOR_X86_512_H

#define VEC_BYTES 64
#define VEC_REGISTER __m512i
#define VEC_INTRINSIC(name) _mm512_##name
#define VEC_DOT_INSTRUCTION "vpdpbusd"
#define VEC_DOT_HALVES_INSTRUCTION "vpdpwssd"

#include "plugin/kernels/vector/x86.h"

#define vec_any_zero(x) (_mm512_testn_epi32_mask((__m512i)(x), (__m512i)(x)) != 0)

QP_INLINE vec vec_permute_halves(vec a, vec b, vec_u16 index)
{
	return (vec)_mm512_permutex2var_epi16((__m512i)a, (__m512i)index, (__m512i)b);
}

/* Any of the bytes of two vectors, or of one. Without VBMI, each comes with its neighbour. */
#ifndef vec_permute_bytes
QP_INLINE vec vec_choose_bytes(vec even, vec odd, vec_u16 index)
{
	return (vec)_mm512_mask_blend_epi8(UINT64_C(0xaaaaaaaaaaaaaaaa),
	                                   (__m512i)((vec_u16)even >> (index << 3 & 8)),
	                                   (__m512i)((vec_u16)odd << (~index >> 5 & 8)));
}

QP_INLINE vec vec_permute_bytes(vec a, vec b, vec_u8 index)
{
	const vec_u16 pairs = (vec_u16)index;

	return vec_choose_bytes(vec_permute_halves(a, b, pairs >> 1),
	                        vec_permute_halves(a, b, pairs >> 9), pairs);
}

QP_INLINE vec vec_shuffle_bytes(vec x, vec_u8 index)
{
	const vec_u16 pairs = (vec_u16)index;

	return vec_choose_bytes(VEC_BINARY(permutexvar_epi16, pairs >> 1, x),
	                        VEC_BINARY(permutexvar_epi16, pairs >> 9, x), pairs);
}
#endif

/* A load after a masked store waits for it, so sizes that have a plain move use that. */
#define vec_load_part vec_load_part
QP_INLINE vec vec_load_part(const uint8_t *from, int bytes)
{
	if (bytes == VEC_BYTES)
		return vec_load(from);
	if (bytes == 32)
		return (vec)_mm512_castsi256_si512(_mm256_loadu_si256((const __m256i *)from));
	if (bytes == 16)
		return (vec)_mm512_castsi128_si512(_mm_loadu_si128((const __m128i *)from));
	return (vec)_mm512_maskz_loadu_epi8((UINT64_C(1) << bytes) - 1, from);
}

QP_INLINE void vec_store_part(uint8_t *to, vec x, int bytes)
{
	if (bytes == VEC_BYTES)
		vec_store(to, x);
	else if (bytes == 32)
		_mm256_storeu_si256((__m256i *)to, _mm512_castsi512_si256((__m512i)x));
	else if (bytes == 16)
		_mm_storeu_si128((__m128i *)to, _mm512_castsi512_si128((__m512i)x));
	else if (bytes == 8)
		_mm_storel_epi64((__m128i *)to, _mm512_castsi512_si128((__m512i)x));
	else
		_mm512_mask_storeu_epi8(to, (UINT64_C(1) << bytes) - 1, (__m512i)x);
}

#define vec_load_joined vec_load_joined
QP_INLINE vec vec_load_joined(const uint8_t *first, const uint8_t *second, int kept)
{
	return (vec)_mm512_mask_blend_epi8(UINT64_MAX >> (VEC_BYTES - kept),
	                                   (__m512i)vec_load(second), (__m512i)vec_load(first));
}

#define vec_load_widened(from)                                                                     \
	((vec)_mm512_cvtepu8_epi16(_mm256_loadu_si256((const __m256i *)(from))))
#define vec_widen_halves(x) ((vec)_mm512_cvtepi16_epi32((__m256i)(x)))

#define vec_all(mask) (_mm512_movepi32_mask((__m512i)(mask)) == 0xffff)
#define vec_lookup_sixteen(table, x) _mm512_permutexvar_ps((__m512i)(x), _mm512_loadu_ps(table))
#define vec_to_doubles(x, high)                                                                    \
	_mm512_cvtps_pd((high) ? _mm512_extractf32x8_ps(x, 1) : _mm512_castps512_ps256(x))
#define vec_from_doubles(low, high)                                                                \
	_mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)), _mm512_cvtpd_ps(high), 1)

#define vec_low_halves vec_low_halves
QP_INLINE vec vec_low_halves(vec a, vec b)
{
	const vec_u16 at = (vec_u16)(VEC_WORD_NUMBERS * 0x20002 + 0x10000);

	return vec_permute_halves(a, b, (at & 0x18) + (at & 3) * 2 + (at & 4) * 8);
}

/* With few channels, a depthwise layer gathers its taps instead. */
#define vec_even_runs(a, b, run_bytes) vec_unavailable(a, b, b)

#define vec_compact vec_compact
QP_INLINE vec vec_compact(vec x, int lane_bytes, int pixel_bytes)
{
	const uint8_t kept = (uint8_t)lane_bytes;
	const vec_u8 pixel = VEC_BYTE_NUMBERS / (uint8_t)pixel_bytes,
		     at = VEC_BYTE_NUMBERS % (uint8_t)pixel_bytes;
	const vec_u8 index = at / kept * VEC_LANE_BYTES + pixel * kept + at % kept;

	if (lane_bytes % 4 == 0 && pixel_bytes % 4 == 0)
		return VEC_BINARY(permutexvar_epi32, (vec)index >> 2, x);
	return vec_shuffle_bytes(x, index);
}

#define vec_load_words vec_load_words
QP_INLINE vec vec_load_words(const uint8_t *from, int words)
{
	uint64_t pair;
	int32_t word;

	if (words == 1) {
		__builtin_memcpy(&word, from, sizeof(word));
		return vec_splat(word);
	}
	if (words == 4)
		return (vec)_mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *)from));
	__builtin_memcpy(&pair, from, sizeof(pair));
	return (vec)((vec_u64){ 0 } + pair);
}

#define vec_pick_bytes vec_pick_bytes
QP_INLINE vec vec_pick_bytes(vec a, vec b, vec index, bool from_both)
{
	return from_both ? vec_permute_bytes(a, b, (vec_u8)index)
	                 : vec_shuffle_bytes(a, (vec_u8)index);
}

QP_INLINE vec vec_transpose_lanes(vec x)
{
	vec_u8 at = VEC_BYTE_NUMBERS;

	return VEC_BINARY(shuffle_epi8, x, (at & 3) * 4 + (at & 12) / 4);
}

QP_INLINE vec vec_add_pairs(vec a, vec b)
{
	return vec_add((vec)_mm512_shuffle_ps((__m512)a, (__m512)b, 0x88),
	               (vec)_mm512_shuffle_ps((__m512)a, (__m512)b, 0xdd));
}

#define vec_lookup vec_lookup
QP_INLINE vec vec_lookup(const uint8_t *table, vec x)
{
	vec low = vec_permute_bytes(vec_load(table), vec_load(table + 64), (vec_u8)x);
	vec high = vec_permute_bytes(vec_load(table + 128), vec_load(table + 192), (vec_u8)x);

	return (vec)_mm512_mask_blend_epi8(_mm512_movepi8_mask((__m512i)x), (__m512i)low,
	                                   (__m512i)high);
}

/* Permutations, since a gather takes several times as long on AMD's CPUs. */
#define vec_lookup_words vec_lookup_words
QP_INLINE vec vec_lookup_words(const uint8_t *table, vec x)
{
	__m512i found[8];

	QP_UNROLL
	for (int i = 0; i < 8; i++)
		found[i] = _mm512_permutex2var_epi32((__m512i)vec_load(table + 128 * i), (__m512i)x,
		                                     (__m512i)vec_load(table + 128 * i + 64));
	QP_UNROLL
	for (int i = 0; i < 7; i++) {
		const int half = i < 4 ? 4 : i < 6 ? 2 : 1, low = i % half;

		found[low] = _mm512_mask_blend_epi32(
			_mm512_test_epi32_mask((__m512i)x, (__m512i)vec_splat(32 * half)),
			found[low], found[low + half]);
	}
	return (vec)found[0];
}

#define vec_join_lanes vec_join_lanes
QP_INLINE vec vec_join_lanes(const vec_lane *lanes)
{
	__m512i x = _mm512_broadcast_i32x4((__m128i)lanes[0]);

	QP_UNROLL
	for (int i = 1; i < 4; i++)
		x = _mm512_mask_broadcast_i32x4(x, (__mmask16)(0xf << 4 * i), (__m128i)lanes[i]);
	return (vec)x;
}

QP_INLINE vec_lane vec_take_lane(vec x, int lane)
{
	return (vec_lane)(lane == 0   ? _mm512_castsi512_si128((__m512i)x)
	                  : lane == 1 ? _mm512_extracti32x4_epi32((__m512i)x, 1)
	                  : lane == 2 ? _mm512_extracti32x4_epi32((__m512i)x, 2)
	                              : _mm512_extracti32x4_epi32((__m512i)x, 3));
}

#define vec_order_words vec_order_words
QP_INLINE vec vec_order_words(vec x, bool back)
{
	vec at = VEC_WORD_NUMBERS;

	(void)back; /* Four by four: its own inverse. */
	return VEC_BINARY(permutexvar_epi32, at % 4 * 4 + at / 4, x);
}

#include "plugin/kernels/vector/defaults.h"

#endif
