/* Plain samples are read as stored, to keep their depth. libtiff turns other kinds into RGBA. */
#include "loader/media/pictures/decoder.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <tiffio.h>

/* clang-format off */
#define FUNCTIONS(X) \
	X(TIFFOpenOptionsAlloc) \
	X(TIFFOpenOptionsFree) \
	X(TIFFOpenOptionsSetMaxSingleMemAlloc) \
	X(TIFFOpenOptionsSetErrorHandlerExtR) \
	X(TIFFOpenOptionsSetWarningHandlerExtR) \
	X(TIFFClientOpenExt) \
	X(TIFFClose) \
	X(TIFFGetField) \
	X(TIFFGetFieldDefaulted) \
	X(TIFFLastDirectory) \
	X(TIFFReadDirectory) \
	X(TIFFSetDirectory) \
	X(TIFFIsTiled) \
	X(TIFFComputeStrip) \
	X(TIFFReadEncodedStrip) \
	X(TIFFComputeTile) \
	X(TIFFReadEncodedTile) \
	X(TIFFRGBAImageOK) \
	X(TIFFReadRGBAImageOriented)
/* clang-format on */

enum {
	MAX_PREVIEWS = 64,
	MAX_BLOCK_BYTES = 1 << 30,
	/* How much larger than its picture a tile may be, each way. */
	MAX_TILE_EXCESS = 4096,
};

struct tiff_reader {
	struct {
		FUNCTIONS(QP_POINTER_TO)
	} lib;
	struct qp_decoding *decoding;
	TIFF *tiff;
	bool cut;
	char error[200]; /* the first, or "" */

	uint32_t width, height;
	uint32_t block_width, block_height; /* of a strip or a tile */
	uint16_t bits, samples, format, photometric, planar;
	uint16_t first_extra; /* what the sample after the colours means */
};

static tmsize_t read_bytes(thandle_t context, void *bytes, tmsize_t count)
{
	struct tiff_reader *reader = context;
	tmsize_t read = (tmsize_t)fread(bytes, 1, (size_t)count, reader->decoding->file);

	reader->cut |= read < count;
	return read;
}

static toff_t seek(thandle_t context, toff_t offset, int whence)
{
	struct tiff_reader *reader = context;
	FILE *file = reader->decoding->file;

	if (fseeko(file, (off_t)offset, whence) == 0)
		return (toff_t)ftello(file);
	reader->cut = true; /* A file in memory ends its seeks with its bytes. */
	return (toff_t)-1;
}

static toff_t measure(thandle_t context)
{
	toff_t place = seek(context, 0, SEEK_CUR), size = seek(context, 0, SEEK_END);

	seek(context, place, SEEK_SET);
	return size;
}

static int leave_open(thandle_t context)
{
	(void)context;
	return 0;
}

__attribute__((format(printf, 4, 0))) static int
on_error(TIFF *tiff, void *context, const char *module, const char *format, va_list arguments)
{
	struct tiff_reader *reader = context;

	(void)tiff;
	(void)module;
	if (!*reader->error)
		vsnprintf(reader->error, sizeof reader->error, format, arguments);
	return 1;
}

/* Most warnings are of tags. After those of these codecs, libtiff goes on with invented pixels. */
__attribute__((format(printf, 4, 0))) static int
on_warning(TIFF *tiff, void *context, const char *module, const char *format, va_list arguments)
{
	if (module && (strcmp(module, "JPEGLib") == 0 || strncmp(module, "Fax", 3) == 0))
		on_error(tiff, context, module, format, arguments);
	return 1;
}

static bool check(struct tiff_reader *reader, bool succeeded)
{
	if (reader->cut)
		return qp_picture_is_cut(reader->decoding);
	reader->error[strcspn(reader->error, "\n")] = '\0';
	return (succeeded && !*reader->error) ||
	       qp_picture_is_damaged(reader->decoding,
	                             *reader->error ? reader->error : "its TIFF data is wrong");
}

static bool is_page(const struct tiff_reader *reader)
{
	uint32_t type = 0;

	reader->lib.TIFFGetField(reader->tiff, TIFFTAG_SUBFILETYPE, &type);
	return !(type & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK));
}

/* Previews and the levels of a pyramid may follow the picture. */
static bool check_one_page(struct tiff_reader *reader)
{
	struct qplug_error *problem = reader->decoding->problem;
	int previews = 0;

	if (!is_page(reader))
		return qp_refuse(problem, "this TIFF begins with a preview, as a camera's raw file "
		                          "does; export the picture");
	while (!reader->lib.TIFFLastDirectory(reader->tiff)) {
		if (++previews > MAX_PREVIEWS)
			return qp_refuse(problem, "the TIFF passes the limit of %d previews",
			                 MAX_PREVIEWS);
		if (!reader->lib.TIFFReadDirectory(reader->tiff))
			return check(reader, false);
		if (is_page(reader))
			return qp_refuse(problem,
			                 "this TIFF has several pages; save each to a file");
	}
	return !previews || reader->lib.TIFFSetDirectory(reader->tiff, 0) || check(reader, false);
}

static bool read_tags(struct tiff_reader *reader)
{
	__typeof__(TIFFGetField) *get = reader->lib.TIFFGetField,
				 *get_or_default = reader->lib.TIFFGetFieldDefaulted;
	TIFF *tiff = reader->tiff;
	uint16_t orientation = 0, extra_count = 0, *extras;
	uint32_t xmp_bytes;
	void *xmp;

	get(tiff, TIFFTAG_IMAGEWIDTH, &reader->width);
	get(tiff, TIFFTAG_IMAGELENGTH, &reader->height);
	get_or_default(tiff, TIFFTAG_BITSPERSAMPLE, &reader->bits);
	get_or_default(tiff, TIFFTAG_SAMPLESPERPIXEL, &reader->samples);
	get_or_default(tiff, TIFFTAG_SAMPLEFORMAT, &reader->format);
	get_or_default(tiff, TIFFTAG_PLANARCONFIG, &reader->planar);
	if (!get(tiff, TIFFTAG_PHOTOMETRIC, &reader->photometric))
		reader->photometric =
			reader->samples < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB;
	if (get(tiff, TIFFTAG_EXTRASAMPLES, &extra_count, &extras) && extra_count)
		reader->first_extra = extras[0];
	else if (reader->photometric == PHOTOMETRIC_RGB && reader->samples == 4)
		reader->first_extra = EXTRASAMPLE_UNASSALPHA;
	get(tiff, TIFFTAG_ORIENTATION, &orientation);
	reader->decoding->orientation = orientation;
	if (get(tiff, TIFFTAG_XMLPACKET, &xmp_bytes, &xmp))
		qp_read_xmp(reader->decoding, xmp, xmp_bytes);

	reader->block_width = reader->width;
	get_or_default(tiff, TIFFTAG_ROWSPERSTRIP, &reader->block_height);
	reader->block_height = MIN(reader->block_height, reader->height);
	get(tiff, TIFFTAG_TILEWIDTH, &reader->block_width);
	get(tiff, TIFFTAG_TILELENGTH, &reader->block_height);
	if (!qp_check_picture_size(reader->decoding, reader->width, reader->height))
		return false;
	if (!reader->block_width || reader->block_width > reader->width + MAX_TILE_EXCESS ||
	    !reader->block_height || reader->block_height > reader->height + MAX_TILE_EXCESS)
		return qp_picture_is_damaged(reader->decoding, "its tiles do not fit it");
	return true;
}

/* A block holds all samples of its pixels or, in a file of planes, one. */
struct tiff_block {
	uint8_t *data;
	size_t bytes;
	uint32_t x, y;
	uint16_t first_sample, samples;
};

static bool read_block(struct tiff_reader *reader, const struct tiff_block *block)
{
	const __typeof__(reader->lib) *lib = &reader->lib;
	const struct qp_raster *picture = reader->decoding->picture;
	TIFF *tiff = reader->tiff;
	const size_t sample_bytes = reader->bits / 8;
	const size_t from_step = block->samples * sample_bytes,
		     to_step = picture->channels * sample_bytes;
	const size_t kept_bytes = MIN(from_step, to_step),
		     row_bytes = reader->block_width * from_step;
	const size_t width = MIN(reader->block_width, reader->width - block->x);
	const size_t height = MIN(reader->block_height, reader->height - block->y);
	tmsize_t read =
		lib->TIFFIsTiled(tiff)
			? lib->TIFFReadEncodedTile(tiff,
	                                           lib->TIFFComputeTile(tiff, block->x, block->y, 0,
	                                                                block->first_sample),
	                                           block->data, (tmsize_t)block->bytes)
			: lib->TIFFReadEncodedStrip(
				  tiff, lib->TIFFComputeStrip(tiff, block->y, block->first_sample),
				  block->data, (tmsize_t)block->bytes);

	if (!check(reader, read >= (tmsize_t)(height * row_bytes)))
		return false;
	for (size_t y = 0; y < height; y++) {
		const uint8_t *from = block->data + y * row_bytes;
		uint8_t *to = picture->pixels +
		              ((block->y + y) * picture->width + block->x) * to_step +
		              block->first_sample * sample_bytes;

		if (from_step == to_step)
			memcpy(to, from, width * to_step);
		else
			for (size_t x = 0; x < width; x++)
				memcpy(to + x * to_step, from + x * from_step, kept_bytes);
	}
	return true;
}

static bool read_blocks(struct tiff_reader *reader, uint32_t channels)
{
	struct tiff_block block = { .samples = reader->planar == PLANARCONFIG_SEPARATE
		                                       ? 1
		                                       : reader->samples };
	uint64_t bytes = (uint64_t)reader->block_width * reader->block_height * block.samples *
	                 (reader->bits / 8);

	if (bytes > MAX_BLOCK_BYTES)
		return qp_refuse(reader->decoding->problem,
		                 "a strip or tile of the TIFF passes the limit of %d bytes",
		                 MAX_BLOCK_BYTES);
	if (!qp_allocate_picture(reader->decoding, reader->width, reader->height, channels))
		return false;
	block.bytes = (size_t)bytes;
	block.data = calloc(1, block.bytes);
	if (!block.data)
		return qp_lacks_memory(reader->decoding->problem);

	bool good = true;

	for (; good && block.first_sample < channels; block.first_sample += block.samples)
		for (block.y = 0; good && block.y < reader->height; block.y += reader->block_height)
			for (block.x = 0; good && block.x < reader->width;
			     block.x += reader->block_width)
				good = read_block(reader, &block);
	free(block.data);
	return good;
}

/* Where 0 is white, the samples say how much ink there is. */
static void invert_colours(struct qp_raster *picture, uint32_t colours)
{
	for (size_t i = 0; i < (size_t)picture->width * picture->height; i++)
		for (size_t c = 0; c < colours; c++)
			picture->pixels[i * picture->channels + c] ^= 255;
}

static bool decode_as_rgba(struct tiff_reader *reader)
{
	struct qp_decoding *decoding = reader->decoding;
	uint16_t as_stored = ORIENTATION_TOPLEFT;
	char why[1024];

	if (!reader->lib.TIFFRGBAImageOK(reader->tiff, why))
		return qp_refuse(decoding->problem,
		                 "this kind of TIFF is not supported (%s); save it with 8 or 16 "
		                 "bits, as grey or RGB",
		                 why);
	reader->lib.TIFFGetField(reader->tiff, TIFFTAG_ORIENTATION, &as_stored);
	decoding->premultiplied = true;
	return qp_allocate_picture(decoding, reader->width, reader->height, 4) &&
	       check(reader, reader->lib.TIFFReadRGBAImageOriented(
				     reader->tiff, reader->width, reader->height,
				     (void *)decoding->picture->pixels, as_stored, 1));
}

static bool decode(struct tiff_reader *reader)
{
	struct qp_decoding *decoding = reader->decoding;
	const bool inks = reader->photometric == PHOTOMETRIC_SEPARATED;
	const bool grey = reader->photometric <= PHOTOMETRIC_MINISBLACK;
	const bool alpha = reader->first_extra != EXTRASAMPLE_UNSPECIFIED;
	const uint32_t colours = grey ? 1 : inks ? 4 : 3;
	const char kind = reader->format == SAMPLEFORMAT_UINT || reader->format == SAMPLEFORMAT_VOID
	                          ? 'u'
	                  : reader->format == SAMPLEFORMAT_INT    ? 'i'
	                  : reader->format == SAMPLEFORMAT_IEEEFP ? 'f'
	                                                          : '?';
	const struct qp_depth depth = qp_depth_of(kind, reader->bits % 8 ? 0 : reader->bits / 8);
	const bool plain = depth.bytes && (grey || inks || reader->photometric == PHOTOMETRIC_RGB);

	if (!plain && kind == 'u' && !alpha)
		return decode_as_rgba(reader);
	/* RGB may be padded to four samples. More are bands, of which none is plainly the picture.
	 */
	if (!plain || (inks && alpha) ||
	    (reader->samples != colours + alpha && (colours != 3 || reader->samples != 4)))
		return qp_refuse(decoding->problem,
		                 "this kind of TIFF is not supported (%u samples of %u bits); save "
		                 "it with 8 or 16 bits, as grey or RGB",
		                 reader->samples, reader->bits);
	if (inks && depth.bytes > 1)
		return qp_refuse(decoding->problem, "this TIFF is CMYK of %u bits; save it as RGB",
		                 reader->bits);
	decoding->depth = depth;
	decoding->premultiplied = reader->first_extra == EXTRASAMPLE_ASSOCALPHA;
	if (!read_blocks(reader, colours + alpha) || !qp_narrow_picture(decoding))
		return false;
	if (inks || reader->photometric == PHOTOMETRIC_MINISWHITE)
		invert_colours(decoding->picture, colours);
	if (inks)
		qp_cmyk_to_rgb(decoding->picture);
	return true;
}

bool qp_decode_tiff(struct qp_decoding *decoding)
{
	static const char *const names[] = { FUNCTIONS(QP_NAME_OF) NULL };
	struct tiff_reader reader = { .decoding = decoding };

	if (!qp_load_decoder(decoding, "libtiff.so.6", names, &reader.lib))
		return false;

	TIFFOpenOptions *options = reader.lib.TIFFOpenOptionsAlloc();

	if (!options)
		return qp_lacks_memory(decoding->problem);
	reader.lib.TIFFOpenOptionsSetMaxSingleMemAlloc(options, MAX_BLOCK_BYTES);
	reader.lib.TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, &reader);
	reader.lib.TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, &reader);
	/* libtiff wants a function to write with, but never calls it in this mode. */
	reader.tiff = reader.lib.TIFFClientOpenExt("TIFF", "rm", &reader, read_bytes, read_bytes,
	                                           seek, leave_open, measure, NULL, NULL, options);
	reader.lib.TIFFOpenOptionsFree(options);
	if (!reader.tiff)
		return check(&reader, false);

	bool decoded = check_one_page(&reader) && read_tags(&reader);

	/* An error so far was of a tag that the picture can do without. */
	*reader.error = '\0';
	decoded = decoded && decode(&reader);
	reader.lib.TIFFClose(reader.tiff);
	return decoded;
}
