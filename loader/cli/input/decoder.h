/* What picture.c and the decoders of each format share. */
#ifndef QP_CLI_INPUT_DECODER_H
#define QP_CLI_INPUT_DECODER_H

#include "loader/cli/input/picture.h"

#include <stdio.h>

struct qp_decoding {
	FILE *file; /* at its start, and seekable */
	uint32_t side;
	/* A decoder may leave four channels, RGB and straight alpha. The caller frees on failure.
	 */
	struct qp_picture *picture;
	unsigned orientation; /* as in EXIF; 0 if the file gives none */
	struct qp_problem *problem;
};

/* Any format, from an open file. */
bool qp_decode_picture(struct qp_decoding *decoding);

bool qp_decode_jpeg(struct qp_decoding *decoding);
bool qp_decode_png(struct qp_decoding *decoding);
bool qp_decode_webp(struct qp_decoding *decoding);
bool qp_decode_bmp(struct qp_decoding *decoding);
bool qp_decode_pnm(struct qp_decoding *decoding);

bool qp_check_picture_size(struct qp_decoding *decoding, uint64_t width, uint64_t height);
/* Checks the size, and gives the picture room for its pixels. */
bool qp_allocate_picture(struct qp_decoding *decoding, uint64_t width, uint64_t height,
                         uint32_t channels);
/* Both return false. */
bool qp_picture_is_cut(struct qp_decoding *decoding);
bool qp_picture_is_damaged(struct qp_decoding *decoding, const char *how);

/* orientation.c. The block may begin with "Exif\0\0", or straight with its TIFF header. */
unsigned qp_exif_orientation(const void *block, size_t bytes);
bool qp_turn_upright(struct qp_decoding *decoding);

#endif
