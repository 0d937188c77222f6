/* What one sample's outputs say, as the end of a line. Callers hold the lock of standard output. */
#ifndef QP_CLI_OUTPUT_ANSWERS_H
#define QP_CLI_OUTPUT_ANSWERS_H

#include "loader/cli/common/common.h"

/* The pieces of text for one model. */
struct qp_answer_texts;

struct qp_answer_texts *qp_answer_texts_open(const struct qplug_model *model, bool json,
                                             struct qplug_threshold threshold);
/* They may be NULL, and their model may be closed already. */
void qp_answer_texts_close(struct qp_answer_texts *texts);
void qp_put_answer(struct qp_answer_texts *texts, const struct qplug_sample *source,
                   const struct qplug_buffer *outputs);

static inline void qp_put(const char *text)
{
	fputs_unlocked(text, stdout);
}

void qp_put_integer(int64_t value);
/* With its opening quote, and without the closing one. The caller frees it. */
char *qp_open_json_string(const char *text);

#endif
