#include "loader/cli/cli.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct subcommand {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
};

static const struct subcommand commands[] = {
#ifdef QP_WITH_PACK
	{ "pack", qp_command_pack, "Turn a .tflite model into a plugin" },
#endif
	{ "inspect", qp_command_inspect, "Describe a model, a plugin or a library" },
	{ "run", qp_command_run, "Run a model on pictures, sound, tables or tensors" },
	{ "call", qp_command_call, "Call one export of any executable library" },
#ifdef QP_WITH_PACK
	{ "verify", qp_command_verify, "Check a plugin on every CPU path" },
#endif
	{ "bench", qp_command_bench, "Time a model, whole or by layer" },
	{ "ab", qp_command_ab, "Compare two models, on recorded data or on a live stream" },
	{ "diff", qp_command_diff, "Compare a model's layers with its twin's, or with a board's" },
	{ 0 },
};

struct chosen_command {
	const struct subcommand *command;
	int position;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct chosen_command *choice = state->input;

	switch (key) {
	case 'V':
		puts(PACKAGE_STRING);
		exit(EXIT_SUCCESS);
	case ARGP_KEY_ARG:
		for (choice->command = commands; choice->command->name; choice->command++) {
			if (strcmp(choice->command->name, argument) == 0) {
				choice->position = state->next - 1;
				state->next = state->argc;
				return 0;
			}
		}
		qp_usage_error(state, "there is no command '%s'", argument);
	case ARGP_KEY_NO_ARGS:
		qp_usage_error(state, "a command is missing");
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static struct chosen_command choose_command(int argc, char **argv)
{
	struct argp_option options[sizeof commands / sizeof *commands + 3] = {
		{ "version", 'V', .doc = "Print the version", .group = -1 },
		{ .doc = "Commands (each has its own --help):", .group = 1 },
	};
	const struct argp argp = {
		.options = options,
		.parser = parse_option,
		.args_doc = "COMMAND [ARGUMENT...]",
		.doc = QP_HELP("Run, compare and swap .tflite models, or the plugins that they are "
		               "packed into.",
		               "qplug run model.tflite photo.jpg"),
	};
	struct chosen_command choice = { 0 };

	for (int i = 0; commands[i].name; i++)
		options[i + 2] = (struct argp_option){ commands[i].name,
			                               .flags = OPTION_DOC | OPTION_NO_USAGE,
			                               .doc = commands[i].summary, .group = i + 2 };
	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &choice);
	return choice;
}

/* A file that took the number of a closed standard stream would receive its text. */
static void reserve_standard_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", fd ? O_RDONLY : O_WRONLY) < 0)
			exit(EXIT_FAILURE);
}

static void finish(void)
{
	qp_progress_clear();
	qp_remove_unfinished_outputs();
	if (qp_flush_results())
		_exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
	static char name[32] = "qplug";

	reserve_standard_streams();
	qp_catch_signals();
	if (atexit(finish))
		return EXIT_FAILURE;
	argp_err_exit_status = QP_EXIT_USAGE;

	argv[0] = name;
	struct chosen_command choice = choose_command(argc, argv);
	snprintf(name, sizeof name, "qplug %s", choice.command->name);
	argv[choice.position] = name;
	return choice.command->run(argc - choice.position, argv + choice.position);
}
