/* A single-shot detector's last steps, on float32: decoding boxes and suppressing overlaps. */
#ifndef QP_PLAIN_DETECT_H
#define QP_PLAIN_DETECT_H

#include "plugin/kernels/plain/real.h"

/* Inputs: rows of `width` that start with y, x, height and width; and anchors of those four. */
struct qp_decode_boxes {
	int32_t count, width;
	float y_scale, x_scale, height_scale, width_scale;
};

/* clang-format off */
#define QP_DECODE_BOXES_FIELDS(FIELD, TABLE) \
	FIELD(count) FIELD(width) FIELD(y_scale) FIELD(x_scale) FIELD(height_scale) \
	FIELD(width_scale)
/* clang-format on */

/* Inputs: decoded boxes, and for each a row of `width` scores that ends with the classes. */
struct qp_suppress {
	int32_t count, width, classes;
	/* How many boxes it keeps, and how many of a box's best classes it gives. */
	int32_t most, classes_per_box;
	/* If not 0, each class is suppressed by itself, and keeps up to so many boxes. */
	int32_t most_per_class;
	float least_score, most_overlap;
};

/* clang-format off */
#define QP_SUPPRESS_FIELDS(FIELD, TABLE) \
	FIELD(count) FIELD(width) FIELD(classes) FIELD(most) FIELD(classes_per_box) \
	FIELD(most_per_class) FIELD(least_score) FIELD(most_overlap)
/* clang-format on */

/* Its outputs. The last is room to work in, with a struct qp_candidate for each box. */
enum {
	QP_FOUND_BOXES,
	QP_FOUND_CLASSES,
	QP_FOUND_SCORES,
	QP_FOUND_COUNT,
	QP_CANDIDATES,
	QP_SUPPRESS_OUTPUTS
};

struct __attribute__((packed, may_alias)) qp_corners {
	float top, left, bottom, right;
};

struct __attribute__((packed, may_alias)) qp_candidate {
	int32_t box;
	float score;
};

static inline struct qp_cost qp_suppress_cost(const struct qp_suppress *p)
{
	const double rounds = p->most_per_class ? p->classes : 1;

	return (struct qp_cost){ .operations_per_output = rounds * p->most +
		                                          (double)p->classes * p->classes_per_box };
}

static inline void qp_plain_decode_boxes(const struct qp_decode_boxes *p, const void *in,
                                         const void *anchors, void *out)
{
	for (int32_t box = 0; box < p->count; box++) {
		for (int32_t axis = 0; axis < 2; axis++) {
			const double shift = qp_load_f32(in, box * p->width + axis);
			const double growth = qp_load_f32(in, box * p->width + axis + 2);
			const double size = qp_load_f32(anchors, 4 * box + axis + 2);
			const float centre =
				(float)(shift / (axis ? p->x_scale : p->y_scale) * size +
			                qp_load_f32(anchors, 4 * box + axis));
			const float half =
				(float)(0.5 *
			                qp_exp(growth / (axis ? p->width_scale : p->height_scale)) *
			                size);

			qp_store_real(out, 4 * box + axis, centre - half);
			qp_store_real(out, 4 * box + axis + 2, centre + half);
		}
	}
}

static inline float qp_shared_length(float start, float end, float other_start, float other_end)
{
	const float length =
		(other_end < end ? other_end : end) - (start < other_start ? other_start : start);

	return length < 0 ? 0 : length;
}

/* Intersection over union. */
static inline float qp_overlap(struct qp_corners a, struct qp_corners b)
{
	const float area = (a.bottom - a.top) * (a.right - a.left),
		    other = (b.bottom - b.top) * (b.right - b.left);
	const float shared = qp_shared_length(a.top, a.bottom, b.top, b.bottom) *
	                     qp_shared_length(a.left, a.right, b.left, b.right);

	return area <= 0 || other <= 0 ? 0 : shared / (area + other - shared);
}

/* Takes out the first of the best candidates, and those that overlap it. The rest stay in order. */
static inline struct qp_candidate qp_take_best(const struct qp_suppress *p,
                                               const struct qp_corners *boxes,
                                               struct qp_candidate *candidates, int32_t *count)
{
	struct qp_candidate best = candidates[0];
	int32_t left = 0;

	for (int32_t i = 1; i < *count; i++)
		if (candidates[i].score > best.score)
			best = candidates[i];
	for (int32_t i = 0; i < *count; i++)
		if (candidates[i].box != best.box &&
		    !(qp_overlap(boxes[best.box], boxes[candidates[i].box]) > p->most_overlap))
			candidates[left++] = candidates[i];
	*count = left;
	return best;
}

static inline float qp_class_score(const struct qp_suppress *p, const void *scores, int32_t box,
                                   int32_t label)
{
	return qp_load_f32(scores, (box + 1) * p->width - p->classes + label);
}

/* The box's best class after `previous`, or its very best if that is -1. Lower classes win ties. */
static inline int32_t qp_next_class(const struct qp_suppress *p, const void *scores, int32_t box,
                                    int32_t previous)
{
	const float ceiling = previous < 0 ? QP_INFINITY : qp_class_score(p, scores, box, previous);
	float record = -QP_INFINITY;
	int32_t best = 0;

	for (int32_t label = 0; label < p->classes; label++) {
		const float score = qp_class_score(p, scores, box, label);

		if (score > record && (score < ceiling || (score == ceiling && label > previous))) {
			record = score;
			best = label;
		}
	}
	return best;
}

static inline void qp_report_box(void *const *out, int32_t place, struct qp_corners box,
                                 float label, float score)
{
	((struct qp_corners *)out[QP_FOUND_BOXES])[place] = box;
	qp_store_f32(out[QP_FOUND_CLASSES], place, label);
	qp_store_real(out[QP_FOUND_SCORES], place, score);
}

/* Each box competes with the score of its best class. */
static inline int32_t qp_suppress_together(const struct qp_suppress *p,
                                           const struct qp_corners *boxes, const void *scores,
                                           void *const *out)
{
	struct qp_candidate *candidates = out[QP_CANDIDATES];
	int32_t count = 0, found = 0;

	for (int32_t box = 0; box < p->count; box++) {
		const float score =
			qp_class_score(p, scores, box, qp_next_class(p, scores, box, -1));

		if (score >= p->least_score)
			candidates[count++] = (struct qp_candidate){ box, score };
	}
	for (; count && found < p->most; found++) {
		const int32_t box = qp_take_best(p, boxes, candidates, &count).box;

		for (int32_t i = 0, label = -1; i < p->classes_per_box && i < p->classes; i++) {
			label = qp_next_class(p, scores, box, label);
			qp_report_box(out, found * p->classes_per_box + i, boxes[box], (float)label,
			              qp_class_score(p, scores, box, label));
		}
	}
	return found;
}

/* Whether a score belongs before a place in the results, of which `found` are filled. */
static inline int qp_outscores(void *const *out, int32_t found, int32_t place, float score)
{
	return place >= found || score > qp_load_f32(out[QP_FOUND_SCORES], place);
}

static inline int32_t qp_suppress_by_class(const struct qp_suppress *p,
                                           const struct qp_corners *boxes, const void *scores,
                                           void *const *out)
{
	const struct qp_corners *reported = out[QP_FOUND_BOXES];
	struct qp_candidate *candidates = out[QP_CANDIDATES];
	int32_t found = 0;

	for (int32_t label = 0; label < p->classes; label++) {
		int32_t count = 0;

		for (int32_t box = 0; box < p->count; box++) {
			const float score = qp_class_score(p, scores, box, label);

			if (score >= p->least_score && qp_outscores(out, found, p->most - 1, score))
				candidates[count++] = (struct qp_candidate){ box, score };
		}
		for (int32_t taken = 0; count && taken < p->most_per_class; taken++) {
			const struct qp_candidate best = qp_take_best(p, boxes, candidates, &count);

			if (!qp_outscores(out, found, p->most - 1, best.score))
				break;
			int32_t place = found < p->most ? found++ : found - 1;

			for (; place && qp_outscores(out, found, place - 1, best.score); place--)
				qp_report_box(out, place, reported[place - 1],
				              qp_load_f32(out[QP_FOUND_CLASSES], place - 1),
				              qp_load_f32(out[QP_FOUND_SCORES], place - 1));
			qp_report_box(out, place, boxes[best.box], (float)label, best.score);
		}
	}
	return found;
}

/* Places that it does not fill hold zeros. */
static inline void qp_plain_suppress(const struct qp_suppress *p, const void *boxes,
                                     const void *scores, void *const *out)
{
	for (int32_t place = 0; place < p->most * p->classes_per_box; place++)
		qp_report_box(out, place, (struct qp_corners){ 0 }, 0, 0);
	qp_store_f32(out[QP_FOUND_COUNT], 0,
	             (float)(p->most_per_class ? qp_suppress_by_class(p, boxes, scores, out)
	                                       : qp_suppress_together(p, boxes, scores, out)));
}

#endif
