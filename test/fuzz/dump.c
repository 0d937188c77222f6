/* A board's dump, as a file and as a log, is refused or gives whole samples of each type. */
#include "loader/diff/dumps/file.h"
#include "loader/diff/dumps/log.h"
#include "loader/diff/dumps/scraps.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_as_each_type(struct qp_dump_file dump)
{
	for (unsigned type = 0; qplug_type_traits(type); type++) {
		const struct qplug_tensor tensor = { .type = type,
			                             .rank = 3,
			                             .shape = { 1, 2, 2 },
			                             .elements = 4,
			                             .bytes = 4 * qplug_type_bytes(type) };
		struct qp_dump_file file = dump;
		struct qplug_error problem;
		int64_t values[4];

		file.tensor = &tensor;
		if (qp_dump_file_open(&file, type % 2 ? QP_BASE_HEX : QP_BASE_UNKNOWN, &problem) &&
		    (!file.samples ||
		     !qp_dump_file_read(&file, file.samples - 1, values, &problem)))
			abort();
		free(file.values);
	}
}

static void read_as_log(char *path)
{
	char *text = qp_dump_text(path, true, &(struct qplug_error){ 0 });

	if (!text)
		return;
	qp_unify_line_ends(text);
	for (struct qp_log_section section = { .rest = text }; qp_log_next_section(&section);) {
		char *copy = strndup(section.text, section.length);

		read_as_each_type((struct qp_dump_file){ path, .section = copy,
		                                         .first_line = section.first_line });
		free(copy);
	}
	free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const int fd = memfd_create("dump", 0);
	char path[32];

	if (fd < 0 || write(fd, data, size) != (ssize_t)size)
		abort();
	snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
	read_as_each_type((struct qp_dump_file){ .path = path });
	read_as_log(path);
	close(fd);
	return 0;
}
