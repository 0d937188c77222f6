/* Whether one model can stand in for another, and whether it answered alike. */
#ifndef QP_LOADER_COMPARE_H
#define QP_LOADER_COMPARE_H

#include <qplug/qplug.h>

/* Names the first difference that the slot's callers would suffer from. */
enum qplug_status qp_check_fit(const char *name, const struct qplug_model_info *candidate,
                               const struct qplug_model_info *incumbent,
                               const struct qplug_slot_options *callers, struct qplug_error *error);
bool qp_answers_agree(const struct qplug_answer *a, const struct qplug_answer *b);

#endif
