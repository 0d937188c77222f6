#include "plugin/pack/program/paths.h"

#include <limits.h>
#include <string.h>

#define NO_VERSION INT_MAX

/* Best first within each architecture. */
static const struct qp_path table[QP_PATH_COUNT] = {
	{ "avx512vnni", QPLUG_ISA_AVX512VNNI, QP_X86_64, .gcc = 10, .clang = 9,
	  QPLUG_ISA_CASCADELAKE, QP_BYTE_PERMUTES },
	{ "cascadelake", QPLUG_ISA_CASCADELAKE, QP_X86_64, .gcc = 10, .clang = 9 },
	{ "avxvnni", QPLUG_ISA_AVXVNNI, QP_X86_64, .gcc = 11, .clang = 12, QPLUG_ISA_AVX2,
	  QP_DOT_PRODUCTS },
	{ "avx2", QPLUG_ISA_AVX2, QP_X86_64, .gcc = 10, .clang = 9 },
	{ "neondot", QPLUG_ISA_NEONDOT, QP_AARCH64, .gcc = 10, .clang = 9, QPLUG_ISA_NEON,
	  QP_DOT_PRODUCTS },
	{ "neon", QPLUG_ISA_NEON, QP_AARCH64, .gcc = 10, .clang = 9 },
	/* gcc 14 crashes on fixed-size vectors in a function that turns the extension on. */
	{ "rvv", QPLUG_ISA_RVV, QP_RISCV64, .gcc = NO_VERSION, .clang = 19 },
	{ "portable", QPLUG_ISA_PORTABLE, QP_ANY_ARCHITECTURE, .gcc = 0, .clang = 0 },
};

static bool same_architecture(const struct qp_compiler_target *target, const struct qp_path *path)
{
	return path->architecture == QP_ANY_ARCHITECTURE ||
	       path->architecture == target->architecture;
}

static bool can_build(const struct qp_compiler_target *target, const struct qp_path *path)
{
	return same_architecture(target, path) &&
	       (target->clang ? target->clang >= path->clang : target->gcc >= path->gcc);
}

static bool want(const struct qp_compiler_target *target, const char *name, size_t length,
                 bool *wanted, struct qp_problems *problems)
{
	for (int i = 0; i < QP_PATH_COUNT; i++) {
		const struct qp_path *path = &table[i];

		if (strlen(path->name) != length || strncmp(path->name, name, length))
			continue;
		if (!same_architecture(target, path))
			return qp_problem(problems,
			                  "the CPU path %s is for another architecture than the "
			                  "compiler's; name a cross compiler with --cc",
			                  path->name);
		if (!can_build(target, path) && path->gcc == NO_VERSION)
			return qp_problem(problems,
			                  "the CPU path %s needs clang %d; name it with --cc",
			                  path->name, path->clang);
		if (!can_build(target, path))
			return qp_problem(problems,
			                  "the CPU path %s needs gcc %d or clang %d; name one "
			                  "with --cc",
			                  path->name, path->gcc, path->clang);
		wanted[i] = true;
		return true;
	}

	const char *known = table[0].name;

	for (int i = 1; i < QP_PATH_COUNT; i++)
		known = qp_format(&problems->memory, "%s, %s", known, table[i].name);
	return qp_problem(problems, "there is no CPU path '%.*s'; choose from %s", (int)length,
	                  name, known);
}

bool qp_paths_choose(const struct qp_compiler_target *target, const char *names,
                     struct qp_paths *paths, struct qp_problems *problems)
{
	bool wanted[QP_PATH_COUNT] = { false };

	for (const char *name = names; name;) {
		size_t length = strcspn(name, ",");

		if (!want(target, name, length, wanted, problems))
			return false;
		name = name[length] ? name + length + 1 : NULL;
	}
	paths->count = 0;
	for (int i = 0; i < QP_PATH_COUNT; i++)
		if (names ? wanted[i] : can_build(target, &table[i]))
			paths->items[paths->count++] = &table[i];
	return true;
}
