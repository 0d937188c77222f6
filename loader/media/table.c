#include "loader/media/table.h"

#include <string.h>

static const struct qp_medium *const media[] = {
	&qp_medium_arrays, &qp_medium_pictures, &qp_medium_tensors, &qp_medium_frames,
	&qp_medium_sound,  &qp_medium_pcm,      &qp_medium_tables,  NULL,
};

const struct qp_medium *qp_medium_of(const uint8_t *head, enum qp_match least, const char **format)
{
	for (const struct qp_medium *const *medium = media; *medium; medium++)
		if ((*medium)->match && (*medium)->match(head, format) >= least)
			return *medium;
	return NULL;
}

const struct qp_medium *qp_medium_of_stream(struct qp_reading *reading)
{
	for (const struct qp_medium *const *medium = media; *medium; medium++)
		if ((*medium)->claims_stream && (*medium)->claims_stream(reading))
			return *medium;
	return &qp_medium_tensors;
}

bool qp_check_unmarked(const uint8_t *head, struct qplug_error *problem)
{
	const char *format;

	if (qp_medium_sound.match(head, &format))
		return qp_refuse(problem,
		                 "this is %s data, expected raw samples; for sound, give the model "
		                 "with --sound FILE.json or --sound micro-speech",
		                 format);
	return !qp_medium_of(head, QP_MATCH_STRONG, &format) ||
	       qp_refuse(problem,
	                 "this is %s data, expected raw samples; give it as a file, without .bin",
	                 format);
}

const struct qp_medium *qp_medium_named(const char *path,
                                        const struct qplug_source_options *options)
{
	for (const struct qp_medium *const *medium = media; *medium; medium++)
		if ((*medium)->is_named(path))
			return (*medium)->is_tensors ? qp_raw_medium(options) : *medium;
	return NULL;
}
