/* One step for each layer, with the plain kernels on every CPU path. */
#include "plugin/pack/fused/fused.h"

#include "plugin/pack/arena.h"
#include "plugin/pack/layer_call.h"
#include "plugin/pack/manifest.h"

/* A C expression for each tensor that a layer uses. */
static const char **place_tensors(const struct qp_graph *graph, struct qp_program *program)
{
	struct qp_memory *memory = &program->memory;
	struct qp_buffer *buffers = qp_allocate(memory, graph->tensor_count, sizeof(*buffers));
	const char **places = qp_allocate(memory, graph->tensor_count, sizeof(*places));

	for (int i = 0; i < graph->input_count + graph->output_count; i++) {
		const struct qp_port *port = i < graph->input_count
		                                     ? &graph->inputs[i]
		                                     : &graph->outputs[i - graph->input_count];

		places[graph->tensors[port->tensor].storage] =
			qp_format(memory, "io->bindings[%d]", i);
	}
	for (int i = 0; i < graph->layer_count; i++) {
		const struct qp_layer *layer = &graph->layers[i];
		const int used[] = { layer->output, layer->inputs[0], layer->inputs[1] };

		for (int j = 0; j <= qp_layer_input_count(layer); j++) {
			const struct qp_tensor *tensor = &graph->tensors[used[j]];
			struct qp_buffer *buffer = &buffers[used[j]];

			if (!places[used[j]] && tensor->data)
				places[used[j]] =
					qp_format(memory, "qp_constants + %zu",
				                  qp_constants_add(program->constants, tensor->data,
				                                   tensor->bytes));
			if (!places[used[j]] && !buffer->bytes)
				*buffer = (struct qp_buffer){ tensor->bytes, QP_ALIGNMENT,
					                      .first = i };
			buffer->last = i;
		}
	}
	program->scratch_bytes = qp_arena_plan(buffers, graph->tensor_count);
	for (int i = 0; i < graph->tensor_count; i++)
		if (buffers[i].bytes)
			places[i] = qp_format(memory, "io->scratch + %zu", buffers[i].offset);
	return places;
}

bool qp_fused_write(const struct qp_graph *graph, const struct qp_paths *paths,
                    struct qp_program *program, struct qp_problems *problems)
{
	const char **places = place_tensors(graph, program);
	FILE *file = qp_program_add_source(program, "steps.c");

	(void)problems;
	fputs("#include \"plugin/kernels/plain/plain.h\"\n"
	      "#include \"plugin/kernels/runtime/step.h\"\n",
	      file);
	for (int i = 0; i < graph->layer_count; i++) {
		const struct qp_layer *layer = &graph->layers[i];

		fprintf(file,
		        "\nstatic void step_%d(const struct qp_step_io *io)\n{\n"
		        "\tif (io->part)\n\t\treturn;\n",
		        i);
		qp_layer_write_call(file, layer, program->constants, places[layer->inputs[0]],
		                    qp_layer_input_count(layer) == 2 ? places[layer->inputs[1]]
		                                                     : NULL,
		                    places[layer->output]);
		fputs("}\n", file);
		for (int j = 0; j < paths->count; j++)
			fprintf(file,
			        "QP_HIDDEN qp_step qp_%s_step_%d "
			        "__attribute__((alias(\"step_%d\")));\n",
			        paths->items[j]->name, i, i);
		qp_program_add_export(program, "step_%d", i);
		json_array_append_new(
			program->steps,
			json_pack("{ss s[s] so sI si}", "export", program->exports[i].name,
		                  "operators", layer->operator_name, "shape",
		                  qp_manifest_shape(&graph->tensors[layer->output]), "macs",
		                  (json_int_t)qp_layer_macs(layer), "rows", 1));
	}
	return true;
}
