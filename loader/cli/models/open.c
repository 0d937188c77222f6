#include "loader/cli/models/open.h"

#include "loader/cli/models/cached.h"
#include "loader/cli/models/child.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum file_kind {
	UNKNOWN,
	PLUGIN,
	MODEL,
};

enum {
	HEAD_BYTES = 1 << 16
};

/* Whether it holds a model is for the packer to say. NULs are dropped, for the sake of UTF-16. */
static bool declares_bytes(char *head, size_t bytes)
{
	char *end = head;

	for (size_t i = 0; i < bytes; i++)
		if (head[i])
			*end++ = head[i];
	*end = '\0';
	/* The second is "TFL3", as xxd writes it even without a declaration. */
	return ((strstr(head, "char") || strstr(head, "int8_t")) && strchr(head, '[') &&
	        strchr(head, '=')) ||
	       strstr(head, "0x54, 0x46, 0x4c, 0x33");
}

static enum file_kind kind_of(const char *path)
{
	static const char *const suffixes[] = { ".tflite", ".lite", ".c", ".cc", ".cpp", ".h" };
	char head[HEAD_BYTES + 1] = "";
	struct stat about;

	/* Opening and closing a named pipe would end a writer that waits at it. */
	if (stat(path, &about) || !S_ISREG(about.st_mode))
		return UNKNOWN;

	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd < 0)
		return UNKNOWN;

	const ssize_t bytes = pread(fd, head, HEAD_BYTES, 0);

	close(fd);
	if (bytes < 0)
		return UNKNOWN;
	if (memcmp(head, ELFMAG, SELFMAG) == 0)
		return PLUGIN;
	if (memcmp(head + 4, "TFL3", 4) == 0 || declares_bytes(head, (size_t)bytes))
		return MODEL;
	/* It is neither, so the name picks who explains the damage. */
	for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++)
		if (qp_has_suffix(path, suffixes[i]))
			return MODEL;
	return UNKNOWN;
}

bool qp_is_model(const char *path)
{
	return kind_of(path) == MODEL;
}

enum qplug_status qp_lacks_packer(const char *path, struct qplug_error *error)
{
	return qp_error(error, QPLUG_ERROR_UNSUPPORTED,
	                "%s: reading a model needs the packer, and this qplug was built with "
	                "--disable-pack",
	                path);
}

void qp_check_order(const struct argp_state *state, const char *const *paths, size_t count,
                    const struct qplug_source_options *source)
{
	for (size_t i = 0; i < count; i++) {
		if (!paths[i] || access(paths[i], R_OK) || kind_of(paths[i]) != UNKNOWN)
			continue;
		for (size_t j = 0; j < source->input_count; j++)
			if (kind_of(source->inputs[j]) != UNKNOWN)
				qp_usage_error(
					state,
					"'%s' is no model or plugin; put '%s' before the inputs",
					paths[i], source->inputs[j]);
	}
}

void qp_check_model_options(const struct argp_state *state, const struct qp_model_options *options,
                            const char *const *paths, size_t count)
{
	const struct argp_option *repeated = qp_repeated_model_option(options);

	if (repeated && count > 1)
		qp_usage_error(state,
		               "--%s is given twice, but both models get the same options; to give "
		               "each its own, pack them first with qplug pack%s",
		               repeated->name,
		               qp_is_for_each_port(repeated)
		                       ? ", or for two tensors write NAME= before each"
		                       : "");
	if (!options->given_count)
		return;
	for (size_t i = 0; i < count; i++)
		if (!paths[i] || kind_of(paths[i]) != PLUGIN)
			return;
	qp_usage_error(state,
	               "--%s is for a model, and %s is already packed; give the model instead",
	               options->given[0].option->name, paths[0]);
}

static enum qplug_status open_file(void *context, const char *path, int stop_fd,
                                   struct qplug_file **file, struct qplug_error *error)
{
	const struct qp_model_options *options = context;
	const enum file_kind kind = kind_of(path);

	if (kind == PLUGIN && options->given_count)
		qp_note("%s: is already packed, so --%s%s not apply to it", path,
		        options->given[0].option->name,
		        options->given_count > 1 ? " and the like do" : " does");
	if (kind != MODEL)
		return qplug_file_open(path, file, error);
#ifdef QP_WITH_PACK
	return stop_fd < 0 ? qp_cached_plugin(path, options, file, error)
	                   : qp_pack_in_child(path, options, stop_fd, file, error);
#else
	(void)stop_fd;
	*file = NULL;
	return qp_lacks_packer(path, error);
#endif
}

enum qplug_status qp_open_plugin(const char *path, const struct qp_model_options *options,
                                 struct qplug_file **file, struct qplug_error *error)
{
	return open_file((void *)options, path, -1, file, error);
}

enum qplug_status qp_open_model(const char *path, const struct qp_model_options *options,
                                const struct qplug_options *load, struct qplug_model **model,
                                struct qplug_error *error)
{
	struct qplug_file *file;

	*model = NULL;

	enum qplug_status status = qp_open_plugin(path, options, &file, error);

	if (!status)
		status = qplug_model_load(file, load, model, error);
	qplug_file_close(file);
	return status;
}

struct qplug_opener qp_host_opener(struct qp_model_options *options)
{
	return (struct qplug_opener){ open_file, options };
}
