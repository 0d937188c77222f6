/* Any picture file: the BMP and PNM readers, and our use of the libraries for the rest. */
#include "loader/cli/input/decoder.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct qp_picture picture;
	struct qp_problem problem;
	struct qp_decoding decoding = { .file = fmemopen((void *)data, size, "r"),
		                        .side = 2,
		                        .picture = &picture,
		                        .problem = &problem };

	if (!decoding.file)
		return 0;
	if (qp_decode_picture(&decoding) && picture.channels != 1 && picture.channels != 3)
		abort();
	free(picture.pixels);
	fclose(decoding.file);
	return 0;
}
