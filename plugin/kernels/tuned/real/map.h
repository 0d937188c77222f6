/* A chain of elementwise operations on float32, by itself. */
#ifndef QP_TUNED_REAL_MAP_H
#define QP_TUNED_REAL_MAP_H

#include "plugin/kernels/tuned/real/chain.h"
#include "plugin/kernels/tuned/real/curves.h"

struct qp_tuned_real_map {
	/* What the first input passes through before the chain. */
	enum qp_real_curve curve;
	struct qp_chain chain;
};

#define QP_TUNED_REAL_MAP_FIELDS(FIELD, TABLE) FIELD(curve) QP_CHAIN_FIELDS(FIELD)

#ifdef VEC_BYTES

QP_INLINE void qp_real_map_run(const struct qp_tuned_real_map *map, struct qp_runs_at at,
                               struct qp_share vectors)
{
	const struct qp_chain *p = &map->chain;
	const int bytes = qp_min(p->run_bytes, VEC_BYTES);
	const int count =
		map->curve ? qp_min(qp_divide_up(p->run_bytes, VEC_BYTES), QP_CURVE_VECTORS) : 1;

	QP_ROLLED
	for (int32_t v = vectors.first; v < vectors.end; v += count) {
		int32_t offsets[QP_CURVE_VECTORS];
		vec_f32 x[QP_CURVE_VECTORS];

		QP_UNROLL
		for (int i = 0; i < count; i++) {
			offsets[i] = qp_piece_start(qp_min(v + i, vectors.end - 1), VEC_BYTES,
			                            p->run_bytes);
			x[i] = qp_chain_load(p, &at, 0, offsets[i], bytes);
		}
		qp_curve_reals(map->curve, x, count);
		QP_UNROLL
		for (int i = 0; i < count; i++)
			qp_chain_store(p, &at, offsets[i], bytes, x[i]);
	}
}

/* Threads share the rows or, if there is only one, the columns, or else the run. */
QP_INLINE void qp_tuned_real_map(const struct qp_tuned_real_map *map, const struct qp_operands *at)
{
	const struct qp_chain *p = &map->chain;
	const int32_t height = p->counts[QP_ROWS];
	struct qp_share rows = { 0, p->counts[QP_IMAGES] * height },
			columns = { 0, p->counts[QP_COLUMNS] },
			vectors = { 0, qp_divide_up(p->run_bytes, VEC_BYTES) };

	if (rows.end > 1)
		rows = qp_share(at, rows.end);
	else if (columns.end > 1)
		columns = qp_share(at, columns.end);
	else
		vectors = qp_share(at, vectors.end);
	QP_ROLLED
	for (int32_t y = rows.first; y < rows.end; y++) {
		QP_ROLLED
		for (int32_t x = columns.first; x < columns.end; x++)
			qp_real_map_run(map, qp_grid_place(p, at, y / height, y % height, x),
			                vectors);
	}
}

#endif
#endif
