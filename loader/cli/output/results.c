#include "loader/cli/output/results.h"

#include "loader/cli/output/answers.h"
#include "loader/source/buffers.h"

#include <math.h>
#include <stdlib.h>

static void put_time(const struct qplug_sample *sample, bool json)
{
	qp_put(json ? ", \"time\": " : " at ");
	if (!sample->time_text) {
		/* A count of microseconds since 1970 has 16 digits. */
		printf(fabs(sample->time) < 1e9 ? "%.15g" : "%.16g", sample->time);
		return;
	}

	char *text =
		json ? qp_open_json_string(sample->time_text) : qp_printable(sample->time_text);

	qp_put(text);
	qp_put(json ? "\"" : "");
	free(text);
}

static void end_file(struct qp_results *results)
{
	/* The word may lie beyond a fault. */
	if (results->uneventful && results->read->broken == results->broken_before) {
		qp_print_text(stdout, results->place.path);
		qp_put(": no event\n");
	}
	results->uneventful = false;
}

static bool fires(struct qp_results *results, const struct qplug_model_info *info,
                  const struct qplug_sample *sample, const struct qplug_buffer *outputs)
{
	if (qp_is_new_stream(&results->place, sample)) {
		end_file(results);
		results->listener = (struct qplug_listener){ .threshold = results->threshold };
		results->uneventful = !results->json;
		results->broken_before = results->read->broken;
	}
	qp_starts_stream(&results->place, sample);

	const bool fired = qplug_listen(&results->listener, info, outputs);

	results->uneventful &= !fired;
	return fired;
}

static void put_event(const char *word, double score)
{
	qp_put(": ");
	qp_print_text(stdout, word);
	printf(" %.2f\n", score);
}

/* For people, a wake word's model has lines only where it fires. */
static void put_lines(struct qp_results *results, const struct qplug_served *served)
{
	const struct qplug_model_info *info = qplug_model_info(served->model);
	const struct qplug_sample *samples = served->samples;
	struct qplug_buffer outputs[QPLUG_ABI_MAX_BINDINGS];
	const char *word = info->sound ? info->sound->wake_word : NULL;
	char *path = NULL;

	flockfile(stdout);
	for (size_t i = 0; i < served->count; i++) {
		if (i == 0 || samples[i].path != samples[i - 1].path) {
			free(path);
			path = results->json ? qp_open_json_string(samples[i].path)
			                     : qp_printable(samples[i].path);
		}
		qp_select_sample(outputs, served->io.outputs, info->outputs, info->output_count, i);

		const bool event = word && fires(results, info, &samples[i], outputs);

		if (word && !event && !results->json)
			continue;
		if (results->json)
			qp_put("{\"input\": ");
		qp_put(path);
		if (samples[i].numbered) {
			putchar_unlocked('[');
			qp_put_integer((int64_t)samples[i].number);
			putchar_unlocked(']');
		}
		if (results->json)
			putchar_unlocked('"');
		if (samples[i].timed)
			put_time(&samples[i], results->json);
		if (word && results->json)
			qp_put(event ? ", \"event\": true" : ", \"event\": false");
		if (event && !results->json)
			put_event(word, results->listener.score);
		else
			qp_put_answer(results->sides[served->side], &samples[i], outputs);
	}
	funlockfile(stdout);
	free(path);
}

int qp_results_print(struct qp_results *results, const struct qplug_served *served)
{
	struct qp_answer_texts **texts = &results->sides[served->side];

	if (!*texts || results->versions[served->side] != served->version) {
		qp_answer_texts_close(*texts);
		*texts = qp_answer_texts_open(served->model, results->json, results->threshold);
		results->versions[served->side] = served->version;
	}
	put_lines(results, served);
	return qp_flush_results();
}

void qp_results_free(struct qp_results *results)
{
	end_file(results);
	qp_answer_texts_close(results->sides[0]);
	qp_answer_texts_close(results->sides[1]);
}
