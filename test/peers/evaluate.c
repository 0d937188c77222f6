/* Runs a model with the plain kernels alone: samples on standard input, results on standard output.
 */
#include <stdio.h>
#include <stdlib.h>

#include "plugin/pack/pack.h"

/* All samples are one stream, so it reads them all first. */
static bool run(const struct qp_graph *graph)
{
	const size_t in_bytes = qp_graph_input_bytes(graph),
		     out_bytes = qp_graph_output_bytes(graph);
	char *in = NULL, block[BUFSIZ];
	size_t bytes = 0;
	FILE *samples = open_memstream(&in, &bytes);

	for (size_t got; samples && (got = fread(block, 1, sizeof(block), stdin));)
		fwrite(block, 1, got, samples);

	void *out = samples && !fclose(samples) ? calloc(bytes / in_bytes + 1, out_bytes) : NULL;
	const bool ok = out != NULL;

	if (ok) {
		qp_graph_evaluate_stream(graph, bytes / in_bytes, in, out);
		fwrite(out, out_bytes, bytes / in_bytes, stdout);
	}
	free(in);
	free(out);
	return ok;
}

int main(int argc, char **argv)
{
	struct qp_problems problems = { 0 };
	struct qp_model_file file = { 0 };

	if (argc != 2 && argc != 3) {
		fputs("usage: evaluate MODEL.tflite [ARITHMETIC] <INPUTS >OUTPUTS\n", stderr);
		return 2;
	}
	const struct qplug_packing packing = { .arithmetic = argv[2] };
	struct qp_graph *graph = qp_model_file_read(argv[1], &file, &problems)
	                                 ? qp_model_file_graph(&file, packing, &problems)
	                                 : NULL;
	int status = graph && run(graph) ? EXIT_SUCCESS : EXIT_FAILURE;

	for (int i = 0; i < problems.count; i++)
		fprintf(stderr, "%s: %s\n", argv[1], problems.lines[i]);
	qp_problems_release(&problems);
	qp_graph_close(graph);
	qp_model_file_release(&file);
	return status;
}
