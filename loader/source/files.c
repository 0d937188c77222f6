/* A file that is given neither a medium nor a problem is no input, and is passed over. */
#include "loader/source/files.h"

#include "loader/media/suffix.h"
#include "loader/media/table.h"
#include "loader/source/walk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_input(const struct qp_input_file *file)
{
	return file->medium || file->problem.status;
}

static void refuse(struct qp_input_file *file, const char *why)
{
	qp_refuse(&file->problem, "%s", why);
}

static bool is_clutter(const struct qp_input_files *files, const struct qp_medium *medium)
{
	return files->walk && medium && medium->is_clutter &&
	       (!files->model || medium->is_clutter(files->model));
}

/* Asked only of a file that was given by name. In a folder, it would more likely be a note. */
static bool may_be_table(const struct qp_input_files *files, const char *path)
{
	return (qp_has_suffix(path, ".txt") || qp_has_suffix(path, ".log")) && files->model &&
	       !qp_medium_tables.is_clutter(files->model);
}

static void identify_content(const struct qp_input_files *files, struct qp_input_file *file,
                             const struct stat *status)
{
	const struct qplug_source_options *options = files->options;
	uint8_t head[QP_HEAD_BYTES] = { 0 };
	int fd = open(file->path, O_RDONLY | O_CLOEXEC);
	ssize_t bytes = fd < 0 ? -1 : read(fd, head, sizeof head);
	int error = errno;
	const char *format;

	if (fd >= 0)
		close(fd);
	if (bytes < 0) {
		refuse(file, strerror(error));
		return;
	}

	const struct qp_medium *named = qp_medium_named(file->path, options);
	const bool named_raw = named == qp_raw_medium(options);
	const enum qp_match least =
		named && !named->match && !named_raw ? QP_MATCH_STRONG : QP_MATCH_WEAK;
	const struct qp_medium *marked = qp_medium_of(head, least, &format);
	/* Raw samples may begin like a picture by chance. */
	bool whole_samples = (uint64_t)status->st_size % files->raw_sample_bytes == 0;

	if (!named_raw && is_clutter(files, marked ? marked : named))
		return;
	if (named && !named->match &&
	    (!marked || (whole_samples && named_raw && !marked->overrides_name)))
		file->medium = named;
	else if (marked)
		file->medium = marked;
	else if (files->walk && !named)
		return;
	else if (bytes == 0)
		refuse(file, "the file is empty");
	else if (may_be_table(files, file->path))
		file->medium = &qp_medium_tables;
	else
		qp_refuse(&file->problem,
		          "not a %sWAV, FLAC, Ogg, .csv, .tsv, .npy or .bin file; raw samples go "
		          "in a .bin file, or to standard input as -",
		          qp_picture_format_names().text);
	file->is_output = options->is_output &&
	                  options->is_output(options->log.context, status->st_dev, status->st_ino);
}

static bool start_input(struct qp_input_files *files, struct qp_input_file *file)
{
	struct stat status = { 0 };

	file->path = strdup(files->options->inputs[files->next_input++]);
	if (!file->path)
		return false;
	if (strcmp(file->path, "-") != 0 && stat(file->path, &status)) {
		refuse(file, strerror(errno));
	} else if (S_ISREG(status.st_mode)) {
		identify_content(files, file, &status);
	} else if (S_ISDIR(status.st_mode)) {
		files->walk = qp_walk_open(file->path);
		files->found_in_walk = false;
		return files->walk;
	} else {
		file->medium = qp_raw_medium(files->options);
		file->is_stream = true;
	}
	return true;
}

static void identify_entry(const struct qp_input_files *files, struct qp_input_file *file)
{
	struct stat status;

	if (stat(file->path, &status) == 0) {
		if (S_ISREG(status.st_mode))
			identify_content(files, file, &status);
	} else if (errno == ENOENT && !qp_medium_named(file->path, files->options)) {
		qp_log(&files->options->log, "%s: passing over a link that leads nowhere",
		       file->path);
	} else if (errno != ELOOP) {
		refuse(file, strerror(errno));
	}
}

static bool continue_walk(struct qp_input_files *files, struct qp_input_file *file)
{
	int error;

	file->path = qp_walk_next(files->walk, &error);
	if (error == ENOMEM)
		return false;
	if (!file->path) {
		qp_input_files_close(files);
		if (files->found_in_walk)
			return true;
		file->path = strdup(files->options->inputs[files->next_input - 1]);
		refuse(file, "the folder holds no pictures, .npy files or .bin files, and no sound "
		             "or tables that the plugin takes");
	} else if (error) {
		refuse(file, strerror(error));
	} else {
		identify_entry(files, file);
	}
	files->found_in_walk |= is_input(file);
	return file->path;
}

bool qp_input_files_next(struct qp_input_files *files, struct qp_input_file *file)
{
	*file = (struct qp_input_file){ 0 };
	while (files->walk || files->next_input < files->options->input_count) {
		if (!(files->walk ? continue_walk : start_input)(files, file))
			return false;
		file->input_length = strlen(files->options->inputs[files->next_input - 1]);
		if (is_input(file))
			break;
		free(file->path);
		file->path = NULL;
	}
	return true;
}

void qp_input_files_close(struct qp_input_files *files)
{
	qp_walk_close(files->walk);
	files->walk = NULL;
}
