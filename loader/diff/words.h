/* How both kinds of report name a tensor. */
#ifndef QP_DIFF_WORDS_H
#define QP_DIFF_WORDS_H

#include "loader/diff/nodes.h"
#include "loader/report/report.h"

#include <ctype.h>
#include <internal/text.h>

/* An operator's name comes from a manifest, and a phrase holds none of users' text. */
static inline struct qp_phrase qp_say_kind(const struct qp_node *node)
{
	struct qp_phrase kind = qp_say("%.40s", node->kind);

	for (char *c = kind.text; *c; c++)
		if ((unsigned char)*c > 'z' || !isalnum((unsigned char)*c))
			*c = '_';
	return kind;
}

/* "operator 5 (CONV_2D)", or "the input". */
static inline struct qp_phrase qp_say_operator(const struct qp_node *node)
{
	return node->operator_index < 0
	               ? qp_say("the input")
	               : qp_say("operator %d (%s)", node->operator_index, qp_say_kind(node).text);
}

/* A dash for -1. */
static inline struct qp_phrase qp_say_index(int32_t index)
{
	return index < 0 ? qp_say("-") : qp_say("%d", index);
}

static inline json_t *qp_json_index(int32_t index)
{
	return index < 0 ? json_null() : json_integer(index);
}

/* The operator is the head's, and the tensor is the result. */
static inline json_t *qp_json_layer(const struct qp_node *head, const struct qp_node *result)
{
	return json_pack("{so so ss ss}", "operator", qp_json_index(head->operator_index), "tensor",
	                 qp_json_index(result->index), "kind", head->kind, "name",
	                 result->tensor.name);
}

/* "int8 1x48x48x8" */
static inline struct qp_phrase qp_say_form(const struct qplug_tensor *tensor)
{
	struct qp_phrase form = qp_say("%s", qplug_type_name(tensor->type));

	for (uint32_t axis = 0; axis < tensor->rank; axis++)
		form = qp_say("%s%c%u", form.text, axis ? 'x' : ' ', tensor->shape[axis]);
	return form;
}

#endif
