/* picture.h in a build without the picture libraries. */
#include "loader/cli/input/picture.h"

bool qp_picture_load(const char *path, uint32_t side, struct qp_picture *picture,
                     struct qp_problem *problem)
{
	(void)path;
	(void)side;
	picture->pixels = NULL;
	return qp_refuse(problem, "this qplug was built with --disable-pictures; "
	                          "give it tensors, or raw frames with --pixels");
}

void *qp_picture_to_png(const struct qp_picture *picture, size_t *bytes)
{
	(void)picture;
	*bytes = 0;
	return NULL;
}
