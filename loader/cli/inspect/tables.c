/* `qplug inspect` for a library, as people read it. */
#include "loader/cli/common/table.h"
#include "loader/cli/inspect/inspect.h"

#include <inttypes.h>
#include <string.h>

#include <internal/manifest_keys.h>

enum {
	LABELS_SHOWN = 10,
	TAG_BYTES_SHOWN = 40
};

static void add_header(struct qp_text_table *facts, const struct qplug_library_info *library)
{
	static const char *const sanitizers[] = { "none", "address", "memory", "thread",
		                                  "undefined" };

	QP_FACT(facts, "name", "%s", library->name ? library->name : "-");
	QP_FACT(facts, "header",
	        "version %" PRIu32 ", features %" PRIu32
	        ", sanitizer %s, library constants %" PRIu32,
	        library->version, library->features,
	        library->sanitizer <= QPLUG_ABI_SANITIZER_UNDEFINED ? sanitizers[library->sanitizer]
	                                                            : "unknown",
	        library->constant_count);
	for (size_t i = 0; i < library->import_count; i++)
		QP_FACT(facts, "import", "%s%s", library->imports[i].name,
		        library->imports[i].weak ? " (weak)" : "");
	if (!library->import_count)
		QP_FACT(facts, "imports", "none");
}

static void add_picture(struct qp_text_table *facts, const struct qplug_picture *picture)
{
	const float *mean = picture->mean, *std = picture->std;

	QP_FACT(facts, "pictures", "%" PRIu32 "x%" PRIu32 " %s, resized by %s%s", picture->width,
	        picture->height,
	        picture->channels == 1 ? "grey"
	        : picture->bgr         ? "BGR"
	                               : "RGB",
	        qp_resize_name(picture->resize), picture->channels_first ? ", channels first" : "");
	if (!picture->normalized)
		QP_FACT(facts, "pixel p", "becomes the int8 p - 128, or the uint8 p");
	else if (picture->channels == 1)
		QP_FACT(facts, "pixel p", "stands for (p - %g) / %g", mean[0], std[0]);
	else
		QP_FACT(facts, "pixel p", "stands for (p - [%g, %g, %g]) / [%g, %g, %g]", mean[0],
		        mean[1], mean[2], std[0], std[1], std[2]);
}

static void add_meaning(struct qp_text_table *facts, const struct qplug_tensor *output,
                        size_t index)
{
	const char *const *labels = output->labels;

	qp_text_table_cell(facts, "kind of output %zu", index);
	if (output->detector)
		qp_text_table_cell(facts, "boxes, in the layout of %s",
		                   qp_box_layout_name(output->detector->layout));
	else
		qp_text_table_cell(facts, "%s", qplug_kind_traits(output->kind)->name);
	if (output->label_count > LABELS_SHOWN) {
		QP_FACT(facts, "labels", "%s, %s, ..., %s (%zu in all)", labels[0], labels[1],
		        labels[output->label_count - 1], output->label_count);
	} else if (output->label_count) {
		qp_text_table_cell(facts, "labels");
		qp_text_table_list(facts, labels, output->label_count, ", ");
	}
}

static void add_manifest(struct qp_text_table *facts, const struct qplug_model_info *model)
{
	if (model->staged)
		QP_FACT(facts, "form", "staged, %zu stages", model->stage_count);
	else
		QP_FACT(facts, "form", "fused, %zu steps", model->step_count);
	QP_FACT(facts, "model sha256", "%s", model->source_sha256);
	qp_text_table_cell(facts, "CPU paths");
	qp_text_table_list(facts, model->isas, model->isa_count, ", ");
	QP_FACT(facts, "scratch", "%zu bytes", model->scratch_bytes);

	if (model->picture)
		add_picture(facts, model->picture);
	else
		QP_FACT(facts, "pictures", "no: %s", model->no_picture);

	for (size_t i = 0; i < model->output_count; i++)
		add_meaning(facts, &model->outputs[i], i);
}

static void print_facts(struct qplug_file *file, const struct qplug_description *description)
{
	struct qp_text_table facts = { .columns = "ll" };

	QP_FACT(&facts, "file", "%s, %zu bytes", qplug_file_name(file), qplug_file_size(file));
	QP_FACT(&facts, "sha256", "%s", qplug_file_sha256(file));
	QP_FACT(&facts, "ELF", "%u-bit %s-endian %s", description->elf_bits,
	        description->big_endian ? "big" : "little", description->machine);
	if (description->unloadable)
		QP_FACT(&facts, "cannot load", "%s", description->unloadable);
	if (description->library)
		add_header(&facts, description->library);
	if (description->model)
		add_manifest(&facts, description->model);
	qp_text_table_print(&facts);
}

struct qp_text_table qp_start_tensor_table(void)
{
	struct qp_text_table table = { .columns = "lllrrl" };

	qp_text_table_headings(&table, "tensor|type|shape|scale|zero point|name");
	return table;
}

void qp_add_tensor_row(struct qp_text_table *table, const struct qp_tensor_row *row)
{
	qp_text_table_cell(table, "%s %zu", row->kind, row->index);
	qp_text_table_cell(table, "%s", row->type);
	qp_text_table_shape(table, row->shape, row->rank);
	qp_text_table_cell(table, row->scale ? "%g" : "-", row->scale);
	qp_text_table_cell(table, row->scale ? "%" PRId32 : "-", row->zero_point);
	qp_text_table_cell(table, "%s", row->name);
}

static void add_tensors(struct qp_text_table *table, const char *kind,
                        const struct qplug_tensor *tensors, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct qplug_tensor *tensor = &tensors[i];
		const struct qp_tensor_row row = { kind,
			                           i,
			                           qplug_type_name(tensor->type),
			                           tensor->shape,
			                           tensor->rank,
			                           tensor->scale,
			                           tensor->zero_point,
			                           tensor->name };

		qp_add_tensor_row(table, &row);
	}
}

static void print_tensors(const struct qplug_model_info *model)
{
	struct qp_text_table table = qp_start_tensor_table();

	add_tensors(&table, "input", model->inputs, model->input_count);
	add_tensors(&table, "output", model->outputs, model->output_count);
	qp_text_table_print(&table);
}

/* What the manifest says that an export does, or else its tag. */
static void add_purpose(struct qp_text_table *table, const struct qplug_export *export,
                        const struct qplug_model_info *model)
{
	if (!model || !export->name) {
		const char *tag = export->tag ? export->tag : "";

		qp_text_table_cell(table, "%.*s%s", TAG_BYTES_SHOWN, tag,
		                   strlen(tag) > TAG_BYTES_SHOWN ? "..." : "");
		return;
	}
	for (size_t i = 0; i < model->step_count; i++) {
		const struct qplug_step *step = &model->steps[i];

		if (strcmp(step->export_name, export->name) == 0) {
			qp_text_table_list(table, step->operators, step->operator_count, " + ");
			return;
		}
	}
	for (size_t i = 0; i < model->stage_count; i++) {
		const struct qplug_stage *stage = &model->stages[i];

		if (strcmp(stage->export_name, export->name) == 0) {
			qp_text_table_cell(table, "%s: %s", stage->kind, stage->role);
			return;
		}
	}
	qp_text_table_cell(table, "%s", strcmp(export->name, "infer") ? "" : "the whole model");
}

static void print_exports(const struct qplug_library_info *library,
                          const struct qplug_model_info *model)
{
	struct qp_text_table table = { .columns = "rlrrrll" };

	qp_text_table_headings(&table, "#|export|bindings|constants|local bytes|workgroup");
	qp_text_table_cell(&table, model ? "runs" : "tag");
	for (size_t i = 0; i < library->export_count; i++) {
		const struct qplug_export *export = &library->exports[i];

		qp_text_table_cell(&table, "%zu", i);
		qp_text_table_cell(&table, "%s", export->name ? export->name : "-");
		qp_text_table_cell(&table, export->binding_count < 0 ? "-" : "%" PRId32,
		                   export->binding_count);
		qp_text_table_cell(&table, export->constant_count < 0 ? "-" : "%" PRId32,
		                   export->constant_count);
		qp_text_table_cell(&table, "%" PRIu32, export->local_memory_bytes);
		if (export->workgroup_size[0])
			qp_text_table_shape(&table, export->workgroup_size, 3);
		else
			qp_text_table_cell(&table, "-");
		add_purpose(&table, export, model);
	}
	qp_text_table_print(&table);
}

void qp_print_library_tables(struct qplug_file *file, const struct qplug_description *description)
{
	print_facts(file, description);
	if (description->model) {
		putchar('\n');
		print_tensors(description->model);
	}
	if (description->library) {
		putchar('\n');
		print_exports(description->library, description->model);
	}
}
