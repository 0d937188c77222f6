#include <stdlib.h>

#include "loader/base/error.h"
#include "loader/elf/file.h"
#include "loader/elf/tables.h"
#include "loader/library/helper.h"
#include "loader/library/manifest/manifest.h"
#include "loader/library/serialize.h"

struct description {
	struct qplug_description public;
	struct qplug_file *file;
	struct qp_image image;
	struct qp_parsed_manifest manifest;
	struct qp_tables tables;
	struct qp_arena arena;
};

static enum qplug_status ask_helper(struct description *self, const struct qplug_options *options,
                                    struct qplug_error *error)
{
	struct qplug_buffer payload;
	const enum qplug_status status =
		qp_helper_run("describe", self->file, options, &self->arena, &payload, error);

	if (!status && !qp_info_deserialize(payload, &self->arena, &self->tables.info))
		return QP_FAIL(error, QPLUG_ERROR_FAILED, self->file->name,
		               "the helper's description of it is garbled");
	return status;
}

static enum qplug_status describe(struct description *self, const struct qplug_options *options,
                                  struct qplug_error *error)
{
	const struct qplug_file *file = self->file;
	struct qp_image *image = &self->image;
	enum qplug_status status = qp_image_read(image, file->name, file->bytes, file->size, error);

	if (!status && image->manifest)
		status = qp_manifest_parse(&self->manifest, file->name, image->manifest, error);
	if (status)
		return status;
	self->public = (struct qplug_description){
		.elf_bits = image->bits,
		.big_endian = image->big_endian,
		.machine = image->machine,
		.unloadable = image->unloadable[0] ? image->unloadable : NULL,
		.model = image->manifest ? &self->manifest.keys.info : NULL,
	};
	if (image->manifest && qp_image_native_layout(image))
		status = qp_tables_from_image(&self->tables, &self->arena, image, error);
	else if (!self->public.unloadable)
		status = ask_helper(self, options, error);
	else
		return QPLUG_OK;
	self->public.library = &self->tables.info;
	return status;
}

enum qplug_status qplug_file_describe(struct qplug_file *file, const struct qplug_options *options,
                                      struct qplug_description **description,
                                      struct qplug_error *error)
{
	struct description *self = calloc(1, sizeof(*self));
	enum qplug_status status;

	*description = NULL;
	if (!self)
		return QP_NO_MEMORY(error, file->name);
	self->file = qp_file_hold(file);
	status = describe(self, options, error);
	if (status)
		qplug_description_free(&self->public);
	else
		*description = &self->public;
	return status;
}

void qplug_description_free(struct qplug_description *description)
{
	struct description *self = (struct description *)description;

	if (!self)
		return;
	qp_manifest_free(&self->manifest);
	qp_arena_free(&self->arena);
	qplug_file_close(self->file);
	free(self);
}
