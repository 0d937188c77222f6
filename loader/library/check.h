/* Everything that can be held against a file before any of its code runs. */
#ifndef QP_LOADER_LIBRARY_CHECK_H
#define QP_LOADER_LIBRARY_CHECK_H

#include <qplug/file.h>

#include "loader/library/manifest/manifest.h"

enum qp_kind {
	QP_ANY_LIBRARY,
	QP_MODEL,
};

/* Fills the zeroed manifest if the file has one. Free it even after a failure. */
enum qplug_status qp_check(const struct qplug_file *file, enum qp_kind kind,
                           struct qp_parsed_manifest *manifest, struct qplug_error *error);
/* Refuses code that needs a sanitizer's runtime which this process lacks. */
enum qplug_status qp_check_sanitizer(const char *name, uint32_t sanitizer,
                                     struct qplug_error *error);

#endif
