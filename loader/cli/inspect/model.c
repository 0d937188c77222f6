/* `qplug inspect` for a model. */
#include "loader/cli/common/table.h"
#include "loader/cli/inspect/inspect.h"
#include "plugin/pack/pack.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void add_ports(struct qp_text_table *table, const char *kind,
                      const struct qp_summary_port *ports, int count)
{
	for (int i = 0; i < count; i++) {
		const struct qplug_tensor *tensor = &ports[i].tensor;
		const struct qp_tensor_row row = {
			kind,         (size_t)i,     ports[i].type,      tensor->shape,
			tensor->rank, tensor->scale, tensor->zero_point, tensor->name
		};

		qp_add_tensor_row(table, &row);
	}
}

static void print_layers(const struct qp_summary *model)
{
	struct qp_text_table table = { .columns = "rllrr" };

	qp_text_table_headings(&table, "#|operator|result|MACs|tensor");
	for (int i = 0; i < model->operator_count; i++) {
		const struct qp_summary_operator *layer = &model->operators[i];

		qp_text_table_cell(&table, "%d", i);
		qp_text_table_cell(&table, "%s", layer->name);
		if (layer->result)
			qp_text_table_shape(&table, layer->result->shape, layer->result->rank);
		else
			qp_text_table_cell(&table, "-");
		qp_text_table_cell(&table, layer->macs ? "%" PRIu64 : "-", layer->macs);
		qp_text_table_cell(&table, layer->result ? "%d" : "-", layer->result_index);
	}
	qp_text_table_print(&table);
}

static void add_results(struct qp_text_table *table, const struct qp_summary *model)
{
	for (int i = 0; i < model->reference_count; i++)
		QP_FACT(table, "reference", "%s", model->references[i]);
	if (model->dynamic_range)
		QP_FACT(table, "note",
		        "LiteRT also quantizes the activations of a dynamic-range model, so its "
		        "results differ slightly");
	QP_FACT(table, "arithmetic",
	        model->arithmetic_matters ? "%s and %s can give different bytes"
	                                  : "%s and %s give the same bytes",
	        QP_OLDER_ARITHMETIC, QP_NEWER_ARITHMETIC);
	if (model->warm_up_samples)
		QP_FACT(table, "state", "warms up in %" PRIu32 " samples", model->warm_up_samples);
}

/* Last, so that a long list of layers does not push it off the screen. */
static void print_verdict(const char *path, const struct qp_summary *model)
{
	struct qp_text_table table = { .columns = "ll" };

	QP_FACT(&table, "file", "%s, %zu bytes", path, model->file_bytes);
	QP_FACT(&table, "sha256", "%s", model->sha256);
	QP_FACT(&table, "quantization", model->weight_scales ? "%s, weights scaled %s" : "%s",
	        model->scheme, model->weight_scales);
	QP_FACT(&table, "MACs", "%" PRIu64, model->macs);
	for (int i = 0; model->signature_count > 1 && i < model->signature_count; i++)
		QP_FACT(&table, "signature",
		        model->signatures[i] == model->signature
		                ? "%s (described here, and packed by default)"
		                : "%s",
		        model->signatures[i]);
	if (!model->problems.count)
		add_results(&table, model);
	QP_FACT(&table, "packs", model->problems.count ? "no" : "yes");
	for (int i = 0; i < model->problems.count; i++)
		QP_FACT(&table, "blocker", "%s", model->problems.lines[i]);
	qp_text_table_print(&table);
}

static void print_tables(const char *path, const struct qp_summary *model)
{
	struct qp_text_table ports = qp_start_tensor_table();

	print_layers(model);
	putchar('\n');
	add_ports(&ports, "input", model->inputs, model->input_count);
	add_ports(&ports, "output", model->outputs, model->output_count);
	qp_text_table_print(&ports);
	putchar('\n');
	print_verdict(path, model);
}

int qp_inspect_model(const char *path, bool json)
{
	struct qp_summary model = { 0 };
	int status = EXIT_SUCCESS;

	if (!qp_summary_open(path, &model))
		status = qp_fail("%s: %s", path, model.problems.lines[0]);
	else if (json)
		qp_print_json(qp_summary_json(&model));
	else
		print_tables(path, &model);
	qp_summary_release(&model);
	return status;
}

int qp_inspect_tensors(char **words, int count)
{
	const struct qplug_packing packing = { .signature = count > 2 ? words[2] : NULL,
		                               .shape_count = count > 3 ? (size_t)count - 3 : 0,
		                               .shapes = count > 3 ? (const char **)words + 3
		                                                   : NULL };
	struct qp_problems problems = { 0 };
	json_t *tensors =
		qp_tensors_json(words[1], packing, strcmp(words[0], "whole") == 0, &problems);
	const int status = tensors ? EXIT_SUCCESS : qp_fail("%s: %s", words[1], problems.lines[0]);

	if (tensors)
		qp_print_json(tensors);
	qp_problems_release(&problems);
	return status;
}
