/* Runs a task with one CPU path's kernels, which are compiled here for variable shapes. */
#ifndef TEST_RUNNER_H
#define TEST_RUNNER_H

#include "plugin/pack/fused/task.h"

typedef void task_runner(const struct qp_task *task, const struct qp_operands *at);

task_runner run_portable, run_avx2, run_avxvnni, run_avx512vnni, run_neon, run_neondot, run_rvv;

#endif
