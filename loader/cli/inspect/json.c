/* `qplug inspect --json` for a library: the manifest's keys, and the file's own facts. */
#include "loader/cli/cli.h"
#include "loader/cli/inspect/inspect.h"

static json_t *text_or_null(const char *text)
{
	return text ? qp_json_text(text) : json_null();
}

static json_t *count_or_null(int32_t count)
{
	return count < 0 ? json_null() : json_integer(count);
}

static json_t *export_attributes(const struct qplug_export *export)
{
	const uint32_t *size = export->workgroup_size;

	return json_pack("{s:o, s:o, s:I, s:o?}", "bindings", count_or_null(export->binding_count),
	                 "constants", count_or_null(export->constant_count), "local_memory_bytes",
	                 (json_int_t) export->local_memory_bytes, "workgroup_size",
	                 size[0] ? json_pack("[I, I, I]", (json_int_t)size[0], (json_int_t)size[1],
	                                     (json_int_t)size[2])
	                         : NULL);
}

static json_t *library_facts(const struct qplug_library_info *library)
{
	json_t *names = json_array();
	json_t *attributes = json_array();
	json_t *imports = json_array();

	for (size_t i = 0; i < library->export_count; i++) {
		json_array_append_new(names, text_or_null(library->exports[i].name));
		json_array_append_new(attributes, export_attributes(&library->exports[i]));
	}
	for (size_t i = 0; i < library->import_count; i++)
		json_array_append_new(imports, json_pack("{s:o, s:b}", "name",
		                                         qp_json_text(library->imports[i].name),
		                                         "weak", library->imports[i].weak));

	return json_pack("{s:o, s:I, s:I, s:I, s:I, s:o, s:o, s:o}", "name",
	                 text_or_null(library->name), "version", (json_int_t)library->version,
	                 "features", (json_int_t)library->features, "sanitizer",
	                 (json_int_t)library->sanitizer, "library_constants",
	                 (json_int_t)library->constant_count, "exports", names, "export_attributes",
	                 attributes, "imports", imports);
}

void qp_print_library_json(struct qplug_file *file, const struct qplug_description *description)
{
	json_t *result =
		qp_allocated(description->model ? json_loads(description->model->manifest, 0, NULL)
	                                        : json_object());

	/* Older manifests leave the kinds to the reader. */
	for (size_t i = 0; description->model && i < description->model->output_count; i++)
		json_object_set_new(
			json_array_get(json_object_get(result, "outputs"), i), "kind",
			json_string(qplug_kind_traits(description->model->outputs[i].kind)->name));
	json_object_set_new(result, "sha256", json_string(qplug_file_sha256(file)));
	json_object_set_new(result, "elf",
	                    json_pack("{s:i, s:b, s:s}", "bits", (int)description->elf_bits,
	                              "big_endian", description->big_endian, "machine",
	                              description->machine));
	json_object_set_new(result, "unloadable", text_or_null(description->unloadable));
	if (description->library)
		json_object_update_new(result, qp_allocated(library_facts(description->library)));
	qp_print_json(result);
}
