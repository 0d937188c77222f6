/* What every form of truth provides. Each form's own struct starts with a struct qplug_truth. */
#ifndef QP_COMPARE_TRUTH_H
#define QP_COMPARE_TRUTH_H

#include "loader/media/problem.h"

#include <jansson.h>
#include <qplug/comparison.h>

/* The names that match no class, each told once. */
struct qp_misnamings {
	const struct qplug_tally *tally;
	const struct qplug_log *log;
	json_t *names;
	struct qplug_error first; /* told only once there is a second */
};

/* `place` says where the name stands, such as a folder or a line. */
void qp_misnamings_add(struct qp_misnamings *misnamings, const char *place, const char *name);

struct qp_truth_form {
	const char *remedy; /* for misnamings */
	enum qplug_status (*find)(struct qplug_truth *truth, const struct qplug_tally *tally,
	                          const struct qplug_sample *sample, size_t *index,
	                          struct qplug_error *error);
	void (*survey)(struct qplug_truth *truth, const struct qplug_source_options *inputs,
	               struct qp_misnamings *misnamings);
	/* Logs what was left unused, once all samples have been seen. */
	void (*warn)(const struct qplug_truth *truth, const struct qplug_log *log);
	void (*close)(struct qplug_truth *truth);
	/* A form of boxes has this in place of find(). It adds them with qp_truth_add_box(). */
	enum qplug_status (*find_boxes)(struct qplug_truth *truth, const struct qplug_tally *tally,
	                                const struct qplug_sample *sample, struct qplug_pair *pair,
	                                struct qplug_error *error);
};

struct qplug_truth {
	const struct qp_truth_form *form;
	const char *name;             /* NULL for one that the user did not ask for */
	bool misnamed;                /* The last failure was for a name that matches no class. */
	struct qplug_object *objects; /* of the last sample */
};

/* Whether any pair of outputs is compared by that kind's rule. */
bool qp_compares_as(const struct qplug_tally *tally, enum qplug_kind kind);
/* Gives the pair one more true box, of the class with that name. `place` is for messages. */
enum qplug_status qp_truth_add_box(struct qplug_truth *truth, const struct qplug_tally *tally,
                                   const char *place, const char *name, struct qplug_object object,
                                   struct qplug_pair *pair, struct qplug_error *error);
/* `description` is the data set's YAML file, or NULL to look for one. */
enum qplug_status qp_truth_from_yolo(const char *folder, const char *description,
                                     struct qplug_truth **truth, struct qplug_error *error);

#endif
