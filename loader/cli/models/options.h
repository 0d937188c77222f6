/* The options of `qplug pack`, as a group that every command which takes a model shares. */
#ifndef QP_CLI_MODELS_OPTIONS_H
#define QP_CLI_MODELS_OPTIONS_H

#include "loader/cli/common/common.h"
#include "plugin/pack/pack.h"

enum {
	QP_MAX_MODEL_OPTIONS = 4 * QPLUG_ABI_MAX_BINDINGS
};

/*
 * Starts as { 0 }. After parsing, a command may set pack.staged, pack.isas and packing.arithmetic,
 * here or in a copy.
 */
struct qp_model_options {
	struct qp_pack_options pack;
	struct qplug_packing packing;
	const char *shapes[QPLUG_ABI_MAX_BINDINGS];
	/* As the user gave them. The text is NULL for a flag. */
	struct {
		const struct argp_option *option;
		const char *text;
	} given[QP_MAX_MODEL_OPTIONS];
	int given_count;
};

/* Its input is a struct qp_model_options. A parent's option of the same name wins. */
extern const struct argp qp_model_argp;
#define QP_MODEL_OPTIONS_CHILD                                                                     \
	{ .argp = &qp_model_argp, .header = "For a model, as in `qplug pack`:", .group = 1 }

/* For a command whose own --output names a file: takes the text if it is [NAME=]KIND instead. */
bool qp_take_output_kind(const struct argp_state *state, const char *text,
                         struct qp_model_options *options);

/* Whether the option's value may start with the name of an input or output. */
bool qp_is_for_each_port(const struct argp_option *option);
/* An option that has two different values, neither of which names a port; or NULL. */
const struct argp_option *qp_repeated_model_option(const struct qp_model_options *options);

/* The same options as words of `qplug pack`, up to a NULL. Free them with qp_free_words(). */
char **qp_model_option_words(const struct qp_model_options *options);
void qp_free_words(char **words);

/* Visits every path that the options may name. Some need not exist. */
void qp_model_option_files(const struct qp_model_options *options,
                           void (*visit)(void *context, const char *path), void *context);

#endif
