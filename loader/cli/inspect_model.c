/* `qplug inspect` for a .tflite file. */
#include "loader/cli/inspect.h"
#include "loader/cli/table.h"
#include "plugin/pack/digest.h"
#include "plugin/pack/manifest.h"
#include "plugin/pack/summary.h"

#include <inttypes.h>
#include <stdlib.h>

static struct qp_digest digest_of(const struct qp_summary *model)
{
	return qp_digest_of(model->graph.file, model->graph.file_bytes);
}

static json_t *ports_json(const struct qp_summary_tensor *ports, int count)
{
	json_t *list = json_array();

	for (int i = 0; i < count; i++) {
		json_t *port = qp_manifest_tensor(&ports[i].tensor, ports[i].tensor.name);

		json_object_set_new(port, "type", json_string(ports[i].type));
		json_array_append_new(list, port);
	}
	return list;
}

static void print_json(const struct qp_summary *model)
{
	json_t *layers = json_array(), *blockers = json_array();

	for (int i = 0; i < model->layer_count; i++) {
		const struct qp_summary_layer *layer = &model->layers[i];

		json_array_append_new(
			layers, json_pack("{s:o, s:o?, s:I}", "operator",
		                          qp_json_text(layer->operator_name), "shape",
		                          layer->result ? qp_manifest_shape(layer->result) : NULL,
		                          "macs", (json_int_t)layer->macs));
	}
	for (int i = 0; i < model->problems.count; i++)
		json_array_append_new(blockers, qp_json_text(model->problems.lines[i]));
	qp_print_json(json_pack("{s:s, s:s, s:s?, s:o, s:o, s:o, s:I, s:b, s:o}", "source_sha256",
	                        digest_of(model).hex, "scheme", model->scheme, "weight_scales",
	                        model->weight_scales, "inputs",
	                        ports_json(model->inputs, model->input_count), "outputs",
	                        ports_json(model->outputs, model->output_count), "layers", layers,
	                        "macs", (json_int_t)model->macs, "packs", !model->problems.count,
	                        "blockers", blockers));
}

static void add_ports(struct qp_text_table *table, const char *kind,
                      const struct qp_summary_tensor *ports, int count)
{
	for (int i = 0; i < count; i++) {
		const struct qp_tensor *tensor = &ports[i].tensor;
		const struct qp_tensor_row row = { kind,
			                           (size_t)i,
			                           ports[i].type,
			                           (const uint32_t *)tensor->shape,
			                           (uint32_t)tensor->rank,
			                           tensor->scale,
			                           tensor->zero_point,
			                           tensor->name };

		qp_add_tensor_row(table, &row);
	}
}

static void print_layers(const struct qp_summary *model)
{
	struct qp_text_table table = { .columns = "rllr" };

	qp_text_table_headings(&table, "#|operator|result|MACs");
	for (int i = 0; i < model->layer_count; i++) {
		const struct qp_summary_layer *layer = &model->layers[i];

		qp_text_table_cell(&table, "%d", i);
		qp_text_table_cell(&table, "%s", layer->operator_name);
		if (layer->result)
			qp_text_table_shape(&table, (const uint32_t *)layer->result->shape,
			                    (uint32_t)layer->result->rank);
		else
			qp_text_table_cell(&table, "-");
		qp_text_table_cell(&table, layer->macs ? "%" PRIu64 : "-", layer->macs);
	}
	qp_text_table_print(&table);
}

/* Last, so that a long list of layers does not push it off the screen. */
static void print_verdict(const char *path, const struct qp_summary *model)
{
	struct qp_text_table table = { .columns = "ll" };

	QP_FACT(&table, "file", "%s, %zu bytes", path, model->graph.file_bytes);
	QP_FACT(&table, "sha256", "%s", digest_of(model).hex);
	QP_FACT(&table, "quantization", model->weight_scales ? "%s, weights scaled %s" : "%s",
	        model->scheme, model->weight_scales);
	QP_FACT(&table, "MACs", "%" PRIu64, model->macs);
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
		print_json(&model);
	else
		print_tables(path, &model);
	qp_summary_release(&model);
	return status;
}
