/* Runs a model with the plain kernels alone: samples on standard input, results on standard output.
 */
#include <stdio.h>
#include <stdlib.h>

#include "plugin/pack/pack.h"

static bool run(const struct qp_graph *graph)
{
	size_t in_bytes = qp_graph_input_bytes(graph);
	size_t out_bytes = qp_graph_output_bytes(graph);
	void *in = malloc(in_bytes), *out = malloc(out_bytes);
	const bool ok = in && out;

	while (ok && fread(in, in_bytes, 1, stdin) == 1) {
		qp_graph_evaluate(graph, in, out);
		fwrite(out, out_bytes, 1, stdout);
	}
	free(in);
	free(out);
	return ok;
}

int main(int argc, char **argv)
{
	struct qp_problems problems = { 0 };

	if (argc != 2) {
		fputs("usage: evaluate MODEL.tflite <INPUTS >OUTPUTS\n", stderr);
		return 2;
	}
	struct qp_graph *graph = qp_graph_open(argv[1], &problems);
	int status = graph && run(graph) ? EXIT_SUCCESS : EXIT_FAILURE;

	for (int i = 0; i < problems.count; i++)
		fprintf(stderr, "%s: %s\n", argv[1], problems.lines[i]);
	qp_problems_release(&problems);
	qp_graph_close(graph);
	return status;
}
