/* How threads divide a kernel's work. */
#ifndef QP_TUNED_SHARE_H
#define QP_TUNED_SHARE_H

#include "plugin/kernels/tuned/params.h"

struct qp_share {
	int32_t first, end;
};

QP_INLINE struct qp_share qp_share(const struct qp_operands *at, int32_t count)
{
	if (__builtin_expect(at->parts == 1, 1))
		return (struct qp_share){ 0, count };
	return (struct qp_share){ (int32_t)((int64_t)count * at->part / at->parts),
		                  (int32_t)((int64_t)count * (at->part + 1) / at->parts) };
}

#endif
