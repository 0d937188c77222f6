/* Which of B's outputs answers to which of A's, and the one definition of their agreeing. */
#ifndef QP_LOADER_ANSWER_PAIRING_H
#define QP_LOADER_ANSWER_PAIRING_H

#include "loader/answer/kind.h"

struct qp_pairing {
	/* Set these four before opening, and zero the rest. */
	const struct qplug_model_info *models[2];
	struct qplug_threshold threshold;
	bool no_synonyms; /* between A's labels and B's */
	bool clips;       /* Opening clears it unless both models have a wake word. */

	size_t count;
	struct qp_output_pair *list; /* In A's order, with room for one more. */
	size_t main;                 /* the first of the most prominent */
};

/* Close it whatever the result. Only closing may outlast the models. */
enum qplug_status qp_pairing_open(struct qp_pairing *pairing, struct qplug_error *error);
void qp_pairing_close(struct qp_pairing *pairing);

/*
 * Where no pair has classes, true classes can still make a classifier of one. If there is such a
 * pair, puts it at list[count] as classes, and gives its number in *original. Else gives `count`.
 */
enum qplug_status qp_pairing_add_classifier(struct qp_pairing *pairing, size_t *original,
                                            struct qplug_error *error);

/* A bit for each pair that does not agree. Two answers agree when there is none. */
uint64_t qp_pairing_compare(const struct qp_pairing *pairing, const struct qplug_pair *sample);

#endif
