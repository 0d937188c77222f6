/* Calls on a tally must not overlap, so these keep the GIL. */
#include "loader/python/native/native.h"

#define TALLY_CAPSULE "qplug.tally"

static int to_tally(PyObject *capsule, void *tally)
{
	return qp_from_capsule(capsule, TALLY_CAPSULE, tally);
}

static void close_tally(PyObject *capsule)
{
	qplug_tally_close(PyCapsule_GetPointer(capsule, TALLY_CAPSULE));
}

QP_FUNCTION(tally_open)
{
	struct qplug_tally_options options = { .clips = true };
	struct qplug_model *a, *b;
	struct qplug_tally *tally;
	struct qplug_error error;

	if (!PyArg_ParseTuple(arguments, "O&O&O&", qp_to_model, &a, qp_to_model, &b,
	                      qp_to_threshold, &options.threshold))
		return NULL;
	if (qplug_tally_open_with(qplug_model_info(a), qplug_model_info(b), &options, &tally,
	                          &error))
		return qp_raise(&error);
	return PyCapsule_New(tally, TALLY_CAPSULE, close_tally);
}

QP_FUNCTION(tally_load)
{
	struct qplug_tally *tally;
	struct qplug_error error;
	const char *bytes;
	Py_ssize_t size;

	if (!PyArg_ParseTuple(arguments, "y#", &bytes, &size))
		return NULL;
	if (qplug_tally_load(bytes, size, &tally, &error))
		return qp_raise(&error);
	return PyCapsule_New(tally, TALLY_CAPSULE, close_tally);
}

QP_FUNCTION(tally_save)
{
	struct qplug_tally *tally;

	if (!PyArg_ParseTuple(arguments, "O&", to_tally, &tally))
		return NULL;

	const size_t size = qplug_tally_save(tally, NULL, 0);
	PyObject *bytes = size ? PyBytes_FromStringAndSize(NULL, size) : NULL;
	if (bytes && qplug_tally_save(tally, PyBytes_AS_STRING(bytes), size) == size)
		return bytes;
	Py_XDECREF(bytes);
	return PyErr_NoMemory();
}

QP_FUNCTION(tally_find_class)
{
	struct qplug_tally *tally;
	struct qplug_error error;
	const char *name;
	size_t index;

	if (!PyArg_ParseTuple(arguments, "O&s", to_tally, &tally, &name))
		return NULL;
	if (qplug_tally_find_class(tally, name, &index, &error))
		return qp_raise(&error);
	return PyLong_FromSize_t(index);
}

QP_FUNCTION(tally_class_count)
{
	struct qplug_tally_class class;
	struct qplug_tally *tally;
	size_t count = 0;

	if (!PyArg_ParseTuple(arguments, "O&", to_tally, &tally))
		return NULL;
	while (qplug_tally_class(tally, count, &class))
		count++;
	return PyLong_FromSize_t(count);
}

static PyObject *class_or_none(size_t index)
{
	return index == QPLUG_NO_CLASS ? Py_NewRef(Py_None) : PyLong_FromSize_t(index);
}

/* From a list of (class, (x, y, width, height), crowd). The caller frees the pair's objects. */
static bool read_objects(PyObject *list, struct qplug_pair *pair)
{
	struct qplug_object *objects = PyMem_Calloc(PyList_GET_SIZE(list) + 1, sizeof *objects);

	pair->objects = objects;
	if (!objects)
		return PyErr_NoMemory();
	for (; pair->object_count < (size_t)PyList_GET_SIZE(list); pair->object_count++) {
		struct qplug_object *object = &objects[pair->object_count];
		int crowd;

		if (!PyArg_ParseTuple(PyList_GET_ITEM(list, pair->object_count), "n(dddd)p",
		                      &object->index, &object->box.x, &object->box.y,
		                      &object->box.width, &object->box.height, &crowd))
			return false;
		object->crowd = crowd;
	}
	return true;
}

/* The arrays hold one sample of each of that model's outputs, or one clip's. */
QP_FUNCTION(tally_add)
{
	PyObject *arrays_a, *arrays_b, *truth;
	struct qplug_outcome outcome = { 0 };
	struct qplug_tally *tally;
	struct qplug_error error;
	struct qp_arrays a, b;
	struct qplug_pair pair = { .outputs = { a.buffers, b.buffers } };
	enum qplug_status status = QPLUG_OK;

	if (!PyArg_ParseTuple(arguments, "O&OOO(KK)(II)K", to_tally, &tally, &arrays_a, &arrays_b,
	                      &truth, &pair.nanoseconds[0], &pair.nanoseconds[1], &pair.width,
	                      &pair.height, &pair.id))
		return NULL;
	pair.labelled = truth != Py_None;
	if (PyList_Check(truth))
		read_objects(truth, &pair);
	else if (pair.labelled)
		pair.truth = PyLong_AsSize_t(truth);
	if (!PyErr_Occurred() && qp_arrays_hold(&a, arrays_a, false)) {
		if (qp_arrays_hold(&b, arrays_b, false)) {
			status = qplug_tally_add(tally, &pair, &outcome, &error);
			qp_arrays_release(&b);
		}
		qp_arrays_release(&a);
	}
	PyMem_Free((void *)pair.objects);
	if (PyErr_Occurred())
		return NULL;
	if (status)
		return qp_raise(&error);
	return Py_BuildValue("N(NN)d", PyBool_FromLong(outcome.disagreed),
	                     class_or_none(outcome.classes[0]), class_or_none(outcome.classes[1]),
	                     outcome.difference);
}

QP_FUNCTION(tally_merge)
{
	struct qplug_tally *tally, *other;
	struct qplug_error error;

	if (!PyArg_ParseTuple(arguments, "O&O&", to_tally, &tally, to_tally, &other))
		return NULL;
	return qp_none_or_raise(qplug_tally_merge(tally, other, &error), &error);
}

/* "boxes" or "events", whose samples and truths have forms of their own; or None. */
QP_FUNCTION(tally_rule)
{
	struct qplug_tally_output output;
	struct qplug_tally *tally;

	if (!PyArg_ParseTuple(arguments, "O&", to_tally, &tally))
		return NULL;
	for (size_t i = 0; qplug_tally_output(tally, i, &output); i++)
		if (output.kind == QPLUG_KIND_BOXES || output.kind == QPLUG_KIND_EVENTS)
			return qp_str(qplug_kind_traits(output.kind)->name);
	Py_RETURN_NONE;
}

static PyObject *count(uint64_t value)
{
	return PyLong_FromUnsignedLongLong(value);
}

static PyObject *counts(const uint64_t values[2])
{
	return Py_BuildValue("NN", count(values[0]), count(values[1]));
}

static PyObject *reals(const double values[2])
{
	return Py_BuildValue("dd", values[0], values[1]);
}

static PyObject *flags(const bool values[2])
{
	return Py_BuildValue("NN", PyBool_FromLong(values[0]), PyBool_FromLong(values[1]));
}

static PyObject *estimate(struct qplug_estimate value)
{
	return Py_BuildValue("ddd", value.value, value.low, value.high);
}

static PyObject *estimates(const struct qplug_estimate values[2])
{
	return Py_BuildValue("NN", estimate(values[0]), estimate(values[1]));
}

static PyObject *class_fields(const void *tally, size_t index)
{
	struct qplug_tally_class result;

	struct qplug_precision of[2] = { { NAN, .ap50 = NAN }, { NAN, .ap50 = NAN } };

	qplug_tally_class(tally, index, &result);
	qplug_tally_precision(tally, index, of);
	return Py_BuildValue("NNNNNN(dd)(dd)", qp_str(result.label), flags(result.known),
	                     count(result.samples), counts(result.correct), reals(result.precision),
	                     reals(result.recall), of[0].ap, of[1].ap, of[0].ap50, of[1].ap50);
}

static PyObject *output_fields(const void *tally, size_t index)
{
	struct qplug_tally_output result;

	qplug_tally_output(tally, index, &result);
	return Py_BuildValue("(NN)sdNNNddNNd", qp_str(result.names[0]), qp_str(result.names[1]),
	                     qplug_kind_traits(result.kind)->name, result.threshold,
	                     flags(result.from_logits), count(result.disagreements),
	                     counts(result.ties), result.rms_error, result.cosine_similarity,
	                     counts(result.found), counts(result.alone), result.b_threshold);
}

QP_FUNCTION(tally_summary)
{
	struct qplug_tally_summary summary;
	struct qplug_tally *tally;

	if (!PyArg_ParseTuple(arguments, "O&", to_tally, &tally))
		return NULL;
	qplug_tally_summarize(tally, &summary);
	/* clang-format off */
	return Py_BuildValue("{sN,sN,sN,sN,sd,sN,sN,sN,s(NN),sN,sN,sd,ss,sN,sN,sN,sN,sN,"
			     "sN,sN,sN,s(NN),s(ii),sN,sN,sN,sN,sd}",
			     "samples", count(summary.samples),
			     "disagreements", count(summary.disagreements),
			     "identical", count(summary.identical),
			     "agreement", estimate(summary.agreement),
			     "largest_difference", summary.largest_difference,
			     "labelled", count(summary.labelled),
			     "correct", counts(summary.correct),
			     "only", counts(summary.only),
			     "accuracy", estimate(summary.accuracy[0]), estimate(summary.accuracy[1]),
			     "chance", reals(summary.chance),
			     "at_chance", flags(summary.at_chance),
			     "p_value", summary.p_value,
			     "verdict", qplug_verdict_name(summary.verdict),
			     "timed", count(summary.timed),
			     "p50_ns", reals(summary.p50_ns),
			     "p99_ns", reals(summary.p99_ns),
			     "latency_ratio", estimate(summary.latency_ratio),
			     "classes", qp_list(summary.class_count, class_fields, tally),
			     "outputs", qp_list(summary.output_count, output_fields, tally),
			     "main_output", count(summary.main_output),
			     "accuracy_difference", estimate(summary.accuracy_difference),
			     "top5_accuracy", estimate(summary.top5_accuracy[0]),
			                      estimate(summary.top5_accuracy[1]),
			     "shift", (int)summary.shift[0], (int)summary.shift[1],
			     "map", estimates(summary.map),
			     "ap50", estimates(summary.ap50),
			     "misses", estimates(summary.wake.misses),
			     "false_accepts", estimates(summary.wake.false_accepts),
			     "hours", summary.wake.hours);
	/* clang-format on */
}

PyMethodDef qp_tally_functions[] = {
	{ "tally_open", tally_open, METH_VARARGS, NULL },
	{ "tally_load", tally_load, METH_VARARGS, NULL },
	{ "tally_save", tally_save, METH_VARARGS, NULL },
	{ "tally_find_class", tally_find_class, METH_VARARGS, NULL },
	{ "tally_class_count", tally_class_count, METH_VARARGS, NULL },
	{ "tally_add", tally_add, METH_VARARGS, NULL },
	{ "tally_rule", tally_rule, METH_VARARGS, NULL },
	{ "tally_merge", tally_merge, METH_VARARGS, NULL },
	{ "tally_summary", tally_summary, METH_VARARGS, NULL },
	{ 0 },
};
