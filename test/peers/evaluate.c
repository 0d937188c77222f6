/* Runs a model with the plain kernels alone: samples on standard input, results on standard output.
 */
#include <stdio.h>
#include <stdlib.h>

#include "plugin/pack/graph/graph.h"
#include "plugin/pack/support/files.h"

static bool run(struct qp_graph *graph)
{
	size_t bytes, out_bytes = qp_graph_output_bytes(graph);
	const char *in = qp_read_whole("/dev/stdin", INT32_MAX, &bytes, &graph->memory);

	if (!in)
		return false;
	size_t count = bytes / qp_graph_input_bytes(graph);
	void *out = qp_allocate(&graph->memory, count, out_bytes);

	qp_graph_evaluate_stream(graph, count, in, out);
	return fwrite(out, out_bytes, count, stdout) == count;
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
