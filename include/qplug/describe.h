/* Describing a file without loading it. */
#ifndef QPLUG_DESCRIBE_H
#define QPLUG_DESCRIBE_H

#include <qplug/library.h>
#include <qplug/manifest.h>

QPLUG_BEGIN

struct qplug_description {
	unsigned elf_bits; /* 32 or 64 */
	bool big_endian;
	const char *machine;    /* "x86-64", "aarch64", "riscv64", ... */
	const char *unloadable; /* why this ELF class or machine cannot load here, or NULL */
	const struct qplug_library_info *library; /* may be NULL only if unloadable */
	const struct qplug_model_info *model;     /* NULL unless `qplug pack` made it */
};

/* Reads qplug's own plugins without running them. Queries any other library in the helper. */
enum qplug_status qplug_file_describe(struct qplug_file *file, const struct qplug_options *options,
                                      struct qplug_description **description,
                                      struct qplug_error *error);
void qplug_description_free(struct qplug_description *description);

QPLUG_END

#endif
