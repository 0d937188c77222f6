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

#include "test/kernels/runner.h"
#include "plugin/kernels/tuned/tuned.h"

QP_BODY void run(const struct qp_task *task, const struct qp_operands *at)
{
	if (task->border.rows)
		qp_tuned_border(&task->border, at);
	if (task->family == QP_FAMILY_CONV)
		qp_tuned_conv(&task->conv, at);
	else if (task->family == QP_FAMILY_DEPTHWISE)
		qp_tuned_depthwise(&task->depthwise, at);
	else if (task->family == QP_FAMILY_MAP)
		qp_tuned_map(&task->map, at);
	else if (task->family == QP_FAMILY_POOL)
		qp_tuned_pool(&task->pool, at);
	else
		qp_tuned_resize(&task->resize, at);
}

void RUNNER(RUNNER_PATH)(const struct qp_task *task, const struct qp_operands *at)
{
	run(task, at);
}
