#include "plugin/pack/fused/print.h"

/* Every field is an int32_t, or an array or struct of them. Those that are zero are left out. */
#define FIELD(name) print_field(file, #name, &p->name, sizeof(p->name))

static void print_field(FILE *file, const char *name, const void *field, size_t bytes)
{
	const int32_t *values = field;
	size_t count = bytes / sizeof(*values);

	while (count && !values[count - 1])
		count--;
	if (!count)
		return;
	fprintf(file, "\t\t.%s = %s", name, bytes > sizeof(*values) ? "{ " : "");
	for (size_t i = 0; i < count; i++)
		fprintf(file, "%s%d", i ? ", " : "", values[i]);
	fputs(bytes > sizeof(*values) ? " },\n" : ",\n", file);
}

static void print_conv(FILE *file, const struct qp_task *task)
{
	const struct qp_tuned_conv *p = &task->conv;

	FIELD(images), FIELD(rows), FIELD(columns), FIELD(groups);
	FIELD(tap_rows), FIELD(tap_columns), FIELD(depth), FIELD(split), FIELD(chains);
	FIELD(pixel_words), FIELD(pixel_step), FIELD(last_bytes), FIELD(packed_pixels);
	FIELD(full), FIELD(rest), FIELD(band_rows), FIELD(share_panels), FIELD(out);
}

static void print_depthwise(FILE *file, const struct qp_task *task)
{
	const struct qp_tuned_depthwise *p = &task->depthwise;

	FIELD(images), FIELD(rows), FIELD(columns), FIELD(tap_rows), FIELD(tap_columns);
	FIELD(tile_rows), FIELD(span_pixels), FIELD(stride), FIELD(run_bytes), FIELD(gathers),
		FIELD(out);
}

static void print_map(FILE *file, const struct qp_task *task)
{
	const struct qp_tuned_map *p = &task->map;

	FIELD(operation), FIELD(counts), FIELD(out_steps), FIELD(run);
	FIELD(a.steps), FIELD(a.repeats), FIELD(a.flip), FIELD(a.zero), FIELD(a.rescale);
	FIELD(b.steps), FIELD(b.repeats), FIELD(b.flip), FIELD(b.zero), FIELD(b.rescale);
	FIELD(offset), FIELD(shift), FIELD(scale_bits), FIELD(out);
}

static void print_pool(FILE *file, const struct qp_task *task)
{
	const struct qp_tuned_pool *p = &task->pool;

	FIELD(operation), FIELD(images), FIELD(rows), FIELD(columns);
	FIELD(in), FIELD(y), FIELD(x), FIELD(in_flip), FIELD(out);
}

static void print_resize(FILE *file, const struct qp_task *task)
{
	const struct qp_tuned_resize *p = &task->resize;

	FIELD(images), FIELD(rows), FIELD(columns), FIELD(channels), FIELD(mixes), FIELD(in_flip),
		FIELD(out);
}

static void print_border(FILE *file, const struct qp_task *task)
{
	const struct qp_tuned_border *p = &task->border;

	FIELD(origin), FIELD(before), FIELD(rows), FIELD(row_bytes), FIELD(gap), FIELD(after),
		FIELD(value);
}

static void print_call(FILE *file, const char *name, void (*print)(FILE *, const struct qp_task *),
                       const struct qp_task *task)
{
	fprintf(file, "\tstatic const struct qp_tuned_%s %s = {\n", name, name);
	print(file, task);
	fprintf(file, "\t};\n\tqp_tuned_%s(&%s, &at);\n", name, name);
}

void qp_task_print(FILE *file, const struct qp_task *task)
{
	if (task->border.rows)
		print_call(file, "border", print_border, task);
	if (task->family == QP_FAMILY_CONV)
		print_call(file, "conv", print_conv, task);
	else if (task->family == QP_FAMILY_DEPTHWISE)
		print_call(file, "depthwise", print_depthwise, task);
	else if (task->family == QP_FAMILY_MAP)
		print_call(file, "map", print_map, task);
	else if (task->family == QP_FAMILY_POOL)
		print_call(file, "pool", print_pool, task);
	else
		print_call(file, "resize", print_resize, task);
}
