/* Which subgraph is packed, and what its ports are called. */
#include <string.h>

#include "plugin/pack/support/model_limits.h"
#include "plugin/pack/tflite/reader.h"

enum {
	SIGNATURE_INPUTS = 0,
	SIGNATURE_OUTPUTS = 1,
	SIGNATURE_NAME = 2,
	SIGNATURE_SUBGRAPH = 4
};

enum {
	MAX_SIGNATURES = 256
};

const char *qp_tflite_signature_names(const struct qp_tflite *model, struct qp_arena *memory)
{
	const char *names = model->signature_count ? "" : "none";

	for (int i = 0; i < model->signature_count; i++)
		names = qp_format(memory, "%s%s%s", names, i ? ", " : "", model->signatures[i]);
	return names;
}

bool qp_choose_signature(struct qp_reader *r, struct qp_problems *problems)
{
	struct qp_tflite *model = r->model;
	const struct qp_vector list = qp_table_vector(r->root, MODEL_SIGNATURES, 4);
	const char *asked = model->packing.signature, *wanted = asked ? asked : "serving_default";
	int named = -1, first = -1;

	model->signature_count = list.count < MAX_SIGNATURES ? (int)list.count : MAX_SIGNATURES;
	model->signatures =
		qp_allocate(r->memory, (size_t)model->signature_count, sizeof(const char *));
	for (int i = model->signature_count - 1; i >= 0; i--) {
		const struct qp_table signature = qp_vector_table(list, (size_t)i);

		model->signatures[i] = qp_read_name(r, signature, SIGNATURE_NAME);
		if (*wanted && strcmp(model->signatures[i], wanted) == 0)
			named = i;
		if (!qp_table_integer(signature, SIGNATURE_SUBGRAPH, 4, 0))
			first = i;
	}
	if (named < 0 && asked && *asked)
		return qp_problem(problems,
		                  "--signature %s: the model has no such signature; it has %s",
		                  asked, qp_tflite_signature_names(model, r->memory));

	const int chosen = named < 0 ? first : named;
	r->signature = qp_vector_table(list, (size_t)chosen);
	r->subgraph = qp_read_reference(r, MODEL_SUBGRAPHS, r->signature, SIGNATURE_SUBGRAPH);
	r->model->subgraph_index = (size_t)qp_table_integer(r->signature, SIGNATURE_SUBGRAPH, 4, 0);
	model->subgraph_count = qp_table_vector(r->root, MODEL_SUBGRAPHS, 4).count;
	model->packing.signature = chosen >= 0 && (chosen != first || model->signature_count > 1)
	                                   ? model->signatures[chosen]
	                                   : NULL;
	return true;
}

static struct qp_signature_names read_signature_names(const struct qp_reader *r, int field)
{
	const struct qp_vector entries = qp_table_vector(r->signature, field, 4);
	struct qp_signature_names names = { 0 };

	for (size_t i = 0; i < entries.count && i < QP_MAX_TENSORS; i++) {
		struct qp_table entry = qp_vector_table(entries, i);
		int64_t tensor = qp_table_integer(entry, ENTRY_INDEX, 4, 0);

		if (tensor < 0 || tensor >= r->model->tensor_count)
			continue;
		names.entries = qp_grow(r->memory, names.entries, (size_t)names.count,
		                        sizeof(*names.entries));
		names.entries[names.count++] =
			(struct qp_port){ qp_read_name(r, entry, ENTRY_NAME), (int)tensor };
	}
	return names;
}

static struct qp_port *name_ports(const struct qp_reader *r, struct qp_vector list,
                                  struct qp_signature_names given)
{
	const struct qp_tflite *model = r->model;
	const char **names = qp_allocate(r->memory, (size_t)model->tensor_count, sizeof(*names));
	struct qp_port *ports = qp_allocate(r->memory, list.count, sizeof(*ports));
	const int *tensors = qp_read_indices(r, list, 0);

	for (int i = given.count - 1; i >= 0; i--)
		names[given.entries[i].tensor] = given.entries[i].name;
	for (size_t i = 0; i < list.count && !model->file.damaged; i++) {
		ports[i].tensor = tensors[i];
		ports[i].name =
			names[tensors[i]] ? names[tensors[i]] : model->tensors[tensors[i]].name;
	}
	return ports;
}

void qp_read_ports(const struct qp_reader *r)
{
	const struct qp_vector inputs = qp_table_vector(r->subgraph, SUBGRAPH_INPUTS, 4);
	const struct qp_vector outputs = qp_table_vector(r->subgraph, SUBGRAPH_OUTPUTS, 4);

	r->model->input_count = (int)inputs.count;
	r->model->output_count = (int)outputs.count;
	r->model->input_names = read_signature_names(r, SIGNATURE_INPUTS);
	r->model->output_names = read_signature_names(r, SIGNATURE_OUTPUTS);
	r->model->inputs = name_ports(r, inputs, r->model->input_names);
	r->model->outputs = name_ports(r, outputs, r->model->output_names);
}
