/* Compiled once for each CPU path, which RUNNER_PATH names. */
#define QP_VARIABLE_SHAPES

/* With variable shapes, gcc cannot see that each array is written as far as it is read. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#define JOIN(a, b) a##b
#define RUNNER(path) JOIN(run_, path)
#define TEXT(words) #words
/* clang-format off */
#define HEADER(path) TEXT(plugin/kernels/vector/path.h) /* NOLINT(bugprone-macro-parentheses) */
/* clang-format on */

#ifndef RUNNER_PATH
#define RUNNER_PATH portable
#endif

#include HEADER(RUNNER_PATH)

#include <assert.h>
#include <string.h>

#include "plugin/kernels/tuned/conv.h"
#include "plugin/kernels/tuned/conv/winograd.h"
#include "plugin/kernels/tuned/depthwise.h"
#include "plugin/kernels/tuned/lstm.h"
#include "plugin/kernels/tuned/map.h"
#include "plugin/kernels/tuned/matmul.h"
#include "plugin/kernels/tuned/pool.h"
#include "plugin/kernels/tuned/real/conv.h"
#include "plugin/kernels/tuned/real/depthwise.h"
#include "plugin/kernels/tuned/real/lstm.h"
#include "plugin/kernels/tuned/real/map.h"
#include "plugin/kernels/tuned/real/pool.h"
#include "plugin/kernels/tuned/real/softmax.h"
#include "plugin/kernels/tuned/reduce.h"
#include "plugin/kernels/tuned/resize.h"
#include "plugin/kernels/tuned/slide.h"
#include "plugin/kernels/tuned/softmax.h"
#include "plugin/kernels/tuned/transpose.h"
#include "plugin/kernels/tuned/tuned.h"
#include "plugin/kernels/tuned/wide.h"
#include "test/kernels/runner.h"

/* clang-format off */
#define TUNED_KERNELS(ENTRY) \
	ENTRY(qp_tuned_border) ENTRY(qp_tuned_conv) ENTRY(qp_tuned_depthwise) ENTRY(qp_tuned_lstm) \
	ENTRY(qp_tuned_map) ENTRY(qp_tuned_matmul) ENTRY(qp_tuned_pool) ENTRY(qp_tuned_reduce) \
	ENTRY(qp_tuned_resize) ENTRY(qp_tuned_slide) ENTRY(qp_tuned_softmax) \
	ENTRY(qp_tuned_transpose) ENTRY(qp_tuned_wide) ENTRY(qp_tuned_winograd) \
	ENTRY(qp_tuned_real_conv) ENTRY(qp_tuned_real_depthwise) ENTRY(qp_tuned_real_map) \
	ENTRY(qp_tuned_real_pool) ENTRY(qp_tuned_real_softmax) ENTRY(qp_tuned_real_lstm)
/* clang-format on */

#define DEFINE_BODY(function)                                                                      \
	QP_BODY void call_##function(const void *parameters, const struct qp_operands *at)         \
	{                                                                                          \
		function(parameters, at);                                                          \
	}

#define RUN_IF_NAMED(function)                                                                     \
	if (strcmp(kernel, #function) == 0)                                                        \
		call_##function(parameters, at), found++;

TUNED_KERNELS(DEFINE_BODY)

void RUNNER(RUNNER_PATH)(const char *kernel, const void *parameters, const struct qp_operands *at)
{
	int found = 0;

	TUNED_KERNELS(RUN_IF_NAMED)
	assert(found == 1);
}
