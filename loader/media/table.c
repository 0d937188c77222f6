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

bool qp_named_like_input(const char *path)
{
	for (const struct qp_medium *const *medium = media; *medium; medium++)
		if ((*medium)->is_named(path))
			return true;
	return false;
}
