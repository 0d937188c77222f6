/* Holds each of a board's tensors against the model's. */
#include "loader/diff/board.h"

#include "loader/report/report.h"

#include <inttypes.h>
#include <math.h>

static bool is_same_graph(const struct qp_nodes *a, const struct qp_nodes *b)
{
	bool same = a->count == b->count && !qplug_inputs_match("", a->info, "", b->info, NULL);

	for (size_t n = 0; same && n < a->count; n++)
		same = a->list[n].tensor.bytes == b->list[n].tensor.bytes &&
		       qp_node_is_visible(&a->list[n]) == qp_node_is_visible(&b->list[n]);
	return same;
}

enum qplug_status qplug_board_open(struct qplug_model *model, const char *path,
                                   const struct qplug_board_options *options,
                                   struct qplug_board **board, struct qplug_error *error)
{
	struct qplug_model *const models[2] = { model, options ? options->other : NULL };
	struct qplug_board *opened = calloc(1, sizeof *opened);
	enum qplug_status status = QPLUG_OK;

	*board = NULL;
	if (!opened)
		return QP_NO_MEMORY(error, NULL);
	opened->carries_state =
		qplug_model_info(model)->state_bytes && !(options && options->independent);
	for (int i = 0; !status && i < 2 && models[i]; i++) {
		opened->arithmetic_count++;
		status = qp_nodes_make(&opened->nodes[i], models[i], &opened->memory, error);
		if (!status)
			status = qp_run_open(&opened->runs[i], &opened->nodes[i], error);
	}
	if (!status && models[1] && !is_same_graph(&opened->nodes[0], &opened->nodes[1]))
		status = QP_FAIL(error, QPLUG_ERROR_INCOMPATIBLE, opened->nodes[1].name,
		                 "is not the same model with the other arithmetic");
	if (!status)
		status = qp_board_read_dumps(opened, path, error);
	if (status)
		qplug_board_close(opened);
	else
		*board = opened;
	return status;
}

void qplug_board_close(struct qplug_board *board)
{
	if (!board)
		return;
	for (size_t n = 0; board->tensors && n < board->nodes->count; n++)
		free(board->tensors[n].file.values);
	qp_run_close(&board->runs[QP_OWN]);
	qp_run_close(&board->runs[QP_OTHER]);
	qp_arena_free(&board->memory);
	free(board);
}

/* Floats are the same if they print alike. */
static bool are_same_floats(const struct qp_mismatch *at, struct qp_precision_of_print precision)
{
	return at->expected == at->found || (isnan(at->expected) && isnan(at->found)) ||
	       fabs(at->expected - at->found) <= qp_rounding_of_print(precision, at->found);
}

static void compare(const struct qp_dump_file *file, const void *expected, const void *found,
                    uint64_t sample, struct qp_tensor_outcome *outcome)
{
	struct qplug_tensor raw = *file->tensor;
	const bool is_float = qplug_type_is_float(raw.type);

	raw.scale = 0;
	outcome->compared += raw.elements;
	if (memcmp(expected, found, raw.bytes) == 0)
		return;
	for (size_t i = 0; i < raw.elements; i++) {
		const struct qp_mismatch at = { sample, i, qplug_tensor_value(&raw, expected, i),
			                        qplug_tensor_value(&raw, found, i) };
		const double distance = fabs(at.found - at.expected);

		if (is_float ? are_same_floats(&at, file->printed.precision)
		             : qplug_integer_load(raw.type, expected, i) ==
		                       qplug_integer_load(raw.type, found, i)) {
			outcome->largest_rounding = fmax(outcome->largest_rounding, distance);
			continue;
		}
		if (!outcome->differing++)
			outcome->first = outcome->largest = at;
		if (isnan(distance) ||
		    distance > fabs(outcome->largest.found - outcome->largest.expected))
			outcome->largest = at;
		outcome->by_128 += raw.bytes == raw.elements && distance == 128;
	}
}

static void refuse_count(const struct qplug_board *board, size_t n, const char *inputs,
                         struct qplug_error *error)
{
	const uint64_t samples = board->tensors[n].file.samples;
	struct qplug_error problem;

	qp_refuse(&problem,
	          "it holds %s of that size, but the inputs have %s; give the inputs that the "
	          "board ran%s",
	          qp_say_count(samples, "sample").text, inputs,
	          samples > board->samples ? ", and check the file's type and index" : "");
	qp_board_fail(board, n, &problem, error);
}

static void visit(void *context, size_t n, void *data)
{
	struct qplug_board *board = context;
	const struct qp_dump_file *file = &board->tensors[n].file;
	struct qp_tensor_outcome *outcome = &board->tensors[n].outcomes[board->running];
	const bool only_last = qp_holds_last_sample(board, file);
	struct qplug_error problem;

	if (!file->path || board->failure.status)
		return;
	if (only_last)
		*outcome = (struct qp_tensor_outcome){ 0 };
	if (!only_last && board->samples >= file->samples)
		refuse_count(board, n, "more", &board->failure);
	else if (qp_dump_file_read(file, only_last ? 0 : board->samples, board->values, &problem))
		compare(file, data, board->values, board->samples, outcome);
	else
		qp_board_fail(board, n, &problem, &board->failure);
}

enum qplug_status qplug_board_add(struct qplug_board *board, const struct qplug_batch *batch,
                                  struct qplug_error *error)
{
	for (size_t i = 0; !board->failure.status && i < batch->count; i++, board->samples++) {
		const bool fresh = !board->carries_state ||
		                   qp_starts_stream(&board->place, &batch->samples[i]);

		for (board->running = QP_OWN; (int)board->running < board->arithmetic_count;
		     board->running++) {
			qp_run_load(&board->runs[board->running], batch->inputs[0], i);
			qp_run_trace(&board->runs[board->running], fresh, visit, board,
			             &board->failure);
		}
	}
	return board->failure.status ? qp_pass_on(&board->failure, NULL, error) : QPLUG_OK;
}

enum qplug_status qp_board_check_samples(const struct qplug_board *board, struct qplug_error *error)
{
	struct qplug_error failure = board->failure;

	if (!board->samples)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "there are no samples to compare");
	for (size_t n = 0; !failure.status && n < board->nodes->count; n++)
		if (board->tensors[n].file.samples > board->samples)
			refuse_count(board, n, qp_say("%" PRIu64, board->samples).text, &failure);
	return failure.status ? qp_pass_on(&failure, NULL, error) : QPLUG_OK;
}

/* State carries a late operator's fault to the early ones of later samples. */
size_t qp_first_difference(const struct qplug_board *board, enum qp_arithmetic arithmetic)
{
	size_t first = QP_NO_NODE;
	uint64_t earliest = UINT64_MAX;

	for (size_t n = 0; n < board->nodes->count; n++) {
		const struct qp_tensor_outcome *outcome = &board->tensors[n].outcomes[arithmetic];
		const uint64_t when = board->carries_state ? outcome->first.sample : 0;

		if (outcome->differing && when < earliest) {
			first = n;
			earliest = when;
		}
	}
	return first;
}

bool qplug_board_differs(const struct qplug_board *board)
{
	return qp_first_difference(board, QP_OWN) != QP_NO_NODE;
}
