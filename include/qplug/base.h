/* What every other header of the loader needs: statuses, errors and buffers. */
#ifndef QPLUG_BASE_H
#define QPLUG_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* These enclose each header's declarations. */
#ifdef __cplusplus
#define QPLUG_BEGIN                                                                                \
	extern "C" {                                                                               \
	_Pragma("GCC visibility push(default)")
#define QPLUG_END                                                                                  \
	_Pragma("GCC visibility pop")                                                              \
	}
#else
#define QPLUG_BEGIN _Pragma("GCC visibility push(default)")
#define QPLUG_END _Pragma("GCC visibility pop")
#endif

QPLUG_BEGIN

enum qplug_status {
	QPLUG_OK,
	QPLUG_ERROR_SYSTEM,       /* the system refused: no such file, no memory */
	QPLUG_ERROR_ARGUMENT,     /* the call is wrong: a short buffer, an unknown name */
	QPLUG_ERROR_DAMAGED,      /* the file is not what it should be */
	QPLUG_ERROR_UNSUPPORTED,  /* the file may be sound, but cannot run here */
	QPLUG_ERROR_FAILED,       /* the plugin's code failed, crashed, hung or answered wrongly */
	QPLUG_ERROR_INCOMPATIBLE, /* the plugin does not fit the slot's callers */
};

/* Filled only on failure; may be NULL. One line, which can quote any bytes from names and paths. */
struct qplug_error {
	enum qplug_status status;
	char message[1020];
};

struct qplug_buffer {
	void *data;
	size_t bytes;
};

const char *qplug_version(void);

QPLUG_END

#endif
