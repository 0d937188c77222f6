/* What the decoders of each format share. */
#ifndef QP_MEDIA_PICTURES_DECODER_H
#define QP_MEDIA_PICTURES_DECODER_H

#include "loader/media/late_library.h"
#include "loader/media/problem.h"

/* Rows are packed, top first. */
struct qp_raster {
	uint8_t *pixels; /* the caller frees them */
	uint32_t width, height, channels;
	uint32_t full_width, full_height; /* before any reduction */
	/* Every `side` in this range gives these same pixels. */
	uint32_t min_side, max_side;
};

/* The type of a picture's samples, in the machine's byte order. Zeroed, it means bytes. */
struct qp_depth {
	char kind;      /* 'u', 'i' or 'f' */
	uint32_t bytes; /* 1, 2 or 4 */
	uint32_t white; /* up to 65535, or 0 if the format does not say */
};

struct qp_decoding {
	FILE *file;    /* at its start, and seekable */
	uint32_t side; /* A picture may be reduced while four times this remains each way. */
	struct qplug_range range;
	/* A decoder may leave alpha as a second or fourth channel, and samples of any depth. */
	struct qp_raster *picture;
	struct qp_depth depth;
	bool premultiplied;
	unsigned orientation; /* as in EXIF; 0 if the file gives none */
	struct qplug_error *problem;
};

bool qp_decode_jpeg(struct qp_decoding *decoding);
bool qp_decode_png(struct qp_decoding *decoding);
bool qp_decode_webp(struct qp_decoding *decoding);
bool qp_decode_bmp(struct qp_decoding *decoding);
bool qp_decode_pnm(struct qp_decoding *decoding);
bool qp_decode_gif(struct qp_decoding *decoding);
bool qp_decode_tiff(struct qp_decoding *decoding);
bool qp_decode_heif(struct qp_decoding *decoding);

/* As qp_load_library(), for the libraries of rarer formats, which bring in dozens of others. */
bool qp_load_decoder(struct qp_decoding *decoding, const char *library, const char *const *names,
                     void *functions);

/* For a library that decodes from memory. The caller frees the bytes. NULL on failure. */
uint8_t *qp_read_whole_picture(struct qp_decoding *decoding, size_t *size);

bool qp_check_picture_size(struct qp_decoding *decoding, uint64_t width, uint64_t height);
/* Checks the size, and gives the picture room for its pixels at the depth that is set. */
bool qp_allocate_picture(struct qp_decoding *decoding, uint64_t width, uint64_t height,
                         uint32_t channels);
/* From four inks, each with 255 for none. */
void qp_cmyk_to_rgb(struct qp_raster *picture);
/* Both return false. */
bool qp_picture_is_cut(struct qp_decoding *decoding);
bool qp_picture_is_damaged(struct qp_decoding *decoding, const char *how);

/* metadata.c. Sets the orientation. The block may begin with "Exif\0\0", or with its TIFF header.
 */
bool qp_read_exif(struct qp_decoding *decoding, const void *block, size_t bytes);
/* Likewise, but EXIF's word counts first. */
void qp_read_xmp(struct qp_decoding *decoding, const void *packet, size_t bytes);

/* depth.c. For samples that use their whole type. Zeroed if the type is not one that we read. */
struct qp_depth qp_depth_of(char kind, uint32_t bytes);
/* Leaves one byte to a sample. */
bool qp_narrow_picture(struct qp_decoding *decoding);

/* upright.c. Narrows the picture, lays transparency on white, and applies the orientation. */
bool qp_make_upright(struct qp_decoding *decoding);

static inline struct qplug_pixels qp_raster_pixels(const struct qp_raster *raster)
{
	return (struct qplug_pixels){ .data = raster->pixels,
		                      .width = raster->width,
		                      .height = raster->height,
		                      .channels = raster->channels };
}

#endif
