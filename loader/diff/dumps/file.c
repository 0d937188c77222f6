#include "loader/diff/dumps/file.h"

#include "loader/diff/dumps/listing.h"
#include "loader/media/arrays/array.h"
#include "loader/media/arrays/npy.h"
#include "loader/media/suffix.h"

#include <fcntl.h>
#include <internal/text_file.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_at(const char *path, off_t offset, void *data, size_t bytes,
                    struct qplug_error *problem)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	const ssize_t found = fd < 0 ? -1 : pread(fd, data, bytes, offset);
	const bool whole = found == (ssize_t)bytes ||
	                   (found < 0 ? qp_cannot_read(problem)
	                              : qp_refuse(problem, "it changed while it was read"));

	if (fd >= 0)
		close(fd);
	return whole;
}

/* The caller frees it. */
static char *read_whole(const char *path, size_t bytes, struct qplug_error *problem)
{
	char *data = bytes <= QP_MAX_PRINTED_BYTES ? calloc(bytes, 1) : NULL;

	if (bytes > QP_MAX_PRINTED_BYTES)
		qp_refuse(problem,
		          "it passes the limit of %d MiB on a dump that needs converting; save raw "
		          "bytes",
		          QP_MAX_PRINTED_BYTES >> 20);
	else if (!data)
		qp_lacks_memory(problem);
	else if (read_at(path, 0, data, bytes, problem))
		return data;
	free(data);
	return NULL;
}

static bool open_raw(struct qp_dump_file *file, size_t bytes, struct qplug_error *problem)
{
	file->samples = bytes / file->tensor->bytes;
	return bytes % file->tensor->bytes == 0 ||
	       qp_refuse(problem, "it is %zu bytes, expected %zu", bytes, file->tensor->bytes);
}

/* The array's own type, or the signed one of its size. */
static struct qplug_tensor tensor_like(struct qplug_array *array, const struct qplug_tensor *tensor)
{
	struct qplug_tensor like = *tensor;

	if (array->kind != 'f') {
		array->kind = 'i';
		like.type = array->item_bytes == 1   ? QPLUG_INT8
		            : array->item_bytes == 2 ? QPLUG_INT16
		            : array->item_bytes == 4 ? QPLUG_INT32
		                                     : QPLUG_INT64;
		like.bytes = like.elements * array->item_bytes;
	}
	/* A flat array is the samples back to back. */
	if (array->rank == 1 && array->shape[0] % tensor->elements == 0) {
		array->shape[array->rank++] = like.shape[0] = (uint32_t)tensor->elements;
		array->shape[0] /= tensor->elements;
		array->fortran_order = false;
		like.rank = 1;
	}
	return like;
}

static bool convert_array(struct qp_dump_file *file, struct qplug_array *array,
                          const struct qplug_tensor *like, size_t bytes,
                          struct qplug_error *problem)
{
	const size_t count = file->samples * like->elements,
		     element_bytes = qplug_type_bytes(file->tensor->type);
	char *whole = read_whole(file->path, bytes, problem);

	if (!whole)
		return false;
	array->data = whole + file->offset;
	file->values = calloc(file->samples, like->bytes);

	bool good = file->values && !qplug_array_convert(array, like, file->values, NULL, problem);

	free(whole);
	if (!file->values)
		return qp_lacks_memory(problem);
	for (size_t i = 0; good && like->bytes > file->tensor->bytes && i < count; i++) {
		const int64_t value = qplug_integer_load(like->type, file->values, i);

		qplug_integer_store(file->tensor->type, file->values, i, value);
		good = qp_fits_element(value, element_bytes) ||
		       qp_refuse(problem,
		                 "value %zu is %" PRId64
		                 ", which does not fit an element of this tensor",
		                 i, value);
	}
	return good;
}

static bool open_array(struct qp_dump_file *file, uint8_t *head, size_t head_bytes, size_t bytes,
                       struct qplug_error *problem)
{
	const size_t element_bytes = qplug_type_bytes(file->tensor->type);
	const bool is_float = qplug_type_is_float(file->tensor->type);
	/* Booleans are bytes, which the reader of inputs has no use for. */
	char *boolean = memmem(head, MIN(head_bytes, 64), "'|b1'", 5);
	struct qplug_array array;

	if (boolean)
		boolean[2] = 'u';
	if (!qp_npy_parse(head, head_bytes, &array, problem))
		return false;
	if ((array.kind == 'f') != is_float || (!is_float && array.item_bytes < element_bytes))
		return qp_refuse(problem,
		                 "the array holds %" PRIu32 "-bit %s; save the tensor's raw values",
		                 8 * array.item_bytes, array.kind == 'f' ? "floats" : "integers");
	file->offset = (off_t)(head_bytes - array.bytes);
	array.bytes = bytes - (size_t)file->offset;

	const struct qplug_tensor like = tensor_like(&array, file->tensor);

	if (qplug_array_samples(&array, &like, &file->samples, problem) ||
	    !qp_array_check_size(array.bytes, file->samples, like.elements * array.item_bytes,
	                         problem))
		return false;
	if (!file->samples)
		return qp_refuse(problem, "the array holds no samples");
	return (array.item_bytes == element_bytes && !array.big_endian && !array.fortran_order) ||
	       convert_array(file, &array, &like, bytes, problem);
}

static bool check_count(struct qp_dump_file *file, size_t bytes, struct qplug_error *problem)
{
	const size_t element_bytes = qplug_type_bytes(file->tensor->type);

	file->samples = bytes / file->tensor->bytes;
	if (bytes % file->tensor->bytes == 0)
		return true;
	if (file->printed.skipped_line)
		return qp_refuse(problem,
		                 "it has %zu values, expected %zu; line %zu was left out, since it "
		                 "has more than numbers",
		                 bytes / element_bytes, file->tensor->elements,
		                 file->printed.skipped_line);
	return qp_refuse(problem, "it has %zu values, expected %zu", bytes / element_bytes,
	                 file->tensor->elements);
}

static bool read_printed(struct qp_dump_file *file, const char *text, struct qp_base_hints hints,
                         struct qplug_error *problem)
{
	size_t length = 0;
	char *copy = strdup(text);

	free(file->values);
	file->values = NULL;

	FILE *values = copy ? open_memstream(&file->values, &length) : NULL;
	const bool read = values && qp_printed_read(copy, MAX(file->first_line, 1), file->tensor,
	                                            hints, values, &file->printed, problem);

	free(copy);
	if (!values || ferror(values) | fclose(values))
		return qp_lacks_memory(problem);
	return read && check_count(file, length, problem);
}

/* What follows a first line that has words, if that has none itself. Else NULL. */
static const char *after_title(const char *text)
{
	static const char letters[] = "ghijklmnopqrstuvwyzGHIJKLMNOPQRSTUVWYZ";
	const char *rest = text + strcspn(text, "\r\n");

	return text + strcspn(text, letters) < rest && !strpbrk(rest, letters) ? rest : NULL;
}

static bool open_text(struct qp_dump_file *file, const char *text, enum qp_base likely,
                      struct qplug_error *problem)
{
	struct qp_base_hints hints = { .likely = likely };

	if (qp_has_suffix(file->path, ".hex") || qp_has_suffix(file->path, ".dec"))
		hints.named = qp_has_suffix(file->path, ".hex") ? QP_BASE_HEX : QP_BASE_DECIMAL;
	if (read_printed(file, text, hints, problem))
		return true;

	/* "length: 256" looks like a labelled value, until there is one too many. */
	const char *rest = file->printed.ambiguous ? NULL : after_title(text);

	return rest && read_printed(file, rest, hints, &(struct qplug_error){ 0 });
}

/* Gives 0 after filling in the problem. */
static size_t size_of_file(const char *path, struct qplug_error *problem)
{
	struct stat status;

	if (stat(path, &status))
		return qp_cannot_read(problem);
	if (!S_ISREG(status.st_mode) || !status.st_size)
		return qp_refuse(problem, S_ISREG(status.st_mode) ? "it is empty"
		                                                  : "it is not a regular file");
	return (size_t)status.st_size;
}

static bool has_wide_mark(const void *head, size_t bytes)
{
	return bytes >= 2 && (!memcmp(head, "\xff\xfe", 2) || !memcmp(head, "\xfe\xff", 2));
}

char *qp_dump_text(const char *path, bool is_log, struct qplug_error *problem)
{
	const size_t bytes = size_of_file(path, problem);
	char *whole = bytes ? read_whole(path, bytes, problem) : NULL;

	if (!whole)
		return NULL;
	/* A reset puts noise on a serial line. Among values it is still an error. */
	if (is_log && !has_wide_mark(whole, bytes))
		for (size_t i = 0; i < bytes; i++)
			if (!whole[i])
				whole[i] = '?';

	const struct qp_decoded_text decoded = qp_text_file_decode(whole, bytes);

	free(whole);
	if (!decoded.text)
		qp_refuse(problem, "it %s", decoded.problem);
	return decoded.text;
}

static bool open_printed(struct qp_dump_file *file, enum qp_base likely,
                         struct qplug_error *problem)
{
	char *text = qp_dump_text(file->path, false, problem);
	const bool read = text && open_text(file, text, likely, problem);

	free(text);
	return read;
}

/* In any encoding that has a mark, or else without the bytes that no terminal shows. */
static bool looks_printed(const uint8_t *head, size_t bytes)
{
	if (has_wide_mark(head, bytes) || (bytes >= 2 && !memcmp(head, QP_UTF8_MARK, 2)))
		return true;
	for (size_t i = 0; i < bytes; i++)
		if (head[i] > '~' || (head[i] < ' ' && !(head[i] && strchr("\t\n\r\033", head[i]))))
			return false;
	return true;
}

static bool is_named_as_text(const char *path)
{
	static const char *const suffixes[] = { ".txt", ".log", ".csv", ".tsv", ".hex",
		                                ".dec", ".h",   ".c",   ".cc",  ".json" };

	for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++)
		if (qp_has_suffix(path, suffixes[i]))
			return true;
	return false;
}

bool qp_dump_file_open(struct qp_dump_file *file, enum qp_base likely, struct qplug_error *problem)
{
	if (file->section)
		return open_text(file, file->section, likely, problem);

	uint8_t head[QP_NPY_MAX_HEADER_BYTES] = { 0 };
	const size_t bytes = size_of_file(file->path, problem),
		     head_bytes = MIN(bytes, sizeof head);

	if (!bytes || !read_at(file->path, 0, head, head_bytes, problem))
		return false;
	if (memcmp(head, QP_NPY_SIGNATURE, strlen(QP_NPY_SIGNATURE)) == 0)
		return open_array(file, head, head_bytes, bytes, problem);
	if (is_named_as_text(file->path))
		return open_printed(file, likely, problem);
	if (bytes == file->tensor->bytes || !looks_printed(head, head_bytes))
		return open_raw(file, bytes, problem);
	if (open_printed(file, likely, problem))
		return true;
	/* Raw samples can look like text by chance. */
	if (!qp_has_suffix(file->path, ".bin") || file->printed.ambiguous ||
	    bytes % file->tensor->bytes)
		return false;
	free(file->values);
	*file = (struct qp_dump_file){ file->path, .tensor = file->tensor };
	return open_raw(file, bytes, problem);
}

bool qp_dump_file_read(const struct qp_dump_file *file, uint64_t sample, void *values,
                       struct qplug_error *problem)
{
	const size_t bytes = file->tensor->bytes;

	if (!file->values)
		return read_at(file->path, file->offset + (off_t)(sample * bytes), values, bytes,
		               problem);
	memcpy(values, file->values + sample * bytes, bytes);
	return true;
}
