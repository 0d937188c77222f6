#include "plugin/pack/program.h"

#include <stdarg.h>
#include <stdlib.h>

void qp_program_open(struct qp_program *program)
{
	*program = (struct qp_program){ .constants = qp_constants_open(), .steps = json_array() };
}

void qp_program_close(struct qp_program *program)
{
	for (struct qp_source *source = program->sources; source; source = source->next) {
		fclose(source->stream);
		free(source->text);
	}
	qp_constants_close(program->constants);
	json_decref(program->steps);
	qp_memory_release(&program->memory);
}

FILE *qp_program_add_source(struct qp_program *program, const char *format, ...)
{
	struct qp_source *source = qp_allocate(&program->memory, 1, sizeof(*source));
	va_list arguments;

	va_start(arguments, format);
	source->name = qp_vformat(&program->memory, format, arguments);
	va_end(arguments);
	source->stream = open_memstream(&source->text, &source->bytes);
	if (!source->stream)
		qp_out_of_memory();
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
