#include "plugin/pack/toolchain/compile.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plugin/pack/support/files.h"
#include "plugin/pack/toolchain/build_folder.h"
#include "plugin/pack/toolchain/emit.h"

#define MAX_MACRO_BYTES (1 << 20)
#define MAX_PLUGIN_BYTES (1 << 30)

struct command_line {
	const char **words;
	size_t count;
	struct qp_arena *memory;
};

static void add(struct command_line *command, const char *word)
{
	command->words = qp_grow(command->memory, command->words, command->count, sizeof(word));
	command->words[command->count++] = word;
}

static void add_words(struct command_line *command, const char *text)
{
	char *rest = qp_format(command->memory, "%s", text);

	for (const char *word; (word = strsep(&rest, " \t"));)
		if (*word)
			add(command, word);
}

static struct command_line begin(struct qp_build_folder *folder, const char *compiler,
                                 const char *flags)
{
	struct command_line command = { .memory = &folder->memory };

	/* A program's path may have spaces in it. */
	if (strchr(compiler, '/') && access(compiler, X_OK) == 0)
		add(&command, compiler);
	else
		add_words(&command, compiler);
	add_words(&command, flags);
	return command;
}

static struct qp_compiler_run finish(struct command_line *command, const char *output)
{
	add(command, "-o");
	add(command, output);
	add(command, NULL);
	return (struct qp_compiler_run){ .arguments = command->words };
}

static const char *path_of(struct qp_build_folder *folder, const char *name, const char *suffix)
{
	return qp_format(&folder->memory, "%s/%s%s", folder->path, name, suffix);
}

/* 0 if it is not defined. */
static int macro(struct qp_build_folder *folder, const char *macros, const char *name)
{
	const char *start = qp_format(&folder->memory, "#define %s ", name);
	const char *found = strstr(macros, start);

	return found ? (int)strtol(found + strlen(start), NULL, 10) : 0;
}

/* Returns what is wrong with the compiler, or NULL. */
static const char *read_target(struct qp_build_folder *folder, const char *macros,
                               struct qp_compiler_target *target)
{
	*target = (struct qp_compiler_target){ .clang = macro(folder, macros, "__clang_major__") };
	if (!target->clang)
		target->gcc = macro(folder, macros, "__GNUC__");
	if (macro(folder, macros, "__x86_64__"))
		target->architecture = QP_X86_64;
	else if (macro(folder, macros, "__AARCH64EL__"))
		target->architecture = QP_AARCH64;
	else if (macro(folder, macros, "__riscv_flen"))
		target->architecture = QP_RISCV64;
	if (!target->gcc && !target->clang)
		return "is not gcc or clang";
	if (macro(folder, macros, "__SIZEOF_POINTER__") == 4)
		return macro(folder, macros, "__arm__")
		               ? "builds for 32-bit Arm, and a plugin needs a 64-bit system"
		               : "builds for a 32-bit system, and a plugin needs a 64-bit one";
	if (target->architecture == QP_ANY_ARCHITECTURE || !macro(folder, macros, "__LP64__") ||
	    !macro(folder, macros, "__ELF__"))
		return "builds for another kind of system";
	return NULL;
}

bool qp_compiler_probe(const char *compiler, struct qp_compiler_target *target,
                       struct qp_problems *problems)
{
	struct qp_build_folder folder;
	bool ok = qp_build_folder_open(&folder, problems);

	if (ok) {
		const char *path = path_of(&folder, "macros", ".h"), *macros;
		struct command_line command = begin(&folder, compiler, "-dM -E -x c /dev/null");
		struct qp_compiler_run run = finish(&command, path);
		size_t bytes;

		ok = qp_build_folder_run(&folder, &run, 1, 1, NULL, problems);
		macros = qp_read_whole(path, MAX_MACRO_BYTES, &bytes, &folder.memory);

		const char *fault = read_target(&folder, macros ? macros : "", target);

		if (ok && fault)
			ok = qp_problem(
				problems,
				"'%s' %s; name gcc or clang for Linux on x86-64, aarch64 or "
				"riscv64 with --cc",
				compiler, fault);
	}
	qp_build_folder_close(&folder);
	return ok;
}

static bool build(struct qp_build_folder *folder, const char **units,
                  const struct qp_pack_options *options, const char *plugin,
                  struct qp_problems *problems)
{
	struct command_line link = begin(folder, options->compiler, QP_LINK_FLAGS);
	struct qp_compiler_run *runs = NULL;
	int count = 0;

	for (; units[count]; count++) {
		const char *object = path_of(folder, units[count], ".o");
		struct command_line compile =
			begin(folder, options->compiler, QP_COMPILE_FLAGS " -I");

		add(&compile, folder->path);
		add(&compile, "-c");
		add(&compile, path_of(folder, units[count], ".c"));
		runs = qp_grow(&folder->memory, runs, count, sizeof(*runs));
		runs[count] = finish(&compile, object);
		add(&link, object);
	}

	struct qp_compiler_run linker = finish(&link, plugin);

	return qp_build_folder_run(folder, runs, count, options->jobs, options->progress,
	                           problems) &&
	       qp_build_folder_run(folder, &linker, 1, 1, NULL, problems);
}

bool qp_compile(const struct qp_program *program, const struct qp_pack_options *options,
                struct qp_packed *packed, struct qp_problems *problems)
{
	struct qp_build_folder folder;
	bool ok =
		qp_build_folder_open(&folder, problems) && qp_emit(program, folder.path, problems);

	if (ok) {
		const char *plugin = path_of(&folder, "plugin", ".so");

		ok = build(&folder, qp_emit_units(program, &folder.memory), options, plugin,
		           problems);
		if (ok && !(packed->data = qp_read_whole(plugin, MAX_PLUGIN_BYTES, &packed->bytes,
		                                         &packed->memory)))
			ok = qp_problem(problems, "cannot read what '%s' linked: %s",
			                options->compiler, strerror(errno));
	}
	qp_build_folder_close(&folder);
	return ok;
}
