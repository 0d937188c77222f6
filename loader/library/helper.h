/*
 * Work that runs a file's code is done by the qplug-trial program, so that an accident cannot harm
 * the host:
 *
 *   qplug-trial try|describe NAME THREADS [ISA]
 *
 * It reads the file from standard input, and writes a struct qp_helper_report and then its payload
 * to QP_REPORT_FD. Only a whole report counts: any exit status could have come from the plugin.
 */
#ifndef QP_LOADER_LIBRARY_HELPER_H
#define QP_LOADER_LIBRARY_HELPER_H

#include <qplug/qplug.h>

#include <internal/arena.h>

#define QP_REPORT_FD 3
/* Changes with the layout of a report or a payload. */
#define QP_REPORT_MARK UINT64_C(0x71706c7567520001)
#define QP_MAX_PAYLOAD_BYTES (64 << 20)

struct qp_helper_report {
	uint64_t mark;
	uint64_t payload_bytes;
	struct qplug_error outcome;
};

/* The payload is allocated from the arena. */
enum qplug_status qp_helper_run(const char *task, const struct qplug_file *file,
                                const struct qplug_options *options, struct qp_arena *arena,
                                struct qplug_buffer *payload, struct qplug_error *error);

#endif
