#include "loader/answer/boxes/precision.h"

#include "loader/answer/boxes/detector.h"
#include "loader/base/sort.h"

#include <math.h>
#include <stdlib.h>

enum {
	RESAMPLES = 1000,
	/* As for McNemar's test, fewer could all favour one side by chance. */
	FEWEST_DIFFERING = 6,
	RECALLS = QPLUG_RECALL_STEPS + 1,
};

/* The figures of one resample. */
enum {
	MAP = 0,  /* A's, then B's */
	AP50 = 2, /* likewise */
	GAIN = 4,
	FIGURES = 5,
};

/* A mark, among those of all pictures. */
struct ranked {
	struct qp_mark mark;
	uint32_t picture, order;
};

struct ranking {
	struct ranked *list; /* by class, then truth before A before B, then best first */
	size_t count;
	uint32_t *weights; /* how often each picture counts */
	size_t differing;  /* the pictures that A and B mark differently */
};

/* What is worked out from a journal. */
struct judgement {
	struct qplug_estimate figures[FIGURES];
	struct qplug_precision classes[][2]; /* and last their mean */
};

/* The true box that one object takes. A crowd serves if no other does, and for any number. */
static size_t best_match(const struct qplug_pair *sample, const double *overlaps,
                         const uint16_t *taken, int level)
{
	for (int crowd = 0; crowd < 2; crowd++) {
		double most = level == QP_OVERLAPS - 1 ? 0.95 : level * ((0.95 - 0.5) / 9) + 0.5;
		size_t best = SIZE_MAX;

		for (size_t i = 0; i < sample->object_count; i++) {
			if (overlaps[i] >= most && sample->objects[i].crowd == crowd &&
			    (crowd || !(taken[i] >> level & 1))) {
				most = overlaps[i];
				best = i;
			}
		}
		if (best != SIZE_MAX)
			return best;
	}
	return SIZE_MAX;
}

void qp_mark_objects(const struct qplug_object *objects, size_t count,
                     const struct qplug_pair *sample, struct qp_mark *marks)
{
	uint16_t taken[QPLUG_MAX_TRUE_BOXES] = { 0 };
	double overlaps[QPLUG_MAX_TRUE_BOXES];
	const struct qplug_object *truth = sample->objects;

	for (size_t i = 0; i < count; i++) {
		marks[i] = (struct qp_mark){ (uint32_t)objects[i].index,
			                     .score = (float)objects[i].score };
		bool near = false;

		for (size_t j = 0; j < sample->object_count; j++) {
			overlaps[j] =
				truth[j].index == objects[i].index
					? qp_overlap(&objects[i].box, &truth[j].box, truth[j].crowd)
					: 0;
			near |= overlaps[j] >= 0.5;
		}
		for (int level = 0; near && level < QP_OVERLAPS; level++) {
			const size_t match = best_match(sample, overlaps, taken, level);

			if (match == SIZE_MAX)
				continue;
			taken[match] |= 1U << level;
			if (truth[match].crowd)
				marks[i].ignored |= 1U << level;
			else
				marks[i].hits |= 1U << level;
		}
	}
}

static size_t mark_count(const uint32_t *entry)
{
	return (entry[QP_ENTRY_LENGTH] - QP_FIRST_MARK) / QP_MARK_WORDS;
}

static struct qp_mark mark_in(const uint32_t *entry, size_t index)
{
	struct qp_mark mark;

	memcpy(&mark, entry + QP_FIRST_MARK + index * QP_MARK_WORDS, sizeof mark);
	return mark;
}

bool qp_is_marked_picture(const struct qp_output_pair *pair, const uint32_t *entry)
{
	bool sound = entry[QP_ENTRY_LENGTH] >= QP_FIRST_MARK;

	for (size_t i = 0; sound && i < mark_count(entry); i++) {
		const struct qp_mark mark = mark_in(entry, i);

		sound = mark.class < pair->classes.count && mark.side <= QP_TRUE_SIDE &&
		        !isnan(mark.score);
	}
	return sound;
}

static bool sides_differ(const uint32_t *entry)
{
	size_t counts[QP_TRUE_SIDE + 1] = { 0 };

	for (size_t i = 0; i < mark_count(entry); i++)
		counts[mark_in(entry, i).side]++;

	if (counts[0] != counts[1])
		return true;
	for (size_t i = 0; i < counts[0]; i++) {
		const struct qp_mark a = mark_in(entry, i), b = mark_in(entry, counts[0] + i);

		if (a.class != b.class || a.score != b.score || a.hits != b.hits)
			return true;
	}
	return false;
}

static int by_rank(const void *first, const void *second)
{
	const struct ranked *a = first, *b = second;

	if (a->mark.class != b->mark.class)
		return a->mark.class < b->mark.class ? -1 : 1;
	if (a->mark.side != b->mark.side)
		return (a->mark.side + 1) % 3 - (b->mark.side + 1) % 3;
	if (a->mark.score != b->mark.score)
		return a->mark.score > b->mark.score ? -1 : 1;
	return a->order < b->order ? -1 : 1;
}

static bool rank(struct ranking *ranking, const struct qp_journal *journal)
{
	size_t total = 0;

	for (size_t i = 0; i < journal->count; i++)
		total += mark_count(journal->entries[i]);
	ranking->list = calloc(total + 1, sizeof *ranking->list);
	ranking->weights = calloc(journal->count + 1, sizeof *ranking->weights);
	if (!ranking->list || !ranking->weights)
		return false;
	for (uint32_t picture = 0; picture < journal->count; picture++) {
		const uint32_t *entry = journal->entries[picture];

		ranking->weights[picture] = 1;
		ranking->differing += sides_differ(entry);
		for (size_t i = 0; i < mark_count(entry); i++, ranking->count++)
			ranking->list[ranking->count] = (struct ranked){ mark_in(entry, i), picture,
				                                         (uint32_t)ranking->count };
	}
	qsort(ranking->list, total, sizeof *ranking->list, by_rank);
	return true;
}

/* Whether `next` is still in the run of one class and side. */
static bool is_in_run(const struct ranking *ranking, size_t next, uint32_t class, unsigned side)
{
	return next < ranking->count && ranking->list[next].mark.class == class &&
	       ranking->list[next].mark.side == side;
}

/* Follows one side's boxes of one class, from *next on. */
static struct qplug_precision follow(const struct ranking *ranking, size_t *next, uint32_t class,
                                     unsigned side, double truths)
{
	double best[QP_OVERLAPS][RECALLS] = { { 0 } };
	uint64_t seen = 0, hits[QP_OVERLAPS] = { 0 }, ignored[QP_OVERLAPS] = { 0 };
	int reached[QP_OVERLAPS] = { 0 };
	struct qplug_precision result = { 0 };

	for (; is_in_run(ranking, *next, class, side); ++*next) {
		const struct qp_mark mark = ranking->list[*next].mark;
		const uint32_t weight = ranking->weights[ranking->list[*next].picture];

		seen += weight;
		for (int level = 0; (mark.hits | mark.ignored) >> level && weight; level++) {
			if (!(mark.hits >> level & 1)) {
				ignored[level] += mark.ignored >> level & 1 ? weight : 0;
				continue;
			}
			hits[level] += weight;
			while (reached[level] < QPLUG_RECALL_STEPS &&
			       (reached[level] + 1) * (1.0 / QPLUG_RECALL_STEPS) <=
			               (double)hits[level] / truths)
				reached[level]++;
			best[level][reached[level]] =
				fmax(best[level][reached[level]],
			             (double)hits[level] / (double)(seen - ignored[level]));
		}
	}
	for (int level = QP_OVERLAPS; level-- > 0;) {
		double precision = 0, sum = 0;

		for (int recall = reached[level]; recall >= 0; recall--) {
			sum += precision = fmax(precision, best[level][recall]);
			result.at_recall[recall] = level ? 0 : precision;
		}
		result.ap50 = sum / RECALLS;
		result.ap += result.ap50;
	}
	result.ap /= QP_OVERLAPS;
	return result;
}

/* It divides, since 49 times 1 / 49 would leave a perfect score short of 1. */
static void add_share(struct qplug_precision *sum, const struct qplug_precision *part, double parts)
{
	sum->ap += part->ap / parts;
	sum->ap50 += part->ap50 / parts;
	for (int i = 0; i < RECALLS; i++)
		sum->at_recall[i] += part->at_recall[i] / parts;
}

/* Fills in each class, and their mean. Those with no true box get NaN, and do not count. */
static void evaluate(const struct ranking *ranking, size_t class_count,
                     struct qplug_precision (*classes)[2])
{
	struct qplug_precision sums[2] = { { 0 } };
	size_t next = 0, counted = 0;

	for (uint32_t class = 0; class < class_count; class ++) {
		double truths = 0;

		for (; is_in_run(ranking, next, class, QP_TRUE_SIDE); next++)
			truths += ranking->weights[ranking->list[next].picture];
		counted += truths > 0;
		for (unsigned side = 0; side < 2; side++) {
			classes[class][side] = follow(ranking, &next, class, side, fmax(truths, 1));
			if (truths > 0)
				add_share(&sums[side], &classes[class][side], 1);
			else
				classes[class][side].ap = classes[class][side].ap50 = NAN;
		}
	}
	for (int side = 0; side < 2; side++) {
		classes[class_count][side] = (struct qplug_precision){ 0 };
		add_share(&classes[class_count][side], &sums[side],
		          counted ? (double)counted : NAN);
	}
}

static double figure(const struct qplug_precision mean[2], int which)
{
	if (which == GAIN)
		return mean[1].ap - mean[0].ap;
	return which < AP50 ? mean[which - MAP].ap : mean[which - AP50].ap50;
}

/*
 * Plain percentiles are too narrow for few pictures. These are as far out as Student's t would
 * be, which a series in 1 / (n - 1) gives closely enough.
 */
static struct qplug_estimate interval(double value, double *draws, size_t count, size_t pictures)
{
	if (pictures < 2 || !count)
		return (struct qplug_estimate){ value, NAN, NAN };

	const double freedom = (double)pictures - 1;
	const double t = 1.96 + 2.373 / freedom + 3.2 / (freedom * freedom);
	const size_t outside = (size_t)((double)count * erfc(t * sqrt((1 + 1 / freedom) / 2)) / 2);

	qp_sort_doubles(draws, count);
	return (struct qplug_estimate){ value, fmin(value, draws[outside]),
		                        fmax(value, draws[count - 1 - outside]) };
}

/* Draws pictures with replacement, the same for A and B, and the same on every run. */
static void resample(struct ranking *ranking, size_t pictures, unsigned short seed[3])
{
	memset(ranking->weights, 0, pictures * sizeof *ranking->weights);
	for (size_t i = 0; i < pictures; i++)
		ranking->weights[(size_t)(erand48(seed) * (double)pictures)]++;
}

static void *work_out(const struct qp_journal *journal, const void *context)
{
	const size_t class_count = ((const struct qp_output_pair *)context)->classes.count;
	const size_t class_bytes = (class_count + 1) * sizeof(struct qplug_precision[2]);
	struct judgement *result = malloc(sizeof *result + class_bytes);
	struct qplug_precision(*drawn)[2] = malloc(class_bytes);
	double(*draws)[RESAMPLES] = calloc(FIGURES, sizeof *draws);
	unsigned short seed[3] = { 1, 2, 3 };
	struct ranking ranking = { 0 };
	size_t count = 0;

	if (!result || !drawn || !draws || !rank(&ranking, journal)) {
		free(result);
		result = NULL;
		goto done;
	}
	evaluate(&ranking, class_count, result->classes);
	for (int i = 0; i < RESAMPLES; i++) {
		resample(&ranking, journal->count, seed);
		evaluate(&ranking, class_count, drawn);
		for (int which = 0; which < FIGURES; which++)
			draws[which][count] = figure(drawn[class_count], which);
		count += !isnan(draws[GAIN][count]);
	}
	for (int which = 0; which < FIGURES; which++)
		result->figures[which] =
			interval(figure(result->classes[class_count], which), draws[which], count,
		                 which == GAIN && ranking.differing > 1 ? ranking.differing
		                                                        : journal->count);
	if (ranking.differing < FEWEST_DIFFERING && !isnan(result->figures[GAIN].low)) {
		result->figures[GAIN].low = fmin(result->figures[GAIN].low, 0);
		result->figures[GAIN].high = fmax(result->figures[GAIN].high, 0);
	}
done:
	free(ranking.list);
	free(ranking.weights);
	free(draws);
	free(drawn);
	return result;
}

void qp_precision_judge(const struct qp_output_pair *pair, const uint64_t *counts,
                        struct qplug_tally_summary *summary)
{
	const struct judgement *judgement = qp_journal_digest(pair->journal, work_out, pair);

	(void)counts;
	summary->p_value = NAN;
	if (!judgement)
		return;
	for (int side = 0; side < 2; side++) {
		summary->map[side] = judgement->figures[MAP + side];
		summary->ap50[side] = judgement->figures[AP50 + side];
		summary->at_chance[side] = summary->ap50[side].value < 0.01;
	}
	summary->accuracy_difference = judgement->figures[GAIN];
	if (summary->accuracy_difference.low > 0)
		summary->verdict = QPLUG_VERDICT_B;
	else if (summary->accuracy_difference.high < 0)
		summary->verdict = QPLUG_VERDICT_A;
}

bool qp_precision_of_class(const struct qp_output_pair *pair, size_t class,
                           struct qplug_precision result[2])
{
	const struct judgement *judgement = qp_journal_digest(pair->journal, work_out, pair);

	if (judgement)
		memcpy(result, judgement->classes[class], sizeof *judgement->classes);
	return judgement;
}
