#ifndef QP_CLI_COMMON_INPUTS_H
#define QP_CLI_COMMON_INPUTS_H

#include "loader/cli/common/common.h"

/*
 * A child parser for the options on inputs, whose input is a zeroed struct qplug_source_options.
 * It takes as INPUTs the arguments that its parent answers with ARGP_ERR_UNKNOWN, wants at least
 * one, and protects them from being replaced.
 */
extern const struct argp qp_inputs_argp;

#endif
