/* Which CPU paths a compiler can build, and which a processor can run. */
#include <criterion/criterion.h>
#include <string.h>

#include "plugin/kernels/runtime/cpu.h"
#include "plugin/pack/program/paths.h"

/* The names of the chosen paths, or the problem. */
static void expect_choice(struct qp_compiler_target target, const char *names, const char *expected)
{
	struct qp_problems problems = { 0 };
	struct qp_paths paths;
	const char *text = "";

	if (qp_paths_choose(&target, names, &paths, &problems)) {
		for (int i = 0; i < paths.count; i++) {
			cr_expect_str_eq(paths.items[i]->name,
			                 qplug_isa_name(paths.items[i]->number));
			text = qp_format(&problems.memory, "%s%s%s", text, i ? " " : "",
			                 paths.items[i]->name);
		}
		cr_expect_str_eq(text, expected);
	} else {
		cr_expect(strstr(problems.lines[0], expected), "%s", problems.lines[0]);
	}
	qp_problems_release(&problems);
}

Test(paths, a_plugin_holds_what_its_compiler_can_build)
{
	expect_choice((struct qp_compiler_target){ QP_X86_64, .gcc = 11 }, NULL,
	              "avx512vnni cascadelake avxvnni avx2 portable");
	expect_choice((struct qp_compiler_target){ QP_X86_64, .clang = 11 }, NULL,
	              "avx512vnni cascadelake avx2 portable");
	expect_choice((struct qp_compiler_target){ QP_AARCH64, .gcc = 12 }, NULL,
	              "neondot neon portable");
	expect_choice((struct qp_compiler_target){ QP_RISCV64, .gcc = 14 }, NULL, "portable");
	expect_choice((struct qp_compiler_target){ QP_RISCV64, .clang = 19 }, NULL, "rvv portable");
}

Test(paths, names_narrow_the_choice)
{
	const struct qp_compiler_target target = { QP_X86_64, .gcc = 10 };

	expect_choice(target, "portable,avx2,avx2", "avx2 portable");
	expect_choice(target, "avxvnni", "needs gcc 11 or clang 12");
	expect_choice(target, "neon", "another architecture");
	expect_choice(target, "avx", "no CPU path 'avx'");
	expect_choice(target, "avx2,", "no CPU path ''");
}

Test(paths, each_feature_bit_is_needed)
{
	enum {
		AVX2 = 1,
		AVXVNNI = 2,
		CASCADELAKE = 4,
		VBMI = 8,
		AVX512 = CASCADELAKE | VBMI,
		ALL = 15
	};
	const struct qp_cpu richest = { ~0U, ~0U, ~0U, ~0U, .xcr0 = ~0U };
	/* The bits that a processor lacks, and the paths that it loses. */
	static const struct {
		struct qp_cpu lacks;
		int loses;
	} cases[] = {
		{ { 0 }, 0 },
		{ { .leaf1_ecx = 1 << 12 }, ALL },
		{ { .leaf1_ecx = 1 << 28 }, ALL },
		{ { .leaf7_ebx = 1 << 5 }, ALL },
		{ { .xcr0 = 1 << 2 }, ALL },
		{ { .leaf7_1_eax = 1 << 4 }, AVXVNNI },
		{ { .leaf7_ebx = 1 << 16 }, AVX512 },
		{ { .leaf7_ebx = 1 << 17 }, AVX512 },
		{ { .leaf7_ebx = 1 << 30 }, AVX512 },
		{ { .leaf7_ebx = 1U << 31 }, AVX512 },
		{ { .leaf7_ecx = 1 << 1 }, VBMI },
		{ { .leaf7_ecx = 1 << 11 }, AVX512 },
		{ { .xcr0 = 1 << 7 }, AVX512 },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		const struct qp_cpu *lacks = &cases[i].lacks;
		struct qp_cpu cpu = richest;

		cpu.leaf1_ecx ^= lacks->leaf1_ecx;
		cpu.leaf7_ebx ^= lacks->leaf7_ebx;
		cpu.leaf7_ecx ^= lacks->leaf7_ecx;
		cpu.leaf7_1_eax ^= lacks->leaf7_1_eax;
		cpu.xcr0 ^= lacks->xcr0;

		const int runs = qp_cpu_runs(&cpu, QPLUG_ISA_AVX2) * AVX2 |
		                 qp_cpu_runs(&cpu, QPLUG_ISA_AVXVNNI) * AVXVNNI |
		                 qp_cpu_runs(&cpu, QPLUG_ISA_CASCADELAKE) * CASCADELAKE |
		                 qp_cpu_runs(&cpu, QPLUG_ISA_AVX512VNNI) * VBMI;

		cr_expect_eq(runs, ALL & ~cases[i].loses, "case %zu", i);
		cr_expect(qp_cpu_runs(&cpu, QPLUG_ISA_PORTABLE));
		cr_expect(!qp_cpu_runs(&cpu, QPLUG_ISA_NEONDOT) &&
		          !qp_cpu_runs(&cpu, QPLUG_ISA_RVV));
	}
}
