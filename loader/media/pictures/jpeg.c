/* Through libjpeg, since TurboJPEG cannot tell a cut file from a camera's harmless quirk. */
#include "loader/media/pictures/decoder.h"

#include <jerror.h>
#include <jpeglib.h>
#include <setjmp.h>
#include <string.h>

enum {
	/* How many times the model's size must remain after a reduction. */
	OVERSAMPLING = 4,
	MAX_REDUCTION = 8,
	/* Each scan costs a pass over the picture, and may take only a few bytes of the file. */
	MAX_SCANS = 500,
	MAX_STRAY_BYTES = 8,
	/* libjpeg's fast Huffman decoder runs only while some kilobytes lie ahead in the buffer. */
	BUFFER_BYTES = 128 << 10,
};

struct jpeg_reader {
	struct jpeg_decompress_struct jpeg; /* first, so that a callback can find the rest */
	struct jpeg_error_mgr errors;
	struct jpeg_progress_mgr progress;
	struct qp_decoding *decoding;
	jmp_buf failure;
	JOCTET *buffer;
};

static _Noreturn void on_error(j_common_ptr common)
{
	struct jpeg_reader *reader = (struct jpeg_reader *)common;
	char message[JMSG_LENGTH_MAX];

	common->err->format_message(common, message);
	qp_picture_is_damaged(reader->decoding, message);
	longjmp(reader->failure, 1);
}

/*
 * Damage inside a scan mostly shows only as coded data that is left over when the pixels are done.
 * Cameras leave bytes there too, but just a few, or one value repeated.
 */
static bool skipped_coded_data(const struct jpeg_reader *reader)
{
	const JOCTET *end = reader->jpeg.src->next_input_byte;

	return reader->jpeg.input_scan_number > 0 &&
	       reader->errors.msg_parm.i[0] > MAX_STRAY_BYTES &&
	       end - reader->buffer >= MAX_STRAY_BYTES &&
	       memcmp(end - MAX_STRAY_BYTES, end - MAX_STRAY_BYTES + 1, MAX_STRAY_BYTES - 1) != 0;
}

/* After most warnings libjpeg goes on with invented pixels. */
static void on_message(j_common_ptr common, int level)
{
	int code = common->err->msg_code;
	bool harmless = (code == JWRN_EXTRANEOUS_DATA &&
	                 !skipped_coded_data((struct jpeg_reader *)common)) ||
	                code == JWRN_NOT_SEQUENTIAL || code == JWRN_JFIF_MAJOR ||
	                code == JWRN_ADOBE_XFORM;

	if (level < 0 && !harmless)
		on_error(common);
}

static void on_progress(j_common_ptr common)
{
	struct jpeg_reader *reader = (struct jpeg_reader *)common;

	if (reader->jpeg.input_scan_number > MAX_SCANS) {
		qp_refuse(reader->decoding->problem, "the JPEG passes the limit of %d scans",
		          MAX_SCANS);
		longjmp(reader->failure, 1);
	}
}

static boolean fill_buffer(j_decompress_ptr jpeg)
{
	struct jpeg_reader *reader = (struct jpeg_reader *)jpeg;

	jpeg->src->next_input_byte = reader->buffer;
	jpeg->src->bytes_in_buffer = fread(reader->buffer, 1, BUFFER_BYTES, reader->decoding->file);
	if (jpeg->src->bytes_in_buffer == 0) {
		qp_picture_is_cut(reader->decoding);
		longjmp(reader->failure, 1);
	}
	return TRUE;
}

static bool read_orientation(const struct jpeg_decompress_struct *jpeg,
                             struct qp_decoding *decoding)
{
	static const char exif[6] = "Exif", xmp[] = "http://ns.adobe.com/xap/1.0/";
	bool has_exif = false;

	for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next) {
		const size_t bytes = marker->data_length;

		if (bytes > sizeof xmp && memcmp(marker->data, xmp, sizeof xmp) == 0)
			qp_read_xmp(decoding, marker->data, bytes);
		if (!has_exif && bytes > sizeof exif &&
		    memcmp(marker->data, exif, sizeof exif) == 0) {
			has_exif = true;
			if (!qp_read_exif(decoding, marker->data, bytes))
				return false;
		}
	}
	return true;
}

static unsigned choose_reduction(const struct jpeg_decompress_struct *jpeg,
                                 const struct qp_decoding *decoding)
{
	uint32_t shorter =
		jpeg->image_width < jpeg->image_height ? jpeg->image_width : jpeg->image_height;
	uint32_t room = shorter / OVERSAMPLING;
	unsigned reduction = 1;

	while (reduction < MAX_REDUCTION && room / (reduction * 2) >= decoding->side)
		reduction *= 2;
	if (reduction > 1)
		decoding->picture->max_side = room / reduction;
	if (reduction < MAX_REDUCTION)
		decoding->picture->min_side = room / (reduction * 2) + 1;
	return reduction;
}

static bool decode(struct jpeg_reader *reader)
{
	struct jpeg_decompress_struct *jpeg = &reader->jpeg;
	struct qp_decoding *decoding = reader->decoding;
	struct qp_raster *picture = decoding->picture;

	if (setjmp(reader->failure))
		return false;
	jpeg_create_decompress(jpeg);
	jpeg->progress = &reader->progress;
	jpeg_stdio_src(jpeg, decoding->file);
	jpeg->src->fill_input_buffer = fill_buffer;
	reader->buffer = jpeg->mem->alloc_large((j_common_ptr)jpeg, JPOOL_PERMANENT, BUFFER_BYTES);
	jpeg_save_markers(jpeg, JPEG_APP0 + 1, UINT16_MAX);
	jpeg_read_header(jpeg, TRUE);
	if (!qp_check_picture_size(decoding, jpeg->image_width, jpeg->image_height))
		return false;
	if (jpeg->out_color_space == JCS_UNKNOWN)
		return qp_picture_is_damaged(decoding, "it is neither grey, colour nor CMYK");
	if (!read_orientation(jpeg, decoding))
		return false;
	picture->full_width = jpeg->image_width;
	picture->full_height = jpeg->image_height;
	jpeg->scale_num = 1;
	jpeg->scale_denom = choose_reduction(jpeg, decoding);

	jpeg_start_decompress(jpeg);
	if (!qp_allocate_picture(decoding, jpeg->output_width, jpeg->output_height,
	                         (uint32_t)jpeg->output_components))
		return false;
	while (jpeg->output_scanline < jpeg->output_height) {
		JSAMPROW row = picture->pixels +
		               (size_t)jpeg->output_scanline * picture->width * picture->channels;

		jpeg_read_scanlines(jpeg, &row, 1);
	}
	jpeg_finish_decompress(jpeg);
	/* Inks are stored inverted, as Adobe's programs write them. */
	if (jpeg->out_color_space == JCS_CMYK)
		qp_cmyk_to_rgb(picture);
	return true;
}

bool qp_decode_jpeg(struct qp_decoding *decoding)
{
	struct jpeg_reader reader = { .progress.progress_monitor = on_progress,
		                      .decoding = decoding };

	reader.jpeg.err = jpeg_std_error(&reader.errors);
	reader.errors.error_exit = on_error;
	reader.errors.emit_message = on_message;
	bool decoded = decode(&reader);
	jpeg_destroy_decompress(&reader.jpeg);
	return decoded;
}
