/* Picture files, known by their content, to upright 8-bit grey or RGB pixels. Any thread. */
#ifndef QP_CLI_INPUT_PICTURE_H
#define QP_CLI_INPUT_PICTURE_H

#include "loader/cli/input/problem.h"

#include <stddef.h>
#include <stdint.h>

enum {
	QP_MAX_PICTURE_SIDE = 65535,
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
	QP_MAX_PICTURE_PIXELS = 1 << 18, /* Large pictures would take all of the fuzzer's time. */
#else
	QP_MAX_PICTURE_PIXELS = 1 << 28,
#endif
};

/* Rows are packed, top first. */
struct qp_picture {
	uint8_t *pixels; /* the caller frees them */
	uint32_t width, height, channels;
	/* Every `side` in this range gives these same pixels. */
	uint32_t min_side, max_side;
};

/* A large JPEG comes at a reduced scale that leaves at least four times `side` each way. */
bool qp_picture_load(const char *path, uint32_t side, struct qp_picture *picture,
                     struct qp_problem *problem);
/* The picture as a PNG file, which the caller frees. NULL in a build without pictures. */
void *qp_picture_to_png(const struct qp_picture *picture, size_t *bytes);

#endif
