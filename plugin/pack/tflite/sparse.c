/*
 * Sparse constants. The values are the leaves of a tree, which has a level for each axis and one
 * for each axis of a block. A level lists either all children of each node or only some.
 */
#include <string.h>

#include "plugin/pack/tflite/reader.h"

enum {
	SPARSITY_ORDER,
	SPARSITY_BLOCK_AXES,
	SPARSITY_LEVELS
};
/* Each of the two lists is a union: the width of its entries, then its table. */
enum {
	LEVEL_IS_SPARSE = 0,
	LEVEL_SIZE = 1,
	LEVEL_STARTS = 2,
	LEVEL_INDICES = 4
};

struct index_list {
	struct qp_vector entries;
	size_t entry_bytes;
};

struct level {
	bool sparse;
	int64_t size, stride;
	/* Where each node's children start among the indices. */
	struct index_list starts, indices;
};

struct tree {
	struct level levels[2 * QP_MAX_RANK];
	size_t depth, element_bytes, values_left;
	const uint8_t *values;
	uint8_t *dense;
};

static struct index_list read_list(struct qp_table level, int field)
{
	const int64_t kind = qp_table_integer(level, field, 1, 0);
	const size_t bytes = kind == 1 ? 4 : kind == 2 ? 2 : 1;

	return (struct index_list){ qp_table_vector(qp_table_child(level, field + 1), 0, bytes),
		                    bytes };
}

/* -1 past the end. */
static int64_t entry(struct index_list list, int64_t i)
{
	const int64_t mask = (INT64_C(1) << 8 * list.entry_bytes) - 1;

	return (size_t)i < list.entries.count
	               ? qp_vector_integer(list.entries, (size_t)i, list.entry_bytes) & mask
	               : -1;
}

/* From the innermost level out: a block takes its share of an axis, and the axis keeps the rest. */
static bool read_levels(struct qp_table sparsity, const struct qp_tensor *tensor, struct tree *tree)
{
	const struct qp_vector order = qp_table_vector(sparsity, SPARSITY_ORDER, 4);
	const struct qp_vector blocks = qp_table_vector(sparsity, SPARSITY_BLOCK_AXES, 4);
	const struct qp_vector levels = qp_table_vector(sparsity, SPARSITY_LEVELS, 4);
	const size_t rank = (size_t)tensor->rank;
	int64_t sizes[QP_MAX_RANK], strides[QP_MAX_RANK], spanned = 1;

	tree->depth = levels.count;
	if (!tensor->bytes || blocks.count > rank || tree->depth != rank + blocks.count ||
	    order.count != tree->depth)
		return false;
	for (int64_t axis = tensor->rank - 1, stride = 1; axis >= 0; stride *= sizes[axis--]) {
		sizes[axis] = tensor->shape[axis];
		strides[axis] = stride;
	}
	for (size_t i = tree->depth; i--;) {
		const struct qp_table table = qp_vector_table(levels, i);
		const size_t named = (size_t)qp_vector_integer(order, i, 4);
		const size_t axis =
			i < rank ? named : (size_t)qp_vector_integer(blocks, named - rank, 4);

		if (axis >= rank)
			return false;
		const int64_t size =
			i < rank ? sizes[axis] : qp_table_integer(table, LEVEL_SIZE, 4, 0);

		if (size < 1 || sizes[axis] % size)
			return false;
		tree->levels[i] =
			(struct level){ qp_table_integer(table, LEVEL_IS_SPARSE, 1, 0), size,
			                strides[axis], read_list(table, LEVEL_STARTS),
			                read_list(table, LEVEL_INDICES) };
		sizes[axis] /= size;
		strides[axis] *= size;
		spanned *= size;
	}
	return spanned == qp_tensor_elements(tensor);
}

/* No node has more children than its level's size, so the tensor's size bounds the work. */
/* NOLINTNEXTLINE(misc-no-recursion): one call for each level. */
static bool visit(struct tree *tree, size_t depth, int64_t node, int64_t offset)
{
	if (depth == tree->depth) {
		if (!tree->values_left--)
			return false;
		memcpy(tree->dense + (size_t)offset * tree->element_bytes, tree->values,
		       tree->element_bytes);
		tree->values += tree->element_bytes;
		return true;
	}

	const struct level *level = &tree->levels[depth];
	const int64_t first = level->sparse ? entry(level->starts, node) : node * level->size;
	const int64_t end = level->sparse ? entry(level->starts, node + 1) : first + level->size;

	if (first < 0 || end < first || end - first > level->size)
		return false;
	for (int64_t child = first; child < end; child++) {
		const int64_t index = level->sparse ? entry(level->indices, child) : child - first;

		if (index < 0 || index >= level->size ||
		    !visit(tree, depth + 1, child, offset + index * level->stride))
			return false;
	}
	return true;
}

bool qp_scatter_sparse(struct qp_table sparsity, const struct qp_tensor *tensor, const void *values,
                       size_t count, void *dense)
{
	struct tree tree = { .element_bytes = qplug_type_bytes(tensor->type),
		             .values_left = count,
		             .values = values,
		             .dense = dense };

	return read_levels(sparsity, tensor, &tree) && visit(&tree, 0, 0, 0);
}
