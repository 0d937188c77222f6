/* What is wrong with an input. A problem is an error whose message does not yet name the file. */
#ifndef QP_MEDIA_PROBLEM_H
#define QP_MEDIA_PROBLEM_H

#include "loader/base/error.h"

#include <qplug/media.h>

/* Each fills `problem` and returns false. */
bool qp_refuse(struct qplug_error *problem, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
bool qp_cannot_read(struct qplug_error *problem); /* for the reason in errno */
bool qp_lacks_memory(struct qplug_error *problem);

/* Hands a problem to a caller, after the subject if there is one. Returns its status. */
enum qplug_status qp_pass_on(const struct qplug_error *problem, const char *subject,
                             struct qplug_error *error);
/* The log may be NULL. */
void qp_log(const struct qplug_log *log, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
