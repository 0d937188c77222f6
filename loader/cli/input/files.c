#include "loader/cli/input/files.h"

#include "loader/cli/cli.h"
#include "loader/cli/input/format.h"
#include "loader/cli/input/walk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void refuse(struct qp_input_file *file, const char *why)
{
	file->kind = QP_INPUT_BAD;
	qp_refuse(&file->problem, "%s", why);
}

static void identify_content(const struct qp_input_files *files, struct qp_input_file *file,
                             const struct stat *status)
{
	uint8_t head[QP_FORMAT_HEAD_BYTES];
	int fd = open(file->path, O_RDONLY | O_CLOEXEC);
	ssize_t bytes = fd < 0 ? -1 : read(fd, head, sizeof head);
	int error = errno;

	if (fd >= 0)
		close(fd);
	if (bytes < 0) {
		refuse(file, strerror(error));
		return;
	}

	enum qp_format format = qp_format_of(head, (size_t)bytes);
	bool known = format != QP_FORMAT_UNKNOWN;
	/* Raw samples may begin like a picture by chance. */
	bool whole_samples = (uint64_t)status->st_size % files->raw_sample_bytes == 0;

	if (format == QP_FORMAT_NPY)
		file->kind = QP_INPUT_ARRAY;
	else if (qp_has_suffix(file->path, ".bin") && (!known || whole_samples))
		file->kind = QP_INPUT_RAW;
	else if (known)
		file->kind = QP_INPUT_PICTURE;
	else if (files->walk && !qp_named_like_input(file->path))
		file->kind = QP_INPUT_STRAY;
	else if (bytes == 0)
		refuse(file, "the file is empty");
	else
		refuse(file, "not a JPEG, PNG, WebP, BMP, PNM or .npy file; "
		             "raw samples go in a .bin file, or to standard input as -");

	if (file->kind != QP_INPUT_STRAY && qp_output_replaces(status)) {
		file->kind = QP_INPUT_ALSO_OUTPUT;
		qp_refuse(&file->problem,
		          "this is also an input; choose another name for the output");
	}
}

static void identify_argument(struct qp_input_files *files, struct qp_input_file *file)
{
	struct stat status;

	file->kind = QP_INPUT_RAW;
	if (strcmp(file->path, "-") == 0)
		return;
	if (stat(file->path, &status)) {
		refuse(file, strerror(errno));
	} else if (S_ISREG(status.st_mode)) {
		identify_content(files, file, &status);
	} else if (S_ISDIR(status.st_mode)) {
		file->kind = QP_INPUT_STRAY;
		files->walk = qp_walk_open(file->path);
		files->found_in_walk = false;
	}
}

static void identify_entry(const struct qp_input_files *files, struct qp_input_file *file)
{
	struct stat status;

	file->kind = QP_INPUT_STRAY;
	if (stat(file->path, &status) == 0) {
		if (S_ISREG(status.st_mode))
			identify_content(files, file, &status);
	} else if (errno == ENOENT && !qp_named_like_input(file->path)) {
		qp_note("%s: passing over a link that leads nowhere", file->path);
	} else if (errno != ELOOP) {
		refuse(file, strerror(errno));
	}
}

static void continue_walk(struct qp_input_files *files, struct qp_input_file *file)
{
	int error;

	file->path = qp_walk_next(files->walk, &error);
	if (!file->path) {
		qp_input_files_close(files);
		file->kind = QP_INPUT_STRAY;
		if (!files->found_in_walk) {
			file->path =
				qp_allocated(strdup(files->arguments[files->next_argument - 1]));
			refuse(file, "the folder holds no pictures, .npy files or .bin files");
		}
	} else if (error) {
		refuse(file, strerror(error));
	} else {
		identify_entry(files, file);
	}
	files->found_in_walk |= file->kind != QP_INPUT_STRAY;
}

bool qp_input_files_next(struct qp_input_files *files, struct qp_input_file *file)
{
	while (files->walk || files->next_argument < files->argument_count) {
		if (files->walk) {
			continue_walk(files, file);
		} else {
			file->path = qp_allocated(strdup(files->arguments[files->next_argument++]));
			identify_argument(files, file);
		}
		file->argument_length = strlen(files->arguments[files->next_argument - 1]);
		if (file->kind != QP_INPUT_STRAY)
			return true;
		free(file->path);
	}
	file->path = NULL;
	return false;
}

void qp_input_files_close(struct qp_input_files *files)
{
	qp_walk_close(files->walk);
	files->walk = NULL;
}
