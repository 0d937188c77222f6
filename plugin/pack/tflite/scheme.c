#include "plugin/pack/tflite/scheme.h"

#include <string.h>

/* A set of stored types, with a bit for each. */
#define TYPE(type) (UINT32_C(1) << ((type) & 31))
#define BYTES (TYPE(QP_STORED_INT8) | TYPE(QP_STORED_UINT8))
#define NARROW (TYPE(QP_STORED_FLOAT16) | TYPE(QP_STORED_BFLOAT16) | TYPE(QP_STORED_INT4))

static enum qp_scheme operator_scheme(const struct qp_tflite *model,
                                      const struct qp_operator *stored)
{
	uint32_t computed = 0, constant = 0, results = 0;

	for (int i = 0; i < stored->input_count; i++) {
		int tensor = stored->inputs[i];

		if (tensor != QP_NO_TENSOR)
			*(model->tensors[tensor].data ? &constant : &computed) |=
				TYPE(model->details[tensor].stored_type);
	}
	for (int i = 0; i < stored->output_count; i++)
		results |= TYPE(model->details[stored->outputs[i]].stored_type);

	if (results & TYPE(QP_STORED_INT16))
		return QP_SCHEME_INT16;
	if (results & constant & TYPE(QP_STORED_UINT8))
		return QP_SCHEME_LEGACY_UINT8;
	/* A detector's quantized anchors are no weights. */
	if (!stored->custom && results & TYPE(QP_STORED_FLOAT32) &&
	    (constant & BYTES || (constant | computed) & NARROW))
		return QP_SCHEME_WEIGHTS_ONLY;
	return (computed | results) & BYTES ? QP_SCHEME_INT8 : QP_SCHEME_FLOAT;
}

/* Whether the tensor is a matrix or a filter of float32 weights. */
static bool is_float_weights(const struct qp_tflite *model, int tensor)
{
	return model->tensors[tensor].data && model->tensors[tensor].rank >= 2 &&
	       model->details[tensor].stored_type == QP_STORED_FLOAT32;
}

enum qp_scheme qp_tflite_scheme(const struct qp_tflite *model)
{
	enum qp_scheme scheme = QP_SCHEME_FLOAT;

	for (int i = 0; i < model->operator_count; i++) {
		enum qp_scheme mark = operator_scheme(model, &model->operators[i]);

		if (mark > scheme)
			scheme = mark;
	}
	for (int i = 0; i < model->tensor_count && scheme == QP_SCHEME_INT8; i++)
		if (is_float_weights(model, i))
			scheme = QP_SCHEME_PARTLY_INT8;
	return scheme;
}

const char *qp_scheme_name(enum qp_scheme scheme)
{
	static const char *const names[] = {
		[QP_SCHEME_FLOAT] = "float32",
		[QP_SCHEME_INT8] = "int8",
		[QP_SCHEME_PARTLY_INT8] = "partly int8, partly float32",
		[QP_SCHEME_WEIGHTS_ONLY] = "weights only",
		[QP_SCHEME_LEGACY_UINT8] = "legacy uint8",
		[QP_SCHEME_INT16] = "16-bit activations",
	};

	return names[scheme];
}

const char *qp_operator_advice(const struct qp_operator *stored)
{
	static const char recurrent[] =
		"of the recurrent operators, only UNIDIRECTIONAL_SEQUENCE_LSTM and SVDF are "
		"supported; build the layer with unroll=True and convert again";
	static const char control_flow[] =
		"control flow is not supported; give loops a fixed length and unroll them "
		"(unroll=True for a recurrent layer)";
	static const struct {
		bool custom;
		const char *part_of_name, *advice;
	} kinds[] = {
		{ false, "LSTM", recurrent },
		{ false, "RNN", recurrent },
		{ false, "WHILE", control_flow },
		{ true, "ethos-u",
		  "this custom operator is code that Vela compiled for an Ethos-U NPU; pack the "
		  "model from before Vela" },
		{ true, "edgetpu",
		  "this custom operator is code compiled for an Edge TPU; pack the model from "
		  "before edgetpu_compiler" },
		{ true, "Neutron",
		  "this custom operator is code compiled for NXP's Neutron NPU; pack the model "
		  "from before neutron-converter" },
		{ true, "Flex",
		  "TensorFlow (Flex) operators are not supported; convert without SELECT_TF_OPS" },
		{ true, "", "custom operators are not supported; export the model without them" },
	};

	for (size_t i = 0; i < sizeof(kinds) / sizeof(*kinds); i++)
		if (kinds[i].custom == stored->custom &&
		    strstr(stored->name, kinds[i].part_of_name))
			return kinds[i].advice;
	if (qp_operator_is(stored, "IF"))
		return control_flow;
	return "no kernel for this operator; rebuild that part of the model from those in "
	       "docs/operators.md";
}
