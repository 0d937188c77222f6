#include <math.h>
#include <stdio.h>

#include "test/loader/expect.h"
#include "test/loader/fixtures/library.h"

TestSuite(library, .timeout = 60);

static const unsigned versions[] = { 2, 5, 6 };

static struct qplug_file *fixture(unsigned version, const char *kind)
{
	char path[sizeof(FIXTURES) + 64];
	struct qplug_file *file;

	(void)snprintf(path, sizeof(path), FIXTURES "/library-%u-%s.so", version, kind);
	OK(qplug_file_open(path, &file, &error));
	return file;
}

static enum qplug_status load(unsigned version, const char *kind, struct qplug_options options,
                              struct qplug_library **library)
{
	struct qplug_file *file = fixture(version, kind);
	const enum qplug_status status = qplug_library_load(file, &options, library, &error);

	qplug_file_close(file);
	return status;
}

static enum qplug_status describe(unsigned version, const char *kind,
                                  struct qplug_description **description)
{
	struct qplug_file *file = fixture(version, kind);
	const enum qplug_status status = qplug_file_describe(
		file, &(struct qplug_options){ .helper = HELPER }, description, &error);

	qplug_file_close(file);
	return status;
}

static void call_once(struct qplug_library *library, size_t ordinal, void *data, size_t bytes)
{
	const struct qplug_dispatch dispatch = { .ordinal = ordinal,
		                                 .bindings = &(struct qplug_buffer){ data, bytes },
		                                 .binding_count = 1 };

	OK(qplug_library_dispatch(library, &dispatch, &error));
}

Test(library, the_helper_describes_each_version_with_its_imports_unbound)
{
	for (size_t v = 0; v < COUNT(versions); v++) {
		struct qplug_description *description;
		const struct qplug_library_info *info;

		OK(describe(versions[v], "IMPORTS", &description));
		info = description->library;
		cr_assert(!description->model && !description->unloadable);
		cr_assert(info->version == versions[v] && info->export_count == 4);
		cr_assert_str_eq(info->name, "fixture \xff");
		cr_assert_str_eq(info->exports[EXPORT_LOCAL].name, "local");
		cr_assert_str_eq(info->exports[EXPORT_LOCAL].tag, "a tag");
		cr_assert_null(info->exports[EXPORT_REPORT].tag);
		cr_assert_eq(info->exports[EXPORT_LOCAL].local_memory_bytes, 3 * 4096);
		cr_assert_eq(info->exports[EXPORT_CALL].binding_count, versions[v] == 2 ? -1 : 1);
		cr_assert(info->import_count == 4 && info->imports[0].weak &&
		          !info->imports[1].weak);
		cr_assert_str_eq(info->imports[0].name, "absent");
		cr_assert_str_eq(info->imports[3].name, "note");
		qplug_description_free(description);
	}
}

Test(library, refusals_name_the_cause)
{
	const struct qplug_options none = { 0 };
	struct qplug_description *description;
	struct qplug_library *library;

	REFUSED(load(7, "PLAIN", none, &library), UNSUPPORTED,
	        "header version 7; this loader knows versions 2, 5 and 6");
	REFUSED(load(4, "PLAIN", none, &library), UNSUPPORTED, "header version 4");
	REFUSED(describe(7, "PLAIN", &description), UNSUPPORTED, "header version 7");
	REFUSED(describe(6, "CRASHING", &description), FAILED, "crashed");
	REFUSED(load(6, "SANITIZED", none, &library), UNSUPPORTED, "memory sanitizer");
	REFUSED(load(6, "UNLINKABLE", none, &library), UNSUPPORTED,
	        "cannot be loaded: undefined symbol: defined_nowhere");
	REFUSED(load(6, "CONSTANTS", none, &library), ARGUMENT, "0 library constants, expected 2");
	REFUSED(load(6, "PLAIN", (struct qplug_options){ .isa = "avx2" }, &library), ARGUMENT,
	        "no CPU path `avx2`");
	cr_assert_null(library);
}

Test(library, every_workgroup_runs_once)
{
	for (unsigned run = 0; run < 3 * COUNT(versions); run++) {
		uint32_t words[2][3][5] = { 0 };
		struct qplug_dispatch dispatch = {
			.workgroups = { 5, 3, 2 },
			.constants = &(uint32_t){ 7000 },
			.constant_count = 1,
			.bindings = &(struct qplug_buffer){ words, sizeof(words) },
			.binding_count = 1,
		};
		const struct qplug_dispatch local = { .ordinal = EXPORT_LOCAL,
			                              .workgroups = { 200 } };
		struct qplug_library *library;

		OK(load(versions[run % 3], "PLAIN",
		        (struct qplug_options){ .threads = run / 3 * 2 }, &library));
		OK(qplug_library_find(library, "mark", &dispatch.ordinal, &error));
		OK(qplug_library_dispatch(library, &dispatch, &error));
		for (uint32_t i = 0; i < 30; i++)
			cr_assert_eq(words[i / 15][i / 5 % 3][i % 5],
			             7000 + i / 15 * 100 + i / 5 % 3 * 10 + i % 5);
		OK(qplug_library_dispatch(library, &local, &error));
		dispatch.workgroups[2] = 3;
		REFUSED(qplug_library_dispatch(library, &dispatch, &error), FAILED,
		        "export 0 (mark) failed with result 42");
		qplug_library_close(library);
	}
}

Test(library, wrong_dispatches_are_refused)
{
	const struct {
		struct qplug_dispatch dispatch;
		const char *words;
	} cases[] = {
		{ { .ordinal = 4 }, "no export 4" },
		{ { .ordinal = EXPORT_MARK }, "0 bindings, expected 1" },
		{ { .ordinal = EXPORT_LOCAL, .constant_count = 2 }, "2 constants, expected 0" },
		{ { .workgroups = { 1, 1, 65536 } }, "65535 workgroups along z" },
		{ { .workgroups = { 65536, 65536 } }, "in all" },
	};
	struct qplug_library *library;
	size_t ordinal;

	OK(load(6, "PLAIN", (struct qplug_options){ 0 }, &library));
	for (size_t i = 0; i < COUNT(cases); i++)
		REFUSED(qplug_library_dispatch(library, &cases[i].dispatch, &error), ARGUMENT,
		        cases[i].words);
	REFUSED(qplug_library_find(library, "nope", &ordinal, &error), ARGUMENT,
	        "no export `nope`");
	qplug_library_close(library);

	OK(load(2, "NAMELESS", (struct qplug_options){ 0 }, &library));
	REFUSED(qplug_library_find(library, "local", &ordinal, &error), ARGUMENT,
	        "give an ordinal");
	OK(qplug_library_dispatch(library, &(struct qplug_dispatch){ .ordinal = EXPORT_LOCAL },
	                          &error));
	REFUSED(qplug_library_dispatch(library, &(struct qplug_dispatch){ .binding_count = 65 },
	                               &error),
	        ARGUMENT, "the limit is 64");
	qplug_library_close(library);
}

Test(library, exports_get_what_compiled_code_assumes)
{
	const struct qplug_options options = { .constants = (uint32_t[]){ 8, 9 },
		                               .constant_count = 2 };
	volatile float tiny = 0x1p-126F;
	struct qplug_library *library;
	struct report seen;

	OK(load(6, "CONSTANTS", options, &library));
	call_once(library, EXPORT_REPORT, &seen, sizeof(seen));
	cr_assert(seen.constant == 9 && seen.workgroup_size == 1 && seen.misalignment == 0);
	cr_assert_neq(tiny / 2, 0, "the caller's floating-point mode has changed");
#ifdef __x86_64__
	cr_assert_eq(seen.denormal, 0);
	cr_assert_eq(seen.processor >> 2 & 1, !!__builtin_cpu_supports("sse4.1"));
	cr_assert_eq(seen.processor >> 15 & 1, !!__builtin_cpu_supports("avx2"));
	cr_assert_eq(seen.processor >> 24 & 1, !!__builtin_cpu_supports("avx512bw"));
	cr_assert_eq(seen.processor >> 28 & 1, !!__builtin_cpu_supports("avx512vnni"));
#endif
	qplug_library_close(library);
}

static int8_t mix(uint8_t untouched, double real, int16_t narrow, const int64_t *pointer)
{
	return (int8_t)(untouched * real + narrow + (double)*pointer);
}

static void note(int *counter)
{
	++*counter;
}

static struct qplug_import imports[] = {
	{ "note", "void(ptr)", (void (*)(void))note },
	{ "mix", " i8 (u8, f64, i16, ptr) ", (void (*)(void))mix },
	{ "cosf", "f32(float)", (void (*)(void))cosf },
	{ "absent", "void()", (void (*)(void))note },
};

Test(library, imports_reach_plain_functions)
{
	for (unsigned run = 0; run < 2 * COUNT(versions); run++) {
		const bool with_weak = run % 2;
		const struct qplug_options options = { .imports = imports,
			                               .import_count = 3 + with_weak };
		int counter = 0;
		struct calls calls = { .cosine.x = 1,
			               .mix = { 0, 200, 0.5, -300, &(int64_t){ 150 } },
			               .note = { &counter } };
		struct qplug_library *library;

		OK(load(versions[run / 2], "IMPORTS", options, &library));
		call_once(library, EXPORT_CALL, &calls, sizeof(calls));
		cr_assert_float_eq(calls.cosine.result, 0.5403023, 1e-6);
		cr_assert(calls.mix.result == -50 && calls.mix.untouched == 200);
		cr_assert(counter == 1 && calls.had_weak == with_weak);
		qplug_library_close(library);
	}
}

Test(library, unbound_imports_and_bad_signatures_fail_the_load)
{
	static const char *const bad[] = {
		"",          "f32",          "f32(",     "f32(f32,)",
		"f32(f32)x", "f32(f32 f32)", "f16(f32)", "f32(f32,void)"
	};
	struct qplug_options options = { .imports = imports, .import_count = 2 };
	struct qplug_library *library;

	REFUSED(load(6, "IMPORTS", options, &library), ARGUMENT, "needs the import `cosf`");
	options.import_count = 3;
	for (size_t i = 0; i < COUNT(bad); i++) {
		imports[2].signature = bad[i];
		REFUSED(load(6, "IMPORTS", options, &library), ARGUMENT,
		        "import `cosf` has the signature");
	}
}
