/* A graph through the real printer, compiler and loader, for Criterion suites. */
#ifndef TEST_PACKED_H
#define TEST_PACKED_H

#include <criterion/criterion.h>
#include <qplug/qplug.h>

#include "plugin/pack/graph/graph.h"

/* With NULL for `isas`, it has every path. */
static inline struct qplug_model *pack_and_load(struct qp_graph *graph, bool staged,
                                                const char *isas)
{
	const struct qp_pack_options options = { .name = "seeded",
		                                 .compiler = "cc",
		                                 .abi = 6,
		                                 .staged = staged,
		                                 .jobs = 2,
		                                 .isas = isas };
	struct qp_problems problems = { 0 };
	struct qp_packed packed = { 0 };
	struct qplug_file *file;
	struct qplug_model *model;
	struct qplug_error error;

	graph->file = (const uint8_t *)"";
	graph->file_bytes = 1;
	if (!qp_pack(graph, &options, &packed, &problems))
		cr_assert_fail("%s", problems.lines[0]);
	cr_assert(!qplug_file_from_memory("seeded.so", packed.data, packed.bytes, &file, &error) &&
	                  !qplug_model_load(file, NULL, &model, &error),
	          "%s", error.message);
	qplug_file_close(file);
	qp_packed_release(&packed);
	return model;
}

#endif
