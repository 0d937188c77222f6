#include "test/pack/model_builder.h"

#include <internal/sha256.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/pack/ops/lower.h"
#include "plugin/pack/ops/table.h"
#include "plugin/pack/support/files.h"

static const struct {
	int stored;
	size_t bytes;
} types[] = {
	[INT8] = { QP_STORED_INT8, 1 },       [UINT8] = { QP_STORED_UINT8, 1 },
	[INT16] = { QP_STORED_INT16, 2 },     [INT32] = { QP_STORED_INT32, 4 },
	[INT64] = { QP_STORED_INT64, 8 },     [FLOAT32] = { QP_STORED_FLOAT32, 4 },
	[BOOL] = { QP_STORED_BOOL, 1 },       [RESOURCE] = { QP_STORED_RESOURCE, 4 },
	[FLOAT16] = { QP_STORED_FLOAT16, 2 }, [BFLOAT16] = { QP_STORED_BFLOAT16, 2 },
	[INT4] = { QP_STORED_INT4, 1 },
};

/*
 * The file is written front to back. Each field of a table takes a word, of which a reader takes
 * the low bytes. A "slot" is the position of a word that is to point at what is written next.
 */
enum {
	WORD = 4,
	CAPACITY = 16 << 20
};

static void store(struct bytes *out, size_t position, uint32_t word)
{
	memcpy(out->data + position, &word, WORD);
}

static size_t reserve(struct bytes *out, size_t bytes)
{
	size_t position = out->size;

	out->size += (bytes + WORD - 1) / WORD * WORD;
	if (out->size > CAPACITY)
		abort();
	return position;
}

static size_t begin(struct bytes *out, size_t slot, uint32_t first_word, size_t bytes)
{
	size_t position = reserve(out, WORD + bytes);

	store(out, slot, (uint32_t)(position - slot));
	store(out, position, first_word);
	return position + WORD;
}

struct table {
	struct bytes *out;
	size_t vtable, fields;
};

static struct table table(struct bytes *out, size_t slot, size_t fields)
{
	size_t vtable = reserve(out, 4 + 2 * fields);

	store(out, vtable, (uint32_t)(4 + 2 * fields) | (uint32_t)(WORD + WORD * fields) << 16);
	return (struct table){ out, vtable,
		               begin(out, slot, (uint32_t)(out->size - vtable), WORD * fields) };
}

/* Marks the field as present, and returns its slot. */
static size_t field(struct table t, size_t number)
{
	t.out->data[t.vtable + 4 + 2 * number] = (uint8_t)(WORD + WORD * number);
	return t.fields + WORD * number;
}

static void set(struct table t, size_t number, int32_t value)
{
	store(t.out, field(t, number), (uint32_t)value);
}

/* Returns the first slot of a vector of tables. */
static size_t tables(struct table t, size_t number, size_t count)
{
	return begin(t.out, field(t, number), (uint32_t)count, WORD * count);
}

static void text(struct table t, size_t number, const char *string)
{
	size_t length = strlen(string);

	memcpy(t.out->data + begin(t.out, field(t, number), (uint32_t)length, length + 1), string,
	       length + 1);
}

static void encode(uint8_t *out, struct list list, enum test_type type)
{
	for (size_t i = 0; i < list.count; i++) {
		float real = (float)list.at[i];
		int64_t integer = type == FLOAT32 ? 0 : (int64_t)list.at[i];

		memcpy(out + i * types[type].bytes,
		       type == FLOAT32 ? (void *)&real : (void *)&integer, types[type].bytes);
	}
}

static void numbers(struct table t, size_t number, struct list list, enum test_type type)
{
	encode(t.out->data + begin(t.out, field(t, number), (uint32_t)list.count,
	                           list.count * types[type].bytes),
	       list, type);
}

static void write_buffer(struct table buffer, const struct test_tensor *tensor)
{
	size_t bytes = tensor->values.count * types[tensor->type].bytes;

	if (tensor->constant)
		encode(buffer.out->data +
		               begin(buffer.out, field(buffer, 0), (uint32_t)bytes, bytes),
		       tensor->values, tensor->type);
}

static void write_sparsity(struct table t, const struct sparsity *sparse)
{
	enum {
		WORDS = 1,
		BYTES = 3
	};
	const size_t levels = tables(t, 2, sparse->order.count);

	numbers(t, 0, sparse->order, INT32);
	numbers(t, 1, sparse->block_axes, INT32);
	for (size_t i = 0; i < sparse->order.count; i++) {
		const struct table level = table(t.out, levels + WORD * i, 6);

		set(level, 0, i == 1);
		set(level, 1, 2);
		set(level, 2, WORDS);
		numbers(table(t.out, field(level, 3), 1), 0, sparse->starts, INT32);
		set(level, 4, BYTES);
		numbers(table(t.out, field(level, 5), 1), 0, sparse->indices, UINT8);
	}
}

static void write_tensor(struct table t, const struct test_tensor *tensor, size_t index)
{
	const struct list one = LIST(1), zero = LIST(tensor->zero);

	numbers(t, 0, tensor->shape, INT32);
	set(t, 1, types[tensor->type].stored);
	set(t, 2, (int32_t)index + 1);
	text(t, 3, tensor->name ? tensor->name : "t");
	if (tensor->scales.count || tensor->type <= INT16) {
		struct table quantization = table(t.out, field(t, 4), 7);

		numbers(quantization, 2, tensor->scales.count ? tensor->scales : one, FLOAT32);
		numbers(quantization, 3, zero, INT64);
		set(quantization, 6, tensor->quantized_axis);
	}
	set(t, 5, tensor->variable);
	if (tensor->sparse)
		write_sparsity(table(t.out, field(t, 6), 3), tensor->sparse);
	numbers(t, 7, tensor->shape_signature, INT32);
	set(t, 8, true);
}

static void write_code(struct table code, const char *name)
{
	enum {
		CUSTOM = 32
	};
	int builtin = 0;

	while (qp_builtin_name(builtin) && strcmp(qp_builtin_name(builtin), name) != 0)
		builtin++;
	set(code, 3, qp_builtin_name(builtin) ? builtin : CUSTOM);
	text(code, 1, name);
}

/* A FlexBuffer whose root is a map of floats, with every offset and size in a word. */
static void write_map(struct table t, size_t number, const struct named_number *entries)
{
	enum {
		NAME_BYTES = 32,
		FLOAT = 3 << 2 | 2,
		MAP = 9 << 2 | 2
	};
	size_t count = 0;

	while (entries[count].name)
		count++;

	const size_t keys = count * NAME_BYTES + WORD, values = keys + (count + 3) * WORD;
	const size_t root = values + count * WORD + count, bytes = root + WORD + 2;
	struct bytes map = { t.out->data + begin(t.out, field(t, number), (uint32_t)bytes, bytes),
		             bytes };

	for (size_t i = 0; i < count; i++) {
		memcpy(map.data + i * NAME_BYTES, entries[i].name, strlen(entries[i].name) + 1);
		store(&map, keys + i * WORD, (uint32_t)(keys + i * WORD - i * NAME_BYTES));
		memcpy(map.data + values + i * WORD, &entries[i].value, WORD);
		map.data[values + count * WORD + i] = FLOAT;
	}
	store(&map, keys - WORD, (uint32_t)count);
	store(&map, keys + count * WORD, (uint32_t)(count * WORD));
	store(&map, keys + count * WORD + WORD, WORD);
	store(&map, values - WORD, (uint32_t)count);
	store(&map, root, (uint32_t)(root - values));
	map.data[root + WORD] = MAP;
	map.data[root + WORD + 1] = WORD;
}

static void write_operator(struct table t, const struct test_operator *op, size_t index)
{
	const struct qp_operator_kind *kind = qp_find_operator(op->name, false);

	set(t, 0, (int32_t)index);
	numbers(t, 1, op->inputs, INT32);
	numbers(t, 2, op->outputs, INT32);
	if (op->custom_options)
		write_map(t, 5, op->custom_options);
	else if (qp_find_operator(op->name, true))
		encode(t.out->data + begin(t.out, field(t, 5), (uint32_t)(WORD * op->options.count),
		                           WORD * op->options.count),
		       op->options, INT32);
	set(t, 3, kind ? kind->options_type : 0);

	struct table options = table(t.out, field(t, 4), op->options.count + 1 + !!op->variable);
	for (size_t i = 0; i < op->options.count; i++)
		set(options, i, (int32_t)op->options.at[i]);
	if (op->float_option.count)
		encode(t.out->data + field(options, 0), op->float_option, FLOAT32);
	if (op->list_option.count)
		numbers(options, 0, op->list_option, INT32);
	if (op->variable)
		text(options, 1, op->variable);
}

static void write_subgraph(struct table subgraph, const struct test_model *model,
                           const struct test_model *before)
{
	size_t tensors = tables(subgraph, 0, model->tensor_count),
	       operators = tables(subgraph, 3, model->operator_count);

	numbers(subgraph, 1, model->inputs, INT32);
	numbers(subgraph, 2, model->outputs, INT32);
	for (size_t i = 0; i < model->tensor_count; i++)
		write_tensor(table(subgraph.out, tensors + WORD * i, 9), &model->tensors[i],
		             before->tensor_count + i);
	for (size_t i = 0; i < model->operator_count; i++)
		write_operator(table(subgraph.out, operators + WORD * i, 6), &model->operators[i],
		               before->operator_count + i);
}

static void write_signature(struct table signature, const struct test_model *model, size_t subgraph)
{
	struct table entry = table(signature.out, tables(signature, 0, 1), 2);

	text(entry, 0, model->input_name);
	set(entry, 1, (int32_t)model->inputs.at[0]);
	text(signature, 2, subgraph ? "serving_default" : "first");
	set(signature, 4, (int32_t)subgraph);
}

struct bytes build_model(const struct test_model *model, struct qp_arena *memory)
{
	static const uint8_t header[] = { 0, 0, 0, 0, 'T', 'F', 'L', '3' };
	static const struct test_model none;
	static uint8_t space[CAPACITY];
	const struct test_model *second = model->second ? model->second : &none;
	struct bytes out = { memcpy(space, header, sizeof(header)), sizeof(header) };
	struct table root = table(&out, 0, 8);
	size_t code = tables(root, 1, model->operator_count + second->operator_count),
	       buffer = tables(root, 4, model->tensor_count + second->tensor_count + 1),
	       signatures = tables(root, 7, (size_t)!!model->input_name + !!second->input_name),
	       subgraphs = tables(root, 2, model->second ? 2 : 1);
	const char *corpus = getenv("QPLUG_TEST_CORPUS");

	set(root, 0, 3);
	table(&out, buffer, 0);
	for (size_t index = 0; index < (model->second ? 2 : 1); index++) {
		const struct test_model *part = index ? second : model;

		if (part->input_name)
			write_signature(table(&out, signatures + WORD * index, 5), part, index);
		for (size_t i = 0; i < part->operator_count; i++, code += WORD)
			write_code(table(&out, code, 4), part->operators[i].name);
		for (size_t i = 0; i < part->tensor_count; i++)
			write_buffer(table(&out, buffer += WORD, 1), &part->tensors[i]);
		write_subgraph(table(&out, subgraphs + WORD * index, 4), part,
		               index ? model : &none);
	}

	out.data = qp_duplicate(memory, space, out.size);
	memset(space, 0, out.size);
	if (corpus && out.size < 8192)
		qp_write_whole(
			qp_format(memory, "%s/%s", corpus, qp_sha256_of(out.data, out.size).hex),
			out.data, out.size);
	return out;
}

bool save_model(const struct test_model *model, const char *path)
{
	struct qp_arena memory = { 0 };
	const struct bytes bytes = build_model(model, &memory);
	const bool written = qp_write_whole(path, bytes.data, bytes.size);

	qp_arena_free(&memory);
	return written;
}

struct bytes encode_values(const struct test_tensor *tensors, struct list indices,
                           struct qp_arena *memory)
{
	struct bytes out = { 0 };

	for (size_t i = 0; i < indices.count; i++) {
		const struct test_tensor *tensor = &tensors[(int)indices.at[i]];
		size_t size = out.size + tensor->values.count * types[tensor->type].bytes;
		uint8_t *data = qp_allocate(memory, size, 1);

		if (out.size)
			memcpy(data, out.data, out.size);
		encode(data + out.size, tensor->values, tensor->type);
		out = (struct bytes){ data, size };
	}
	return out;
}

const struct qp_graph *lower_model(const struct test_model *model, const char **blockers,
                                   struct qp_arena *memory)
{
	struct bytes file = build_model(model, memory);
	struct qp_graph *graph = qp_allocate(memory, 1, sizeof(*graph));
	struct qp_problems problems = { 0 };
	const struct qp_tflite *stored =
		qp_tflite_read(file.data, file.size, model->packing, memory, &problems);

	graph->memory = *memory;
	bool lowered = stored && qp_lower(stored, graph, &problems);
	*memory = graph->memory;
	*blockers = "";
	for (int i = 0; i < problems.count; i++)
		*blockers = qp_format(memory, "%s%s\n", *blockers, problems.lines[i]);
	qp_problems_release(&problems);
	return lowered ? graph : NULL;
}
