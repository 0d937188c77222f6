#include "plugin/pack/program/constants.h"

#include <internal/sha256.h>
#include <stdlib.h>

#include "plugin/kernels/runtime/step.h"
#include "plugin/pack/support/intern.h"

static const uint8_t zeros[QP_ALIGNMENT];

struct qp_constants {
	FILE *stream;
	char *data;
	size_t bytes;
	json_t *offsets;
};

struct qp_constants *qp_constants_open(void)
{
	struct qp_constants *constants = calloc(1, sizeof(*constants));

	if (!constants || !(constants->offsets = json_object()) ||
	    !(constants->stream = open_memstream(&constants->data, &constants->bytes)))
		qp_out_of_memory();
	return constants;
}

void qp_constants_close(struct qp_constants *constants)
{
	if (!constants)
		return;
	fclose(constants->stream);
	free(constants->data);
	json_decref(constants->offsets);
	free(constants);
}

size_t qp_constants_add(struct qp_constants *constants, const void *data, size_t bytes)
{
	if (!bytes)
		return 0;

	const size_t offset = qp_intern(constants->offsets, data, bytes, constants->bytes);
	const size_t padding = -bytes % QP_ALIGNMENT;

	if (offset == constants->bytes &&
	    (fwrite(data, 1, bytes, constants->stream) != bytes ||
	     fwrite(zeros, 1, padding, constants->stream) != padding || fflush(constants->stream)))
		qp_out_of_memory();
	return offset;
}

const uint8_t *qp_constants_data(const struct qp_constants *constants, size_t *bytes)
{
	*bytes = constants->bytes ? constants->bytes : sizeof(zeros);
	return constants->bytes ? (const uint8_t *)constants->data : zeros;
}

/*
 * The assembler includes a file in a fraction of the time and memory that a compiler needs for it
 * as C. It looks in the working directory first, so the name depends on the contents.
 */
const char *qp_constants_write(const struct qp_constants *constants, FILE *out,
                               struct qp_arena *memory)
{
	size_t bytes;
	const uint8_t *data = qp_constants_data(constants, &bytes);
	const struct qp_sha256 digest = qp_sha256_of(data, bytes);
	const char *name = qp_format(memory, QP_CONSTANTS_PREFIX "%.16s.bin", digest.hex);

	fprintf(out,
	        "#include \"plugin/kernels/runtime/frame.h\"\n\nQP_DEFINE_CONSTANTS(\"%s\");\n",
	        name);
	return name;
}
