#include "loader/library/check.h"

#include <dlfcn.h>
#include <string.h>

#include "loader/base/error.h"
#include "loader/elf/file.h"
#include "loader/elf/image.h"

static const struct {
	const char *name;
	const char *symbol; /* that instrumented code needs and the runtime defines */
} sanitizers[] = {
	[QPLUG_ABI_SANITIZER_ADDRESS] = { "address", "__asan_init" },
	[QPLUG_ABI_SANITIZER_MEMORY] = { "memory", "__msan_init" },
	[QPLUG_ABI_SANITIZER_THREAD] = { "thread", "__tsan_init" },
	[QPLUG_ABI_SANITIZER_UNDEFINED] = { "undefined", "__ubsan_handle_add_overflow" },
};

enum qplug_status qp_check_sanitizer(const char *name, uint32_t sanitizer,
                                     struct qplug_error *error)
{
	if (sanitizer > QPLUG_ABI_SANITIZER_UNDEFINED)
		return QP_FAIL(error, QPLUG_ERROR_UNSUPPORTED, name,
		               "built with an unknown sanitizer, number %u", sanitizer);
	if (sanitizer && !dlsym(RTLD_DEFAULT, sanitizers[sanitizer].symbol))
		return QP_FAIL(error, QPLUG_ERROR_UNSUPPORTED, name,
		               "built with the %s sanitizer, and this program is not",
		               sanitizers[sanitizer].name);
	return QPLUG_OK;
}

/* Loading one of these runtimes late ends the process, before the header could be read. */
static enum qplug_status check_runtimes(const struct qp_image *image, struct qplug_error *error)
{
	enum qplug_status status = QPLUG_OK;

	for (uint32_t i = QPLUG_ABI_SANITIZER_ADDRESS; !status && i <= QPLUG_ABI_SANITIZER_THREAD;
	     i++)
		if (qp_image_names(image, sanitizers[i].symbol))
			status = qp_check_sanitizer(image->name, i, error);
	return status;
}

static enum qplug_status check_constants(const struct qp_image *image, const char *expected,
                                         struct qplug_error *error)
{
	struct qp_sha256 found;
	struct qp_anchored anchored;
	const enum qplug_status status = qp_image_follow_anchor(image, &anchored, error);

	if (status)
		return status;
	found = qp_sha256_of(anchored.constants, anchored.constant_bytes);
	if (strcmp(found.hex, expected) != 0)
		return QP_FAIL(error, QPLUG_ERROR_DAMAGED, image->name,
		               "its weights are damaged: the constants' digest is %.12s, expected "
		               "%.12s; copy or pack it again",
		               found.hex, expected);
	return QPLUG_OK;
}

enum qplug_status qp_check(const struct qplug_file *file, enum qp_kind kind,
                           struct qp_parsed_manifest *manifest, struct qplug_error *error)
{
	struct qp_image image;
	enum qplug_status status =
		qp_image_read(&image, file->name, file->bytes, file->size, error);

	if (status)
		return status;
	if (image.unloadable[0])
		return QP_FAIL(error, QPLUG_ERROR_UNSUPPORTED, file->name, "%s", image.unloadable);
	if (!image.manifest && kind == QP_MODEL)
		return QP_FAIL(error, QPLUG_ERROR_UNSUPPORTED, file->name,
		               "is an executable library with no qplug manifest, so not a model; "
		               "`qplug call` runs its exports");
	status = check_runtimes(&image, error);
	if (status || !image.manifest)
		return status;
	status = qp_manifest_parse(manifest, file->name, image.manifest, error);
	return status ? status : check_constants(&image, manifest->keys.constants_sha256, error);
}
