#include "loader/cli/cli.h"
#include "loader/cli/models/build.h"
#include "loader/cli/models/cached.h"

#include <stdlib.h>
#include <string.h>

enum {
	OPTION_OUTPUT = 256,
	OPTION_CACHED,
	OPTION_EMIT_C,
};

struct pack_arguments {
	const char *path, *output;
	bool cached;
	struct qp_model_options model;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct pack_arguments *arguments = state->input;
	struct qp_pack_options *pack = &arguments->model.pack;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &arguments->model;
		break;
	case 'o':
		arguments->output = text;
		break;
	case OPTION_OUTPUT:
		if (qp_take_output_kind(state, text, &arguments->model))
			break;
		if (!strstr(text, ".so") && !strchr(text, '/'))
			qp_usage_error(state,
			               "--output takes classes, tags, boxes or values, not '%s'",
			               text);
		arguments->output = text;
		break;
	case OPTION_CACHED:
		arguments->cached = true;
		break;
	case OPTION_EMIT_C:
		pack->emit_folder = qp_parse_text(state, "--emit-c", text);
		break;
	case ARGP_KEY_ARG:
		if (arguments->path)
			qp_usage_error(state, "it takes one model, and '%s' is a second", text);
		arguments->path = text;
		break;
	case ARGP_KEY_END:
		if (!arguments->path)
			qp_usage_error(state, "the model is missing");
		if (arguments->cached && pack->emit_folder)
			qp_usage_error(
				state,
				"the cache keeps no C text, so --cached does not go with --emit-c");
		if (!arguments->output && !pack->emit_folder)
			qp_usage_error(state, "say where the plugin goes, with -o PLUGIN.so");
		pack->skip_compiling = !arguments->output;
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static enum qplug_status copy_from_cache(const struct pack_arguments *arguments, FILE *stream,
                                         struct qplug_error *error)
{
	struct qplug_file *plugin;
	const enum qplug_status status =
		qp_cached_plugin(arguments->path, &arguments->model, &plugin, error);

	if (!status)
		fwrite(qplug_file_bytes(plugin), 1, qplug_file_size(plugin), stream);
	qplug_file_close(plugin);
	return status;
}

/* `stream` is NULL if only the C text is wanted. */
static enum qplug_status pack(const struct pack_arguments *arguments, FILE *stream,
                              struct qplug_error *error)
{
	struct qp_model_file model = { 0 };
	struct qp_problems problems = { 0 };
	struct qp_built_plugin built = { 0 };
	const enum qplug_status status =
		qp_model_file_read(arguments->path, &model, &problems)
			? qp_build_plugin(&model, &arguments->model, NULL, &built, error)
			: qp_refuse_model(arguments->path, &problems, error);

	for (int i = 0; !status && i < built.packed.notes.count; i++)
		qp_note("%s: %s", arguments->path, built.packed.notes.lines[i]);
	if (!status && stream)
		fwrite(built.packed.data, 1, built.packed.bytes, stream);
	qp_packed_release(&built.packed);
	qp_model_file_release(&model);
	return status;
}

int qp_command_pack(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ NULL, 'o', "PLUGIN.so", .doc = "Where the plugin goes" },
		{ "output", OPTION_OUTPUT, "FILE", .flags = OPTION_HIDDEN },
		{ "cached", OPTION_CACHED,
		  .doc = "Pack for this CPU alone, through the cache, as run does" },
		{ "emit-c", OPTION_EMIT_C, "DIR",
		  .doc = "Write the C text there; -o is then optional" },
		{ 0 },
	};
	static const struct argp_child children[] = { { .argp = &qp_model_argp }, { 0 } };
	static const struct argp argp = {
		.options = options,
		.parser = parse_option,
		.args_doc = "MODEL -o PLUGIN.so",
		.doc = QP_HELP("Pack a model into a plugin. MODEL is a .tflite file, or C source "
		               "that holds one as an array.",
		               "qplug pack model.tflite -o model.so --labels labels.txt"),
		.children = children,
	};
	struct pack_arguments arguments = { 0 };
	struct qp_output_file *output = NULL;
	struct qplug_error error;

	qp_parse_arguments(&argp, argc, argv, &arguments);
	qp_protect_input(arguments.path);
	if (arguments.output && !(output = qp_output_open(arguments.output)))
		return EXIT_FAILURE;

	FILE *stream = output ? qp_output_stream(output) : NULL;

	if (stream && arguments.cached ? copy_from_cache(&arguments, stream, &error)
	                               : pack(&arguments, stream, &error)) {
		qp_output_discard(output);
		return qp_fail("%s", error.message);
	}
	return output ? qp_output_commit(output) : EXIT_SUCCESS;
}
