#include "plugin/pack/toolchain/emit.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "plugin/pack/support/files.h"

#define SIGNATURE "# Written by qplug pack, which may replace the files in this folder.\n"
#define MAX_MAKEFILE_BYTES (1 << 20)

struct file_list {
	struct qp_text_file *items;
	size_t count;
};

static void append(struct file_list *list, struct qp_text_file file, struct qp_arena *memory)
{
	list->items = qp_grow(memory, list->items, list->count, sizeof(file));
	list->items[list->count++] = file;
}

static void append_sources(struct file_list *list, const struct qp_program *program,
                           struct qp_arena *memory)
{
	struct qp_text_file constants = { .path = program->constants_file };

	constants.text = (const char *)qp_constants_data(program->constants, &constants.bytes);
	append(list, constants, memory);
	for (struct qp_c_file *source = program->sources; source; source = source->next) {
		if (fflush(source->stream) || ferror(source->stream))
			qp_out_of_memory();
		append(list, (struct qp_text_file){ source->name, source->text, source->bytes },
		       memory);
	}
	for (const struct qp_text_file *file = qp_kernel_files; file->path; file++)
		append(list, *file, memory);
}

const char **qp_emit_units(const struct qp_program *program, struct qp_arena *memory)
{
	struct file_list files = { 0 };
	size_t count = 0;

	append_sources(&files, program, memory);

	const char **units = qp_allocate(memory, files.count + 1, sizeof(*units));

	for (size_t i = 0; i < files.count; i++) {
		const char *path = files.items[i].path, *suffix = strrchr(path, '.');

		if (suffix && strcmp(suffix, ".c") == 0)
			units[count++] = qp_format(memory, "%.*s", (int)(suffix - path), path);
	}
	return units;
}

static struct qp_text_file makefile(const struct qp_program *program, struct qp_arena *memory)
{
	const char *objects = "";

	for (const char **unit = qp_emit_units(program, memory); *unit; unit++)
		objects = qp_format(memory, "%s \\\n\t%s.o", objects, *unit);

	const char *text = qp_format(memory,
	                             SIGNATURE "PLUGIN_CFLAGS = -I. " QP_COMPILE_FLAGS "\n"
	                                       "PLUGIN_LDFLAGS = " QP_LINK_FLAGS "\n"
	                                       "OBJECTS =%s\n\n"
	                                       "plugin.so: $(OBJECTS)\n"
	                                       "\t$(CC) $(PLUGIN_LDFLAGS) $(OBJECTS) -o $@\n\n"
	                                       "constants.o: %s\n\n"
	                                       ".c.o:\n"
	                                       "\t$(CC) $(PLUGIN_CFLAGS) -c $< -o $@\n",
	                             objects, program->constants_file);

	return (struct qp_text_file){ "Makefile", text, strlen(text) };
}

/* NULL unless an earlier call wrote it. */
static char *own_makefile(const char *folder, struct qp_arena *memory)
{
	size_t bytes;
	char *text = qp_read_whole(qp_format(memory, "%s/Makefile", folder), MAX_MAKEFILE_BYTES,
	                           &bytes, memory);

	return text && strncmp(text, SIGNATURE, strlen(SIGNATURE)) == 0 ? text : NULL;
}

static bool is_signed(const char *path)
{
	char line[sizeof(QP_SOURCE_SIGNATURE)];
	FILE *file = fopen(path, "re");

	if (!file)
		return false;
	const bool ours = fgets(line, sizeof(line), file) && strcmp(line, QP_SOURCE_SIGNATURE) == 0;

	fclose(file);
	return ours;
}

/* Another form or CPU path has other files. A user may have added files to the Makefile. */
static void remove_earlier_sources(const char *folder, char *text, struct qp_arena *memory)
{
	for (const char *word; (word = strsep(&text, " \t\n"));) {
		const char *suffix = strrchr(word, '.');

		if (!suffix || strchr(word, '/'))
			continue;
		if (strncmp(word, QP_CONSTANTS_PREFIX, strlen(QP_CONSTANTS_PREFIX)) == 0)
			remove(qp_format(memory, "%s/%s", folder, word));
		if (strcmp(suffix, ".o") != 0)
			continue;
		const char *source =
			qp_format(memory, "%s/%.*s.c", folder, (int)(suffix - word), word);

		if (is_signed(source)) {
			remove(source);
			remove(qp_format(memory, "%s/%s", folder, word));
		}
	}
}

bool qp_emit(const struct qp_program *program, const char *folder, struct qp_problems *problems)
{
	struct qp_arena memory = { 0 };
	struct file_list files = { 0 };
	char *earlier = own_makefile(folder, &memory);
	bool ok = true;

	if (earlier)
		remove_earlier_sources(folder, earlier, &memory);
	append(&files, makefile(program, &memory), &memory);
	append_sources(&files, program, &memory);
	for (size_t i = 0; ok && i < files.count; i++) {
		struct qp_text_file *file = &files.items[i];
		struct stat status;

		file->path = qp_format(&memory, "%s/%s", folder, file->path);
		if (!earlier && lstat(file->path, &status) == 0)
			ok = qp_problem(problems,
			                "%s: exists, and qplug did not write it; give --emit-c "
			                "another folder",
			                file->path);
	}
	for (size_t i = 0; ok && i < files.count; i++) {
		const struct qp_text_file *file = &files.items[i];

		if (!qp_write_whole(file->path, file->text, file->bytes))
			ok = qp_problem(problems, "%s: %s", file->path, strerror(errno));
	}
	qp_arena_free(&memory);
	return ok;
}
