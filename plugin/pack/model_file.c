#include <string.h>

#include "plugin/pack/support/model_bytes.h"

bool qp_model_file_read(const char *path, struct qp_model_file *file, struct qp_problems *problems)
{
	const char *name = basename(path), *dot = strrchr(name, '.');

	file->path = path;
	file->name =
		qp_format(&file->memory, "%.*s",
	                  (int)(dot && dot > name ? (size_t)(dot - name) : strlen(name)), name);
	file->data = qp_read_model(path, &file->bytes, &file->memory, problems);
	return file->data != NULL;
}

void qp_model_file_release(struct qp_model_file *file)
{
	qp_arena_free(&file->memory);
}
