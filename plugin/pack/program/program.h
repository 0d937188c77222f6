/*
 * What a form makes of a graph. The frame adds the rest of the plugin: the query, the tables,
 * binding checks, `infer`, the constant data and the manifest.
 */
#ifndef QP_PROGRAM_H
#define QP_PROGRAM_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "plugin/kernels/runtime/step.h"
#include "plugin/pack/program/constants.h"
#include "plugin/pack/support/memory.h"
#include "plugin/pack/support/problems.h"

/* The first line of every file that a form adds. */
#define QP_SOURCE_SIGNATURE "/* Written by qplug pack, which may replace or remove this file. */\n"

struct qp_c_file {
	char *name;
	FILE *stream;
	/* Valid once the stream is flushed. */
	char *text;
	size_t bytes;
	struct qp_c_file *next;
};

struct qp_export {
	char *name;
	/* The lists of push constants that it accepts, back to back. */
	uint32_t *constants;
	int constant_count, list_count;
};

struct qp_program {
	struct qp_constants *constants;
	struct qp_c_file *sources, *last_source;
	struct qp_export *exports;
	int export_count;
	/* Steps after the exported ones, which together run QP_BATCH_SAMPLES samples. */
	int batch_step_count;
	/* The name of the file that holds the constant data, once that is complete. */
	const char *constants_file;
	/* The form sets this, without any slack for alignment. */
	size_t scratch_bytes;
	/* If it sets this, it defines `qp_PATH_reset` for every path, with qp_print_reset(). */
	size_t state_bytes;
	/* The manifest's `steps` or `stages`: the form appends to one. */
	struct qplug_step *steps;
	struct qplug_stage *stages;
	size_t step_count, stage_count;
	/* Lasts as long as the program; the form may allocate from it. */
	struct qp_arena memory;
};

void qp_program_open(struct qp_program *program);
void qp_program_close(struct qp_program *program);

/*
 * Starts a C file, named as by printf, and lends the stream that takes its text. Each file is
 * compiled alone and with the same flags, in the order added.
 * It may include any "plugin/kernels/..." file.
 */
__attribute__((format(printf, 2, 3))) FILE *qp_program_add_source(struct qp_program *program,
                                                                  const char *format, ...);

/*
 * Adds an export, named as by printf, and returns its number N, counted from 0. For every path the
 * form defines `void qp_PATH_step_N(const struct qp_step_io *)`. The fused form's `infer` calls
 * them all in order.
 */
__attribute__((format(printf, 2, 3))) int qp_program_add_export(struct qp_program *program,
                                                                const char *format, ...);

/* Lets an export be called with these push constants. It refuses any that were not allowed. */
void qp_program_allow_constants(struct qp_program *program, int export, const uint32_t *constants,
                                int count);

/* Whether it is within a plugin's limits so far, and would be with that much more constant data. */
bool qp_program_check(const struct qp_program *program, size_t coming_bytes,
                      struct qp_problems *problems);

#endif
