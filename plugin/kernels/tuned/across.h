/* Working across a vector: turning rows into columns, and folding a vector into one value. */
#ifndef QP_TUNED_ACROSS_H
#define QP_TUNED_ACROSS_H

#include "plugin/kernels/tuned/output.h"

#define QP_LANES (VEC_BYTES / VEC_LANE_BYTES)

/* Up to a vector of rows, and up to a lane of their bytes. */
struct qp_strip {
	int32_t rows, bytes, pitch;
};

/* In each lane, byte j of vector i changes places with byte i of vector j. */
QP_INLINE void qp_transpose_lanes(vec x[VEC_LANE_BYTES])
{
	const int half = VEC_LANE_BYTES / 2;

	QP_UNROLL
	for (int round = 0; round < 4; round++) {
		vec zipped[VEC_LANE_BYTES];

		QP_UNROLL
		for (int i = 0; i < VEC_LANE_BYTES; i++)
			zipped[i] = vec_zip_bytes(x[i / 2], x[half + i / 2], i % 2);
		QP_UNROLL
		for (int i = 0; i < VEC_LANE_BYTES; i++)
			x[i] = zipped[i];
	}
}

/* Byte r of columns[c] becomes byte c of row r. Columns past the strip's hold anything. */
QP_INLINE void qp_load_columns(struct qp_strip strip, const uint8_t *from,
                               vec columns[VEC_LANE_BYTES])
{
	QP_UNROLL
	for (int i = 0; i < VEC_LANE_BYTES; i++) {
		vec_lane lanes[QP_LANES] = { 0 };

		QP_UNROLL
		for (int lane = 0; lane < QP_LANES; lane++) {
			const int row = lane * VEC_LANE_BYTES + i;
			/* A whole lane is sooner loaded, where the strip reaches that far. */
			const int64_t reach =
				(int64_t)(strip.rows - 1 - row) * strip.pitch + strip.bytes;

			if (row < strip.rows)
				__builtin_memcpy(&lanes[lane], from + row * strip.pitch,
				                 reach >= VEC_LANE_BYTES ? VEC_LANE_BYTES
				                                         : strip.bytes);
		}
		columns[i] = vec_join_lanes(lanes);
	}
	qp_transpose_lanes(columns);
}

/* The reverse, which spoils `columns`. */
QP_INLINE void qp_store_columns(struct qp_strip strip, uint8_t *to, vec columns[VEC_LANE_BYTES])
{
	qp_transpose_lanes(columns);
	QP_UNROLL
	for (int row = 0; row < strip.rows; row++) {
		const vec_lane lane =
			vec_take_lane(columns[row % VEC_LANE_BYTES], row / VEC_LANE_BYTES);

		__builtin_memcpy(to + row * strip.pitch, &lane, strip.bytes);
	}
}

/* In every word. */
QP_INLINE vec qp_sum_across(vec x)
{
	QP_UNROLL
	for (int bit = 0; bit < __builtin_ctz(VEC_WORDS); bit++)
		x = vec_add(x, vec_swap_words(x, 1 << bit));
	return x;
}

/* Of activations, in every byte. */
QP_INLINE vec qp_largest_across(vec x)
{
	QP_UNROLL
	for (int bit = 0; bit < __builtin_ctz(VEC_WORDS); bit++)
		x = vec_max_bytes(x, vec_swap_words(x, 1 << bit));
	x = vec_max_bytes(x, (vec)((vec_u32)x << 16 | (vec_u32)x >> 16));
	return vec_max_bytes(x, (vec)((vec_u16)x << 8 | (vec_u16)x >> 8));
}

/* A mask of the bytes in the last piece of a run that no earlier piece has. */
QP_INLINE vec qp_last_piece_mask(int32_t size, int32_t total)
{
	const uint8_t end = (uint8_t)qp_min(size, total);
	const uint8_t fresh = (uint8_t)((total - 1) % size + 1);

	return (vec)(VEC_BYTE_NUMBERS < end) & (vec)(VEC_BYTE_NUMBERS >= (uint8_t)(end - fresh));
}

#endif
