/* Runs the examples of each operator, and holds docs/operators.md to them. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "plugin/pack/graph/graph.h"
#include "plugin/pack/ops/table.h"
#include "plugin/pack/support/files.h"
#include "test/pack/operator_examples.h"

static struct qp_arena memory;

static void release(void)
{
	qp_arena_free(&memory);
}

TestSuite(operators, .fini = release);

static struct list append(struct list list, size_t value)
{
	double *at = qp_grow(&memory, (double *)list.at, list.count, sizeof(*at));

	at[list.count] = (double)value;
	return (struct list){ list.count + 1, at };
}

static bool exists(const struct test_tensor *side, size_t i)
{
	return i < MAX_OPERANDS && (side[i].shape.count || side[i].values.count);
}

/* With `folded`, every operand is a constant. A model must have an input, so it may get an idle
 * one. */
static struct test_model model_of(const struct example *example, bool folded)
{
	struct test_tensor *tensors = qp_allocate(&memory, 2 * MAX_OPERANDS + 1, sizeof(*tensors));
	struct test_operator op = { example->name, .options = example->options,
		                    .float_option = example->float_option,
		                    .list_option = example->list_option,
		                    .custom_options = example->custom_options };
	struct test_model model = { .tensors = tensors, .operator_count = 1 };

	for (size_t i = 0; exists(example->in, i); i++) {
		tensors[i] = example->in[i];
		tensors[i].constant |= folded;
		if (!tensors[i].constant && !tensors[i].variable)
			model.inputs = append(model.inputs, i);
		op.inputs = append(op.inputs, model.tensor_count++);
	}
	for (size_t i = 0; exists(example->out, i); i++) {
		tensors[model.tensor_count] = example->out[i];
		op.outputs = append(op.outputs, model.tensor_count++);
	}
	if (!model.inputs.count) {
		tensors[model.tensor_count].values = append((struct list){ 0 }, 0);
		model.inputs = append(model.inputs, model.tensor_count++);
	}
	model.outputs = op.outputs;
	model.operators = qp_duplicate(&memory, &op, sizeof(op));
	return model;
}

enum placement {
	AFTER_GUARD,
	BEFORE_GUARD,
	MISALIGNED,
	PLACEMENTS
};

/* Room in a page of garbage between two that cannot be touched. */
static uint8_t *place(size_t bytes, enum placement placement)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	uint8_t *pages = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	cr_assert(pages != MAP_FAILED && mprotect(pages + page, page, PROT_READ | PROT_WRITE) == 0);
	memset(pages + page, 0xa5, page);
	return placement == BEFORE_GUARD ? pages + 2 * page - bytes
	                                 : pages + page + (placement == MISALIGNED);
}

static void check_result(const struct example *example, bool folded)
{
	const struct test_model model = model_of(example, folded);
	const struct bytes inputs = encode_values(model.tensors, model.inputs, &memory);
	const struct bytes expected = encode_values(model.tensors, model.outputs, &memory);
	const char *label = qp_format(&memory, "example %td (%s)", example - operator_results,
	                              example->name),
		   *blockers;
	const struct qp_graph *graph = lower_model(&model, &blockers, &memory);

	cr_assert(graph, "%s: %s", label, blockers);
	cr_assert_eq(qp_graph_output_bytes(graph), expected.size, "%s", label);
	for (int i = 0; folded && i < graph->layer_count; i++)
		cr_expect_eq(graph->layers[i].operator_index, 1, "%s did not fold", label);
	for (enum placement placement = 0; placement < PLACEMENTS; placement++) {
		uint8_t *out = place(expected.size, placement);

		qp_graph_evaluate(graph,
		                  memcpy(place(inputs.size, placement), inputs.data, inputs.size),
		                  out);
		for (size_t i = 0; i < expected.size; i++)
			cr_expect_eq(out[i], expected.data[i], "%s: byte %zu is %d", label, i,
			             (int8_t)out[i]);
	}
}

Test(operators, give_their_results)
{
	for (const struct example *example = operator_results; example->name; example++)
		check_result(example, false);
}

Test(operators, fold_on_constants)
{
	for (const struct example *example = operator_results; example->name; example++)
		check_result(example, true);
}

Test(operators, refuse_what_they_do_not_honour)
{
	for (const struct example *example = operator_refusals; example->name; example++) {
		const struct test_model model = model_of(example, false);
		const char *blockers;

		cr_expect_null(lower_model(&model, &blockers, &memory), "%s: %s", example->name,
		               example->message);
		cr_expect(strstr(blockers, example->message), "no '%s' in: %s", example->message,
		          blockers);
	}
}

/* Under a sanitizer, this also shows that no kernel leaves its buffers. */
Test(operators, survive_damage_to_any_word)
{
	static const int32_t damages[] = { 0, 2, -1, 7, INT32_MAX, INT32_MIN };
	int lowered = 0;

	for (const struct example *example = operator_results; example->name; example++) {
		const struct test_model model = model_of(example, false);
		const struct bytes file = build_model(&model, &memory);

		for (size_t i = 0; i < file.size / 4 * COUNT(damages); i++) {
			struct qp_problems problems = { 0 };
			uint8_t *damaged = qp_duplicate(&problems.memory, file.data, file.size);

			memcpy(damaged + i / COUNT(damages) * 4, &damages[i % COUNT(damages)], 4);
			struct qp_graph *graph = qp_graph_read(damaged, file.size, &problems);
			if (!graph == !problems.count)
				cr_assert_fail("%s, damage %zu: %d problems", example->name, i,
				               problems.count);
			if (graph && qp_graph_work(graph) < 1e6) {
				size_t in = qp_graph_input_bytes(graph);
				size_t out = qp_graph_output_bytes(graph);

				qp_graph_evaluate(graph, qp_allocate(&graph->memory, in, 1),
				                  qp_allocate(&graph->memory, out, 1));
				lowered++;
			}
			qp_graph_close(graph);
			qp_problems_release(&problems);
		}
	}
	cr_expect_gt(lowered, 1000);
}

/* A row of the table: "| `A`, `B` | what they take | limit; limit |". */
struct row {
	const char *names, *limits;
};

static struct row *read_rows(size_t *count)
{
	size_t bytes;
	const char *source = getenv("srcdir");
	const char *path = qp_format(&memory, "%s/docs/operators.md", source ? source : "..");
	char *text = qp_read_whole(path, 1 << 20, &bytes, &memory), *line;
	struct row *rows = NULL;

	cr_assert(text && (text = strstr(text, "| Operators |")));
	for (*count = 0; (line = strsep(&text, "\n")) && *line == '|';) {
		if (line[2] != '`')
			continue;
		rows = qp_grow(&memory, rows, *count, sizeof(*rows));
		line++;
		rows[*count].names = strsep(&line, "|");
		strsep(&line, "|");
		rows[(*count)++].limits = strsep(&line, "|");
	}
	return rows;
}

static bool names(const struct row *row, const char *name)
{
	return strstr(row->names, qp_format(&memory, "`%s`", name));
}

Test(operators, all_have_an_example_and_one_row_in_the_docs)
{
	size_t count, documented = 0, implemented = 0;
	const struct row *rows = read_rows(&count);

	for (const struct qp_operator_kind *kind; (kind = qp_operator_at((int)implemented));
	     implemented++) {
		const struct example *example = operator_results;
		size_t found = 0;

		while (example->name && strcmp(example->name, kind->name) != 0)
			example++;
		/* Operators that mean nothing alone are in state.c. */
		cr_expect(example->name || kind->no_output || kind->state_inputs,
		          "%s has no example", kind->name);
		for (size_t i = 0; i < count; i++)
			found += names(&rows[i], kind->name);
		cr_expect_eq(found, 1, "%s is in %zu rows", kind->name, found);
	}
	for (size_t i = 0; i < count; i++)
		for (const char *c = rows[i].names; *c; c++)
			documented += *c == '`';
	cr_expect_eq(documented / 2, implemented, "the docs list an operator that does not exist");
}

Test(operators, documented_limits_are_the_refusals)
{
	size_t count, shown = 0, limited = 0;
	const struct row *rows = read_rows(&count);

	for (size_t i = 0; i < count; i++) {
		char *rest = qp_format(&memory, "%s", rows[i].limits), *limit;

		while ((limit = strsep(&rest, ";")) && limit[1]) {
			const struct example *example = operator_refusals;

			while (example->name &&
			       !(example->limit && names(&rows[i], example->name) &&
			         strcmp(limit, qp_format(&memory, rest ? " %s" : " %s ",
			                                 example->limit)) == 0))
				example++;
			cr_expect(example->name, "no refusal shows '%s' for%s", limit,
			          rows[i].names);
			shown++;
		}
	}
	for (const struct example *example = operator_refusals; example->name; example++)
		limited += example->limit != NULL;
	cr_expect_eq(shown, limited, "the docs give %zu limits, the refusals %zu", shown, limited);
}
