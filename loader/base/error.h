#ifndef QP_LOADER_BASE_ERROR_H
#define QP_LOADER_BASE_ERROR_H

#include <qplug/base.h>

/* Writes "SUBJECT: ..." into the error, if there is one. The subject may be NULL. */
__attribute__((format(printf, 4, 5), cold)) void qp_error_set(struct qplug_error *error,
                                                              enum qplug_status status,
                                                              const char *subject,
                                                              const char *format, ...);

/* As qp_error_set(), and gives the status: a macro, so that analysers see that it is a failure. */
#define QP_FAIL(error, status, ...) (qp_error_set(error, status, __VA_ARGS__), (status))
#define QP_NO_MEMORY(error, subject) QP_FAIL(error, QPLUG_ERROR_SYSTEM, subject, "out of memory")

#endif
