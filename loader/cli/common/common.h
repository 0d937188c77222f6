/* What every subcommand shares: options, messages, users' text, output files and signals. */
#ifndef QP_CLI_COMMON_COMMON_H
#define QP_CLI_COMMON_COMMON_H

#include "loader/media/suffix.h"

#include <argp.h>
#include <jansson.h>
#include <qplug/data.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>

#define QP_PRINTF(text, first) __attribute__((format(printf, text, first)))

/* Exit statuses besides EXIT_SUCCESS and EXIT_FAILURE. */
enum {
	QP_EXIT_USAGE = 2,
	QP_EXIT_GATE = 3,
};

/* Options (options.c). Bad usage prints one line and exits with QP_EXIT_USAGE. */

/* The `doc` of a struct argp: what the subcommand does and, after the options, an example. */
#define QP_HELP(summary, example) summary "\vExample:\n  " example

void qp_parse_arguments(const struct argp *argp, int argc, char **argv, void *options);
_Noreturn void qp_usage_error(const struct argp_state *state, const char *format, ...)
	QP_PRINTF(2, 3);
/* A whole number, decimal or 0x hexadecimal. `option` is its name in messages: "--threads". */
uint64_t qp_parse_number(const struct argp_state *state, const char *option, const char *text,
                         uint64_t min, uint64_t max);
double qp_parse_real(const struct argp_state *state, const char *option, const char *text,
                     double min, double max);
/* Anything but blanks. */
const char *qp_parse_text(const struct argp_state *state, const char *option, const char *text);
/* Takes any count, and gives at most QPLUG_MAX_THREADS. */
unsigned qp_parse_threads(const struct argp_state *state, const char *text);
/* How many processors this process may use. */
unsigned qp_processor_count(void);

/* Memory (memory.c). The command exits when there is none. */

/* Passes on what an allocating call returned; for NULL, says so and exits. */
void *qp_allocated(void *memory) __attribute__((returns_nonnull));
/* Like asprintf(), but never fails. The caller frees the result. */
char *qp_text(const char *format, ...) QP_PRINTF(1, 2);
char *qp_vtext(const char *format, va_list arguments) QP_PRINTF(1, 0);

/* Messages (messages.c): one line on standard error, made safe for a terminal. Any thread. */

/* Returns EXIT_FAILURE, which is also what the functions below return once they have called it. */
int qp_fail(const char *format, ...) QP_PRINTF(1, 2);
void qp_note(const char *format, ...) QP_PRINTF(1, 2);
/* Prints nothing, but fills `error` as the library would. Returns `status`. */
enum qplug_status qp_error(struct qplug_error *error, enum qplug_status status, const char *format,
                           ...) QP_PRINTF(3, 4);
/* qp_note(), as a log for the library. */
extern const struct qplug_log qp_notes;
/* Keeps a count on the last line of a terminal, once a run has lasted a second. Cheap to call. */
void qp_progress(uint64_t samples);
/* Erases that line. Messages and the exit do so themselves; call it before printing results. */
void qp_progress_clear(void);
/* Returns 0, or says once why results were lost. The exit does the same, so that is checked too. */
int qp_flush_results(void);

/* Users' text (text.c): any bytes. Those that are not UTF-8 are shown as \xNN. */

/* Control characters are shown as \xNN too. The caller frees the result. */
char *qp_printable(const char *text);
void qp_print_text(FILE *stream, const char *text);
/* A new JSON string. */
json_t *qp_json_text(const char *text);
/* Prints `value` as one line of results, and releases it. */
void qp_print_json(json_t *value);

/*
 * Output files (output_file.c) appear whole or not at all: they are written under a temporary name
 * that an exit or a signal removes. A device or a named pipe is written directly. Main thread only.
 */
struct qp_output_file;

/* No output opened after this call replaces the file at `path`, under any of its names. */
void qp_protect_input(const char *path);
/* Whether an open output would replace this file: for inputs that are found later. */
bool qp_output_replaces(void *context, uint64_t device, uint64_t inode);
/* Returns NULL after saying why. Open early, so that a bad path fails before the work is done. */
struct qp_output_file *qp_output_open(const char *path);
/* Writes need no checks: the commit reports any that failed. */
FILE *qp_output_stream(const struct qp_output_file *output);
/* Whether what is written arrives at once, and so cannot be discarded. */
bool qp_output_is_direct(const struct qp_output_file *output);
/* Puts the file in place and frees `output`. Returns 0 on success. */
int qp_output_commit(struct qp_output_file *output);
/* Leaves whatever was at the path, and frees `output`, which may be NULL. */
void qp_output_discard(struct qp_output_file *output);
/* A folder for outputs, unless it is there. Returns 0 on success. */
int qp_output_folder(const char *path, bool *created);
/* Removes the temporary files. Safe in a signal handler. */
void qp_remove_unfinished_outputs(void);

/* Signals (signals.c). */

/* From here on, a fatal signal removes unfinished outputs first. main() calls it. */
void qp_catch_signals(void);
/*
 * From here on, the first SIGINT, SIGTERM or SIGHUP only stops the source, so a report can follow.
 * Give NULL before it closes.
 */
void qp_stop_on_signal(struct qplug_source *source);

#endif
