#include "plugin/pack/program/step_files.h"

/* gcc takes up to 6 MB for each, and a fifth of a second to start a file. */
#define FUNCTIONS_PER_FILE 48

FILE *qp_step_files_add(struct qp_step_files *files, struct qp_program *program)
{
	const size_t number = files->count++;
	FILE *file = number % FUNCTIONS_PER_FILE ? files->files[number - 1] : NULL;

	if (!file) {
		file = qp_program_add_source(program, "steps_%s_%zu.c", files->name,
		                             number / FUNCTIONS_PER_FILE);
		if (files->macro)
			fprintf(file, "#define %s\n", files->macro);
		for (int i = 0; i < 2; i++)
			fprintf(file, "#include \"plugin/kernels/%s.h\"\n", files->headers[i]);
	}
	files->files = qp_grow(&program->memory, files->files, number, sizeof(FILE *));
	return files->files[number] = file;
}
