/* Runs one CPU path's tuned kernels, which are compiled here for variable shapes. */
#ifndef TEST_RUNNER_H
#define TEST_RUNNER_H

#include "plugin/kernels/tuned/params.h"

typedef void kernel_runner(const char *kernel, const void *parameters,
                           const struct qp_operands *at);

kernel_runner run_portable, run_avx2, run_avxvnni, run_avx512vnni, run_cascadelake, run_neon,
	run_neondot, run_rvv;

#endif
