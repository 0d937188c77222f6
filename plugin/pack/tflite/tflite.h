/* One subgraph of a .tflite file, as it is stored. Every tensor index in it is valid. */
#ifndef QP_TFLITE_H
#define QP_TFLITE_H

#include "plugin/pack/graph/graph.h"
#include "plugin/pack/tflite/flatbuffer.h"

#define QP_DAMAGED_MODEL "the model is cut short or damaged; copy or convert it again"
#define QP_TOO_MANY_CONSTANTS "takes the constants past the limit on a model's size"

/* The schema's TensorType. */
enum qp_stored_type {
	QP_STORED_FLOAT32 = 0,
	QP_STORED_FLOAT16 = 1,
	QP_STORED_INT32 = 2,
	QP_STORED_UINT8 = 3,
	QP_STORED_INT64 = 4,
	QP_STORED_BOOL = 6,
	QP_STORED_INT16 = 7,
	QP_STORED_INT8 = 9,
	QP_STORED_RESOURCE = 13,
	QP_STORED_INT4 = 17,
	QP_STORED_BFLOAT16 = 18,
};

/* What the file says of a tensor, beyond its struct qp_tensor. */
struct qp_tensor_details {
	int stored_type;
	/* Whether `type` in the struct qp_tensor stands for it. */
	bool known_type;
	/* Whether that type is wider, and so stands only for a constant, which has been widened. */
	bool narrow;
	bool variable;
	bool open_rank;
	/* A bit for each axis whose size the converter left open. */
	uint32_t open_axes;
	/* As the file has it, or empty. */
	struct qp_vector shape_signature;
	/* Where a constant that is not sparse lies in the file, or NULL. */
	const uint8_t *stored_data;
	struct qp_vector scales, zero_points;
	int32_t quantized_axis;
	/* For the result of a VAR_HANDLE, the name by which all subgraphs know its variable. */
	const char *shared_name;
	/* Why no kernel can use the tensor, whatever its type; or NULL. */
	const char *flaw;
};

struct qp_operator {
	/* The schema's name of a builtin operator, or the name of a custom one. */
	const char *name;
	bool custom;
	/* An absent optional input is QP_NO_TENSOR. */
	int *inputs, *outputs;
	int input_count, output_count;
	int options_type;
	struct qp_table options;
	struct qp_vector custom_options;
};

/* The names that a signature gives to tensors. Two may stand for the same one. */
struct qp_signature_names {
	struct qp_port *entries;
	int count;
};

struct qp_tflite {
	struct qp_flatbuffer file;
	struct qp_tensor *tensors;
	struct qp_tensor_details *details;
	struct qp_operator *operators;
	struct qp_port *inputs, *outputs;
	struct qp_metadata *metadata;
	int tensor_count, operator_count, input_count, output_count, metadata_count;
	/*
	 * What CALL_ONCE runs. Its operators follow the `operator_count` others, and its tensors
	 * are the last of `tensor_count`. All operands that stand for one variable are one tensor.
	 */
	int setup_count, setup_tensor_count;
	/* The file's signatures. Unless there is a choice, `packing` names none. */
	const char **signatures;
	int signature_count;
	struct qp_signature_names input_names, output_names;
	size_t subgraph_index, subgraph_count;
	struct qplug_packing packing;
	/* NULL for a model that was read from memory. */
	const char *path;
};

/* Both return NULL after adding one problem. `memory` owns the model and a copy of the file. */
struct qp_tflite *qp_tflite_open(const char *path, struct qplug_packing packing,
                                 struct qp_arena *memory, struct qp_problems *problems);
struct qp_tflite *qp_tflite_read(const void *bytes, size_t size, struct qplug_packing packing,
                                 struct qp_arena *memory, struct qp_problems *problems);

/* Applies `shapes` and `until` of its packing (ports.c). Fails after adding one problem. */
bool qp_tflite_choose_ports(struct qp_tflite *model, struct qp_arena *memory,
                            struct qp_problems *problems);

/* Lets every tensor take whatever shape the inputs lead to, though the file fixes it. */
void qp_tflite_open_shapes(struct qp_tflite *model);

/* Such as "features, serving_default". */
const char *qp_tflite_signature_names(const struct qp_tflite *model, struct qp_arena *memory);

/* Whether this is the builtin operator of that name. */
bool qp_operator_is(const struct qp_operator *stored, const char *name);
/* The variable that an ASSIGN_VARIABLE writes. For any other operator, QP_NO_TENSOR. */
int qp_assigned_handle(const struct qp_operator *stored);

/* A tensor of the model, with the type and zero point that the file gives it. */
struct qp_tensor qp_stored_tensor(const struct qp_tensor *tensor,
                                  const struct qp_tensor_details *details);

/* The schema's names (names.c). An unknown operator gives NULL. */
const char *qp_builtin_name(int64_t code);
const char *qp_stored_type_name(int type);

#endif
