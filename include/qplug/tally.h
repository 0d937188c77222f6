/* Counting how two models compare. */
#ifndef QPLUG_TALLY_H
#define QPLUG_TALLY_H

#include <qplug/answer.h>

QPLUG_BEGIN

/*
 * A tally compares two models, A and B, on the same samples. It holds counts, and grows only with
 * pictures that have true boxes. Tallies of parts merge into exactly the tally of the whole. Calls
 * that change a tally must not overlap any other call on it. Arrays of two hold A, then B.
 *
 * Outputs are paired by name, and each pair is compared by the rule of its kind. Classes are
 * matched by label. They are numbered as in A, and those that only B has follow. Where no output
 * has classes, the first true class makes a classifier of a vector or of one sigmoid.
 */
struct qplug_tally;

#define QPLUG_NO_CLASS SIZE_MAX

#define QPLUG_MAX_TRUE_BOXES 2000 /* in one picture */
#define QPLUG_RECALL_STEPS 100

/* A true box, which needs only the first two members and `crowd`, or one that a model found. */
struct qplug_object {
	size_t index; /* of its class in the tally */
	struct qplug_box box;
	double score;
	double time; /* of a wake word's event, in place of a box: seconds into the clip */
	bool crowd;  /* a true box around many objects, or a found one that lies in such a box */
	bool alone;  /* the other model has no box that pairs with it */
	bool wrong;  /* the sample is labelled, and no true box pairs with it */
};

/* One sample. */
struct qplug_pair {
	const struct qplug_buffer *outputs[2]; /* one for each of that model's outputs */
	uint64_t nanoseconds[2];               /* 0 if not measured */
	bool labelled;
	size_t truth; /* if labelled: its class */
	/* For detectors: the source picture's size and, if labelled, its true boxes. */
	uint32_t width, height;
	const struct qplug_object *objects;
	size_t object_count;
	uint64_t id; /* of equal scores, that in the picture with the lower ID ranks first */
};

struct qplug_outcome {
	bool disagreed;       /* in any pair of outputs */
	size_t classes[2];    /* or QPLUG_NO_CLASS */
	double difference;    /* the largest between corresponding real values */
	uint64_t differing;   /* bit N is set if pair N of the outputs disagreed */
	bool tied[2];         /* another class had the same score */
	uint32_t mistakes[2]; /* against the truth: a wrong class, or boxes wrong and missed */
	uint64_t reserved[1];
};

/* With its 95% interval. Each is NaN if the samples are too few to give it. */
struct qplug_estimate {
	double value;
	double low;
	double high;
};

enum qplug_verdict {
	QPLUG_VERDICT_UNDECIDED,
	QPLUG_VERDICT_A, /* A is more accurate, with p below 0.05 */
	QPLUG_VERDICT_B,
};

/* Two wake word models against the truth. */
struct qplug_wake_summary {
	uint64_t clips;                         /* of the word */
	double hours;                           /* of sound without it */
	struct qplug_estimate misses[2];        /* a share of those clips */
	struct qplug_estimate false_accepts[2]; /* an hour */
	uint64_t false_alone[2];                /* those that the other model did not share */
	double false_p_value;
	bool worse[2]; /* significantly, in misses or in false accepts */
};

struct qplug_tally_summary {
	uint64_t samples;
	uint64_t disagreements;
	uint64_t identical; /* samples whose difference is 0 */
	struct qplug_estimate agreement;
	double largest_difference;

	size_t class_count; /* 0 unless a pair of outputs is compared as classes or boxes */
	uint64_t labelled;
	uint64_t correct[2];
	uint64_t only[2];                  /* samples that only this model got right */
	struct qplug_estimate accuracy[2]; /* Clopper-Pearson, like agreement */
	double chance[2];                  /* the accuracy of answers that ignore the input */
	bool at_chance[2];                 /* the accuracy cannot be told from that */
	double p_value;                    /* McNemar's exact test, two-sided */
	enum qplug_verdict verdict;

	uint64_t timed;
	double p50_ns[2]; /* within 0.3%, or NaN */
	double p99_ns[2];
	struct qplug_estimate latency_ratio; /* the median of B's time over A's, likewise */

	size_t output_count; /* the pairs of outputs that are compared */
	size_t main_output;  /* the pair that is the answer, and that accuracy is about */
	struct qplug_estimate accuracy_difference; /* B's less A's, with a paired interval */
	struct qplug_estimate top5_accuracy[2];    /* NaN for five classes or fewer */
	/* If not 0, this model's answers are evidently that many places after the true classes. */
	int32_t shift[2];
	double shifted_accuracy[2]; /* what it would score with that mended, or NaN */
	/* For detectors, in place of accuracy. `accuracy_difference` is then that of mAP. */
	struct qplug_estimate map[2], ap50[2];
	/* For clips. `correct`, `only` and `p_value` are then about hearing the word. */
	struct qplug_wake_summary wake;
	uint64_t reserved[4];
};

/* A pair of outputs. */
struct qplug_tally_output {
	size_t indices[2]; /* among each model's outputs */
	const char *names[2];
	enum qplug_kind kind; /* whose rule compares them */
	bool from_logits[2];  /* that model's scores are made probabilities first */
	double threshold;     /* NaN if it has no part in the rule */
	uint64_t disagreements;
	uint64_t ties[2];         /* for classes: samples whose best score was shared */
	double rms_error;         /* for values, to five digits; else NaN */
	double cosine_similarity; /* likewise; the mean over samples */
	uint64_t found[2];        /* the boxes that pass, or the events */
	uint64_t alone[2];        /* those of them that the other model lacks */
	double b_threshold;       /* the same as `threshold`, but for detectors of two families */
	bool quantized;           /* whether either output has a scale */
	uint64_t reserved[6];
};

struct qplug_tally_class {
	const char *label; /* or NULL */
	bool known[2];     /* whether the model has this class */
	uint64_t samples;  /* those labelled with it, or its true boxes */
	uint64_t correct[2];
	double precision[2]; /* among labelled samples; NaN if the model never chose it */
	double recall[2];    /* NaN if it has no samples */
	uint64_t reserved[12];
};

/* A detector's average precision, as COCO defines it. NaN where there is no true box. */
struct qplug_precision {
	double ap;   /* the mean over overlaps from 0.5 to 0.95 */
	double ap50; /* at an overlap of 0.5, like the next */
	double at_recall[QPLUG_RECALL_STEPS + 1];
};

/* What two wake word models would do with another cutoff. */
struct qplug_cutoff {
	double cutoff;
	double misses[2], false_accepts[2]; /* as in the summary, or NaN */
};

struct qplug_tally_options {
	struct qplug_threshold threshold; /* for tags, boxes and one sigmoid; or a cutoff */
	/* If both models have a wake word, each sample is a clip, with all its scores. */
	bool clips;
	uint64_t reserved[7];
};

/* Copies what it needs. Refuses models whose outputs cannot be compared, and says why. */
enum qplug_status qplug_tally_open(const struct qplug_model_info *a,
                                   const struct qplug_model_info *b, struct qplug_tally **tally,
                                   struct qplug_error *error);
enum qplug_status qplug_tally_open_with(const struct qplug_model_info *a,
                                        const struct qplug_model_info *b,
                                        const struct qplug_tally_options *options,
                                        struct qplug_tally **tally, struct qplug_error *error);
void qplug_tally_close(struct qplug_tally *tally);

/*
 * The class with that label, WordNet ID or synonym (a part of a label between commas), or else with
 * one of those but for ASCII case, spaces and punctuation, or else with that decimal index. A name
 * that could mean two classes is refused. For one that means none, the error has the nearest
 * labels.
 */
enum qplug_status qplug_tally_find_class(const struct qplug_tally *tally, const char *name,
                                         size_t *index, struct qplug_error *error);
/* The outcome may be NULL. */
enum qplug_status qplug_tally_add(struct qplug_tally *tally, const struct qplug_pair *pair,
                                  struct qplug_outcome *outcome, struct qplug_error *error);
/* Both must be tallies of the same two models, in the same order, with the same threshold. */
enum qplug_status qplug_tally_merge(struct qplug_tally *tally, const struct qplug_tally *other,
                                    struct qplug_error *error);

void qplug_tally_summarize(const struct qplug_tally *tally, struct qplug_tally_summary *summary);
/* False past the last pair. */
bool qplug_tally_output(const struct qplug_tally *tally, size_t index,
                        struct qplug_tally_output *result);
/* False past the last class that a sample could be labelled with. */
bool qplug_tally_class(const struct qplug_tally *tally, size_t index,
                       struct qplug_tally_class *result);
/* Of one class, or the mean for QPLUG_NO_CLASS. False unless there is such a class of boxes. */
bool qplug_tally_precision(const struct qplug_tally *tally, size_t index,
                           struct qplug_precision result[2]);
/* False past the highest, and unless the samples are clips. */
bool qplug_tally_cutoff(const struct qplug_tally *tally, size_t index, struct qplug_cutoff *result);
/* One side's boxes or first events, in a sample that qplug_tally_add() accepts. Gives the count. */
size_t qplug_tally_objects(const struct qplug_tally *tally, const struct qplug_pair *pair,
                           unsigned side, struct qplug_object objects[QPLUG_MAX_BOXES]);
/* The time of side 0 (A) or 1 (B) that this share of the timed samples kept within, or NaN. */
double qplug_tally_latency_ns(const struct qplug_tally *tally, unsigned side, double share);
/* "undecided", "a" or "b". */
const char *qplug_verdict_name(enum qplug_verdict verdict);

/*
 * Writes the tally as JSON, without a NUL, if it fits. Returns its size either way, or 0 if memory
 * ran out. Equal tallies give equal bytes.
 */
size_t qplug_tally_save(const struct qplug_tally *tally, void *bytes, size_t capacity);
enum qplug_status qplug_tally_load(const void *bytes, size_t size, struct qplug_tally **tally,
                                   struct qplug_error *error);

QPLUG_END

#endif
