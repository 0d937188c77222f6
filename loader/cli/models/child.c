#include "loader/cli/models/child.h"

#include "loader/cli/models/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define PREFIX "qplug: "

enum {
	/* Answering comes before packing. */
	NICENESS = 10,
	MAX_MESSAGE_BYTES = 1 << 16,
};

/* Gives 0 or an errno. */
static int spawn(const char *path, const struct qp_model_options *options, int plugin_fd,
                 int message_fd, pid_t *child)
{
	const char *arguments[QP_MAX_MODEL_OPTIONS + 12] = { "qplug", "pack", "--cached",
		                                             "-o/dev/stdout" };
	const char **next = arguments + 4;
	char **words = qp_model_option_words(options);
	posix_spawn_file_actions_t actions;

	for (char **word = words; *word; word++)
		*next++ = *word;
	*next++ = "--";
	*next = path;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, plugin_fd, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, message_fd, STDERR_FILENO);

	const int failure =
		posix_spawn(child, "/proc/self/exe", &actions, NULL, (char **)arguments, environ);

	if (!failure)
		setpriority(PRIO_PROCESS, (id_t)*child, getpriority(PRIO_PROCESS, 0) + NICENESS);
	posix_spawn_file_actions_destroy(&actions);
	qp_free_words(words);
	return failure;
}

static enum qplug_status cannot_start(const char *path, int reason, struct qplug_error *error)
{
	return qp_error(error, QPLUG_ERROR_SYSTEM, "%s: cannot start the packer: %s", path,
	                strerror(reason));
}

static const char *without_prefix(const char *line)
{
	return strncmp(line, PREFIX, strlen(PREFIX)) == 0 ? line + strlen(PREFIX) : line;
}

/* Passes on at once the lines that tell of packing, and leaves the rest in `text`. */
static void gather_messages(pid_t child, int fd, int stop_fd, char text[MAX_MESSAGE_BYTES])
{
	struct pollfd ends[] = { { fd, POLLIN, 0 }, { stop_fd, POLLIN, 0 } };
	size_t used = 0;

	for (ssize_t got = 1; got > 0;) {
		if (poll(ends, 2, -1) < 0)
			continue;
		if (ends[1].revents) {
			kill(child, SIGTERM);
			return;
		}
		got = read(fd, text + used, MAX_MESSAGE_BYTES - 1 - used);
		used += got > 0 ? (size_t)got : 0;
		text[used] = '\0';
		for (char *end; (end = strchr(text, '\n')) &&
		                memmem(text, (size_t)(end - text), QP_PACKING_NOTE,
		                       strlen(QP_PACKING_NOTE));) {
			*end++ = '\0';
			qp_note("%s", without_prefix(text));
			used -= (size_t)(end - text);
			memmove(text, end, used + 1);
		}
	}
}

static enum qplug_status read_plugin(const char *path, int fd, struct qplug_file **plugin,
                                     struct qplug_error *error)
{
	const size_t bytes = (size_t)lseek(fd, 0, SEEK_END);
	void *mapped = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, fd, 0);

	if (mapped == MAP_FAILED)
		return qp_error(error, QPLUG_ERROR_SYSTEM, "%s: cannot read its plugin: %m", path);

	const enum qplug_status status = qplug_file_from_memory(path, mapped, bytes, plugin, error);

	munmap(mapped, bytes);
	return status;
}

static enum qplug_status conclude(const char *path, int ending, char *messages,
                                  struct qplug_error *error)
{
	if (WIFSIGNALED(ending))
		return qp_error(error, QPLUG_ERROR_FAILED, "%s: the packer ended early: %s", path,
		                strsignal(WTERMSIG(ending)));
	if (ending)
		return qp_error(error, QPLUG_ERROR_FAILED, "%s",
		                without_prefix(strsep(&messages, "\n")));
	for (const char *line; (line = strsep(&messages, "\n")) && *line;)
		qp_note("%s", without_prefix(line));
	return QPLUG_OK;
}

enum qplug_status qp_pack_in_child(const char *path, const struct qp_model_options *options,
                                   int stop_fd, struct qplug_file **plugin,
                                   struct qplug_error *error)
{
	const int plugin_fd = memfd_create("qplug", MFD_CLOEXEC);
	char messages[MAX_MESSAGE_BYTES] = "";
	int ends[2], ending = 0;
	enum qplug_status status;
	pid_t child = 0;

	*plugin = NULL;
	if (plugin_fd < 0 || pipe2(ends, O_CLOEXEC)) {
		status = cannot_start(path, errno, error);
		goto done;
	}

	const int failure = spawn(path, options, plugin_fd, ends[1], &child);

	close(ends[1]);
	if (!failure)
		gather_messages(child, ends[0], stop_fd, messages);
	close(ends[0]);
	if (!failure)
		waitpid(child, &ending, 0);
	status = failure ? cannot_start(path, failure, error)
	                 : conclude(path, ending, messages, error);
	if (!status)
		status = read_plugin(path, plugin_fd, plugin, error);
done:
	if (plugin_fd >= 0)
		close(plugin_fd);
	return status;
}
