#include "plugin/pack/ops/table.h"

#include <string.h>

extern const struct qp_operator_kind qp_activation_operators[];
extern const struct qp_operator_kind qp_arrange_operators[];
extern const struct qp_operator_kind qp_binary_operators[];
extern const struct qp_operator_kind qp_blocks_operators[];
extern const struct qp_operator_kind qp_convert_operators[];
extern const struct qp_operator_kind qp_detection_operators[];
extern const struct qp_operator_kind qp_gather_operators[];
extern const struct qp_operator_kind qp_lstm_operators[];
extern const struct qp_operator_kind qp_normalize_operators[];
extern const struct qp_operator_kind qp_product_operators[];
extern const struct qp_operator_kind qp_reduce_operators[];
extern const struct qp_operator_kind qp_reshape_operators[];
extern const struct qp_operator_kind qp_resize_operators[];
extern const struct qp_operator_kind qp_slice_operators[];
extern const struct qp_operator_kind qp_state_operators[];
extern const struct qp_operator_kind qp_svdf_operators[];
extern const struct qp_operator_kind qp_window_operators[];

/* Each ends with an entry that has no name. */
static const struct qp_operator_kind *const tables[] = {
	qp_activation_operators, qp_arrange_operators,   qp_binary_operators, qp_blocks_operators,
	qp_convert_operators,    qp_detection_operators, qp_gather_operators, qp_lstm_operators,
	qp_normalize_operators,  qp_product_operators,   qp_reduce_operators, qp_reshape_operators,
	qp_resize_operators,     qp_slice_operators,     qp_state_operators,  qp_svdf_operators,
	qp_window_operators,
};

#define TABLE_COUNT (sizeof(tables) / sizeof(const struct qp_operator_kind *))

const struct qp_operator_kind *qp_operator_at(int index)
{
	for (size_t i = 0; i < TABLE_COUNT; i++)
		for (const struct qp_operator_kind *kind = tables[i]; kind->name; kind++)
			if (!index--)
				return kind;
	return NULL;
}

const struct qp_operator_kind *qp_find_operator(const char *name, bool custom)
{
	for (size_t i = 0; i < TABLE_COUNT; i++)
		for (const struct qp_operator_kind *kind = tables[i]; kind->name; kind++)
			if (kind->custom == custom && strcmp(kind->name, name) == 0)
				return kind;
	return NULL;
}
