#include "plugin/pack/compile.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plugin/pack/emit.h"
#include "plugin/pack/files.h"
#include "plugin/pack/workshop.h"

#define MAX_MACRO_BYTES (1 << 20)
#define MAX_PLUGIN_BYTES (1 << 30)

struct command {
	const char **words;
	size_t count;
	struct qp_memory *memory;
};

static void add(struct command *command, const char *word)
{
	command->words = qp_grow(command->memory, command->words, command->count, sizeof(word));
	command->words[command->count++] = word;
}

static void add_words(struct command *command, const char *text)
{
	char *rest = qp_format(command->memory, "%s", text);

	for (const char *word; (word = strsep(&rest, " \t"));)
		if (*word)
			add(command, word);
}

static struct command begin(struct qp_workshop *workshop, const char *compiler, const char *flags)
{
	struct command command = { .memory = &workshop->memory };

	/* A program's path may have spaces in it. */
	if (strchr(compiler, '/') && access(compiler, X_OK) == 0)
		add(&command, compiler);
	else
		add_words(&command, compiler);
	add_words(&command, flags);
	return command;
}

static struct qp_compile_job finish(struct command *command, const char *output)
{
	add(command, "-o");
	add(command, output);
	add(command, NULL);
	return (struct qp_compile_job){ .arguments = command->words };
}

static const char *path_of(struct qp_workshop *workshop, const char *name, const char *suffix)
{
	return qp_format(&workshop->memory, "%s/%s%s", workshop->folder, name, suffix);
}

/* 0 if it is not defined. */
static int macro(struct qp_workshop *workshop, const char *macros, const char *name)
{
	const char *start = qp_format(&workshop->memory, "#define %s ", name);
	const char *found = strstr(macros, start);

	return found ? (int)strtol(found + strlen(start), NULL, 10) : 0;
}

static bool read_target(struct qp_workshop *workshop, const char *macros, struct qp_target *target)
{
	*target = (struct qp_target){ .clang = macro(workshop, macros, "__clang_major__") };
	if (!target->clang)
		target->gcc = macro(workshop, macros, "__GNUC__");
	if (macro(workshop, macros, "__x86_64__"))
		target->architecture = QP_X86_64;
	else if (macro(workshop, macros, "__AARCH64EL__"))
		target->architecture = QP_AARCH64;
	else if (macro(workshop, macros, "__riscv_flen"))
		target->architecture = QP_RISCV64;
	return target->architecture != QP_ANY_ARCHITECTURE && (target->gcc || target->clang) &&
	       macro(workshop, macros, "__LP64__") && macro(workshop, macros, "__ELF__");
}

bool qp_compiler_probe(const char *compiler, struct qp_target *target, struct qp_problems *problems)
{
	struct qp_workshop workshop;
	bool ok = qp_workshop_open(&workshop, problems);

	if (ok) {
		const char *path = path_of(&workshop, "macros", ".h"), *macros;
		struct command command = begin(&workshop, compiler, "-dM -E -x c /dev/null");
		struct qp_compile_job job = finish(&command, path);
		size_t bytes;

		ok = qp_workshop_run(&workshop, &job, 1, 1, NULL, problems);
		macros = qp_read_whole(path, MAX_MACRO_BYTES, &bytes, &workshop.memory);
		if (ok && !(macros && read_target(&workshop, macros, target)))
			ok = qp_problem(problems,
			                "'%s' is not gcc or clang for Linux on x86-64, aarch64 or "
			                "riscv64; name one with --cc",
			                compiler);
	}
	qp_workshop_close(&workshop);
	return ok;
}

static bool build(struct qp_workshop *workshop, const char **units,
                  const struct qp_pack_options *options, const char *plugin,
                  struct qp_problems *problems)
{
	struct command link = begin(workshop, options->compiler, QP_LINK_FLAGS);
	struct qp_compile_job *jobs = NULL;
	int count = 0;

	for (; units[count]; count++) {
		const char *object = path_of(workshop, units[count], ".o");
		struct command compile = begin(workshop, options->compiler, QP_COMPILE_FLAGS " -I");

		add(&compile, workshop->folder);
		add(&compile, "-c");
		add(&compile, path_of(workshop, units[count], ".c"));
		jobs = qp_grow(&workshop->memory, jobs, count, sizeof(*jobs));
		jobs[count] = finish(&compile, object);
		add(&link, object);
	}

	struct qp_compile_job linker = finish(&link, plugin);

	return qp_workshop_run(workshop, jobs, count, options->jobs, options->progress, problems) &&
	       qp_workshop_run(workshop, &linker, 1, 1, NULL, problems);
}

bool qp_compile(const struct qp_program *program, const struct qp_pack_options *options,
                struct qp_packed *packed, struct qp_problems *problems)
{
	struct qp_workshop workshop;
	bool ok = qp_workshop_open(&workshop, problems) &&
	          qp_emit(program, workshop.folder, problems);

	if (ok) {
		const char *plugin = path_of(&workshop, "plugin", ".so");

		ok = build(&workshop, qp_emit_units(program, &workshop.memory), options, plugin,
		           problems);
		if (ok && !(packed->data = qp_read_whole(plugin, MAX_PLUGIN_BYTES, &packed->bytes,
		                                         &packed->memory)))
			ok = qp_problem(problems, "cannot read what '%s' linked: %s",
			                options->compiler, strerror(errno));
	}
	qp_workshop_close(&workshop);
	return ok;
}
