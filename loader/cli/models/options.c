#include "loader/cli/models/options.h"

#include <internal/manifest_keys.h>
#include <stdlib.h>
#include <string.h>

enum {
	OPTION_NAME = 0x2000,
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
};

static const struct argp_option option_list[] = {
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
	  .doc = "Fix an input's open axes, as in 1x96x96x3; add :force to change any" },
	{ "arithmetic", OPTION_ARITHMETIC, "NAME",
	  .doc = QP_OLDER_ARITHMETIC " (the default) or " QP_NEWER_ARITHMETIC },
	{ "sound", OPTION_SOUND, "FILE.json|micro-speech",
	  .doc = "The model hears sound, as a microWakeWord file or that example says" },
	{ "cc", OPTION_CC, "COMPILER", .doc = "gcc or clang, with any arguments (default: cc)" },
	{ "isa", OPTION_ISA, "NAME,...", .doc = "Hold only these CPU paths" },
	{ "stages", OPTION_STAGES, .doc = "The staged form: slow, with every tensor visible" },
	{ "abi", OPTION_ABI, "VERSION", .doc = "The header version: 6 (the default) or 2" },
	{ 0 },
};

static int parse_values(const struct argp_state *state, const char *option, const char *list,
                        double lowest, float values[3])
{
	char *copy = qp_text("%s", list), *text = copy;
	int count = 0;

	for (; text && count < 3; count++)
		values[count] =
			(float)qp_parse_real(state, option, strsep(&text, ","), lowest, 1e6);
	if (text || count == 2)
		qp_usage_error(state, "%s takes one value, or three as R,G,B", option);
	free(copy);
	return count;
}

static void append(const struct argp_state *state, const char *text, const char **list, int *count)
{
	if (*count == QPLUG_ABI_MAX_BINDINGS)
		qp_usage_error(state, "'%s' is one too many: no model has so many ports", text);
	list[(*count)++] = text;
}

static bool is_among(const char *(*name_of)(unsigned), const char *text)
{
	for (unsigned i = 0; name_of(i); i++)
		if (strcmp(text, name_of(i)) == 0)
			return true;
	return false;
}

static bool ends_in_kind(const char *text)
{
	const char *sign = strrchr(text, '=');

	return is_among(qp_kind_name, sign ? sign + 1 : text);
}

static void apply(const struct argp_state *state, int key, const char *text,
                  struct qp_model_options *options)
{
	struct qp_pack_options *pack = &options->pack;
	struct qp_normalization *values = &pack->normalization;
	int shape_count = (int)options->packing.shape_count;

	switch (key) {
	case OPTION_NAME:
		pack->name = qp_parse_text(state, "--name", text);
		break;
	case OPTION_LABELS:
		append(state, text, pack->label_files, &pack->label_file_count);
		break;
	case OPTION_OUTPUT:
		if (!ends_in_kind(text))
			qp_usage_error(state,
			               "--output takes classes, tags, boxes or values, not '%s'",
			               text);
		append(state, text, pack->kinds, &pack->kind_count);
		break;
	case OPTION_PAD:
		pack->pad_shade = (uint8_t)qp_parse_number(state, "--pad", text, 0, UINT8_MAX);
		pack->has_pad_shade = true;
		break;
	case OPTION_BGR:
		pack->bgr = true;
		break;
	case OPTION_SOUND:
		pack->sound = qp_parse_text(state, "--sound", text);
		break;
	case OPTION_MEAN:
		values->mean_count = parse_values(state, "--mean", text, -1e6, values->mean);
		break;
	case OPTION_STD:
		values->std_count = parse_values(state, "--std", text, 1e-6, values->std);
		break;
	case OPTION_RESIZE:
		if (!is_among(qp_resize_name, text))
			qp_usage_error(state, "--resize takes crop, squash or pad, not '%s'", text);
		pack->resize = text;
		break;
	case OPTION_SIGNATURE:
		options->packing.signature = qp_parse_text(state, "--signature", text);
		break;
	case OPTION_UNTIL:
		options->packing.until = qp_parse_text(state, "--until", text);
		break;
	case OPTION_SHAPE:
		append(state, text, options->shapes, &shape_count);
		options->packing.shapes = options->shapes;
		options->packing.shape_count = (size_t)shape_count;
		break;
	case OPTION_ARITHMETIC:
		if (strcmp(text, QP_OLDER_ARITHMETIC) && strcmp(text, QP_NEWER_ARITHMETIC))
			qp_usage_error(state, "--arithmetic takes %s or %s, not '%s'",
			               QP_OLDER_ARITHMETIC, QP_NEWER_ARITHMETIC, text);
		options->packing.arithmetic = text;
		break;
	case OPTION_CC:
		pack->compiler = qp_parse_text(state, "--cc", text);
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
	default:
		break;
	}
}

static bool take(const struct argp_state *state, int key, const char *text,
                 struct qp_model_options *options)
{
	const struct argp_option *option = option_list;

	while (option->name && option->key != key)
		option++;
	if (!option->name)
		return false;
	apply(state, key, text, options);
	if (options->given_count == QP_MAX_MODEL_OPTIONS)
		qp_usage_error(state, "there are more than %d options", QP_MAX_MODEL_OPTIONS);
	options->given[options->given_count].option = option;
	options->given[options->given_count++].text = text;
	return true;
}

static void check_together(const struct argp_state *state, const struct qp_pack_options *pack)
{
	const struct qp_normalization *normalization = &pack->normalization;

	if (!normalization->mean_count != !normalization->std_count)
		qp_usage_error(state, "--mean and --std go together");
	if (pack->sound &&
	    (normalization->mean_count || pack->resize || pack->has_pad_shade || pack->bgr))
		qp_usage_error(state, "--sound does not go with the options for pictures");
	if (pack->has_pad_shade && pack->resize && strcmp(pack->resize, "pad"))
		qp_usage_error(state, "--pad does not go with --resize %s", pack->resize);
}

static void protect(void *context, const char *path)
{
	(void)context;
	qp_protect_input(path);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct qp_model_options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		options->pack.compiler = "cc";
		options->pack.abi = 6;
		return 0;
	case ARGP_KEY_SUCCESS:
		check_together(state, &options->pack);
		qp_model_option_files(options, protect, NULL);
		return 0;
	default:
		return take(state, key, text, options) ? 0 : ARGP_ERR_UNKNOWN;
	}
}

const struct argp qp_model_argp = { .options = option_list, .parser = parse_option };

bool qp_take_output_kind(const struct argp_state *state, const char *text,
                         struct qp_model_options *options)
{
	return ends_in_kind(text) && take(state, OPTION_OUTPUT, text, options);
}

bool qp_is_for_each_port(const struct argp_option *option)
{
	return strstr(option->arg, "[NAME=]");
}

static bool names_port(const struct argp_option *option, const char *text)
{
	return qp_is_for_each_port(option) && strchr(text, '=');
}

const struct argp_option *qp_repeated_model_option(const struct qp_model_options *options)
{
	for (int i = 0; i < options->given_count; i++) {
		const struct argp_option *option = options->given[i].option;
		const char *text = options->given[i].text;

		if (!option->arg || names_port(option, text))
			continue;
		for (int j = 0; j < i; j++)
			if (options->given[j].option == option &&
			    strcmp(options->given[j].text, text) &&
			    !names_port(option, options->given[j].text))
				return option;
	}
	return NULL;
}

char **qp_model_option_words(const struct qp_model_options *options)
{
	char **words = qp_allocated(calloc((size_t)options->given_count + 4, sizeof *words));
	char **next = words;

	for (int i = 0; i < options->given_count; i++) {
		const char *name = options->given[i].option->name, *text = options->given[i].text;
		const int key = options->given[i].option->key;

		if (key != OPTION_STAGES && key != OPTION_ISA && key != OPTION_ARITHMETIC)
			*next++ = text ? qp_text("--%s=%s", name, text) : qp_text("--%s", name);
	}
	/* A command may have set these three itself. */
	if (options->pack.staged)
		*next++ = qp_text("--stages");
	if (options->pack.isas)
		*next++ = qp_text("--isa=%s", options->pack.isas);
	if (options->packing.arithmetic)
		*next = qp_text("--arithmetic=%s", options->packing.arithmetic);
	return words;
}

void qp_free_words(char **words)
{
	for (char **word = words; *word; word++)
		free(*word);
	free(words);
}

void qp_model_option_files(const struct qp_model_options *options,
                           void (*visit)(void *context, const char *path), void *context)
{
	if (options->pack.sound)
		visit(context, options->pack.sound);
	/* Where an output's name ends is not known yet. */
	for (int i = 0; i < options->pack.label_file_count; i++)
		for (const char *path = options->pack.label_files[i], *at = path; *at; at++)
			if (at == path || at[-1] == '=')
				visit(context, at);
}
