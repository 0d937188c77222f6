/* Loading: from a sealed file to tables of exports that can be called. */
#include "loader/library/library.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "loader/base/error.h"
#include "loader/library/processor.h"

/* A library may answer only its own version, so naming an unknown one takes a search. */
#define LAST_VERSION_SOUGHT 255

static const struct qplug_options defaults;

const char *qplug_version(void)
{
	return PACKAGE_VERSION;
}

static uint64_t *processor_words(union qp_environment *environment, uint32_t version)
{
	return version == 2 ? environment->v2.processor : environment->current.processor;
}

const void *qp_library_path(const struct qplug_library *library, const char *isa)
{
	const uint32_t version = library->tables.info.version;
	union qp_environment environment = library->environment;

	for (unsigned number = QPLUG_ISA_PORTABLE; qplug_isa_name(number); number++) {
		if (strcmp(isa, qplug_isa_name(number)) != 0)
			continue;
		processor_words(&environment, version)[QPLUG_ISA_WORD] = QPLUG_ISA_MARK + number;
		return (const void *)library->query(version, &environment.current);
	}
	return NULL;
}

/* `isa` is NULL if any path would have done. */
static enum qplug_status refuse_path(const struct qplug_library *library, const char *isa,
                                     struct qplug_error *error)
{
	const struct qplug_model_info *info = &library->manifest.keys.info;
	char held[128] = "";

	for (size_t i = 0; i < info->isa_count; i++) {
		const size_t used = strlen(held);

		if (isa && strcmp(info->isas[i], isa) == 0)
			return QP_FAIL(error, QPLUG_ERROR_UNSUPPORTED, library->file->name,
			               "this CPU cannot run the path `%s`", isa);
		(void)snprintf(held + used, sizeof(held) - used, "%s%s", i ? ", " : "",
		               info->isas[i]);
	}
	if (!isa)
		return QP_FAIL(error, QPLUG_ERROR_UNSUPPORTED, library->file->name,
		               "this CPU can run none of the plugin's CPU paths (%s); pack it "
		               "again with `portable` in --isa, or with no --isa",
		               held);
	return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, library->file->name,
	               "has no CPU path `%s`; it holds %s", isa,
	               info->isa_count ? held : "none that can be chosen");
}

static const struct qplug_abi_header *ask(struct qplug_library *library, uint32_t version,
                                          const uint32_t *constants)
{
	const struct qplug_abi_header *const *answer;

	memset(&library->environment, 0, sizeof(library->environment));
	library->environment.current.constants = constants;
	/* The bits had no meaning yet in version 2, and qplug's own plugins ask the CPU. */
	if (version != 2 && !library->manifest.json)
		library->environment.current.processor[0] = qp_processor_bits();
	answer = library->query(version, &library->environment.current);
	library->answer = (const void *)answer;
	return answer ? *answer : NULL;
}

/* Leaves the answer and the environment of the highest version that both sides know. */
static enum qplug_status negotiate(struct qplug_library *library, const uint32_t *constants,
                                   struct qplug_error *error)
{
	const char *name = library->file->name;
	const struct qplug_abi_header *header;

	for (size_t i = 0; qp_known_version(i); i++) {
		header = ask(library, qp_known_version(i), constants);
		if (header && header->version == qp_known_version(i)) {
			library->tables.info.version = header->version;
			return QPLUG_OK;
		}
	}
	for (uint32_t version = 0; version <= LAST_VERSION_SOUGHT; version++) {
		header = ask(library, version, constants);
		if (header)
			return qp_refuse_version(name, header->version, error);
	}
	if (library->manifest.json)
		return refuse_path(library, NULL, error);
	return QP_FAIL(error, QPLUG_ERROR_UNSUPPORTED, name,
	               "its query gives nothing for header version 2, 5 or 6 on this CPU");
}

static enum qplug_status query(struct qplug_library *library, enum qp_kind kind,
                               const struct qplug_options *options, struct qplug_error *error)
{
	const char *name = library->file->name;
	/* The query may read constants before their number can be checked, so there are spares. */
	uint32_t *constants =
		qp_arena_array(&library->arena, options->constant_count + QPLUG_ABI_MAX_CONSTANTS,
	                       sizeof(*constants));
	enum qplug_status status = qp_check(library->file, kind, &library->manifest, error);

	if (status)
		return status;
	if (!constants)
		return QP_NO_MEMORY(error, name);
	if (options->constant_count)
		memcpy(constants, options->constants, options->constant_count * sizeof(*constants));
	/* iree-compile leaves math functions undefined, and names no library for them. */
	if (!library->manifest.json)
		(void)dlopen(LIBM_SO, RTLD_NOW | RTLD_GLOBAL);
	status = qp_file_link(library->file, options->by_path, &library->query, error);
	if (!status)
		status = negotiate(library, constants, error);
	if (status)
		return status;
	if (options->isa) {
		library->answer =
			library->manifest.json ? qp_library_path(library, options->isa) : NULL;
		if (!library->answer)
			return refuse_path(library, options->isa, error);
	}
	return qp_tables_from_memory(&library->tables, &library->arena, name, library->answer,
	                             error);
}

static enum qplug_status close_on_failure(enum qplug_status status, struct qplug_library **library)
{
	if (status) {
		qplug_library_close(*library);
		*library = NULL;
	}
	return status;
}

enum qplug_status qp_library_query(struct qplug_file *file, enum qp_kind kind,
                                   const struct qplug_options *options,
                                   struct qplug_library **library, struct qplug_error *error)
{
	*library = calloc(1, sizeof(**library));
	if (!*library)
		return QP_NO_MEMORY(error, file->name);
	(*library)->file = qp_file_hold(file);
	return close_on_failure(query(*library, kind, options, error), library);
}

static enum qplug_status supply(struct qplug_library *library, const struct qplug_options *options,
                                struct qplug_error *error)
{
	const struct qplug_library_info *info = &library->tables.info;
	const char *name = library->file->name;
	const enum qplug_status status = qp_check_sanitizer(name, info->sanitizer, error);

	if (status)
		return status;
	if (info->constant_count != options->constant_count)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, name,
		               "was given %zu library constants, expected %u",
		               options->constant_count, info->constant_count);
	if (info->constant_count == 0)
		library->environment.current.constants = NULL;
	library->threads.count = qp_threads_count(options->threads);
	return qp_imports_bind(&library->environment, &library->arena, name, info, options, error);
}

enum qplug_status qp_library_load(struct qplug_file *file, enum qp_kind kind,
                                  const struct qplug_options *options,
                                  struct qplug_library **library, struct qplug_error *error)
{
	enum qplug_status status;

	if (!options)
		options = &defaults;
	status = qp_library_query(file, kind, options, library, error);
	return status ? status : close_on_failure(supply(*library, options, error), library);
}

enum qplug_status qplug_library_load(struct qplug_file *file, const struct qplug_options *options,
                                     struct qplug_library **library, struct qplug_error *error)
{
	return qp_library_load(file, QP_ANY_LIBRARY, options, library, error);
}

void qplug_library_close(struct qplug_library *library)
{
	if (!library)
		return;
	qp_threads_free(&library->threads);
	qp_manifest_free(&library->manifest);
	qp_arena_free(&library->arena);
	qplug_file_close(library->file);
	free(library);
}

const struct qplug_library_info *qplug_library_info(const struct qplug_library *library)
{
	return &library->tables.info;
}

struct qplug_file *qplug_library_file(const struct qplug_library *library)
{
	return library->file;
}

enum qplug_status qplug_library_find(const struct qplug_library *library, const char *name,
                                     size_t *ordinal, struct qplug_error *error)
{
	const struct qplug_library_info *info = &library->tables.info;

	for (size_t i = 0; i < info->export_count; i++) {
		if (info->exports[i].name && strcmp(info->exports[i].name, name) == 0) {
			*ordinal = i;
			return QPLUG_OK;
		}
	}
	return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, library->file->name, "has no export `%s`; %s",
	               name,
	               info->export_count && !info->exports[0].name
	                       ? "it was built without names, so give an ordinal"
	                       : "`qplug inspect` lists them");
}

qplug_abi_export qplug_library_export(const struct qplug_library *library, size_t ordinal)
{
	return ordinal < library->tables.info.export_count ? library->tables.functions[ordinal]
	                                                   : NULL;
}

const struct qplug_abi_environment *qplug_library_environment(const struct qplug_library *library)
{
	return &library->environment.current;
}
