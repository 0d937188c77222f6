#ifndef QP_CLI_CLI_H
#define QP_CLI_CLI_H

#include "loader/cli/common/common.h"

/* The subcommands. argv[0] is "qplug NAME", and the result is the exit status. */
int qp_command_pack(int argc, char **argv);
int qp_command_inspect(int argc, char **argv);
int qp_command_run(int argc, char **argv);
int qp_command_call(int argc, char **argv);
int qp_command_verify(int argc, char **argv);
int qp_command_bench(int argc, char **argv);
int qp_command_ab(int argc, char **argv);
int qp_command_diff(int argc, char **argv);

#endif
