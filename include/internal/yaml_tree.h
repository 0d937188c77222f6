/* A YAML document as a tree of JSON values. Link with libyaml and Jansson. */
#ifndef QP_INTERNAL_YAML_TREE_H
#define QP_INTERNAL_YAML_TREE_H

#include <jansson.h>
#include <yaml.h>

#define QP_YAML_MAX_DEPTH 16

struct qp_yaml_tree {
	json_t *root; /* Every scalar is a string, and an alias is null. The caller releases it. */
	/* If there is no root: what is wrong, and near which line. */
	const char *problem;
	size_t line;
};

/* NOLINTBEGIN(misc-no-recursion): to QP_YAML_MAX_DEPTH. */
/* The node that starts at the next event, with every scalar as a string. NULL at an end. */
static inline json_t *qp_yaml_node(yaml_parser_t *parser, int depth)
{
	yaml_event_t event = { .type = YAML_STREAM_START_EVENT };
	json_t *node = NULL;

	if (depth > QP_YAML_MAX_DEPTH) {
		parser->error = YAML_PARSER_ERROR;
		parser->problem = "it nests too deeply";
	}
	while (event.type == YAML_STREAM_START_EVENT || event.type == YAML_DOCUMENT_START_EVENT) {
		yaml_event_delete(&event);
		if (!yaml_parser_parse(parser, &event))
			return NULL;
	}
	if (event.type == YAML_SCALAR_EVENT) {
		node = json_string((const char *)event.data.scalar.value);
	} else if (event.type == YAML_SEQUENCE_START_EVENT) {
		node = json_array();
		for (json_t *item; (item = qp_yaml_node(parser, depth + 1));)
			json_array_append_new(node, item);
	} else if (event.type == YAML_MAPPING_START_EVENT) {
		node = json_object();
		for (json_t *key; (key = qp_yaml_node(parser, depth + 1)); json_decref(key)) {
			if (json_object_get(node, json_string_value(key))) {
				parser->error = YAML_PARSER_ERROR;
				parser->problem = "a key comes twice";
			}
			json_object_set_new(node, json_string_value(key),
			                    qp_yaml_node(parser, depth + 1));
		}
	} else if (event.type == YAML_ALIAS_EVENT) {
		node = json_null();
	}
	yaml_event_delete(&event);
	return node;
}
/* NOLINTEND(misc-no-recursion) */

static inline struct qp_yaml_tree qp_yaml_read(const char *text)
{
	struct qp_yaml_tree tree = { .problem = "memory ran out", .line = 1 };
	yaml_parser_t parser;

	if (!yaml_parser_initialize(&parser))
		return tree;
	yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));
	tree.root = qp_yaml_node(&parser, 0);
	/* Text after the end would otherwise be dropped unseen. */
	for (int i = 0; i < 2; i++)
		json_decref(qp_yaml_node(&parser, 0));
	if (parser.error) {
		json_decref(tree.root);
		tree.root = NULL;
	}
	tree.problem = parser.problem ? parser.problem : "it is empty";
	tree.line += (parser.problem_mark.index ? parser.problem_mark : parser.mark).line;
	yaml_parser_delete(&parser);
	return tree;
}

#endif
