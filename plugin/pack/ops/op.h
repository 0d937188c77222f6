/*
 * What an operator's lowering works with. It checks its operands, gives each result a shape and
 * emits layers. Every function here that returns false has recorded why, so lowerings pass that on.
 */
#ifndef QP_OP_H
#define QP_OP_H

#include <limits.h>

#include "plugin/pack/ops/shapes.h"
#include "plugin/pack/tflite/tflite.h"

/* The most inputs that an operator has, unless it takes any number. */
#define QP_FIXED_INPUTS 24

/* What all operators of one model share. */
struct qp_lowering {
	struct qp_graph *graph;
	/* One for each of the graph's tensors. */
	struct qp_tensor_details *details;
	/* How many tensors both lists can hold. */
	int room;
	/* Whether the ratios that TFLite Micro moved to double in October 2026 are taken so. */
	bool newer_arithmetic;
	/* The real values of each of the model's quantized constants, once they are asked for. */
	const float **widened;
	/* What the operators so far have used of three limits. */
	double precomputed;
	size_t widened_bytes;
	int64_t time_steps;
};

struct qp_op {
	struct qp_lowering *lowering;
	struct qp_arena *memory;
	int index;
	const char *name;
	int variant;
	struct qp_table options;
	struct qp_vector custom_options;
	/* Absent optional inputs are NULL, up to QP_FIXED_INPUTS. All have a known type. */
	const struct qp_tensor **in;
	struct qp_tensor **out;
	int in_count, out_count;
	/* All inputs are constants, so emitting a layer computes it. */
	bool folds;
	/* It runs before the first sample, to give variables their first values. */
	bool once;
	enum qp_authority authority;
	const char *refusal;
	/* The refusal holds whatever the shapes are. */
	bool refused_type;
};

#define QP_ANY_NUMBER INT_MAX

typedef bool qp_lower_function(struct qp_op *op);

/* One operator. Each file in builtin/ ends with a table of these. */
struct qp_operator_kind {
	const char *name;
	/* Inputs after the first `min` may be absent, unless there can be any number. */
	struct {
		int min, max;
	} inputs;
	/* Where there is one, `on_numbers` takes a first input that is not quantized. */
	qp_lower_function *lower, *on_numbers;
	/* Tells apart the operators that share a function, as that function defines. */
	int variant;
	/* Its table's number in the schema's union BuiltinOptions, or 0 if no option matters. */
	int options_type;
	/* Otherwise it has exactly one. */
	bool many_outputs, no_output;
	/* A bit for each input that may be a handle or a variable tensor. */
	uint32_t state_inputs;
	bool custom;
};

__attribute__((format(printf, 2, 3))) void qp_record_refusal(struct qp_op *op, const char *format,
                                                             ...);
/* Says what is wrong and what to do. It is a macro so that checkers see that it is false. */
#define qp_refuse(op, ...) (qp_record_refusal(op, __VA_ARGS__), false)
bool qp_refuse_type(struct qp_op *op, const struct qp_tensor *tensor);

const struct qp_tensor_details *qp_op_details(const struct qp_op *op,
                                              const struct qp_tensor *tensor);
/* Checks that some kernel could use the tensor. Handles and variable tensors are state. */
bool qp_op_operand(struct qp_op *op, const struct qp_tensor *tensor, bool may_be_state);

/* An integer, enumeration or boolean field of the options; 0 if absent. */
int32_t qp_option_byte(const struct qp_op *op, int field);
int32_t qp_option_word(const struct qp_op *op, int field);

/* Whether its type is one that has a scale: int8, uint8 or int16. */
bool qp_is_quantized(const struct qp_tensor *tensor);
/* Whether it is int8 that stands for the model's uint8. */
bool qp_op_is_legacy(const struct qp_op *op, const struct qp_tensor *tensor);
bool qp_op_type(struct qp_op *op, const struct qp_tensor *tensor, enum qplug_type type);
/* Checks for a tensor of that type with one usable scale and zero point. */
bool qp_op_quantized(struct qp_op *op, const struct qp_tensor *tensor, enum qplug_type type);
/* Checks that of the input and the first output, as int8. */
bool qp_op_int8(struct qp_op *op, const struct qp_tensor *input);
/* The same, but both may also be int16 with the zero point 0. */
bool qp_op_int8_or_16(struct qp_op *op, const struct qp_tensor *input);
/* Checks that the input, which is not empty, and the first output are float32. */
bool qp_op_real(struct qp_op *op, const struct qp_tensor *input);
/* Whichever of the last two the input's type calls for. */
bool qp_op_quantized_or_real(struct qp_op *op, const struct qp_tensor *input);
/* Checks for a tensor of this rank, or of any if that is negative, which is not empty. */
bool qp_op_rank(struct qp_op *op, const struct qp_tensor *tensor, int rank);
/* Checks for a constant of `count` integers, or of up to QP_MAX_RANK if that is negative. */
bool qp_op_integers(struct qp_op *op, const struct qp_tensor *tensor, const char *role, int count);
/* One element of such a constant, saturated. */
int32_t qp_integer_at(const struct qp_tensor *tensor, int index);
/* The shape that a constant of up to QP_MAX_RANK integers spells. */
struct qp_shape qp_shape_from(const struct qp_tensor *sizes);
/* Checks an axis, and counts a negative one from the end. */
bool qp_op_axis(struct qp_op *op, int32_t stored, int rank, int *axis);
/* Refuses past the limit on rank. */
bool qp_shape_insert(struct qp_op *op, struct qp_shape *shape, int axis, int64_t size);

/* Checks the operator's shape against the model's, and fills in what that left open. */
bool qp_op_result(struct qp_op *op, struct qp_tensor *output, struct qp_shape shape);
/* A tensor between two of the operator's layers, quantized as `like`. NULL if too large. */
struct qp_tensor *qp_op_temporary(struct qp_op *op, const struct qp_tensor *like,
                                  struct qp_shape shape);
/* A constant that lowering makes, with the type and quantization of `like`. NULL if too large. */
struct qp_tensor *qp_op_constant(struct qp_op *op, const struct qp_tensor *like,
                                 struct qp_shape shape, const void *data);
/* Counts values that lowering is about to compute or check, and refuses past the limit on those. */
bool qp_op_precompute(struct qp_op *op, double values);
/* Room for values that lowering computes. NULL past the limit on those. */
void *qp_op_table(struct qp_op *op, int64_t count, size_t size);

/* Fills in the layer's tensors and origin. `second` may be NULL. */
bool qp_op_emit(struct qp_op *op, struct qp_layer layer, const struct qp_tensor *first,
                const struct qp_tensor *second, struct qp_tensor *output);
/* The same, for a layer whose counts of inputs and outputs are set. */
bool qp_op_emit_many(struct qp_op *op, struct qp_layer layer, const struct qp_tensor *const *inputs,
                     struct qp_tensor *const *outputs);
/*
 * Emits a layer from one input into a new tensor of that type and shape, which it returns. It folds
 * if that input is constant. NULL after a refusal.
 */
struct qp_tensor *qp_op_emit_step(struct qp_op *op, struct qp_layer layer,
                                  const struct qp_tensor *input, enum qplug_type type,
                                  struct qp_shape shape);
/* Emits the function of a byte that `table` holds, from an input to an output of its size. */
bool qp_op_lookup(struct qp_op *op, const uint8_t table[QP_BYTE_VALUES],
                  const struct qp_tensor *input, struct qp_tensor *output);
/* Makes the output another view of the input's bytes. */
bool qp_op_alias(struct qp_op *op, const struct qp_tensor *input, struct qp_tensor *output);
struct qp_layer qp_copy_layer(struct qp_shape box, const struct qp_tensor *input,
                              struct qp_view from, struct qp_view to);
/* Emits a copy of all elements, which no alias replaces. */
bool qp_op_copy_whole(struct qp_op *op, const struct qp_tensor *input, struct qp_tensor *output);
/* Marks a tensor as state that starts at its real zero. */
bool qp_op_make_state(struct qp_op *op, struct qp_tensor *tensor);
/* Emits the move of a box, or an alias if that would leave every element where it is. */
bool qp_op_copy(struct qp_op *op, struct qp_shape box, const struct qp_tensor *input,
                struct qp_view from, struct qp_tensor *output, struct qp_view to);

#endif
