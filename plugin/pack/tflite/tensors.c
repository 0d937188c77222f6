/* Tensors. A constant that is stored narrow or sparse is expanded here. */
#include <math.h>

#include "plugin/pack/support/model_limits.h"
#include "plugin/pack/tflite/reader.h"

enum {
	TENSOR_SHAPE = 0,
	TENSOR_TYPE = 1,
	TENSOR_BUFFER = 2,
	TENSOR_NAME = 3,
	TENSOR_QUANTIZATION = 4,
	TENSOR_VARIABLE = 5,
	TENSOR_SPARSITY = 6,
	TENSOR_SIGNATURE = 7,
	TENSOR_HAS_RANK = 8,
	TENSOR_EXTERNAL_BUFFER = 10
};
enum {
	QUANTIZATION_SCALES = 2,
	QUANTIZATION_ZERO_POINTS = 3,
	QUANTIZATION_DETAILS_TYPE = 4,
	QUANTIZATION_AXIS = 6
};

static void widen_float16(const uint8_t *stored, int32_t i, void *values)
{
	const int32_t bits = (int32_t)qp_load(QP_INT16, stored, i);
	const int32_t exponent = bits >> 10 & 31, fraction = bits & 1023;
	const float size = exponent == 31 ? (fraction ? NAN : INFINITY)
	                   : exponent     ? ldexpf((float)(1024 + fraction), exponent - 25)
	                                  : ldexpf((float)fraction, -24);

	qp_store_real(values, i, bits < 0 ? -size : size);
}

static void widen_bfloat16(const uint8_t *stored, int32_t i, void *values)
{
	qp_store_i32(values, i, (int32_t)qp_load(QP_INT16, stored, i) * 65536);
}

/* The low half of a byte comes first. */
static void widen_int4(const uint8_t *stored, int32_t i, void *values)
{
	qp_store(QP_INT8, values, i, ((stored[i / 2] >> i % 2 * 4 & 15) ^ 8) - 8);
}

struct storage {
	int code;
	enum qplug_type type;
	size_t bits;
	void (*widen)(const uint8_t *stored, int32_t i, void *values);
};

/* NULL for a type that qplug lacks. */
static const struct storage *find_storage(int code)
{
	static const struct storage kinds[] = {
		{ QP_STORED_BFLOAT16, QPLUG_FLOAT32, 16, widen_bfloat16 },
		{ QP_STORED_BOOL, QPLUG_BOOL, 8, NULL },
		{ QP_STORED_FLOAT16, QPLUG_FLOAT32, 16, widen_float16 },
		{ QP_STORED_FLOAT32, QPLUG_FLOAT32, 32, NULL },
		{ QP_STORED_INT4, QPLUG_INT8, 4, widen_int4 },
		{ QP_STORED_INT8, QPLUG_INT8, 8, NULL },
		{ QP_STORED_INT16, QPLUG_INT16, 16, NULL },
		{ QP_STORED_INT32, QPLUG_INT32, 32, NULL },
		{ QP_STORED_INT64, QPLUG_INT64, 64, NULL },
		{ QP_STORED_UINT8, QPLUG_UINT8, 8, NULL },
	};

	for (size_t i = 0; i < sizeof(kinds) / sizeof(*kinds); i++)
		if (kinds[i].code == code)
			return &kinds[i];
	return NULL;
}

/* Returns the flaw, if there is one. An unknown type counts as one byte. */
static const char *read_shape(const struct qp_reader *r, struct qp_table table,
                              struct qp_tensor *tensor, struct qp_tensor_details *details)
{
	struct qp_vector shape = qp_table_vector(table, TENSOR_SHAPE, 4);
	struct qp_vector signature = qp_table_vector(table, TENSOR_SIGNATURE, 4);
	int64_t sizes[QP_MAX_RANK];

	if (shape.count > QP_MAX_RANK)
		return qp_format(r->memory, "has rank %zu, and the limit is %d", shape.count,
		                 QP_MAX_RANK);
	details->shape_signature = signature;
	details->open_rank = !shape.count && !qp_table_integer(table, TENSOR_HAS_RANK, 1, 0);
	for (size_t axis = 0; axis < shape.count; axis++) {
		sizes[axis] = qp_vector_integer(shape, axis, 4);
		if (sizes[axis] == -1 || qp_vector_integer(signature, axis, 4) == -1)
			details->open_axes |= 1U << axis;
		if (sizes[axis] == -1)
			sizes[axis] = 1;
		if (sizes[axis] < 0)
			return "has a negative size";
	}
	if (!qp_tensor_resize(tensor, (int)shape.count, sizes))
		return qp_format(r->memory, "is larger than the limit of %d MiB",
		                 QP_MAX_MODEL_TENSOR_BYTES >> 20);
	return NULL;
}

/* Gives a constant its values, dense and of the tensor's type. Returns any flaw. */
static const char *read_values(struct qp_reader *r, struct qp_table sparsity, struct qp_vector data,
                               const struct storage *storage, struct qp_tensor *tensor)
{
	const size_t elements = (size_t)qp_tensor_elements(tensor);
	const size_t needed = (elements * storage->bits + 7) / 8;
	const size_t count = sparsity.position ? data.count * 8 / storage->bits : elements;

	if (sparsity.position ? data.count > needed : data.count != needed)
		return qp_format(
			r->memory,
			"holds %zu bytes where its shape needs %zu; it is compressed or damaged",
			data.count, needed);
	if (!storage->widen && !sparsity.position)
		return NULL;
	r->expanded_bytes += tensor->bytes;
	if (r->expanded_bytes > QP_MAX_MODEL_BYTES)
		return QP_TOO_MANY_CONSTANTS;
	if (storage->widen) {
		void *values = qp_allocate(r->memory, count, qplug_type_bytes(tensor->type));

		for (size_t i = 0; i < count; i++)
			storage->widen(data.data, (int32_t)i, values);
		tensor->data = values;
	}
	if (!sparsity.position)
		return NULL;

	const void *values = tensor->data;
	void *dense = qp_allocate(r->memory, tensor->bytes, 1);

	tensor->data = dense;
	return qp_scatter_sparse(sparsity, tensor, values, count, dense)
	               ? NULL
	               : "is stored sparse, with indices that do not fit its shape; convert it "
	                 "again";
}

void qp_read_tensor(struct qp_reader *r, struct qp_table table, int index)
{
	struct qp_tensor *tensor = &r->model->tensors[index];
	struct qp_tensor_details *details = &r->model->details[index];
	const struct qp_table quantization = qp_table_child(table, TENSOR_QUANTIZATION);
	const struct qp_table sparsity = qp_table_child(table, TENSOR_SPARSITY);
	const struct qp_vector data = qp_read_buffer(r, table, TENSOR_BUFFER);

	details->stored_type = (int)qp_table_integer(table, TENSOR_TYPE, 1, 0);

	const struct storage *storage = find_storage(details->stored_type);

	tensor->type = storage ? storage->type : QPLUG_INT8;
	details->known_type = storage != NULL;
	details->narrow = storage && storage->widen;
	details->variable = qp_table_integer(table, TENSOR_VARIABLE, 1, 0);
	details->scales = qp_table_vector(quantization, QUANTIZATION_SCALES, 4);
	details->zero_points = qp_table_vector(quantization, QUANTIZATION_ZERO_POINTS, 8);
	details->quantized_axis = (int32_t)qp_table_integer(quantization, QUANTIZATION_AXIS, 4, 0);
	details->flaw = read_shape(r, table, tensor, details);
	tensor->name = qp_read_name(r, table, TENSOR_NAME);
	tensor->storage = index;
	tensor->data = data.data;
	details->stored_data = sparsity.position ? NULL : data.data;
	if (tensor->type != QPLUG_FLOAT32) {
		tensor->scale = qp_vector_float(details->scales, 0);
		tensor->zero_point = qp_saturate(qp_vector_integer(details->zero_points, 0, 8));
	}

	if (qp_table_integer(quantization, QUANTIZATION_DETAILS_TYPE, 1, 0))
		details->flaw =
			"has custom or blockwise quantization; quantize per tensor or per channel";
	else if (qp_table_integer(table, TENSOR_EXTERNAL_BUFFER, 4, 0))
		details->flaw =
			"is kept in another file; convert with the weights inside the model";
	else if (!details->flaw && storage && (data.count || sparsity.position))
		details->flaw = read_values(r, sparsity, data, storage, tensor);
}
