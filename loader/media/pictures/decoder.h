/* What the decoders of each format share. */
#ifndef QP_MEDIA_PICTURES_DECODER_H
#define QP_MEDIA_PICTURES_DECODER_H

#include "loader/media/problem.h"

/* Rows are packed, top first. */
struct qp_raster {
	uint8_t *pixels; /* the caller frees them */
	uint32_t width, height, channels;
	/* Every `side` in this range gives these same pixels. */
	uint32_t min_side, max_side;
};

struct qp_decoding {
	FILE *file;    /* at its start, and seekable */
	uint32_t side; /* A picture may be reduced while four times this remains each way. */
	/* A decoder may leave four channels, RGB and straight alpha. */
	struct qp_raster *picture;
	unsigned orientation; /* as in EXIF; 0 if the file gives none */
	struct qplug_error *problem;
};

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

/* exif.c. Sets the orientation. The block may begin with "Exif\0\0", or with its TIFF header. */
bool qp_read_exif(struct qp_decoding *decoding, const void *block, size_t bytes);

/* upright.c. Lays transparency on white, and applies the orientation. */
bool qp_make_upright(struct qp_decoding *decoding);

static inline struct qplug_pixels qp_raster_pixels(const struct qp_raster *raster)
{
	return (struct qplug_pixels){ .data = raster->pixels,
		                      .width = raster->width,
		                      .height = raster->height,
		                      .channels = raster->channels };
}

#endif
