#ifndef QP_LOADER_ANSWER_AGREE_H
#define QP_LOADER_ANSWER_AGREE_H

#include <qplug/answer.h>

/* Whether two models answered one sample alike. Each has one buffer for each of its outputs. */
bool qp_answers_agree(const struct qplug_model_info *a_info, const struct qplug_buffer *a,
                      const struct qplug_model_info *b_info, const struct qplug_buffer *b);

#endif
