#include "plugin/pack/fused/print.h"

#include <assert.h>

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

struct kernel {
	const char *name;
	void (*print)(FILE *, const struct qp_task *);
};

static void print_call(FILE *file, const struct kernel *kernel, const struct qp_task *task)
{
	fprintf(file, "\tstatic const struct qp_tuned_%s %s = {\n", kernel->name, kernel->name);
	kernel->print(file, task);
	fprintf(file, "\t};\n\tqp_tuned_%s(&%s, &at);\n", kernel->name, kernel->name);
}

void qp_task_print(FILE *file, const struct qp_task *task)
{
	static const struct kernel border = { "border", print_border };
	static const struct kernel kernels[] = {
		[QP_FAMILY_CONV] = { "conv", print_conv },
		[QP_FAMILY_DEPTHWISE] = { "depthwise", print_depthwise },
		[QP_FAMILY_MAP] = { "map", print_map },
		[QP_FAMILY_POOL] = { "pool", print_pool },
		[QP_FAMILY_RESIZE] = { "resize", print_resize },
	};

	if (task->border.rows)
		print_call(file, &border, task);
	assert(task->family != QP_FAMILY_PLAIN);
	print_call(file, &kernels[task->family], task);
}
