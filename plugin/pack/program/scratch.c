/*
 * Largest first, each at the lowest offset that is free for its whole life. A segment tree over
 * the steps keeps the taken addresses as merged spans, so no buffer is compared with every other.
 */
#include "plugin/pack/program/scratch.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/pack/support/memory.h"

struct span {
	size_t begin, end;
};

/* Sorted, and no two touch. */
struct spans {
	struct span *items;
	size_t count, capacity;
};

struct node {
	/* Taken during all of the node's steps, and during any of them. */
	struct spans always, ever;
};

struct tree {
	struct node *nodes;
	struct qp_arena memory;
};

/* A node of the tree and the steps that it stands for. */
struct place {
	size_t node;
	int first, last;
};

static size_t first_ending_at_or_after(const struct spans *spans, size_t address)
{
	size_t low = 0, high = spans->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (spans->items[middle].end < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void add_span(struct qp_arena *memory, struct spans *spans, struct span span)
{
	size_t from = first_ending_at_or_after(spans, span.begin), to = from;

	for (; to < spans->count && spans->items[to].begin <= span.end; to++) {
		if (spans->items[to].begin < span.begin)
			span.begin = spans->items[to].begin;
		if (spans->items[to].end > span.end)
			span.end = spans->items[to].end;
	}
	if (to == from && spans->count == spans->capacity)
		spans->items = qp_grow(memory, spans->items, spans->capacity++, sizeof(span));
	memmove(spans->items + from + 1, spans->items + to, (spans->count - to) * sizeof(span));
	spans->items[from] = span;
	spans->count = spans->count + 1 - (to - from);
}

static size_t align_up(size_t value, size_t alignment)
{
	return (value + alignment - 1) & ~(alignment - 1);
}

static void move_past(const struct spans *spans, struct qp_buffer *buffer)
{
	for (size_t i = first_ending_at_or_after(spans, buffer->offset + 1);
	     i < spans->count && spans->items[i].begin < buffer->offset + buffer->bytes; i++)
		buffer->offset = align_up(spans->items[i].end, buffer->alignment);
}

enum action {
	AVOID,
	TAKE,
};

static void visit(struct tree *tree, struct place at, struct qp_buffer *buffer, enum action action)
{
	if (buffer->last < at.first || buffer->first > at.last)
		return;

	struct node *node = &tree->nodes[at.node];
	bool covers = buffer->first <= at.first && buffer->last >= at.last;
	int middle = at.first + (at.last - at.first) / 2;

	if (action == AVOID) {
		move_past(covers ? &node->ever : &node->always, buffer);
	} else {
		struct span span = { buffer->offset,
			             align_up(buffer->offset + buffer->bytes, buffer->alignment) };

		add_span(&tree->memory, &node->ever, span);
		if (covers)
			add_span(&tree->memory, &node->always, span);
	}
	if (!covers) {
		visit(tree, (struct place){ 2 * at.node, at.first, middle }, buffer, action);
		visit(tree, (struct place){ 2 * at.node + 1, middle + 1, at.last }, buffer, action);
	}
}

static int largest_first(const void *left, const void *right)
{
	const struct qp_buffer *a = *(struct qp_buffer *const *)left;
	const struct qp_buffer *b = *(struct qp_buffer *const *)right;

	if (a->bytes != b->bytes)
		return a->bytes > b->bytes ? -1 : 1;
	if (a->first != b->first)
		return a->first < b->first ? -1 : 1;
	return (a > b) - (a < b);
}

size_t qp_scratch_plan(struct qp_buffer *buffers, size_t count)
{
	struct tree tree = { 0 };
	struct qp_buffer **order = qp_allocate(&tree.memory, count, sizeof(struct qp_buffer *));
	struct place root = { .node = 1 };
	size_t total = 0;

	for (size_t i = 0; i < count; i++) {
		order[i] = &buffers[i];
		buffers[i].offset = 0;
		if (buffers[i].last > root.last)
			root.last = buffers[i].last;
	}
	qsort(order, count, sizeof(struct qp_buffer *), largest_first);
	tree.nodes = qp_allocate(&tree.memory, 4 * ((size_t)root.last + 1), sizeof(struct node));

	for (size_t i = 0; i < count && order[i]->bytes; i++) {
		struct qp_buffer *buffer = order[i];
		size_t tried;

		do {
			tried = buffer->offset;
			visit(&tree, root, buffer, AVOID);
		} while (buffer->offset != tried);
		visit(&tree, root, buffer, TAKE);
		if (buffer->offset + buffer->bytes > total)
			total = buffer->offset + buffer->bytes;
	}
	qp_arena_free(&tree.memory);
	return total;
}
