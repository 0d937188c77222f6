#include "loader/cli/inspect/inspect.h"

#include "loader/cli/cli.h"
#include "loader/cli/models/open.h"

#include <stdlib.h>
#include <string.h>

enum {
	OPTION_JSON = 256
};

struct inspect_options {
	const char *path;
	bool json;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct inspect_options *options = state->input;

	switch (key) {
	case OPTION_JSON:
		options->json = true;
		return 0;
	case ARGP_KEY_ARG:
		if (options->path)
			qp_usage_error(state, "'%s' is one file too many", argument);
		options->path = argument;
		return 0;
	case ARGP_KEY_NO_ARGS:
		qp_usage_error(state, "the file to inspect is missing");
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static int inspect_model(const struct inspect_options *options)
{
#ifdef QP_WITH_PACK
	return qp_inspect_model(options->path, options->json);
#else
	struct qplug_error error;

	qp_lacks_packer(options->path, &error);
	return qp_fail("%s", error.message);
#endif
}

static int inspect_library(struct qplug_file *file, bool json)
{
	struct qplug_description *description;
	struct qplug_error error;

	if (qplug_file_describe(file, NULL, &description, &error))
		return qp_fail("%s", error.message);
	if (json)
		qp_print_library_json(file, description);
	else
		qp_print_library_tables(file, description);
	qplug_description_free(description);
	return EXIT_SUCCESS;
}

int qp_command_inspect(int argc, char **argv)
{
	static const struct argp_option list[] = {
		{ "json", OPTION_JSON, .doc = "Print one JSON object" },
		{ 0 },
	};
	static const struct argp argp = {
		.options = list,
		.parser = parse_option,
		.args_doc = "FILE",
		.doc = QP_HELP(
			"Describe a plugin, any other IREE executable library, or a "
			"model. A plugin is only read; another library is queried in a child "
			"process.",
			"qplug inspect model.tflite"),
	};
	struct inspect_options options = { 0 };
	struct qplug_error error;
	struct qplug_file *file;

#ifdef QP_WITH_PACK
	if (argc > 3 && strcmp(argv[1], "--tensors") == 0)
		return qp_inspect_tensors(argv + 2, argc - 2);
#endif
	qp_parse_arguments(&argp, argc, argv, &options);
	if (qp_is_model(options.path))
		return inspect_model(&options);
	if (qplug_file_open(options.path, &file, &error))
		return qp_fail("%s", error.message);

	const int status = inspect_library(file, options.json);
	qplug_file_close(file);
	return status;
}
