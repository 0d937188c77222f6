/* HEIC and AVIF, which share a container. libheif turns and crops as the container says. */
#include "loader/media/pictures/decoder.h"

#include <endian.h>
#include <libheif/heif.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
#define FUNCTIONS(X) \
	X(heif_init) \
	X(heif_context_alloc) \
	X(heif_context_free) \
	X(heif_context_set_max_decoding_threads) \
	X(heif_context_read_from_memory_without_copy) \
	X(heif_context_get_primary_image_handle) \
	X(heif_image_handle_release) \
	X(heif_image_handle_get_width) \
	X(heif_image_handle_get_height) \
	X(heif_image_handle_has_alpha_channel) \
	X(heif_image_handle_is_premultiplied_alpha) \
	X(heif_image_handle_get_luma_bits_per_pixel) \
	X(heif_decode_image) \
	X(heif_image_release) \
	X(heif_image_get_width) \
	X(heif_image_get_height) \
	X(heif_image_get_bits_per_pixel_range) \
	X(heif_image_get_plane_readonly)
/* clang-format on */

struct heif_file {
	struct {
		FUNCTIONS(QP_POINTER_TO)
	} lib;
	struct qp_decoding *decoding;
	uint8_t *bytes;
	size_t size;
	struct heif_context *context;
	struct heif_image_handle *handle;
	struct heif_image *image;
};

/* Whether the boxes reach the coded data, and end with the file. Each begins with size and type. */
static bool is_whole(const struct heif_file *reader)
{
	struct {
		uint32_t size;
		char type[4];
		uint64_t large_size;
	} box;
	bool has_data = false;
	size_t left = reader->size;

	while (left >= sizeof box) {
		memcpy(&box, reader->bytes + reader->size - left, sizeof box);

		uint64_t size =
			be32toh(box.size) == 1 ? be64toh(box.large_size) : be32toh(box.size);

		if (size > left)
			return false;
		has_data |= memcmp(box.type, "mdat", 4) == 0;
		left -= size ? size : left;
	}
	return has_data;
}

static bool check(const struct heif_file *reader, struct heif_error error)
{
	if (!error.code)
		return true;
	if (!is_whole(reader))
		return qp_picture_is_cut(reader->decoding);
	if (error.subcode != heif_suberror_Unsupported_codec &&
	    error.code != heif_error_Plugin_loading_error)
		return qp_refuse(reader->decoding->problem, "cannot decode the picture: %.*s",
		                 (int)strcspn(error.message, "\n"), error.message);
	qp_error_set(reader->decoding->problem, QPLUG_ERROR_UNSUPPORTED, NULL,
	             "libheif has no decoder for this picture; install libheif-plugin-libde265 for "
	             "HEIC, or libheif-plugin-dav1d for AVIF");
	return false;
}

static bool copy_pixels(const struct heif_file *reader, uint32_t channels, bool deep)
{
	struct qp_decoding *decoding = reader->decoding;
	const enum heif_channel all = heif_channel_interleaved;
	int stride, bits = reader->lib.heif_image_get_bits_per_pixel_range(reader->image, all);
	const uint8_t *rows =
		reader->lib.heif_image_get_plane_readonly(reader->image, all, &stride);

	if (!rows || (deep && (bits <= 8 || bits > 16)))
		return qp_picture_is_damaged(decoding, "its pixels are not as its header says");
	if (deep)
		decoding->depth = (struct qp_depth){ 'u', 2, (1U << bits) - 1 };
	if (!qp_allocate_picture(
		    decoding, (uint32_t)reader->lib.heif_image_get_width(reader->image, all),
		    (uint32_t)reader->lib.heif_image_get_height(reader->image, all), channels))
		return false;

	const size_t row_bytes = (size_t)decoding->picture->width * channels * (deep ? 2 : 1);

	for (size_t y = 0; y < decoding->picture->height; y++)
		memcpy(decoding->picture->pixels + y * row_bytes, rows + y * (size_t)stride,
		       row_bytes);
	return true;
}

static bool decode(struct heif_file *reader)
{
	/* By depth, and then by alpha. */
	static const enum heif_chroma layouts[2][2] = {
		{ heif_chroma_interleaved_RGB, heif_chroma_interleaved_RGBA },
		{ heif_chroma_interleaved_RRGGBB_LE, heif_chroma_interleaved_RRGGBBAA_LE },
	};
	const __typeof__(reader->lib) *lib = &reader->lib;

	/* The caller has threads of its own, one for each picture. */
	lib->heif_context_set_max_decoding_threads(reader->context, 0);
	if (!check(reader, lib->heif_context_read_from_memory_without_copy(
				   reader->context, reader->bytes, reader->size, NULL)) ||
	    !check(reader,
	           lib->heif_context_get_primary_image_handle(reader->context, &reader->handle)) ||
	    !qp_check_picture_size(reader->decoding,
	                           (uint32_t)lib->heif_image_handle_get_width(reader->handle),
	                           (uint32_t)lib->heif_image_handle_get_height(reader->handle)))
		return false;

	bool alpha = lib->heif_image_handle_has_alpha_channel(reader->handle);
	bool deep = lib->heif_image_handle_get_luma_bits_per_pixel(reader->handle) > 8;

	reader->decoding->premultiplied =
		lib->heif_image_handle_is_premultiplied_alpha(reader->handle);
	return check(reader,
	             lib->heif_decode_image(reader->handle, &reader->image, heif_colorspace_RGB,
	                                    layouts[deep][alpha], NULL)) &&
	       copy_pixels(reader, alpha ? 4 : 3, deep);
}

bool qp_decode_heif(struct qp_decoding *decoding)
{
	static const char *const names[] = { FUNCTIONS(QP_NAME_OF) NULL };
	struct heif_file reader = { .decoding = decoding };

	if (!qp_load_decoder(decoding, "libheif.so.1", names, &reader.lib))
		return false;
	reader.bytes = qp_read_whole_picture(decoding, &reader.size);
	if (!reader.bytes)
		return false;
	/* Never undone, so the codecs load once. One that fails to load shows when it is needed. */
	reader.lib.heif_init(NULL);
	reader.context = reader.lib.heif_context_alloc();

	bool decoded = decode(&reader);

	if (reader.image)
		reader.lib.heif_image_release(reader.image);
	if (reader.handle)
		reader.lib.heif_image_handle_release(reader.handle);
	reader.lib.heif_context_free(reader.context);
	free(reader.bytes);
	return decoded;
}
