/* What a model's outputs mean. */
#ifndef QPLUG_ANSWER_H
#define QPLUG_ANSWER_H

#include <qplug/picture.h>

QPLUG_BEGIN

#define QPLUG_MAX_BOXES 300 /* that one sample gives */

struct qplug_kind_traits {
	const char *name; /* as in the manifest */
	const char *item; /* what it finds, such as "class"; NULL if it has only values */
	const char *rule; /* what follows "Two answers agree when" */
	double threshold; /* the default, or NaN if it has none for all models */
};

/* NULL for a number that is no kind's. */
const struct qplug_kind_traits *qplug_kind_traits(enum qplug_kind kind);

/* The model's answer: boxes before classes before tags, labelled first, then in order. */
size_t qplug_main_output(const struct qplug_model_info *info);

/* A score passes if it is above the threshold. Zeroed, this means each kind's default. */
struct qplug_threshold {
	bool set;
	double score;
};

struct qplug_score {
	size_t index;
	const char *label; /* or NULL */
	double score;      /* the real value */
};

/* What one output holds. Set the members before `count`, or leave them zero. */
struct qplug_findings {
	struct qplug_score *scores; /* best first, and the lowest index first on a tie */
	size_t capacity;
	struct qplug_threshold threshold;
	struct qplug_box *boxes; /* or NULL; a detector gives one for each score */
	uint32_t width, height;  /* of the source picture; 0 for the model's input */

	size_t count; /* how many were written */
	/* Both count from the best, and may exceed the capacity. */
	size_t passed; /* 0 if there is no threshold */
	size_t tied;   /* the classes that share the best score, if there are several; else 0 */
	uint64_t reserved[6];
};

/*
 * Reads output number `output` as its kind says. `outputs` has one sample of each of the model's.
 * One sigmoid p of classes gives two scores, 1 - p and p, and the second leads if it passes.
 * A detector gives only the boxes that pass.
 */
void qplug_decode(const struct qplug_model_info *info, const struct qplug_buffer *outputs,
                  size_t output, struct qplug_findings *findings);

/* Follows one stream of a wake word model's scores. Start it zeroed, but for any threshold. */
struct qplug_listener {
	struct qplug_threshold threshold; /* in place of the model's cutoff */
	double score;                     /* the mean over the latest window */

	/* The rest is private. */
	uint64_t heard;
	uint32_t pause;
	uint8_t levels[QPLUG_MAX_WAKE_WINDOW];
};

/*
 * Takes the outputs for the stream's next sample, and tells whether the wake word fires there. Give
 * the model that answered: the window and the pause carry across a swap.
 */
bool qplug_listen(struct qplug_listener *listener, const struct qplug_model_info *info,
                  const struct qplug_buffer *outputs);

/* Whether the first output's kind is classes. */
bool qplug_is_classifier(const struct qplug_model_info *info);
/* The best k scores in one sample of the first output, whatever its kind. Returns how many. */
size_t qplug_top(const struct qplug_model_info *info, const void *output, struct qplug_score *top,
                 size_t k);

QPLUG_END

#endif
