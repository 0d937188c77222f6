#include "plugin/pack/support/model_bytes.h"

#include <errno.h>
#include <internal/text_file.h>

#include "plugin/pack/support/c_array.h"
#include "plugin/pack/support/files.h"
#include "plugin/pack/support/model_limits.h"

const void *qp_model_among(const char *data, size_t *bytes, struct qp_arena *memory,
                           struct qp_problems *problems)
{
	if (qp_starts_as_model(data, *bytes))
		return data;

	/* Any code page will do as it is, since only ASCII matters. UTF-16 will not. */
	const bool is_plain = strlen(data) == *bytes;
	char *decoded = is_plain ? NULL : qp_text_file_decode(data, *bytes).text;
	const int earlier_problems = problems->count;
	size_t model_bytes = 0;
	const uint8_t *model = is_plain || decoded
	                               ? qp_c_array_model(is_plain ? data : decoded, &model_bytes,
	                                                  memory, problems)
	                               : NULL;

	free(decoded);
	if (model)
		*bytes = model_bytes;
	return model || problems->count > earlier_problems ? (const void *)model : data;
}

const void *qp_read_model(const char *path, size_t *bytes, struct qp_arena *memory,
                          struct qp_problems *problems)
{
	const char *data = qp_read_whole(path, QP_MAX_MODEL_BYTES, bytes, memory);

	if (data)
		return qp_model_among(data, bytes, memory, problems);
	if (errno == EFBIG)
		qp_problem(problems, "the file is larger than the limit of %d MiB",
		           QP_MAX_MODEL_BYTES >> 20);
	else
		qp_problem(problems, "cannot read: %s", strerror(errno));
	return NULL;
}
