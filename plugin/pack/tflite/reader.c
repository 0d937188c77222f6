#include "plugin/pack/tflite/reader.h"

enum {
	BUFFER_DATA,
	BUFFER_OFFSET,
	BUFFER_SIZE
};

enum {
	MAX_NAME_BYTES = 1024
};

const char *qp_read_name(const struct qp_reader *r, struct qp_table table, int field)
{
	struct qp_vector text = qp_table_vector(table, field, 1);
	int length = text.count < MAX_NAME_BYTES ? (int)text.count : MAX_NAME_BYTES;

	return length ? qp_format(r->memory, "%.*s", length, (const char *)text.data) : "";
}

struct qp_table qp_read_reference(const struct qp_reader *r, int list, struct qp_table table,
                                  int field)
{
	struct qp_vector entries = qp_table_vector(r->root, list, 4);
	uint32_t index = (uint32_t)qp_table_integer(table, field, 4, 0);

	/* Buffer 0 stands for no data, even in a file without buffers. */
	if (index >= entries.count && (index || list != MODEL_BUFFERS))
		r->model->file.damaged = true;
	return qp_vector_table(entries, index);
}

struct qp_vector qp_read_buffer(const struct qp_reader *r, struct qp_table table, int field)
{
	struct qp_flatbuffer *file = &r->model->file;
	struct qp_table buffer = qp_read_reference(r, MODEL_BUFFERS, table, field);
	uint64_t offset = (uint64_t)qp_table_integer(buffer, BUFFER_OFFSET, 8, 0);
	uint64_t size = (uint64_t)qp_table_integer(buffer, BUFFER_SIZE, 8, 0);

	/* An offset above 1 places the data after the FlatBuffer, in the same file. */
	if (offset > 1 && size) {
		if (offset <= file->size && size <= file->size - offset)
			return (struct qp_vector){ file, file->bytes + offset, (size_t)size };
		file->damaged = true;
	}
	return qp_table_vector(buffer, BUFFER_DATA, 1);
}

int *qp_read_indices(const struct qp_reader *r, struct qp_vector list, int lowest)
{
	int *indices = qp_allocate(r->memory, list.count, sizeof(*indices));

	for (size_t i = 0; i < list.count; i++) {
		indices[i] = (int)qp_vector_integer(list, i, 4);
		if (indices[i] < lowest || indices[i] >= r->model->tensor_count - r->first_tensor)
			r->model->file.damaged = true;
		else if (indices[i] != QP_NO_TENSOR)
			indices[i] += r->first_tensor;
	}
	return indices;
}

bool qp_within_limit(struct qp_problems *problems, size_t count, size_t limit, const char *things)
{
	return count <= limit || qp_problem(problems, "the model has %zu %s, and the limit is %zu",
	                                    count, things, limit);
}
