#include "loader/media/pictures/decoder.h"

#include <gif_lib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* clang-format off */
#define FUNCTIONS(X) \
	X(DGifOpen) \
	X(DGifCloseFile) \
	X(DGifGetRecordType) \
	X(DGifGetImageHeader) \
	X(DGifGetLine) \
	X(DGifGetExtension) \
	X(DGifGetExtensionNext) \
	X(DGifExtensionToGCB) \
	X(GifErrorString)
/* clang-format on */

struct gif_reader {
	struct {
		FUNCTIONS(QP_POINTER_TO)
	} lib;
	struct qp_decoding *decoding;
	GifFileType *gif;
	GraphicsControlBlock control;
};

static int read_bytes(GifFileType *gif, GifByteType *bytes, int count)
{
	return (int)fread(bytes, 1, (size_t)count, gif->UserData);
}

static bool fail(const struct gif_reader *reader, int error)
{
	const char *how = reader->lib.GifErrorString(error);

	if (feof(reader->decoding->file) || ferror(reader->decoding->file))
		return qp_picture_is_cut(reader->decoding);
	return qp_picture_is_damaged(reader->decoding, how ? how : "its GIF data is wrong");
}

static bool check(const struct gif_reader *reader, int result)
{
	return result == GIF_OK || fail(reader, reader->gif->Error);
}

static bool read_extension(struct gif_reader *reader)
{
	GifByteType *block;
	int code, result = reader->lib.DGifGetExtension(reader->gif, &code, &block);

	if (result == GIF_OK && block && code == GRAPHICS_EXT_FUNC_CODE)
		reader->lib.DGifExtensionToGCB(block[0], block + 1, &reader->control);
	while (result == GIF_OK && block)
		result = reader->lib.DGifGetExtensionNext(reader->gif, &block);
	return check(reader, result);
}

/* Leaves a palette index in each of the picture's first bytes. */
static bool read_indices(const struct gif_reader *reader)
{
	static const struct gif_pass {
		int first, step;
	} plain[] = { { 0, 1 }, { 0 } },
	  interlaced[] = { { 0, 8 }, { 4, 8 }, { 2, 4 }, { 1, 2 }, { 0 } };
	const GifImageDesc *frame = &reader->gif->Image;
	const struct qp_raster *picture = reader->decoding->picture;

	/* A frame need not cover the picture. */
	memset(picture->pixels, MAX(reader->control.TransparentColor, 0),
	       (size_t)picture->width * picture->height);
	for (const struct gif_pass *pass = frame->Interlace ? interlaced : plain; pass->step;
	     pass++) {
		for (int y = pass->first; y < frame->Height; y += pass->step) {
			uint8_t *row = picture->pixels + (size_t)(frame->Top + y) * picture->width;

			if (!check(reader, reader->lib.DGifGetLine(reader->gif, row + frame->Left,
			                                           frame->Width)))
				return false;
		}
	}
	return true;
}

static bool read_frame(const struct gif_reader *reader)
{
	const GifFileType *gif = reader->gif;
	struct qp_raster *picture = reader->decoding->picture;
	const GifImageDesc *frame = &gif->Image;
	uint8_t colours[256][3] = { 0 };

	if (picture->width)
		return qp_refuse(reader->decoding->problem,
		                 "this GIF is an animation; save one frame, or see --pixels");
	if (!check(reader, reader->lib.DGifGetImageHeader(reader->gif)))
		return false;

	const ColorMapObject *palette = frame->ColorMap ? frame->ColorMap : gif->SColorMap;

	if (!palette || frame->Width <= 0 || frame->Height <= 0)
		return qp_picture_is_damaged(reader->decoding, "it has no palette, or no pixels");
	if (!qp_allocate_picture(reader->decoding,
	                         (uint64_t)MAX(gif->SWidth, frame->Left + frame->Width),
	                         (uint64_t)MAX(gif->SHeight, frame->Top + frame->Height), 3) ||
	    !read_indices(reader))
		return false;
	memcpy(colours, palette->Colors, (size_t)palette->ColorCount * sizeof *colours);
	if (reader->control.TransparentColor != NO_TRANSPARENT_COLOR)
		memset(colours[reader->control.TransparentColor], 255, sizeof *colours);
	for (size_t i = (size_t)picture->width * picture->height; i-- > 0;)
		memcpy(picture->pixels + i * 3, colours[picture->pixels[i]], sizeof *colours);
	return true;
}

static bool read_records(struct gif_reader *reader)
{
	GifRecordType type;

	while (check(reader, reader->lib.DGifGetRecordType(reader->gif, &type))) {
		if (type == TERMINATE_RECORD_TYPE)
			return reader->decoding->picture->pixels ||
			       qp_picture_is_damaged(reader->decoding, "it has no pixels");
		if (!(type == IMAGE_DESC_RECORD_TYPE ? read_frame(reader) : read_extension(reader)))
			break;
	}
	return false;
}

bool qp_decode_gif(struct qp_decoding *decoding)
{
	static const char *const names[] = { FUNCTIONS(QP_NAME_OF) NULL };
	struct gif_reader reader = { .decoding = decoding,
		                     .control.TransparentColor = NO_TRANSPARENT_COLOR };
	int error = 0;

	if (!qp_load_decoder(decoding, "libgif.so.7", names, &reader.lib))
		return false;
	reader.gif = reader.lib.DGifOpen(decoding->file, read_bytes, &error);
	if (!reader.gif)
		return fail(&reader, error);

	bool decoded = read_records(&reader);

	reader.lib.DGifCloseFile(reader.gif, &error);
	return decoded;
}
