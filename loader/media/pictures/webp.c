#include "loader/media/pictures/decoder.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <webp/decode.h>
#include <webp/demux.h>

enum {
	/* Enough to hold the size, in each of the three kinds of file. */
	HEAD_BYTES = 30,
};

static bool decode(struct qp_decoding *decoding, const WebPData *file)
{
	WebPBitstreamFeatures features;
	WebPChunkIterator chunk;

	if (WebPGetFeatures(file->bytes, file->size, &features) != VP8_STATUS_OK)
		return qp_picture_is_damaged(decoding, "its WebP header is wrong");
	if (features.has_animation)
		return qp_refuse(decoding->problem,
		                 "this WebP is an animation; save one frame, or see --pixels");

	int channels = features.has_alpha ? 4 : 3;
	int stride = features.width * channels;
	if (!qp_allocate_picture(decoding, (uint32_t)features.width, (uint32_t)features.height,
	                         (uint32_t)channels))
		return false;
	if (!(features.has_alpha ? WebPDecodeRGBAInto : WebPDecodeRGBInto)(
		    file->bytes, file->size, decoding->picture->pixels,
		    (size_t)stride * (size_t)features.height, stride))
		return qp_picture_is_damaged(decoding, "its WebP data is wrong");

	WebPDemuxer *chunks = WebPDemux(file);
	bool read = true;

	if (chunks && WebPDemuxGetChunk(chunks, "EXIF", 1, &chunk)) {
		read = qp_read_exif(decoding, chunk.chunk.bytes, chunk.chunk.size);
		WebPDemuxReleaseChunkIterator(&chunk);
	}
	if (chunks && WebPDemuxGetChunk(chunks, "XMP ", 1, &chunk)) {
		qp_read_xmp(decoding, chunk.chunk.bytes, chunk.chunk.size);
		WebPDemuxReleaseChunkIterator(&chunk);
	}
	WebPDemuxDelete(chunks);
	return read;
}

bool qp_decode_webp(struct qp_decoding *decoding)
{
	uint8_t head[HEAD_BYTES];
	uint32_t riff_bytes;
	int width, height;

	if (fread(head, 1, sizeof head, decoding->file) < sizeof head)
		return qp_picture_is_cut(decoding);
	if (WebPGetInfo(head, sizeof head, &width, &height) &&
	    !qp_check_picture_size(decoding, (uint32_t)width, (uint32_t)height))
		return false;
	memcpy(&riff_bytes, head + 4, sizeof riff_bytes);

	size_t size;
	uint64_t stated = (uint64_t)le32toh(riff_bytes) + 8;
	uint8_t *bytes = qp_read_whole_picture(decoding, &size);

	if (!bytes)
		return false;

	bool decoded = size >= stated ? decode(decoding, &(WebPData){ bytes, (size_t)stated })
	                              : qp_picture_is_cut(decoding);

	free(bytes);
	return decoded;
}
