#include "loader/cli/common/inputs.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
	OPTION_PIXELS = 0x1000,
	OPTION_DRAFT,
	OPTION_RANGE,
	OPTION_HOP,
	OPTION_STANDARDIZE,
	OPTION_THREADS
};

static void parse_frame(const struct argp_state *state, const char *text,
                        struct qplug_source_options *options)
{
	unsigned long width = 0, height = 0;
	char *rest = (char *)text;

	if (isdigit((unsigned char)*rest))
		width = strtoul(rest, &rest, 10);
	if (rest[0] == 'x' && isdigit((unsigned char)rest[1]))
		height = strtoul(rest + 1, &rest, 10);
	bool grey = strcmp(rest, ":gray") == 0 || strcmp(rest, ":grey") == 0;
	bool rgb = strcmp(rest, ":rgb") == 0 || strcmp(rest, ":rgb24") == 0;

	if (width == 0 || height == 0 || !(grey || rgb))
		qp_usage_error(state, "--pixels takes WxH:gray or WxH:rgb, not '%s'", text);
	if (width > QPLUG_MAX_PICTURE_SIDE || height > QPLUG_MAX_PICTURE_SIDE ||
	    width * height > QPLUG_MAX_PICTURE_PIXELS)
		qp_usage_error(state, "--pixels %s passes the limit of %d pixels, %d a side", text,
		               QPLUG_MAX_PICTURE_PIXELS, QPLUG_MAX_PICTURE_SIDE);
	options->frame_width = (uint32_t)width;
	options->frame_height = (uint32_t)height;
	options->frame_channels = grey ? 1 : 3;
}

static struct qplug_range parse_range(const struct argp_state *state, const char *text)
{
	char *comma, *end;
	struct qplug_range range = { .low = strtod(text, &comma) };

	range.high = strtod(comma + (*comma == ','), &end);
	if (comma == text || *comma != ',' || end == comma + 1 || *end || range.low >= range.high ||
	    !isfinite(range.high - range.low))
		qp_usage_error(state, "--range takes LOW,HIGH, the lower number first, not '%s'",
		               text);
	return range;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct qplug_source_options *options = state->input;

	switch (key) {
	case OPTION_PIXELS:
		parse_frame(state, argument, options);
		return 0;
	case OPTION_DRAFT:
		options->draft = true;
		return 0;
	case OPTION_RANGE:
		options->range = parse_range(state, argument);
		return 0;
	case OPTION_HOP:
		options->hop = (uint32_t)qp_parse_number(state, "--hop", argument, 1, INT32_MAX);
		return 0;
	case OPTION_STANDARDIZE:
		options->standardize = true;
		return 0;
	case OPTION_THREADS:
		options->threads = qp_parse_threads(state, argument);
		return 0;
	case ARGP_KEY_ARGS:
		options->inputs = (const char *const *)state->argv + state->next;
		options->input_count = (size_t)(state->argc - state->next);
		return 0;
	case ARGP_KEY_SUCCESS:
		if (options->input_count == 0)
			qp_usage_error(state, "an INPUT is missing");
		if (options->threads == 0)
			options->threads = qp_processor_count();
		for (size_t i = 0; i < options->input_count; i++)
			qp_protect_input(options->inputs[i]);
		options->log = qp_notes;
		options->is_output = qp_output_replaces;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "pixels", OPTION_PIXELS, "WxH:gray|rgb",
	  .doc = "Read .bin files and - as raw video frames" },
	{ "draft", OPTION_DRAFT,
	  .doc = "Decode a large JPEG at a reduced scale: faster, but results change" },
	{ "range", OPTION_RANGE, "LOW,HIGH",
	  .doc = "The values of black and white in pictures of more than 8 bits" },
	{ "hop", OPTION_HOP, "N",
	  .doc = "Move the window by N rows of a table, or N frames of sound" },
	{ "standardize", OPTION_STANDARDIZE,
	  .doc = "Scale each column of a table's window to a mean of 0 and a standard deviation of "
	         "1" },
	{ "threads", OPTION_THREADS, "N",
	  .doc = "Use N threads (default: one for each processor)" },
	{ 0 },
};

const struct argp qp_inputs_argp = { .options = options, .parser = parse_option };
