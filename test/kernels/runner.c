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
#include "plugin/kernels/tuned/depthwise.h"
#include "plugin/kernels/tuned/map.h"
#include "plugin/kernels/tuned/pool.h"
#include "plugin/kernels/tuned/resize.h"
#include "plugin/kernels/tuned/slide.h"
#include "plugin/kernels/tuned/tuned.h"
#include "test/kernels/runner.h"

#define RUN_IF_NAMED(function)                                                                     \
	if (strcmp(kernel, #function) == 0)                                                        \
	function(parameters, at), found++

QP_BODY void run(const char *kernel, const void *parameters, const struct qp_operands *at)
{
	int found = 0;

	RUN_IF_NAMED(qp_tuned_border);
	RUN_IF_NAMED(qp_tuned_conv);
	RUN_IF_NAMED(qp_tuned_depthwise);
	RUN_IF_NAMED(qp_tuned_map);
	RUN_IF_NAMED(qp_tuned_pool);
	RUN_IF_NAMED(qp_tuned_resize);
	RUN_IF_NAMED(qp_tuned_slide);
	assert(found == 1);
}

void RUNNER(RUNNER_PATH)(const char *kernel, const void *parameters, const struct qp_operands *at)
{
	run(kernel, parameters, at);
}
