#include "loader/media/table.h"

#include <string.h>

static const struct qp_medium *const media[] = {
	&qp_medium_arrays, &qp_medium_pictures, &qp_medium_tensors, &qp_medium_frames, NULL,
};

const struct qp_medium *qp_medium_of(const uint8_t *head, enum qp_match least, const char **format)
{
	for (const struct qp_medium *const *medium = media; *medium; medium++)
		if ((*medium)->match && (*medium)->match(head, format) >= least)
			return *medium;
	return NULL;
}

static const char *sound_format_of(const uint8_t *head)
{
	if ((memcmp(head, "RIF", 3) == 0 || memcmp(head, "RF64", 4) == 0) &&
	    memcmp(head + 8, "WAVE", 4) == 0)
		return "WAV";
	if (memcmp(head, "fLaC", 4) == 0 && memcmp(head + 5, "\0\0\x22", 3) == 0)
		return "FLAC";
	return memcmp(head, "OggS\0\2\0\0", 8) == 0 ? "Ogg" : NULL;
}

bool qp_check_unmarked(const uint8_t *head, struct qplug_error *problem)
{
	const char *format = sound_format_of(head);

	if (format)
		return qp_refuse(problem,
		                 "this is %s data, expected raw samples; decode the sound, and "
		                 "give the model's input values alone",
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
