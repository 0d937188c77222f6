#include "plugin/pack/program/print.h"

#include <math.h>
#include <stdbool.h>

/* So many equal bytes are worth a call of their own. */
#define MIN_FILL_BYTES 256

struct field_printer {
	FILE *file;
	struct qp_constants *constants;
	bool printed;
};

static void print_integers(FILE *file, const int32_t *values, size_t count, bool grouped)
{
	fputs(grouped ? "{ " : "", file);
	for (size_t i = 0; i < count; i++)
		fprintf(file, "%s%d", i ? ", " : "", values[i]);
	fputs(grouped ? " }" : "", file);
}

/* A bound may be infinite, and a model's own number even NaN. C has no literal for those. */
static void print_float(FILE *file, float value)
{
	if (isnan(value))
		fputs("__builtin_nanf(\"\")", file);
	else if (isinf(value))
		fputs(value < 0 ? "-__builtin_inff()" : "__builtin_inff()", file);
	else
		fprintf(file, "%af", (double)value);
}

/* How many of its words are left without the zeros at its end. */
static size_t count_words(struct qp_field field)
{
	size_t count = field.bytes / sizeof(int32_t);

	while (count && !((const int32_t *)field.data)[count - 1])
		count--;
	return count;
}

static void print_field(void *context, struct qp_field field)
{
	struct field_printer *printer = context;
	FILE *file = printer->file;

	if (!field.data || (field.kind == QP_FIELD_OF_INTEGERS && !count_words(field)))
		return;
	fprintf(file, "\t\t.%s = ", field.name);
	if (field.kind == QP_FIELD_OF_TABLE)
		fprintf(file, "(const void *)(qp_constants + %zu)",
		        qp_constants_add(printer->constants, field.data, field.bytes));
	else if (field.kind == QP_FIELD_OF_FLOAT)
		print_float(file, *(const float *)field.data);
	else
		print_integers(file, field.data, count_words(field), field.bytes > sizeof(int32_t));
	fputs(",\n", file);
	printer->printed = true;
}

void qp_print_fields(FILE *file, const struct qp_parameter_type *type, const void *parameters,
                     struct qp_constants *constants)
{
	struct field_printer printer = { file, constants, .printed = false };

	fputs("{\n", file);
	type->visit_fields(parameters, print_field, &printer);
	fputs(printer.printed ? "\t}" : "\t0 }", file);
}

void qp_print_parameters(FILE *file, const struct qp_parameter_type *type, const void *parameters,
                         struct qp_constants *constants)
{
	fprintf(file, "&(const struct %s)", type->tag);
	qp_print_fields(file, type, parameters, constants);
}

/* As arguments or, given the type of a pointer, as one array. */
static void print_operands(FILE *file, const char *const *operands, int count, const char *type)
{
	if (type)
		fprintf(file, ", (%s[]){ ", type);
	for (int i = 0; i < count; i++)
		fprintf(file, "%s%s", i || !type ? ", " : "", operands[i]);
	fputs(type ? " }" : "", file);
}

void qp_print_layer(FILE *file, const struct qp_layer *layer, struct qp_constants *constants,
                    const char *const *inputs, const char *const *outputs)
{
	const struct qp_kernel *kernel = qp_layer_kernel(layer);

	fprintf(file, "\t%s(", kernel->name);
	qp_print_parameters(file, kernel->parameters, layer->parameters, constants);
	print_operands(file, inputs, layer->input_count,
	               kernel->input_count == QP_MANY ? "const void *" : NULL);
	print_operands(file, outputs, layer->output_count,
	               kernel->output_count == QP_MANY ? "void *" : NULL);
	fputs(");\n", file);
}

void qp_print_reset(FILE *file, const char *path, const uint8_t *state, size_t bytes,
                    struct qp_constants *constants)
{
	fprintf(file, "\nQP_HIDDEN void qp_%s_reset(const struct qp_step_io *io)\n{\n", path);
	for (size_t done = 0, start = 0, end = 0; start < bytes; start = end) {
		while (end < bytes && state[end] == state[start])
			end++;
		if (end - start < MIN_FILL_BYTES && end < bytes)
			continue;
		if (done < start)
			fprintf(file,
			        "\t__builtin_memcpy(io->state + %zu, qp_constants + %zu, %zu);\n",
			        done, qp_constants_add(constants, state + done, start - done),
			        start - done);
		fprintf(file, "\t__builtin_memset(io->state + %zu, %d, %zu);\n", start,
		        state[start], end - start);
		done = end;
	}
	fputs("}\n", file);
}
