#include "loader/cli/model_file.h"

#include "loader/cli/cli.h"

struct qp_graph *qp_open_model_file(const char *path, struct qplug_packing packing)
{
	struct qp_problems problems = { 0 };
	struct qp_graph *graph = qp_graph_open(path, packing, &problems);

	for (int i = 0; i < problems.count; i++)
		qp_fail("%s: %s", path, problems.lines[i]);
	qp_problems_release(&problems);
	return graph;
}
