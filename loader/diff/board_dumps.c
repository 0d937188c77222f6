/* Finds each tensor's dump, in a folder or in a log, and opens it. */
#include "loader/diff/board.h"
#include "loader/diff/dumps/log.h"
#include "loader/diff/dumps/scraps.h"
#include "loader/diff/words.h"
#include "loader/media/suffix.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>

/* The number at the end of a name, before any suffixes; or -1. */
static int64_t index_in(const char *name)
{
	const char *end = name + strlen(name), *start;

	/* --dump numbers a stage's tensors that the model does not have. */
	if (*name == '.' ||
	    (fnmatch("[0-9][0-9][0-9]*_op[0-9][0-9]*_*_whole_[0-9]*.npy", name, 0) == 0))
		return -1;
	for (const char *dot;
	     (dot = memrchr(name, '.', (size_t)(end - name))) && isalpha((unsigned char)dot[1]);)
		end = dot;
	for (start = end; start > name && isdigit((unsigned char)start[-1]);)
		start--;
	return start < end && end - start < 10 ? strtol(start, NULL, 10) : -1;
}

enum qplug_status qp_board_fail(const struct qplug_board *board, size_t n,
                                const struct qplug_error *problem, struct qplug_error *error)
{
	const struct qp_node *node = &board->nodes->list[n];

	return QP_FAIL(error, problem->status, board->tensors[n].file.path,
	               "for tensor %d (%s): %s", node->index, qp_say_form(&node->tensor).text,
	               problem->message);
}

/* The dump of that tensor, which may have a path already. NULL if it cannot be compared. */
static struct qp_dump_file *dump_for(struct qplug_board *board, int64_t index)
{
	if (index >= QPLUG_MAX_MODEL_TENSORS)
		return NULL;

	const size_t n = board->nodes->by_index[index];

	if (n == QP_NO_NODE || !qp_node_is_visible(&board->nodes->list[n]) ||
	    !board->nodes->list[n].tensor.bytes) {
		board->skipped_count += !board->skipped[index];
		board->skipped[index] = true;
		return NULL;
	}
	board->file_count++;
	board->tensors[n].file.tensor = &board->nodes->list[n].tensor;
	return &board->tensors[n].file;
}

/* NULL for lack of memory. */
static char *join(struct qp_arena *memory, const char *start, const char *end, size_t end_length)
{
	char *joined = qp_arena_array(memory, strlen(start) + end_length + 1, 1);

	if (joined)
		memcpy(stpcpy(joined, start), end, end_length);
	return joined;
}

static enum qplug_status claim_file(struct qplug_board *board, const char *prefix, const char *name,
                                    struct qplug_error *error)
{
	const int64_t index = index_in(name);
	char *path = index < 0 ? NULL : join(&board->memory, prefix, name, strlen(name));
	struct stat status;

	if (!path)
		return index < 0 ? QPLUG_OK : QP_NO_MEMORY(error, NULL);
	if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
		return QPLUG_OK;

	struct qp_dump_file *file = dump_for(board, index);

	if (file && file->path)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "%s and %s both name tensor %" PRId64 "; keep one of them",
		               file->path, path, index);
	if (file)
		file->path = path;
	return QPLUG_OK;
}

static enum qplug_status claim_section(struct qplug_board *board, const char *path,
                                       const struct qp_log_section *section,
                                       struct qplug_error *error)
{
	struct qp_dump_file *file = dump_for(board, section->index);

	if (!file)
		return QPLUG_OK;
	if (file->path)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, path,
		               "lines %zu and %zu both start tensor %" PRId64
		               "; keep one run of the board",
		               file->first_line, section->first_line, section->index);
	file->path = join(&board->memory, path, "", 0);
	file->section = join(&board->memory, "", section->text, section->length);
	file->first_line = section->first_line;
	return file->path && file->section ? QPLUG_OK : QP_NO_MEMORY(error, NULL);
}

static int32_t last_index(const struct qplug_board *board)
{
	return MAX(board->nodes->list[board->nodes->count - 1].index, 0);
}

static enum qplug_status list_sections(struct qplug_board *board, const char *path,
                                       struct qplug_error *error)
{
	struct qplug_error problem;
	char *text = qp_dump_text(path, true, &problem);
	enum qplug_status status = QPLUG_OK;

	if (!text)
		return QP_FAIL(error, problem.status, path, "expected a folder or a log, but %s",
		               problem.message);
	qp_unify_line_ends(text);
	for (struct qp_log_section section = { .rest = text };
	     !status && qp_log_next_section(&section);)
		status = claim_section(board, path, &section, error);
	free(text);
	if (status || board->file_count)
		return status;
	return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, path,
	               "no line starts a tensor that %s computes, as 'tensor %d' would; for files "
	               "named by tensor, give their folder",
	               board->nodes->name, last_index(board));
}

static enum qplug_status list_files(struct qplug_board *board, const char *folder,
                                    struct qplug_error *error)
{
	const char *prefix = join(&board->memory, folder, "/", !qp_has_suffix(folder, "/"));
	struct dirent **entries;
	const int count = scandir(folder, &entries, NULL, versionsort);
	enum qplug_status status = prefix ? QPLUG_OK : QP_NO_MEMORY(error, NULL);

	if (count < 0 && errno == ENOTDIR)
		return list_sections(board, folder, error);
	if (count < 0)
		return QP_FAIL(error, QPLUG_ERROR_SYSTEM, folder, "cannot read the folder: %m");
	for (int i = 0; i < count; i++) {
		if (!status)
			status = claim_file(board, prefix, entries[i]->d_name, error);
		free(entries[i]);
	}
	free((void *)entries);
	if (status || board->file_count)
		return status;
	return QP_FAIL(
		error, QPLUG_ERROR_ARGUMENT, folder,
		"no file's name ends in the index of a tensor that %s computes, as %d.bin would",
		board->nodes->name, last_index(board));
}

/* One firmware prints all files, so a base that the others agree on settles an ambiguous one. */
static enum qplug_status open_files(struct qplug_board *board, struct qplug_error *error)
{
	bool shown[QP_BASE_HEX + 1] = { false };
	enum qp_base likely = QP_BASE_UNKNOWN;
	struct qplug_error problem;

	for (int again = 0; again < 2; again++) {
		for (size_t n = 0; n < board->nodes->count; n++) {
			struct qp_dump_file *file = &board->tensors[n].file;

			if (!file->path || (again && !file->printed.ambiguous))
				continue;
			free(file->values);
			file->values = NULL;
			if (!qp_dump_file_open(file, likely, &problem) &&
			    (again || !file->printed.ambiguous))
				return qp_board_fail(board, n, &problem, error);
			shown[file->printed.base] = true;
		}
		if (shown[QP_BASE_HEX] != shown[QP_BASE_DECIMAL])
			likely = shown[QP_BASE_HEX] ? QP_BASE_HEX : QP_BASE_DECIMAL;
	}
	return QPLUG_OK;
}

enum qplug_status qp_board_read_dumps(struct qplug_board *board, const char *path,
                                      struct qplug_error *error)
{
	size_t largest = 0;

	for (size_t n = 0; n < board->nodes->count; n++)
		if (qp_node_is_visible(&board->nodes->list[n]))
			largest = MAX(largest, board->nodes->list[n].tensor.bytes);
	board->values = qp_arena_array(&board->memory, largest, 1);
	board->tensors =
		qp_arena_array(&board->memory, board->nodes->count, sizeof *board->tensors);
	board->skipped = qp_arena_array(&board->memory, QPLUG_MAX_MODEL_TENSORS, sizeof(bool));

	locale_t before =
		board->values && board->tensors && board->skipped ? qp_enter_plain_locale() : NULL;

	if (!before)
		return QP_NO_MEMORY(error, NULL);

	enum qplug_status status = list_files(board, path, error);

	if (!status)
		status = open_files(board, error);
	qp_leave_plain_locale(before);
	return status;
}
