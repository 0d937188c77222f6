/* A subgraph and its operators. */
#include <string.h>

#include "plugin/pack/support/model_limits.h"
#include "plugin/pack/tflite/reader.h"

enum {
	OPERATOR_CODE,
	OPERATOR_INPUTS,
	OPERATOR_OUTPUTS,
	OPERATOR_OPTIONS_TYPE,
	OPERATOR_OPTIONS,
	OPERATOR_CUSTOM_OPTIONS
};
enum {
	CODE_SHORT_BUILTIN = 0,
	CODE_CUSTOM_NAME = 1,
	CODE_BUILTIN = 3
};

static void read_operator(const struct qp_reader *r, struct qp_table table,
                          struct qp_operator *stored)
{
	struct qp_table code = qp_read_reference(r, MODEL_CODES, table, OPERATOR_CODE);
	struct qp_vector inputs = qp_table_vector(table, OPERATOR_INPUTS, 4);
	struct qp_vector outputs = qp_table_vector(table, OPERATOR_OUTPUTS, 4);
	/* Old files have only the short field, which cannot hold a new code. */
	int64_t short_builtin = qp_table_integer(code, CODE_SHORT_BUILTIN, 1, 0);
	int64_t builtin = qp_table_integer(code, CODE_BUILTIN, 4, 0);

	if (short_builtin > builtin)
		builtin = short_builtin;
	stored->name = qp_builtin_name(builtin);
	if (!stored->name)
		stored->name = qp_format(r->memory, "BUILTIN_%d", (int)builtin);
	stored->custom = qp_operator_is(stored, "CUSTOM");
	if (stored->custom)
		stored->name = qp_read_name(r, code, CODE_CUSTOM_NAME);
	stored->inputs = qp_read_indices(r, inputs, QP_NO_TENSOR);
	stored->outputs = qp_read_indices(r, outputs, 0);
	stored->input_count = (int)inputs.count;
	stored->output_count = (int)outputs.count;
	stored->options_type = (uint8_t)qp_table_integer(table, OPERATOR_OPTIONS_TYPE, 1, 0);
	stored->custom_options = qp_table_vector(table, OPERATOR_CUSTOM_OPTIONS, 1);
	if (stored->options_type)
		stored->options = qp_table_child(table, OPERATOR_OPTIONS);
}

/* A copy of a list with room for more. */
static void *extend(const struct qp_reader *r, const void *items, int count, size_t more,
                    size_t size)
{
	void *longer = qp_allocate(r->memory, (size_t)count + more, size);

	return count ? memcpy(longer, items, (size_t)count * size) : longer;
}

bool qp_read_subgraph(struct qp_reader *r, struct qp_table subgraph, int *count,
                      struct qp_problems *problems)
{
	struct qp_tflite *model = r->model;
	struct qp_vector tensors = qp_table_vector(subgraph, SUBGRAPH_TENSORS, 4);
	struct qp_vector operators = qp_table_vector(subgraph, SUBGRAPH_OPERATORS, 4);
	size_t operands = qp_table_vector(subgraph, SUBGRAPH_INPUTS, 4).count +
	                  qp_table_vector(subgraph, SUBGRAPH_OUTPUTS, 4).count;
	const int first = r->first_tensor = model->tensor_count;

	if (!qp_within_limit(problems, tensors.count, QP_MAX_TENSORS, "tensors") ||
	    !qp_within_limit(problems, operators.count, QP_MAX_OPERATORS, "operators"))
		return false;
	for (size_t i = 0; i < operators.count && operands <= QP_MAX_OPERANDS; i++)
		operands +=
			qp_table_vector(qp_vector_table(operators, i), OPERATOR_INPUTS, 4).count +
			qp_table_vector(qp_vector_table(operators, i), OPERATOR_OUTPUTS, 4).count;
	if (!qp_within_limit(problems, operands, QP_MAX_OPERANDS, "or more operands"))
		return false;

	model->tensors = extend(r, model->tensors, first, tensors.count, sizeof(*model->tensors));
	model->details = extend(r, model->details, first, tensors.count, sizeof(*model->details));
	model->operators = extend(r, model->operators, model->operator_count, operators.count,
	                          sizeof(*model->operators));
	model->tensor_count += (int)tensors.count;
	for (size_t i = 0; i < tensors.count; i++)
		qp_read_tensor(r, qp_vector_table(tensors, i), first + (int)i);
	for (size_t i = 0; i < operators.count; i++)
		read_operator(r, qp_vector_table(operators, i),
		              &model->operators[(size_t)model->operator_count + i]);
	*count = (int)operators.count;
	return true;
}
