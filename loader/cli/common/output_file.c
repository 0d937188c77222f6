#include "loader/cli/common/common.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct qp_output_file {
	struct qp_output_file *next;
	FILE *stream;
	char *path;      /* as the user gave it */
	char *target;    /* with symbolic links followed */
	char *temporary; /* NULL when the target is written directly */
	bool replaces;
	struct stat replaced;
};

struct identity {
	dev_t device;
	ino_t inode;
};

static struct identity *inputs;
static size_t input_count;
/* The signal handler walks this list. */
static struct qp_output_file *_Atomic unfinished;

static bool is_file(struct identity identity, const struct stat *file)
{
	return identity.device == file->st_dev && identity.inode == file->st_ino;
}

static struct identity identify(const struct stat *file)
{
	return (struct identity){ file->st_dev, file->st_ino };
}

void qp_protect_input(const char *path)
{
	struct stat file;

	if (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &file) : stat(path, &file))
		return;
	if (input_count % 256 == 0)
		inputs = qp_allocated(reallocarray(inputs, input_count + 256, sizeof *inputs));
	inputs[input_count++] = identify(&file);
}

static bool is_input(const struct stat *file)
{
	for (size_t i = 0; i < input_count; i++)
		if (is_file(inputs[i], file))
			return true;
	return false;
}

bool qp_output_replaces(void *context, uint64_t device, uint64_t inode)
{
	(void)context;
	for (const struct qp_output_file *output = unfinished; output; output = output->next)
		if (output->replaces &&
		    is_file((struct identity){ device, inode }, &output->replaced))
			return true;
	return false;
}

static bool is_standard_output(const struct stat *file)
{
	struct stat standard;

	return fstat(STDOUT_FILENO, &standard) == 0 && is_file(identify(&standard), file);
}

static mode_t new_file_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

/* With every link followed, so that a file has one such path even before it exists. */
static char *find_target(const char *path, bool exists)
{
	if (exists)
		return realpath(path, NULL);

	char *given_folder = qp_text("%.*s.", (int)(basename(path) - path), path);
	char *folder = realpath(given_folder, NULL);
	char *target =
		folder ? qp_text("%s/%s", strcmp(folder, "/") ? folder : "", basename(path)) : NULL;

	free(given_folder);
	free(folder);
	return target;
}

static bool has_rival(const struct qp_output_file *output)
{
	for (const struct qp_output_file *other = unfinished; other; other = other->next)
		if (other != output && strcmp(other->target, output->target) == 0)
			return true;
	return false;
}

/* The name is hidden, so that a walk of the same folder passes over it. */
static FILE *open_temporary(struct qp_output_file *output)
{
	sigset_t all, before;

	if (output->replaces && access(output->path, W_OK))
		return NULL;
	output->target = find_target(output->path, output->replaces);
	if (!output->target)
		return NULL;
	int folder_length = (int)(basename(output->target) - output->target);
	char *name = qp_text("%.*s.qplug-XXXXXX", folder_length, output->target);

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	int fd = mkostemp(name, O_CLOEXEC);
	if (fd >= 0) {
		output->temporary = name;
		output->next = unfinished;
		unfinished = output;
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (fd < 0) {
		free(name);
		return NULL;
	}
	/* A file system without permissions may refuse, and then the mode does not matter. */
	(void)fchmod(fd, output->replaces ? output->replaced.st_mode & 0777 : new_file_mode());
	return qp_allocated(fdopen(fd, "w"));
}

struct qp_output_file *qp_output_open(const char *path)
{
	struct qp_output_file *output = qp_allocated(calloc(1, sizeof *output));

	output->path = qp_allocated(strdup(path));
	output->replaces = stat(path, &output->replaced) == 0;
	if (output->replaces && !S_ISREG(output->replaced.st_mode)) {
		output->stream = fopen(path, "we");
	} else if (output->replaces && is_input(&output->replaced)) {
		qp_fail("%s: this is also an input; choose another name for the output", path);
		goto fail;
	} else if (output->replaces && is_standard_output(&output->replaced)) {
		/* A rename would lose what the shell has put there, or meant to append to. */
		output->stream = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "w");
	} else {
		output->stream = open_temporary(output);
	}
	if (output->temporary && has_rival(output)) {
		qp_fail("%s: two outputs have this name", path);
		goto fail;
	}
	if (output->stream)
		return output;
	qp_fail("%s: cannot write: %s", path, strerror(errno));
fail:
	qp_output_discard(output);
	return NULL;
}

FILE *qp_output_stream(const struct qp_output_file *output)
{
	return output->stream;
}

bool qp_output_is_direct(const struct qp_output_file *output)
{
	return !output->temporary;
}

static void release(struct qp_output_file *output)
{
	if (unfinished == output)
		unfinished = output->next;
	for (struct qp_output_file *other = unfinished; other; other = other->next)
		if (other->next == output)
			other->next = output->next;
	free(output->path);
	free(output->target);
	free(output->temporary);
	free(output);
}

int qp_output_commit(struct qp_output_file *output)
{
	FILE *stream = output->stream;

	if (fflush(stream) || ferror(stream))
		goto fail;
	output->stream = NULL;
	if (fclose(stream) || (output->temporary && rename(output->temporary, output->target)))
		goto fail;
	release(output);
	return 0;
fail:
	qp_fail("%s: cannot write: %s", output->path, strerror(errno));
	qp_output_discard(output);
	return EXIT_FAILURE;
}

void qp_output_discard(struct qp_output_file *output)
{
	if (!output)
		return;
	if (output->stream)
		fclose(output->stream);
	if (output->temporary)
		unlink(output->temporary);
	release(output);
}

int qp_output_folder(const char *path, bool *created)
{
	*created = mkdir(path, 0777) == 0;
	if (!*created && errno != EEXIST)
		return qp_fail("%s: cannot create the folder: %s", path, strerror(errno));
	return 0;
}

void qp_remove_unfinished_outputs(void)
{
	for (const struct qp_output_file *output = unfinished; output; output = output->next)
		unlink(output->temporary);
}
