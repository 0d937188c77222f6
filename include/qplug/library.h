/* Loading any IREE executable library, and calling its exports. */
#ifndef QPLUG_LIBRARY_H
#define QPLUG_LIBRARY_H

#include <qplug/abi.h>
#include <qplug/file.h>

QPLUG_BEGIN

/* The most threads that one call uses, whatever is asked for: a dispatch counts them in a byte. */
#define QPLUG_MAX_THREADS 255

/*
 * Binds a library's import to an ordinary C function. The signature reads "RESULT(ARGUMENT,...)",
 * as in "f32(f32)", over void (as a result), i8 to i64, u8 to u64, f32, f64, size and ptr.
 * float, double and int are also understood. The function may not be variadic.
 */
struct qplug_import {
	const char *name;
	const char *signature;
	void (*function)(void);
};

struct qplug_options {
	const char *isa;  /* a CPU path, for qplug's own plugins; NULL for the best */
	unsigned threads; /* the most that one call uses; 0 means 1. Started when first needed */

	const uint32_t *constants; /* as many as the library asks for */
	size_t constant_count;
	const struct qplug_import *imports; /* any that the library does not name are ignored */
	size_t import_count;

	const char *helper;  /* the qplug-trial program; NULL to look beside libqplug */
	unsigned timeout_ms; /* the helper's deadline; 0 means 10 s */

	/*
	 * Maps the file at its path, not the sealed copy: for profilers, and where there is no
	 * /proc. Writing to that file then crashes the process. Slots never do this.
	 */
	bool by_path;
	uint64_t reserved[8];
};

/* What a library holds */

struct qplug_export {
	const char *name; /* NULL if the library has no names */
	const char *tag;  /* or NULL */
	uint32_t local_memory_bytes;
	int32_t constant_count;     /* -1 if the library does not say */
	int32_t binding_count;      /* likewise */
	uint32_t workgroup_size[3]; /* 0 if the library does not say */
	uint64_t reserved[2];
};

struct qplug_import_name {
	const char *name; /* without the mark of weakness */
	bool weak;
};

struct qplug_library_info {
	const char *name;
	uint32_t version;
	uint32_t features;
	uint32_t sanitizer; /* enum qplug_abi_sanitizer */
	uint32_t constant_count;
	size_t export_count;
	const struct qplug_export *exports; /* by ordinal */
	size_t import_count;
	const struct qplug_import_name *imports;
};

/* Libraries */

struct qplug_library;

struct qplug_dispatch {
	size_t ordinal;
	uint32_t workgroups[3]; /* 0 means 1 */
	const uint32_t *constants;
	size_t constant_count;
	/* Code from iree-compile trusts their lengths, and needs QPLUG_ABI_BINDING_ALIGNMENT. */
	const struct qplug_buffer *bindings;
	size_t binding_count;
};

/* Runs the file's code in this process. */
enum qplug_status qplug_library_load(struct qplug_file *file, const struct qplug_options *options,
                                     struct qplug_library **library, struct qplug_error *error);
void qplug_library_close(struct qplug_library *library);

const struct qplug_library_info *qplug_library_info(const struct qplug_library *library);
struct qplug_file *qplug_library_file(const struct qplug_library *library);
enum qplug_status qplug_library_find(const struct qplug_library *library, const char *name,
                                     size_t *ordinal, struct qplug_error *error);
/* Runs every workgroup of the grid, with denormals flushed to zero as in IREE's hosts. */
enum qplug_status qplug_library_dispatch(struct qplug_library *library,
                                         const struct qplug_dispatch *dispatch,
                                         struct qplug_error *error);

/* An export and its first argument, for a host that calls it with no loader in between. */
qplug_abi_export qplug_library_export(const struct qplug_library *library, size_t ordinal);
const struct qplug_abi_environment *qplug_library_environment(const struct qplug_library *library);

QPLUG_END

#endif
