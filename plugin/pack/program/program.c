#include "plugin/pack/program/program.h"

#include <qplug/abi.h>
#include <stdarg.h>
#include <stdlib.h>

/* Offsets are 32-bit, in push constants and in the anchor note. */
#define MAX_SCRATCH_BYTES ((size_t)INT32_MAX - 2 * QP_ALIGNMENT)
/* Leaves room for the code in the largest file that the loader takes. */
#define MAX_CONSTANT_BYTES ((size_t)960 << 20)
/* One entry of the table is kept for `infer`, and with state one more for `reset`. */
#define MAX_EXPORTS (QPLUG_MAX_TABLE_ENTRIES - 1)

void qp_program_open(struct qp_program *program)
{
	*program = (struct qp_program){ .constants = qp_constants_open() };
}

void qp_program_close(struct qp_program *program)
{
	for (struct qp_c_file *source = program->sources; source; source = source->next) {
		fclose(source->stream);
		free(source->text);
	}
	qp_constants_close(program->constants);
	qp_arena_free(&program->memory);
}

FILE *qp_program_add_source(struct qp_program *program, const char *format, ...)
{
	struct qp_c_file *source = qp_allocate(&program->memory, 1, sizeof(*source));
	va_list arguments;

	va_start(arguments, format);
	source->name = qp_vformat(&program->memory, format, arguments);
	va_end(arguments);
	source->stream = open_memstream(&source->text, &source->bytes);
	if (!source->stream)
		qp_out_of_memory();
	fputs(QP_SOURCE_SIGNATURE, source->stream);
	*(program->last_source ? &program->last_source->next : &program->sources) = source;
	program->last_source = source;
	return source->stream;
}

int qp_program_add_export(struct qp_program *program, const char *format, ...)
{
	va_list arguments;

	program->exports = qp_grow(&program->memory, program->exports, program->export_count,
	                           sizeof(*program->exports));
	va_start(arguments, format);
	program->exports[program->export_count].name =
		qp_vformat(&program->memory, format, arguments);
	va_end(arguments);
	return program->export_count++;
}

void qp_program_allow_constants(struct qp_program *program, int export, const uint32_t *constants,
                                int count)
{
	struct qp_export *entry = &program->exports[export];

	entry->constants = qp_grow(&program->memory, entry->constants, entry->list_count,
	                           count * sizeof(*constants));
	for (int i = 0; i < count; i++)
		entry->constants[entry->list_count * count + i] = constants[i];
	entry->constant_count = count;
	entry->list_count++;
}

bool qp_program_check(const struct qp_program *program, size_t coming_bytes,
                      struct qp_problems *problems)
{
	size_t constant_bytes;

	qp_constants_data(program->constants, &constant_bytes);
	if (program->scratch_bytes > MAX_SCRATCH_BYTES)
		return qp_problem(problems,
		                  "the model needs %zu MiB of scratch; the limit is 2 GiB",
		                  program->scratch_bytes >> 20);
	if (program->state_bytes > MAX_SCRATCH_BYTES)
		return qp_problem(problems, "the model needs %zu MiB of state; the limit is 2 GiB",
		                  program->state_bytes >> 20);
	if (constant_bytes + coming_bytes > MAX_CONSTANT_BYTES)
		return qp_problem(problems,
		                  "the plugin's constants would pass their limit of %zu MiB; "
		                  "choose fewer CPU paths with --isa",
		                  MAX_CONSTANT_BYTES >> 20);
	if (program->export_count + (program->state_bytes != 0) > MAX_EXPORTS)
		return qp_problem(
			problems,
			"the plugin would pass its limit of %d steps or stages; split the model",
			MAX_EXPORTS);
	return true;
}
