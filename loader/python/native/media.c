/* libqplug-data's rules for arrays and pictures. */
#include "loader/python/native/native.h"

/* From NumPy's (kind, itemsize, shape). */
static int to_array(PyObject *tuple, void *result)
{
	struct qplug_array *array = result;
	PyObject *shape;
	int kind;

	if (!PyArg_ParseTuple(tuple, "CIO!", &kind, &array->item_bytes, &PyTuple_Type, &shape))
		return 0;
	if (PyTuple_GET_SIZE(shape) > QPLUG_MAX_ARRAY_RANK)
		return PyErr_BadArgument();
	array->kind = (char)kind;
	array->rank = PyTuple_GET_SIZE(shape);
	for (uint32_t i = 0; i < array->rank; i++)
		array->shape[i] = PyLong_AsSize_t(PyTuple_GET_ITEM(shape, i));
	return !PyErr_Occurred();
}

/* From ((kind, itemsize, shape), scale, zero_point). */
static int to_tensor(PyObject *tuple, void *result)
{
	struct qplug_tensor *tensor = result;
	const struct qplug_type_traits *type;
	struct qplug_array form;

	if (!PyArg_ParseTuple(tuple, "O&fi", to_array, &form, &tensor->scale, &tensor->zero_point))
		return 0;
	while ((type = qplug_type_traits(tensor->type)) &&
	       (type->kind != form.kind || type->bytes != form.item_bytes))
		tensor->type++;
	if (!type || form.rank > QPLUG_MAX_RANK)
		return PyErr_BadArgument();
	tensor->elements = 1;
	for (tensor->rank = 0; tensor->rank < form.rank; tensor->rank++) {
		tensor->shape[tensor->rank] = form.shape[tensor->rank];
		tensor->elements *= form.shape[tensor->rank];
	}
	tensor->bytes = tensor->elements * type->bytes;
	return 1;
}

QP_FUNCTION(array_samples)
{
	struct qplug_tensor tensor = { 0 };
	struct qplug_array array = { 0 };
	struct qplug_error error;
	uint64_t samples;

	if (!PyArg_ParseTuple(arguments, "O&O&", to_tensor, &tensor, to_array, &array))
		return NULL;
	if (qplug_array_samples(&array, &tensor, &samples, &error))
		return qp_raise(&error);
	return PyLong_FromUnsignedLongLong(samples);
}

/* Fills an array of the same shape and the tensor's type. Returns the library's note, or None. */
QP_FUNCTION(array_convert)
{
	struct qplug_tensor tensor = { 0 };
	struct qplug_array array = { 0 };
	struct qplug_error error, note = { 0 };
	const struct qplug_log log = { qp_keep_line, &note };
	enum qplug_status status;
	Py_buffer values, samples;
	PyObject *result = NULL;
	int big_endian;

	if (!PyArg_ParseTuple(arguments, "O&O&py*w*", to_tensor, &tensor, to_array, &array,
	                      &big_endian, &values, &samples))
		return NULL;
	array.big_endian = big_endian;
	array.data = values.buf;
	array.bytes = values.len;
	if (samples.len / qplug_type_bytes(tensor.type) * array.item_bytes != array.bytes) {
		PyErr_BadArgument();
	} else {
		QP_WITHOUT_GIL(status,
		               qplug_array_convert(&array, &tensor, samples.buf, &log, &error));
		result = status ? qp_raise(&error) : qp_str(*note.message ? note.message : NULL);
	}
	PyBuffer_Release(&values);
	PyBuffer_Release(&samples);
	return result;
}

/* Frees the pixels, and gives their bytes and (height, width, channels). */
static PyObject *take_pixels(struct qplug_pixels *pixels)
{
	PyObject *result =
		Py_BuildValue("y#(III)", pixels->data,
	                      (Py_ssize_t)pixels->height * pixels->width * pixels->channels,
	                      pixels->height, pixels->width, pixels->channels);

	qplug_pixels_free(pixels);
	return result;
}

/* From the content, or with None from the path; and as a draft for the model, if one follows. */
QP_FUNCTION(pixels_decode)
{
	struct qplug_decode_options options = { 0 };
	struct qplug_model *model = NULL;
	struct qplug_pixels pixels;
	struct qplug_error error;
	enum qplug_status status;
	const char *name, *content;
	Py_ssize_t size;

	if (!PyArg_ParseTuple(arguments, "yz#(dd)|O&", &name, &content, &size, &options.range.low,
	                      &options.range.high, qp_to_model, &model))
		return NULL;
	options.draft_for = model ? qplug_model_info(model)->picture : NULL;
	QP_WITHOUT_GIL(status,
	               content ? qplug_pixels_decode(name, content, size, &options, &pixels, &error)
	                       : qplug_pixels_open(name, &options, &pixels, &error));
	return status ? qp_raise(&error) : take_pixels(&pixels);
}

QP_FUNCTION(pixels_from_array)
{
	struct qplug_decode_options options = { 0 };
	struct qplug_array stored = { 0 };
	struct qplug_pixels pixels;
	struct qplug_error error;
	enum qplug_status status;
	unsigned orientation;
	Py_buffer view;

	if (!PyArg_ParseTuple(arguments, "O&I(dd)y*", to_array, &stored, &orientation,
	                      &options.range.low, &options.range.high, &view))
		return NULL;
	stored.data = view.buf;
	stored.bytes = view.len;
	QP_WITHOUT_GIL(status,
	               qplug_pixels_from_array(&stored, orientation, &options, &pixels, &error));
	PyBuffer_Release(&view);
	return status ? qp_raise(&error) : take_pixels(&pixels);
}

PyMethodDef qp_media_functions[] = {
	{ "array_samples", array_samples, METH_VARARGS, NULL },
	{ "array_convert", array_convert, METH_VARARGS, NULL },
	{ "pixels_decode", pixels_decode, METH_VARARGS, NULL },
	{ "pixels_from_array", pixels_from_array, METH_VARARGS, NULL },
	{ 0 },
};
