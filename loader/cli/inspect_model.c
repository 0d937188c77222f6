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

static void add_shape(struct qp_table *table, const struct qp_tensor *tensor)
{
	qp_table_shape(table, (const uint32_t *)tensor->shape, (uint32_t)tensor->rank);
}

static void add_ports(struct qp_table *table, const char *kind,
                      const struct qp_summary_tensor *ports, int count)
{
	for (int i = 0; i < count; i++) {
		const struct qp_tensor *tensor = &ports[i].tensor;

		qp_table_cell(table, "%s %d", kind, i);
		qp_table_cell(table, "%s", ports[i].type);
		add_shape(table, tensor);
		qp_table_cell(table, tensor->scale ? "%g" : "-", tensor->scale);
		qp_table_cell(table, tensor->scale ? "%" PRId32 : "-", tensor->zero_point);
		qp_table_cell(table, "%s", tensor->name);
	}
}

static void print_layers(const struct qp_summary *model)
{
	struct qp_table table = { .columns = "rllr" };

	qp_table_headings(&table, "#|operator|result|MACs");
	for (int i = 0; i < model->layer_count; i++) {
		const struct qp_summary_layer *layer = &model->layers[i];

		qp_table_cell(&table, "%d", i);
		qp_table_cell(&table, "%s", layer->operator_name);
		if (layer->result)
			add_shape(&table, layer->result);
		else
			qp_table_cell(&table, "-");
		qp_table_cell(&table, layer->macs ? "%" PRIu64 : "-", layer->macs);
	}
	qp_table_print(&table);
}

/* Last, so that a long list of layers does not push it off the screen. */
static void print_verdict(const char *path, const struct qp_summary *model)
{
	struct qp_table table = { .columns = "ll" };

	qp_table_cell(&table, "file");
	qp_table_cell(&table, "%s, %zu bytes", path, model->graph.file_bytes);
	qp_table_cell(&table, "sha256");
	qp_table_cell(&table, "%s", digest_of(model).hex);
	qp_table_cell(&table, "quantization");
	qp_table_cell(&table, model->weight_scales ? "%s, weights scaled %s" : "%s", model->scheme,
	              model->weight_scales);
	qp_table_cell(&table, "MACs");
	qp_table_cell(&table, "%" PRIu64, model->macs);
	qp_table_cell(&table, "packs");
	qp_table_cell(&table, model->problems.count ? "no" : "yes");
	for (int i = 0; i < model->problems.count; i++) {
		qp_table_cell(&table, "blocker");
		qp_table_cell(&table, "%s", model->problems.lines[i]);
	}
	qp_table_print(&table);
}

static void print_tables(const char *path, const struct qp_summary *model)
{
	struct qp_table ports = { .columns = "lllrrl" };

	print_layers(model);
	putchar('\n');
	qp_table_headings(&ports, "tensor|type|shape|scale|zero point|name");
	add_ports(&ports, "input", model->inputs, model->input_count);
	add_ports(&ports, "output", model->outputs, model->output_count);
	qp_table_print(&ports);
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
