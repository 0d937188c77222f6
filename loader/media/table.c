#include "loader/media/table.h"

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

const struct qp_medium *qp_medium_named(const char *path,
                                        const struct qplug_source_options *options)
{
	for (const struct qp_medium *const *medium = media; *medium; medium++)
		if ((*medium)->is_named(path))
			return (*medium)->is_tensors ? qp_raw_medium(options) : *medium;
	return NULL;
}
