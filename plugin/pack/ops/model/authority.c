#include "plugin/pack/ops/model/authority.h"

#include <string.h>

/* Sets of element types. */
enum {
	INT8 = 1 << QPLUG_INT8,
	INT16 = 1 << QPLUG_INT16,
	INT32 = 1 << QPLUG_INT32,
	INT64 = 1 << QPLUG_INT64,
	FLOAT32 = 1 << QPLUG_FLOAT32,
	BOOL = 1 << QPLUG_BOOL,
	ANY = 0xff
};

/* Where TFLite Micro takes fewer integer types than qplug: those of the first input and result. */
static const struct {
	const char *name;
	unsigned inputs, results;
} micro_types[] = {
	{ "ADD", ANY, INT8 | INT16 | INT32 },
	{ "ARG_MAX", INT8, INT32 },
	{ "ARG_MIN", INT8, INT32 },
	{ "BATCH_TO_SPACE_ND", ANY, INT8 },
	{ "CAST", INT8 | INT16 | INT32 | BOOL | FLOAT32, INT8 | INT16 | INT32 | BOOL | FLOAT32 },
	{ "DEPTH_TO_SPACE", ANY, INT8 },
	{ "DIV", ANY, INT8 | INT32 },
	{ "DYNAMIC_UPDATE_SLICE", ANY, INT8 | INT16 | INT32 },
	{ "EMBEDDING_LOOKUP", ANY, INT8 },
	{ "EXP", ANY, 0 },
	{ "FILL", ANY, INT8 | INT32 },
	{ "FLOOR_DIV", ANY, 0 },
	{ "FLOOR_MOD", ANY, 0 },
	{ "GATHER", ANY, INT8 },
	{ "GATHER_ND", ANY, INT8 },
	{ "GELU", ANY, 0 },
	{ "GREATER", INT8 | INT32 | INT64, BOOL },
	{ "GREATER_EQUAL", INT8 | INT32 | INT64, BOOL },
	{ "LESS", INT8 | INT32 | INT64, BOOL },
	{ "LESS_EQUAL", INT8 | INT32 | INT64, BOOL },
	{ "MIRROR_PAD", ANY, INT8 },
	{ "MUL", ANY, INT8 | INT16 | INT32 },
	{ "PACK", ANY, INT8 | INT16 | INT32 | INT64 },
	{ "PAD", ANY, INT8 | INT16 | INT32 },
	{ "PADV2", ANY, INT8 | INT16 | INT32 },
	{ "REDUCE_ALL", ANY, BOOL },
	{ "REDUCE_ANY", ANY, 0 },
	{ "REDUCE_MAX", ANY, INT8 },
	{ "REDUCE_MIN", ANY, INT8 },
	{ "REDUCE_PROD", ANY, 0 },
	{ "RELU_0_TO_1", ANY, 0 },
	{ "RELU_N1_TO_1", ANY, 0 },
	{ "SELECT", ANY, 0 },
	{ "SELECT_V2", ANY, INT8 | INT16 },
	{ "SLICE", ANY, INT8 | INT16 | INT32 | BOOL },
	{ "SPACE_TO_BATCH_ND", ANY, 0 },
	{ "SPACE_TO_DEPTH", ANY, INT8 },
	{ "SPLIT", ANY, INT8 | INT16 | INT32 },
	{ "SPLIT_V", ANY, INT8 | INT16 | INT32 },
	{ "SQUARED_DIFFERENCE", ANY, INT8 | INT16 | INT32 },
	{ "STRIDED_SLICE", ANY, INT8 | INT16 | INT32 | BOOL },
	{ "SUB", ANY, INT8 | INT16 | INT32 },
	{ "SUM", ANY, INT8 | INT16 },
	{ "TILE", ANY, 0 },
	{ "TRANSPOSE", ANY, INT8 | INT16 },
	{ "UNPACK", ANY, INT8 | INT16 | INT32 },
};

static bool micro_has(const struct qp_op *op)
{
	for (size_t i = 0;
	     op->in[0] && op->out_count && i < sizeof(micro_types) / sizeof(*micro_types); i++)
		if (strcmp(micro_types[i].name, op->name) == 0)
			return micro_types[i].inputs >> op->in[0]->type &
			       micro_types[i].results >> op->out[0]->type & 1;
	return true;
}

/* A conversion between float32 and a quantized type counts as an integer operator. */
enum qp_authority qp_authority_of(const struct qp_op *op)
{
	bool reals = false, quantized = false, legacy = false;

	for (int i = 0; i < op->in_count + op->out_count; i++) {
		const bool is_input = i < op->in_count;
		const struct qp_tensor *tensor = is_input ? op->in[i] : op->out[i - op->in_count];

		if (!tensor || !qp_op_details(op, tensor)->known_type)
			continue;
		reals |= tensor->type == QPLUG_FLOAT32;
		quantized |= qp_is_quantized(tensor) && !tensor->data;
		legacy |= is_input && qp_op_is_legacy(op, tensor);
	}
	if (reals && !quantized)
		return QP_BY_FLOAT_ORDER;
	return legacy || !micro_has(op) ? QP_BY_LITERT : QP_BY_TFLITE_MICRO;
}
