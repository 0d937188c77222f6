#include <float.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <internal/manifest_keys.h>
#include <qplug/qplug.h>

#include "loader/cli/cli.h"
#include "loader/cli/model_file.h"
#include "plugin/pack/pack.h"

enum {
	OPTION_NAME = 256,
	OPTION_LABELS,
	OPTION_MEAN,
	OPTION_STD,
	OPTION_RESIZE,
	OPTION_PAD,
	OPTION_BGR,
	OPTION_SOUND,
	OPTION_OUTPUT,
	OPTION_SIGNATURE,
	OPTION_UNTIL,
	OPTION_SHAPE,
	OPTION_ARITHMETIC,
	OPTION_CC,
	OPTION_ISA,
	OPTION_STAGES,
	OPTION_ABI,
	OPTION_EMIT_C,
};

/* The largest staged models take minutes. */
#define TRIAL_TIMEOUT_MS (30 * 60 * 1000)

struct pack_arguments {
	const char *model, *output;
	struct qp_pack_options pack;
	struct qplug_packing packing;
	const char *shapes[QPLUG_ABI_MAX_BINDINGS];
	int shape_count;
};

static int parse_values(const struct argp_state *state, const char *option, char *text,
                        double lowest, float values[3])
{
	int count = 0;

	for (; text && count < 3; count++)
		values[count] =
			(float)qp_parse_real(state, option, strsep(&text, ","), lowest, 1e6);
	if (text || count == 2)
		qp_usage_error(state, "%s takes one value, or three as R,G,B", option);
	return count;
}

static const char *parse_text(const struct argp_state *state, const char *option, const char *text)
{
	if (!text[strspn(text, " \t")])
		qp_usage_error(state, "%s is empty", option);
	return text;
}

static void append(const struct argp_state *state, const char *text, const char **list, int *count)
{
	if (*count == QPLUG_ABI_MAX_BINDINGS)
		qp_usage_error(state, "'%s' is one too many: no model has so many ports", text);
	list[(*count)++] = text;
}

static bool ends_in_kind(const char *text)
{
	const char *sign = strrchr(text, '=');

	for (unsigned kind = 0; qp_kind_name(kind); kind++)
		if (strcmp(sign ? sign + 1 : text, qp_kind_name(kind)) == 0)
			return true;
	return false;
}

static void check_arguments(const struct argp_state *state, const struct pack_arguments *arguments)
{
	const struct qp_normalization *normalization = &arguments->pack.normalization;

	if (!arguments->model)
		qp_usage_error(state, "the model is missing");
	if (!arguments->output && !arguments->pack.emit_folder)
		qp_usage_error(state, "say where the plugin goes, with -o PLUGIN.so");
	if (!normalization->mean_count != !normalization->std_count)
		qp_usage_error(state, "--mean and --std go together");
	if (arguments->pack.sound && (normalization->mean_count || arguments->pack.resize ||
	                              arguments->pack.has_pad_shade || arguments->pack.bgr))
		qp_usage_error(state, "--sound does not go with the options for pictures");
	if (arguments->pack.has_pad_shade && arguments->pack.resize &&
	    strcmp(arguments->pack.resize, "pad"))
		qp_usage_error(state, "--pad does not go with --resize %s", arguments->pack.resize);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct pack_arguments *arguments = state->input;
	struct qp_pack_options *pack = &arguments->pack;
	struct qp_normalization *values = &pack->normalization;

	switch (key) {
	case 'o':
		arguments->output = text;
		break;
	case OPTION_NAME:
		pack->name = parse_text(state, "--name", text);
		break;
	case OPTION_LABELS:
		append(state, text, pack->label_files, &pack->label_file_count);
		break;
	case OPTION_OUTPUT:
		if (ends_in_kind(text))
			append(state, text, pack->kinds, &pack->kind_count);
		else if (strstr(text, ".so") || strchr(text, '/'))
			arguments->output = text;
		else
			qp_usage_error(state,
			               "--output takes classes, tags, boxes or values, not '%s'",
			               text);
		break;
	case OPTION_PAD:
		pack->pad_shade = (uint8_t)qp_parse_number(state, "--pad", text, 0, UINT8_MAX);
		pack->has_pad_shade = true;
		break;
	case OPTION_BGR:
		pack->bgr = true;
		break;
	case OPTION_SOUND:
		pack->sound = parse_text(state, "--sound", text);
		qp_protect_input(text);
		break;
	case OPTION_MEAN:
		values->mean_count = parse_values(state, "--mean", text, -1e6, values->mean);
		break;
	case OPTION_STD:
		values->std_count = parse_values(state, "--std", text, 1e-6, values->std);
		break;
	case OPTION_RESIZE:
		if (strcmp(text, "crop") && strcmp(text, "squash") && strcmp(text, "pad"))
			qp_usage_error(state, "--resize takes crop, squash or pad, not '%s'", text);
		pack->resize = text;
		break;
	case OPTION_SIGNATURE:
		arguments->packing.signature = parse_text(state, "--signature", text);
		break;
	case OPTION_UNTIL:
		arguments->packing.until = parse_text(state, "--until", text);
		break;
	case OPTION_SHAPE:
		append(state, text, arguments->shapes, &arguments->shape_count);
		arguments->packing.shapes = arguments->shapes;
		arguments->packing.shape_count++;
		break;
	case OPTION_ARITHMETIC:
		if (strcmp(text, QP_OLDER_ARITHMETIC) && strcmp(text, QP_NEWER_ARITHMETIC))
			qp_usage_error(state, "--arithmetic takes %s or %s, not '%s'",
			               QP_OLDER_ARITHMETIC, QP_NEWER_ARITHMETIC, text);
		arguments->packing.arithmetic = text;
		break;
	case OPTION_CC:
		pack->compiler = parse_text(state, "--cc", text);
		break;
	case OPTION_ISA:
		pack->isas = text;
		break;
	case OPTION_STAGES:
		pack->staged = true;
		break;
	case OPTION_ABI:
		if (strcmp(text, "2") && strcmp(text, "6"))
			qp_usage_error(state, "--abi takes 6 or 2, not '%s'", text);
		pack->abi = *text - '0';
		break;
	case OPTION_EMIT_C:
		pack->emit_folder = parse_text(state, "--emit-c", text);
		break;
	case ARGP_KEY_ARG:
		if (arguments->model)
			qp_usage_error(state, "it takes one model, and '%s' is a second", text);
		arguments->model = text;
		break;
	case ARGP_KEY_END:
		check_arguments(state, arguments);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp_option options[] = {
	{ NULL, 'o', "PLUGIN.so", .doc = "Where the plugin goes" },
	{ "name", OPTION_NAME, "NAME", .doc = "The plugin's name (default: the model file's)" },
	{ "labels", OPTION_LABELS, "[NAME=]FILE", .doc = "The names of an output's classes" },
	{ "output", OPTION_OUTPUT, "[NAME=]KIND",
	  .doc = "What an output is: classes, tags, boxes or values" },
	{ "bgr", OPTION_BGR, .doc = "The model takes its colours as B, G, R" },
	{ "pad", OPTION_PAD, "SHADE", .doc = "Fit pictures whole, on this grey (0 to 255)" },
	{ "mean", OPTION_MEAN, "M", .doc = "With --std: pixel p stands for (p - M) / S" },
	{ "std", OPTION_STD, "S", .doc = "Both are in 0..255 units: one value, or three" },
	{ "resize", OPTION_RESIZE, "HOW", .doc = "crop, squash or pad (default: by the outputs)" },
	{ "signature", OPTION_SIGNATURE, "NAME",
	  .doc = "Which to pack (default: serving_default)" },
	{ "until", OPTION_UNTIL, "TENSOR,...", .doc = "Cut the model: these become its outputs" },
	{ "shape", OPTION_SHAPE, "[NAME=]SHAPE",
	  .doc = "Fix an input's open axes, as in 1x96x96x3" },
	{ "arithmetic", OPTION_ARITHMETIC, "NAME",
	  .doc = QP_OLDER_ARITHMETIC " (the default) or " QP_NEWER_ARITHMETIC },
	{ "sound", OPTION_SOUND, "FILE.json|micro-speech",
	  .doc = "The model hears sound, as a microWakeWord file or that example says" },
	{ "cc", OPTION_CC, "COMPILER", .doc = "gcc or clang, with any arguments (default: cc)" },
	{ "isa", OPTION_ISA, "NAME,...", .doc = "Hold only these CPU paths" },
	{ "stages", OPTION_STAGES, .doc = "The staged form: slow, with every tensor visible" },
	{ "abi", OPTION_ABI, "VERSION", .doc = "The header version: 6 (the default) or 2" },
	{ "emit-c", OPTION_EMIT_C, "DIR", .doc = "Write the C text there; -o is then optional" },
	{ 0 },
};

static void show_progress(int done, int total)
{
	fprintf(stderr, "\rcompiling: %d of %d files\033[K", done, total);
}

static char *name_after(const char *path)
{
	const char *name = basename(path), *dot = strrchr(name, '.');

	return qp_allocated(strndup(name, dot && dot > name ? (size_t)(dot - name) : strlen(name)));
}

/* Runs what the compiler made, in the trial process, on each path that this machine has. */
static int try_plugin(const char *name, const struct qp_packed *packed)
{
	struct qplug_description *description = NULL;
	struct qplug_file *file;
	struct qplug_error error;
	enum qplug_status status =
		qplug_file_from_memory(name, packed->data, packed->bytes, &file, &error);

	if (!status)
		status = qplug_file_describe(file, NULL, &description, &error);
	for (size_t i = 0; !status && description->model && !description->unloadable &&
	                   i < description->model->isa_count;
	     i++) {
		const struct qplug_options path = { .isa = description->model->isas[i],
			                            .timeout_ms = TRIAL_TIMEOUT_MS };

		status = qplug_file_try(file, &path, &error);
		if (status == QPLUG_ERROR_UNSUPPORTED)
			status = QPLUG_OK;
	}
	qplug_description_free(description);
	qplug_file_close(file);
	if (status == QPLUG_ERROR_SYSTEM)
		qp_note("%s; the plugin is unchecked", error.message);
	else if (status)
		return qp_fail("%s; it was not written, so try another --cc, or other flags",
		               error.message);
	return EXIT_SUCCESS;
}

static int pack(const struct qp_graph *graph, struct pack_arguments *arguments)
{
	struct qp_output_file *output = NULL;
	struct qp_problems problems = { 0 };
	struct qp_packed packed = { 0 };
	int status = EXIT_SUCCESS;

	if (arguments->output && !(output = qp_output_open(arguments->output)))
		return EXIT_FAILURE;
	if (arguments->pack.progress)
		fputs("planning", stderr);
	if (!qp_pack(graph, &arguments->pack, &packed, &problems))
		status = EXIT_FAILURE;
	if (arguments->pack.progress)
		fputs("\r\033[K", stderr);
	for (int i = 0; i < problems.count; i++)
		qp_fail("%s", problems.lines[i]);
	if (!status && qp_graph_signature_note(graph) && !arguments->packing.signature)
		qp_note("%s: %s", arguments->model, qp_graph_signature_note(graph));
	for (int i = 0; !status && i < packed.notes.count; i++)
		qp_note("%s: %s", arguments->model, packed.notes.lines[i]);

	if (output && !status)
		status = try_plugin(arguments->output, &packed);
	if (output && !status) {
		fwrite(packed.data, 1, packed.bytes, qp_output_stream(output));
		status = qp_output_commit(output);
	} else {
		qp_output_discard(output);
	}
	qp_packed_release(&packed);
	qp_problems_release(&problems);
	return status;
}

int qp_command_pack(int argc, char **argv)
{
	const struct argp argp = {
		.options = options,
		.parser = parse_option,
		.args_doc = "MODEL.tflite -o PLUGIN.so",
		.doc = QP_HELP("Pack an integer model into a plugin.",
		               "qplug pack model.tflite -o model.so --labels labels.txt"),
	};
	struct pack_arguments arguments = { .pack = { .compiler = "cc", .abi = 6 } };

	qp_parse_arguments(&argp, argc, argv, &arguments);
	qp_protect_input(arguments.model);
	/* Where an output's name ends is not known yet. */
	for (int i = 0; i < arguments.pack.label_file_count; i++)
		for (const char *path = arguments.pack.label_files[i], *at = path; *at; at++)
			if (at == path || at[-1] == '=')
				qp_protect_input(at);

	struct qp_graph *graph = qp_open_model_file(arguments.model, arguments.packing);

	if (!graph)
		return EXIT_FAILURE;

	char *default_name = name_after(arguments.model);

	if (!arguments.pack.name)
		arguments.pack.name = default_name;
	arguments.pack.skip_compiling = !arguments.output;
	arguments.pack.jobs = (int)qp_processor_count();
	arguments.pack.progress = isatty(STDERR_FILENO) ? show_progress : NULL;
	/* If the parent left it ignored, no compiler's end would ever be seen. */
	signal(SIGCHLD, SIG_DFL);

	const int status = pack(graph, &arguments);

	free(default_name);
	qp_graph_close(graph);
	return status;
}
