#include <stdlib.h>

#include "loader/error.h"
#include "loader/file.h"
#include "loader/helper.h"
#include "loader/manifest.h"
#include "loader/tables.h"
#include "loader/wire.h"

struct description {
	struct qplug_description public;
	struct qplug_file *file;
	struct qp_image image;
	struct qp_manifest manifest;
	struct qp_tables tables;
	struct qp_heap heap;
};

static enum qplug_status ask_helper(struct description *self, const struct qplug_options *options,
                                    struct qplug_error *error)
{
	struct qplug_buffer payload;
	const enum qplug_status status =
		qp_helper_run("describe", self->file, options, &self->heap, &payload, error);

	if (!status && !qp_wire_read(payload, &self->heap, &self->tables.info))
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
		.model = image->manifest ? &self->manifest.info : NULL,
	};
	if (image->manifest && qp_image_native_layout(image))
		status = qp_tables_from_image(&self->tables, &self->heap, image, error);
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
	qp_heap_free(&self->heap);
	qplug_file_close(self->file);
	free(self);
}
