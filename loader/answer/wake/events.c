/* Events: the moments at which a wake word fires. A sample is a whole clip's scores. */
#include "loader/answer/accuracy.h"
#include "loader/answer/matches.h"
#include "loader/answer/scores.h"
#include "loader/base/binomial.h"
#include "loader/base/error.h"

#define FRAME_MS 30
#define SAME_EVENT_SECONDS 1.0
#define HOUR_MS 3.6e6
#define LEANING 0.3 /* a p-value that three differences reach, if all are on one side */

enum {
	NO_WORD = 0,
	WORD = 1,
	CLASSES = 2,
	CUTOFFS = 21,
};

/*
 * Positions in the counts. Before them are a classifier's four cells,
 * for clips of the word. After its rows come A's and B's misses and false accepts at each cutoff.
 */
enum {
	EVENTS = QP_BOTH_RIGHT + 1,
	FALSE_EVENTS = EVENTS + QP_MATCH_COUNTS,
	WORDLESS_MS = FALSE_EVENTS + QP_MATCH_COUNTS,
};

/* One side, on its way through a clip. */
struct cursor {
	const struct qplug_model_info *info;
	const struct qplug_buffer *scores;
	size_t next;
	struct qplug_listener listener;
	double peak;
};

struct hearing {
	struct qp_matches events;
	double peaks[2];
};

static double cutoff_at(size_t index)
{
	return index < CUTOFFS - 2 ? (double)(index + 1) / 20
	                           : 0.97 + 0.02 * (double)(index - (CUTOFFS - 2));
}

static size_t curve_at(size_t index)
{
	return qp_class_row(CLASSES) + 4 * index;
}

static struct cursor start(const struct qp_output_pair *pair, const struct qplug_pair *sample,
                           int side, struct qplug_threshold threshold)
{
	return (struct cursor){ pair->models[side], sample->outputs[side],
		                .listener.threshold = threshold };
}

/* Where that many samples end. */
static uint64_t length_ms(const struct qplug_model_info *info, size_t samples)
{
	return FRAME_MS + (samples * (info->inputs->elements / QPLUG_SOUND_CHANNELS) - 1) *
	                          info->sound->step_ms;
}

/* In seconds, or infinity at the clip's end. */
static double next_event(struct cursor *cursor)
{
	const size_t bytes = cursor->info->outputs->bytes;

	while ((cursor->next + 1) * bytes <= cursor->scores->bytes) {
		const struct qplug_buffer score = {
			(char *)cursor->scores->data + cursor->next++ * bytes, bytes
		};
		const bool fired = qplug_listen(&cursor->listener, cursor->info, &score);

		cursor->peak = fmax(cursor->peak, cursor->listener.score);
		if (fired)
			return (double)length_ms(cursor->info, cursor->next) / 1000;
	}
	return INFINITY;
}

/* Pairs up the events, and lists the first of one side's if there is room for them. */
static struct hearing hear(const struct qp_output_pair *pair, const struct qplug_pair *sample,
                           int listed, struct qplug_object *objects)
{
	struct cursor cursors[2] = { start(pair, sample, 0, pair->asked),
		                     start(pair, sample, 1, pair->asked) };
	double times[2] = { next_event(&cursors[0]), next_event(&cursors[1]) };
	struct hearing hearing = { 0 };

	while (isfinite(fmin(times[0], times[1]))) {
		const bool alone = fabs(times[0] - times[1]) > SAME_EVENT_SECONDS;
		const int first = times[1] < times[0];

		for (int side = alone ? first : 0; side <= (alone ? first : 1); side++) {
			if (objects && side == listed &&
			    hearing.events.found[side] < QPLUG_MAX_BOXES)
				objects[hearing.events.found[side]] = (struct qplug_object){
					WORD, .score = cursors[side].listener.score,
					.time = times[side], .alone = alone,
					.wrong = sample->labelled && sample->truth == NO_WORD
				};
			hearing.events.found[side]++;
			hearing.events.alone[side] += alone;
			times[side] = next_event(&cursors[side]);
		}
	}
	hearing.peaks[0] = cursors[0].peak;
	hearing.peaks[1] = cursors[1].peak;
	return hearing;
}

static enum qplug_status match(struct qp_output_pair *pair, struct qplug_error *error)
{
	const char *const words[2] = { pair->models[0]->sound->wake_word,
		                       pair->models[1]->sound->wake_word };
	const struct qplug_tensor a = { .label_count = CLASSES,
		                        .labels = (const char *[]){ "other", words[0] } };
	const struct qplug_tensor b = { .label_count = CLASSES,
		                        .labels = (const char *[]){ "other", words[1] } };

	pair->threshold = qp_threshold_or(pair->asked, NAN);
	pair->count_length = curve_at(CUTOFFS);
	pair->classes.own_counts[0] = pair->classes.own_counts[1] = CLASSES;

	const enum qplug_status status = qp_classes_match(
		&pair->classes, (const struct qplug_tensor *[]){ &a, &b }, "words", error);

	if (!status && pair->classes.count != CLASSES)
		return QP_FAIL(error, QPLUG_ERROR_INCOMPATIBLE, NULL,
		               "A listens for '%s' and B for '%s'; pack them with the same word",
		               words[0], words[1]);
	return status;
}

static bool agree(const struct qp_output_pair *pair, const struct qplug_pair *sample)
{
	return qp_all_match(hear(pair, sample, 0, NULL).events);
}

static double difference(const struct qp_output_pair *pair, const struct qplug_pair *sample)
{
	const struct hearing hearing = hear(pair, sample, 0, NULL);

	return qp_all_match(hearing.events) ? fabs(hearing.peaks[0] - hearing.peaks[1]) : 1;
}

static void count(const struct qp_output_pair *pair, const struct qplug_pair *sample,
                  uint64_t *counts)
{
	qp_matches_count(hear(pair, sample, 0, NULL).events, counts + EVENTS);
}

static void summarize(const uint64_t *counts, struct qplug_tally_output *result)
{
	qp_matches_summarize(counts + EVENTS, result);
}

static size_t list(const struct qp_output_pair *pair, const struct qplug_pair *sample, int side,
                   struct qplug_object *objects)
{
	const uint64_t found = hear(pair, sample, side, objects).events.found[side];

	return found < QPLUG_MAX_BOXES ? found : QPLUG_MAX_BOXES;
}

static void count_curve(const struct qp_output_pair *pair, const struct qplug_pair *sample,
                        int side, uint64_t *counts)
{
	for (size_t i = 0; i < CUTOFFS; i++) {
		struct cursor cursor =
			start(pair, sample, side, (struct qplug_threshold){ true, cutoff_at(i) });

		if (sample->truth == WORD)
			counts[curve_at(i) + side] += !isfinite(next_event(&cursor));
		else
			while (isfinite(next_event(&cursor)))
				counts[curve_at(i) + 2 + side]++;
	}
}

static void score(const struct qp_output_pair *pair, const struct qplug_pair *sample,
                  uint64_t *counts, struct qplug_outcome *outcome)
{
	const struct hearing hearing = hear(pair, sample, 0, NULL);
	const bool spoken = sample->truth == WORD;

	for (int side = 0; side < 2; side++)
		outcome->classes[side] = hearing.events.found[side] ? WORD : NO_WORD;
	if (!sample->labelled)
		return;
	counts[qp_class_row(sample->truth) + QP_CLASS_SAMPLES]++;
	if (spoken) {
		counts[QP_NEITHER_RIGHT + outcome->classes[0] + 2 * outcome->classes[1]]++;
	} else {
		qp_matches_count(hearing.events, counts + FALSE_EVENTS);
		counts[WORDLESS_MS] += length_ms(pair->models[0], sample->outputs[0]->bytes /
		                                                          pair->tensors[0]->bytes);
	}
	for (int side = 0; side < 2; side++) {
		counts[qp_class_row(outcome->classes[side]) + QP_CLASS_CHOSEN + side]++;
		counts[qp_class_row(sample->truth) + QP_CLASS_CORRECT + side] +=
			outcome->classes[side] == sample->truth;
		outcome->mistakes[side] =
			spoken ? !hearing.events.found[side] : (uint32_t)hearing.events.found[side];
		count_curve(pair, sample, side, counts);
	}
}

static uint64_t spoken_clips(const uint64_t *counts)
{
	return counts[qp_class_row(WORD) + QP_CLASS_SAMPLES];
}

static bool is_behind(const struct qplug_tally_summary *summary, int side, double level)
{
	const struct qplug_wake_summary *wake = &summary->wake;

	return (summary->p_value < level && summary->only[side] < summary->only[!side]) ||
	       (wake->false_p_value < level && wake->false_alone[side] > wake->false_alone[!side]);
}

/* Two tests share the chance of a false verdict, unless one of them has nothing to go by. */
static void judge(const struct qp_output_pair *pair, const uint64_t *counts,
                  struct qplug_tally_summary *summary)
{
	const struct qp_matches false_events = qp_matches_counted(counts + FALSE_EVENTS);
	const uint64_t *only = counts + QP_ONLY_A_RIGHT, *false_alone = false_events.alone;
	const double level =
		QP_SIGNIFICANCE / (only[0] + only[1] && false_alone[0] + false_alone[1] ? 2 : 1);
	struct qplug_wake_summary *wake = &summary->wake;

	(void)pair;
	wake->clips = spoken_clips(counts);
	wake->hours = (double)counts[WORDLESS_MS] / HOUR_MS;
	wake->false_p_value = qp_mcnemar(false_alone[0], false_alone[1]);
	summary->p_value = qp_mcnemar(only[0], only[1]);
	if (wake->clips)
		summary->accuracy_difference = qp_paired_difference(only[0], only[1], wake->clips);
	for (int side = 0; side < 2; side++) {
		summary->only[side] = only[side];
		summary->correct[side] = only[side] + counts[QP_BOTH_RIGHT];
		summary->at_chance[side] = wake->clips && !summary->correct[side];
		wake->misses[side] =
			qp_proportion(wake->clips - summary->correct[side], wake->clips);
		wake->false_accepts[side] = qp_rate(false_events.found[side], wake->hours);
		wake->false_alone[side] = false_alone[side];
	}
	for (int side = 0; side < 2; side++)
		wake->worse[side] = is_behind(summary, side, level);

	/*
	 * A deaf model never accepts falsely, and one that always fires never misses. So the winner
	 * of one test must not be losing the other, where there may be too little sound to prove
	 * it.
	 */
	const int winner = wake->worse[0];

	if (wake->worse[!winner] && !is_behind(summary, winner, LEANING) &&
	    summary->correct[winner] && wake->hours > 0)
		summary->verdict = winner ? QPLUG_VERDICT_B : QPLUG_VERDICT_A;
}

bool qp_events_at_cutoff(const uint64_t *counts, size_t index, struct qplug_cutoff *result)
{
	if (index >= CUTOFFS)
		return false;
	result->cutoff = cutoff_at(index);
	for (int side = 0; side < 2; side++) {
		result->misses[side] =
			qp_fraction(counts[curve_at(index) + side], spoken_clips(counts));
		result->false_accepts[side] =
			HOUR_MS *
			qp_fraction(counts[curve_at(index) + 2 + side], counts[WORDLESS_MS]);
	}
	return true;
}

const struct qp_output_kind qp_events_kind = {
	.traits = { "events", "event", "each event has one of the other model's within a second",
	            NAN },
	.precedence = 4,
	.match = match,
	.agree = agree,
	.difference = difference,
	.count = count,
	.summarize = summarize,
	.list = list,
	.check = qp_check_true_class,
	.score = score,
	.judge = judge,
};
