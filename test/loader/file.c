#include <elf.h>
#include <endian.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "loader/elf/image.h"
#include "test/loader/expect.h"

static char folder[] = "/tmp/qplug-test-XXXXXX";

static void enter_folder(void)
{
	cr_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static void remove_folder(void)
{
	unlink("plugin.so");
	rmdir(folder);
}

TestSuite(file, .timeout = 60, .init = enter_folder, .fini = remove_folder);

/* In place, as cp does it. */
static void write_plugin(struct variant variant)
{
	struct qplug_file *file = make_variant(variant);
	FILE *stream = fopen("plugin.so", "w");

	cr_assert(stream && fwrite(qplug_file_bytes(file), qplug_file_size(file), 1, stream));
	cr_assert_eq(fclose(stream), 0);
	qplug_file_close(file);
}

static unsigned addend_of(struct qplug_model *model)
{
	uint8_t input[INPUT_BYTES] = { 0 };
	uint8_t output[OUTPUT_BYTES];
	const struct qplug_io io = { &(struct qplug_buffer){ input, sizeof(input) }, 1,
		                     &(struct qplug_buffer){ output, sizeof(output) }, 1 };

	OK(qplug_model_run(model, &io, &error));
	return output[0];
}

Test(file, keeps_its_bytes_and_digest)
{
	struct qplug_file *file;

	OK(qplug_file_from_memory("three", "abc", 3, &file, &error));
	cr_assert_eq(qplug_file_size(file), 3);
	cr_assert_arr_eq(qplug_file_bytes(file), "abc", 3);
	cr_assert_str_eq(qplug_file_sha256(file),
	                 "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
	qplug_file_close(file);
}

Test(file, refuses_what_is_no_plugin_file)
{
	struct qplug_model *model;

	REFUSED(qplug_model_open("gone.so", NULL, &model, &error), SYSTEM, "gone.so: No such file");
	REFUSED(qplug_model_open(".", NULL, &model, &error), ARGUMENT, "is a folder");
	cr_assert_eq(mkfifo("plugin.so", 0600), 0);
	REFUSED(qplug_model_open("plugin.so", NULL, &model, &error), ARGUMENT, "is a pipe");
	unlink("plugin.so");
	write_plugin((struct variant){ 0 });
	cr_assert_eq(truncate("plugin.so", 0), 0);
	REFUSED(qplug_model_open("plugin.so", NULL, &model, &error), DAMAGED, "empty");
	cr_assert_eq(truncate("plugin.so", 100), 0);
	REFUSED(qplug_model_open("plugin.so", NULL, &model, &error), DAMAGED, "not a plugin");
	cr_assert_eq(truncate("plugin.so", QPLUG_MAX_FILE_BYTES + 1L), 0);
	REFUSED(qplug_model_open("plugin.so", NULL, &model, &error), UNSUPPORTED, "limit of 1024");
	REFUSED(qplug_model_open(BUILD_FOLDER "/.libs/libqplug.so", NULL, &model, &error), DAMAGED,
	        "is a shared object, but no plugin");
	REFUSED(qplug_model_open(FIXTURES "/library-6-PLAIN.so", NULL, &model, &error), UNSUPPORTED,
	        "no qplug manifest");
	cr_assert_null(model);
}

Test(file, a_file_size_limit_is_an_error_and_no_signal)
{
	struct qplug_file *file;
	struct rlimit before;
	enum qplug_status status;

	cr_assert_eq(getrlimit(RLIMIT_FSIZE, &before), 0);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 2, before.rlim_max });
	status = qplug_file_from_memory("three", "abc", 3, &file, &error);
	setrlimit(RLIMIT_FSIZE, &before);
	cr_assert(status == QPLUG_ERROR_SYSTEM && strstr(error.message, "ulimit -f"));
}

Test(file, refuses_every_cut)
{
	struct qplug_file *file = make_variant((struct variant){ 0 });
	struct qp_image image;

	for (size_t size = SELFMAG; size < qplug_file_size(file); size++)
		if (!qp_image_read(&image, "cut", qplug_file_bytes(file), size, &error) ||
		    !strstr(error.message, "cut short"))
			cr_assert_fail("at %zu bytes: %s", size, error.message);
	qplug_file_close(file);
}

Test(file, overwriting_changes_only_later_loads)
{
	const size_t descriptors = count_entries("/proc/self/fd");
	struct qplug_model *first;
	struct qplug_model *second;

	write_plugin((struct variant){ .addend = 1 });
	OK(qplug_model_open("plugin.so", NULL, &first, &error));
	write_plugin((struct variant){ .addend = 2 });
	OK(qplug_model_open("plugin.so", NULL, &second, &error));
	cr_assert_eq(truncate("plugin.so", 0), 0);
	cr_assert_eq(addend_of(first), 1);
	cr_assert_eq(addend_of(second), 2);
	qplug_model_close(first);
	qplug_model_close(second);
	cr_assert_eq(count_entries("/proc/self/fd"), descriptors);
}

Test(file, a_library_that_never_unloads_does_not_stand_in_for_the_next)
{
	struct qplug_file *file;
	struct qplug_library *library;
	struct qplug_model *model;

	for (uint8_t i = 1; i < 4; i++) {
		OK(qplug_file_open(FIXTURES "/library-6-NODELETE.so", &file, &error));
		OK(qplug_library_load(file, NULL, &library, &error));
		qplug_library_close(library);
		qplug_file_close(file);
		OK(load_variant((struct variant){ .addend = i }, NULL, &model));
		cr_assert_eq(addend_of(model), i);
		qplug_model_close(model);
	}
}

Test(file, loads_by_path_but_never_gets_the_old_code)
{
	const struct qplug_options options = { .by_path = true };
	struct qplug_model *first;
	struct qplug_model *second;

	write_plugin((struct variant){ .addend = 1 });
	OK(qplug_model_open("plugin.so", &options, &first, &error));
	cr_assert_eq(addend_of(first), 1);
	unlink("plugin.so");
	write_plugin((struct variant){ .addend = 2 });
	REFUSED(qplug_model_open("plugin.so", &options, &second, &error), ARGUMENT,
	        "already loaded");
	qplug_model_close(first);
}

static void expect_unloadable(const void *bytes, size_t size, unsigned bits, bool big_endian,
                              const char *words)
{
	struct qplug_description *description;
	struct qplug_library *library;
	struct qplug_file *file;

	OK(qplug_file_from_memory("other.so", bytes, size, &file, &error));
	OK(qplug_file_describe(file, NULL, &description, &error));
	cr_assert(description->elf_bits == bits && description->big_endian == big_endian);
	cr_assert(strstr(description->unloadable, words) && strstr(words, description->machine));
	cr_assert_null(description->library);
	REFUSED(qplug_library_load(file, NULL, &library, &error), UNSUPPORTED, words);
	qplug_description_free(description);
	qplug_file_close(file);
}

Test(file, describes_other_classes_and_refuses_to_load_them)
{
	const Elf32_Ehdr narrow = { .e_ident = ELFMAG "\1\1\1",
		                    .e_type = ET_DYN,
		                    .e_machine = EM_ARM };
	const Elf64_Ehdr big = { .e_ident = ELFMAG "\2\2\1",
		                 .e_type = htobe16(ET_DYN),
		                 .e_machine = htobe16(EM_PPC64) };

	expect_unloadable(&narrow, sizeof(narrow), 32, false, "32-bit arm");
	expect_unloadable(&big, sizeof(big), 64, true, "big-endian ppc64");
}

Test(file, describes_a_plugin_without_running_it)
{
	for (int foreign = 0; foreign < 2; foreign++) {
		struct qplug_file *file = make_variant(
			(struct variant){ .fault = FAULT_CRASH_AT_LOAD, .foreign = foreign });
		struct qplug_description *description;

		OK(qplug_file_describe(file, NULL, &description, &error));
		qplug_file_close(file);
		cr_assert_eq(description->unloadable != NULL, foreign);
		cr_assert_str_eq(description->library->name, "sums");
		cr_assert_eq(description->library->version, 6);
		cr_assert_eq(description->library->export_count, 4);
		cr_assert_str_eq(description->library->exports[2].name, "add");
		cr_assert_str_eq(description->model->labels[3], "d");
		qplug_description_free(description);
	}
}
