/* Libraries that few runs need are loaded at their first use, so that the command starts fast. */
#ifndef QP_MEDIA_LATE_LIBRARY_H
#define QP_MEDIA_LATE_LIBRARY_H

#include "loader/media/problem.h"

#include <dlfcn.h>
#include <string.h>

/* One list of a library's functions gives both the struct and the names, in the same order. */
#define QP_POINTER_TO(name) __typeof__(name) *name; /* NOLINT(*-parentheses): a declaration */
#define QP_NAME_OF(name) #name,

/* `functions` is a struct of one pointer for each name. `instead` is advice for a failure. */
static inline bool qp_load_library(const char *library, const char *const *names, void *functions,
                                   const char *instead, struct qplug_error *problem)
{
	void *handle = dlopen(library, RTLD_LAZY | RTLD_NODELETE), *found = handle;

	for (; found && *names; names++) {
		found = dlsym(handle, *names);
		functions = mempcpy(functions, (const void *)&found, sizeof found);
	}
	if (!found)
		qp_error_set(problem, QPLUG_ERROR_UNSUPPORTED, NULL,
		             "this format needs %s (%s); install it, or %s", library, dlerror(),
		             instead);
	if (handle)
		dlclose(handle);
	return found;
}

#endif
