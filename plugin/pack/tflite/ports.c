/* The user's changes to a model's ports: sizes for open axes, and other outputs. */
#include <stdlib.h>
#include <string.h>

#include "plugin/pack/support/model_limits.h"
#include "plugin/pack/tflite/tflite.h"

/* A number in decimal digits alone, or -1. */
static int64_t number_in(const char *text)
{
	const size_t digits = strspn(text, "0123456789");

	return digits && digits < 10 && !text[digits] ? strtol(text, NULL, 10) : -1;
}

static const struct qp_port *find_port(const struct qp_port *ports, int count, const char *name)
{
	for (int i = 0; i < count; i++)
		if (strcmp(ports[i].name, name) == 0)
			return &ports[i];
	return NULL;
}

void qp_tflite_open_shapes(struct qp_tflite *model)
{
	for (int i = 0; i < model->tensor_count; i++)
		model->details[i].open_rank = true;
}

/* [NAME=]1xHxWxC[:force]. */
static bool fix_shape(struct qp_tflite *model, const char *argument, struct qp_arena *memory,
                      struct qp_problems *problems)
{
	char *name = qp_format(memory, "%s", argument), *sign = strrchr(name, '='),
	     *rest = sign ? sign + 1 : name;
	const struct qp_port *port = model->input_count == 1 ? model->inputs : NULL;
	int64_t sizes[QP_MAX_RANK];

	if (sign) {
		*sign = '\0';
		port = find_port(model->inputs, model->input_count, name);
	}
	if (!port)
		return qp_problem(problems,
		                  "--shape %s: say which input is meant, as NAME=SHAPE; qplug "
		                  "inspect lists their names",
		                  argument);

	char *suffix = strchr(rest, ':');
	const bool forced = suffix && strcmp(suffix, ":force") == 0;

	if (forced) {
		*suffix = '\0';
		qp_tflite_open_shapes(model);
	}

	struct qp_tensor *tensor = &model->tensors[port->tensor];
	struct qp_tensor_details *details = &model->details[port->tensor];
	int rank = 0;

	for (; rest && rank < QP_MAX_RANK; rank++) {
		sizes[rank] = number_in(strsep(&rest, "x"));
		if (sizes[rank] < 1)
			return qp_problem(
				problems,
				"--shape %s: expected sizes of 1 or more, such as 1x96x96x3",
				argument);
		if (!forced && rank < tensor->rank && sizes[rank] != tensor->shape[rank] &&
		    !(details->open_axes >> rank & 1))
			return qp_problem(problems,
			                  "--shape %s: the model fixes axis %d of input '%s' at %d",
			                  argument, rank, port->name, tensor->shape[rank]);
	}
	if (rest || (rank != tensor->rank && !details->open_rank))
		return qp_problem(problems, "--shape %s: input '%s' has %d axes", argument,
		                  port->name, tensor->rank);
	details->open_axes = 0;
	return qp_tensor_resize(tensor, rank, sizes) ||
	       qp_problem(problems, "--shape %s: that is larger than the limit of %d MiB", argument,
	                  QP_MAX_MODEL_TENSOR_BYTES >> 20);
}

/* By its index, the name of an output, or its own name. */
static int find_tensor(const struct qp_tflite *model, const char *word)
{
	const int count = model->tensor_count - model->setup_tensor_count;
	const struct qp_port *port = find_port(model->outputs, model->output_count, word);

	if (number_in(word) >= 0 && number_in(word) < count)
		return (int)number_in(word);
	for (int i = 0; !port && *word && i < count; i++)
		if (strcmp(model->tensors[i].name, word) == 0)
			return i;
	return port ? port->tensor : QP_NO_TENSOR;
}

/* A tensor that was an output keeps that name. One without any is named by its index. */
static const char *port_name(const struct qp_tflite *model, int tensor, struct qp_arena *memory)
{
	for (int i = 0; i < model->output_count; i++)
		if (model->outputs[i].tensor == tensor)
			return model->outputs[i].name;
	return *model->tensors[tensor].name ? model->tensors[tensor].name
	                                    : qp_format(memory, "%d", tensor);
}

static bool cut(struct qp_tflite *model, struct qp_arena *memory, struct qp_problems *problems)
{
	struct qp_port *outputs = NULL;
	int count = 0;

	for (char *rest = qp_format(memory, "%s", model->packing.until); rest; count++) {
		const char *word = strsep(&rest, ",");
		const int tensor = find_tensor(model, word);

		if (tensor == QP_NO_TENSOR)
			return qp_problem(problems,
			                  "--until: no tensor has the name or index '%s'; qplug "
			                  "inspect lists each operator's result",
			                  word);
		outputs = qp_grow(memory, outputs, (size_t)count, sizeof(*outputs));
		outputs[count] = (struct qp_port){ port_name(model, tensor, memory), tensor };
	}
	model->outputs = outputs;
	model->output_count = count;
	return true;
}

bool qp_tflite_choose_ports(struct qp_tflite *model, struct qp_arena *memory,
                            struct qp_problems *problems)
{
	for (size_t i = 0; i < model->packing.shape_count; i++)
		if (!fix_shape(model, model->packing.shapes[i], memory, problems))
			return false;
	return !model->packing.until || cut(model, memory, problems);
}
