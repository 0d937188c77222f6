/* Moves a window along its buffer. Its bytes are copied only when it starts over. */
#ifndef QP_TUNED_SLIDE_H
#define QP_TUNED_SLIDE_H

#include "plugin/kernels/runtime/step.h"
#include "plugin/kernels/tuned/params.h"

/* Each move drops `bytes` from the start of the window, and leaves `kept`. */
struct qp_tuned_slide {
	int32_t bytes, kept, laps;
};

#define QP_TUNED_SLIDE_FIELDS(FIELD, TABLE) FIELD(bytes) FIELD(kept) FIELD(laps)

#ifdef VEC_BYTES

QP_INLINE void qp_tuned_slide(const struct qp_tuned_slide *p, const struct qp_operands *at)
{
	uint8_t *buffer = at->out[0];

	if (at->part)
		return;
	const uint32_t lap = (qp_lap(buffer, p->laps) + 1) & (p->laps - 1);

	__builtin_memcpy(buffer - sizeof(lap), &lap, sizeof(lap));
	if (!lap)
		__builtin_memcpy(buffer, buffer + (size_t)p->laps * p->bytes, p->kept);
}

#endif
#endif
