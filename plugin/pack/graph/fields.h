/* Turns the field list of a struct of parameters into a function that walks it. */
#ifndef QP_GRAPH_FIELDS_H
#define QP_GRAPH_FIELDS_H

#include <stddef.h>

enum qp_field_kind {
	QP_FIELD_OF_INTEGERS,
	QP_FIELD_OF_FLOAT,
	QP_FIELD_OF_TABLE,
};

struct qp_field {
	const char *name;
	enum qp_field_kind kind;
	/* The value or, for a table, what it points to. */
	const void *data;
	size_t bytes;
};

typedef void qp_field_visitor(void *context, struct qp_field field);

struct qp_parameter_type {
	const char *tag;
	size_t bytes;
	void (*visit_fields)(const void *parameters, qp_field_visitor *visit, void *context);
};

/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression) */
#define QP_FIELD_BYTES(name) +sizeof(p->name)
#define QP_TABLE_BYTES(name, count) +sizeof(p->name)
#define QP_VISIT_FIELD(name)                                                                       \
	visit(context,                                                                             \
	      (struct qp_field){                                                                   \
		      #name,                                                                       \
		      _Generic(p->name, float: QP_FIELD_OF_FLOAT, default: QP_FIELD_OF_INTEGERS),  \
		      &p->name, sizeof(p->name) });
#define QP_VISIT_TABLE(name, count)                                                                \
	visit(context, (struct qp_field){ #name, QP_FIELD_OF_TABLE, p->name,                       \
	                                  (size_t)(count) * sizeof(*p->name) });

/* Defines `static const struct qp_parameter_type name`, for `struct tag`. */
#define QP_DEFINE_PARAMETER_TYPE(name, tag, FIELDS)                                                \
	static void visit_##name(const void *parameters, qp_field_visitor *visit, void *context)   \
	{                                                                                          \
		const struct tag *p = parameters;                                                  \
		_Static_assert(0 FIELDS(QP_FIELD_BYTES, QP_TABLE_BYTES) == sizeof(*p),             \
		               #FIELDS " lacks a field, or struct " #tag " needs QP_UNPADDED");    \
		FIELDS(QP_VISIT_FIELD, QP_VISIT_TABLE)                                             \
	}                                                                                          \
	static const struct qp_parameter_type name = { #tag, sizeof(struct tag), visit_##name }
/* NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression) */

#endif
