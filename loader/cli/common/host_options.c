#include "loader/cli/common/host_options.h"

#include "loader/cli/common/inputs.h"

#include <float.h>

enum {
	OPTION_THRESHOLD = 0x3000,
	OPTION_INDEPENDENT,
	OPTION_ANY_OUTPUTS,
	OPTION_METRICS,
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct qplug_host_options *host = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &host->source;
		return 0;
	case OPTION_THRESHOLD:
		host->threshold = (struct qplug_threshold){
			true, qp_parse_real(state, "--threshold", argument, -FLT_MAX, FLT_MAX)
		};
		return 0;
	case OPTION_INDEPENDENT:
		host->independent = true;
		return 0;
	case OPTION_ANY_OUTPUTS:
		host->any_outputs = true;
		return 0;
	case OPTION_METRICS:
		if (!qp_has_suffix(argument, ".prom"))
			qp_usage_error(state, "--metrics takes a .prom file, not '%s'", argument);
		host->metrics = argument;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "threshold", OPTION_THRESHOLD, "SCORE",
	  .doc = "Let only scores above this pass (default for tags, one sigmoid and SSD: 0.5; for "
	         "other boxes: 0.25; for a wake word: its own cutoff)" },
	{ "independent", OPTION_INDEPENDENT, .doc = "Reset a model's state before every sample" },
	{ "any-outputs", OPTION_ANY_OUTPUTS,
	  .doc = "With --watch, take a version whose outputs differ from the old one's" },
	{ "metrics", OPTION_METRICS, "FILE.prom",
	  .doc = "Keep the counts and latencies in this file, for Prometheus" },
	{ 0 },
};

const struct argp qp_host_argp = {
	.options = options,
	.parser = parse_option,
	.children = (const struct argp_child[]){ { .argp = &qp_inputs_argp }, { 0 } },
};
