#ifndef QP_CLI_COMMON_HOST_OPTIONS_H
#define QP_CLI_COMMON_HOST_OPTIONS_H

#include "loader/cli/common/common.h"

/*
 * A child parser for what `run` and `ab` share, whose input is a zeroed struct qplug_host_options.
 * It includes qp_inputs_argp, and leaves the paths to its parent.
 */
extern const struct argp qp_host_argp;

#endif
