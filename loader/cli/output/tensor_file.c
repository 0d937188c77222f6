#include "loader/cli/output/tensor_file.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct qp_tensor_file {
	char *path;
	struct qp_output_file *output;
	FILE *stream;
	enum {
		RAW,
		NPY,
		PNG
	} form;
	bool live; /* someone may be waiting at the other end */
	struct qplug_tensor *tensors;
	size_t tensor_count;
	const struct qplug_model_info *shown;
	uint64_t samples;
};

static void print_type(FILE *text, enum qplug_type type)
{
	size_t bytes = qplug_type_bytes(type);
	int order = BYTE_ORDER == BIG_ENDIAN ? '>' : '<';

	fprintf(text, "'%c%c%zu'", bytes == 1 ? '|' : order, qplug_type_traits(type)->kind, bytes);
}

/* The samples take the place of a leading axis of length 1. */
static void print_axes(FILE *text, const struct qplug_tensor *tensor)
{
	for (uint32_t i = tensor->rank > 0 && tensor->shape[0] == 1; i < tensor->rank; i++)
		fprintf(text, "%" PRIu32 ", ", tensor->shape[i]);
}

/* The count has a fixed width, so that the final header fits over the first. */
static void write_npy_header(const struct qp_tensor_file *file)
{
	enum {
		PREFIX_BYTES = 10,
		ALIGNMENT = 64
	};
	char *header;
	size_t length;
	FILE *text = qp_allocated(open_memstream(&header, &length));

	fputs("{'descr': ", text);
	if (file->tensor_count == 1) {
		print_type(text, file->tensors->type);
	} else {
		for (size_t i = 0; i < file->tensor_count; i++) {
			fprintf(text, "%s('f%zu', ", i ? ", " : "[", i);
			print_type(text, file->tensors[i].type);
			fputs(", (", text);
			print_axes(text, &file->tensors[i]);
			fputs("))", text);
		}
		fputs("]", text);
	}
	fprintf(text, ", 'fortran_order': False, 'shape': (%20" PRIu64 ", ", file->samples);
	if (file->tensor_count == 1)
		print_axes(text, file->tensors);
	fputs(")}", text);
	fprintf(text, "%*s\n", (int)(ALIGNMENT - 1 - (PREFIX_BYTES + ftell(text)) % ALIGNMENT), "");
	fclose(text);

	fprintf(file->stream, "\x93NUMPY%c%c%c%c%s", 1, 0, (int)(length & 255), (int)(length >> 8),
	        (char *)qp_allocated(header));
	free(header);
}

struct qp_tensor_file *qp_tensor_file_open(const char *path, const struct qplug_tensor *tensors,
                                           size_t tensor_count,
                                           const struct qplug_model_info *shown)
{
	struct qp_output_file *output = qp_output_open(path);

	if (!output)
		return NULL;

	struct qp_tensor_file *file = qp_allocated(malloc(sizeof *file));
	*file = (struct qp_tensor_file){
		.path = qp_allocated(strdup(path)),
		.output = output,
		.stream = qp_output_stream(output),
		.live = ftello(qp_output_stream(output)) < 0,
		.tensors = qp_allocated(calloc(tensor_count, sizeof *tensors)),
		.tensor_count = tensor_count,
	};
	memcpy(file->tensors, tensors, tensor_count * sizeof *tensors);
	if (shown && qp_has_suffix(path, ".png")) {
		file->form = PNG;
		file->shown = shown;
	} else if (qp_has_suffix(path, ".npy")) {
		if (file->live) {
			qp_fail("%s: a .npy file cannot go to a pipe; write .bin instead", path);
			qp_tensor_file_close(file, false);
			return NULL;
		}
		file->form = NPY;
		write_npy_header(file);
	}
	return file;
}

static int write_png(const struct qp_tensor_file *file, const void *sample)
{
	struct qplug_pixels pixels;
	struct qplug_error error;
	int status = 0;

	if (qplug_pixels_from_input(file->shown, sample, &pixels, &error) ||
	    qplug_pixels_write_png(&pixels, file->stream, &error))
		status = qp_fail("%s: %s; write .npy instead", file->path, error.message);
	qplug_pixels_free(&pixels);
	return status;
}

int qp_tensor_file_write(struct qp_tensor_file *file, const struct qplug_buffer *data,
                         size_t samples)
{
	if (!file)
		return 0;
	file->samples += samples;
	if (file->form == PNG) {
		if (file->samples > 1)
			return qp_fail("%s: a .png file holds one sample; write .npy instead",
			               file->path);
		if (write_png(file, data[0].data))
			return EXIT_FAILURE;
	} else if (file->tensor_count == 1) {
		fwrite(data[0].data, file->tensors->bytes, samples, file->stream);
	} else {
		for (size_t sample = 0; sample < samples; sample++)
			for (size_t i = 0; i < file->tensor_count; i++)
				fwrite((const char *)data[i].data + sample * file->tensors[i].bytes,
				       1, file->tensors[i].bytes, file->stream);
	}
	if (ferror(file->stream) || (file->live && fflush(file->stream)))
		return qp_fail("%s: cannot write: %s", file->path, strerror(errno));
	return 0;
}

bool qp_tensor_file_is_direct(const struct qp_tensor_file *file)
{
	return qp_output_is_direct(file->output);
}

int qp_tensor_file_close(struct qp_tensor_file *file, bool keep)
{
	int status = 0;

	if (!file)
		return 0;
	if (keep && file->form == NPY) {
		if (fseeko(file->stream, 0, SEEK_SET))
			status = qp_fail("%s: cannot write: %s", file->path, strerror(errno));
		write_npy_header(file);
	}
	if (keep && status == 0)
		status = qp_output_commit(file->output);
	else
		qp_output_discard(file->output);
	free(file->tensors);
	free(file->path);
	free(file);
	return status;
}
