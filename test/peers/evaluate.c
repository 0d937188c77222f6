/* Runs a model with the plain kernels alone: samples on standard input, results on standard output.
 */
#include <stdio.h>
#include <stdlib.h>

#include "plugin/pack/evaluate.h"

static void run(struct qp_graph *graph)
{
	size_t in_bytes = qp_ports_bytes(graph, graph->inputs, graph->input_count);
	size_t out_bytes = qp_ports_bytes(graph, graph->outputs, graph->output_count);
	void *in = qp_allocate(&graph->memory, in_bytes, 1),
	     *out = qp_allocate(&graph->memory, out_bytes, 1);

	while (fread(in, in_bytes, 1, stdin) == 1) {
		qp_graph_evaluate(graph, in, out);
		fwrite(out, out_bytes, 1, stdout);
	}
}

int main(int argc, char **argv)
{
	struct qp_problems problems = { 0 };

	if (argc != 2) {
		fputs("usage: evaluate MODEL.tflite <INPUTS >OUTPUTS\n", stderr);
		return 2;
	}
	struct qp_graph *graph = qp_graph_open(argv[1], &problems);
	int status = graph ? EXIT_SUCCESS : EXIT_FAILURE;

	if (graph)
		run(graph);
	for (int i = 0; i < problems.count; i++)
		fprintf(stderr, "%s: %s\n", argv[1], problems.lines[i]);
	qp_problems_release(&problems);
	qp_graph_close(graph);
	return status;
}
