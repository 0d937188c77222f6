#include "plugin/pack/support/model_bytes.h"

#include <errno.h>
#include <string.h>

#include "plugin/pack/support/files.h"
#include "plugin/pack/support/model_limits.h"

const void *qp_read_model(const char *path, size_t *bytes, struct qp_arena *memory,
                          struct qp_problems *problems)
{
	const char *data = qp_read_whole(path, QP_MAX_MODEL_BYTES, bytes, memory);

	if (data)
		return data;
	if (errno == EFBIG)
		qp_problem(problems, "the file is larger than the limit of %d MiB",
		           QP_MAX_MODEL_BYTES >> 20);
	else
		qp_problem(problems, "cannot read: %s", strerror(errno));
	return NULL;
}
