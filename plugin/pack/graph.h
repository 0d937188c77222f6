/* A model, checked and lowered to calls of the plain kernels. */
#ifndef QP_GRAPH_H
#define QP_GRAPH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "plugin/kernels/plain/params.h"
#include "plugin/pack/memory.h"
#include "plugin/pack/problems.h"

#define QP_NO_TENSOR (-1)

enum qp_type {
	QP_INT8,
	QP_UINT8,
	QP_INT32,
	QP_INT64,
	QP_FLOAT32,
};

struct qp_tensor {
	const char *name;
	enum qp_type type;
	int rank;
	int32_t shape[QP_MAX_RANK];
	size_t bytes;
	float scale;
	int32_t zero_point;
	/* The value of a constant, stored or folded; otherwise NULL. */
	const void *data;
	/* The tensor whose bytes these are: itself, unless it is a reshape of another. */
	int storage;
};

enum qp_kernel {
	QP_CONV,
	QP_DEPTHWISE,
	QP_FULLY_CONNECTED,
	QP_TRANSPOSE_CONV,
	QP_AVERAGE_POOL,
	QP_MAX_POOL,
	QP_MEAN,
	QP_ADD,
	QP_SUB,
	QP_MUL,
	QP_MAXIMUM,
	QP_MINIMUM,
	QP_PRELU,
	QP_LOOKUP,
	QP_SOFTMAX,
	QP_QUANTIZE,
	QP_DEQUANTIZE,
	QP_ARG_MAX,
	QP_COPY,
	QP_PAD,
	QP_RESIZE_NEAREST,
	QP_RESIZE_BILINEAR,
};

/*
 * One call of a plain kernel. An operator lowers to none (a reshape), one, or several in a row
 * (a concatenation, whose layers each write a part of one output).
 */
struct qp_layer {
	enum qp_kernel kernel;
	/* The copy that gives an output its own storage counts as one past the last operator. */
	int operator_index;
	const char *operator_name;
	/* Tensors that own their storage. An input may be a constant; the second may be absent. */
	int inputs[2];
	int output;
	union {
		struct qp_conv conv;
		struct qp_pool pool;
		struct qp_mean mean;
		struct qp_binary binary;
		struct qp_lookup lookup;
		struct qp_softmax softmax;
		struct qp_convert convert;
		struct qp_arg_max arg_max;
		struct qp_copy copy;
		struct qp_pad pad;
		struct qp_resize resize;
	};
};

/* An input or output of the model. No two ports share storage, and layers write every output. */
struct qp_port {
	const char *name;
	int tensor;
};

/* A named buffer of the model file, such as TFLITE_METADATA. */
struct qp_metadata {
	const char *name;
	const uint8_t *data;
	size_t bytes;
};

/* Tensors keep their indices in the model; any that lowering adds come after those. */
struct qp_graph {
	struct qp_tensor *tensors;
	struct qp_layer *layers;
	struct qp_port *inputs, *outputs;
	int tensor_count, layer_count, input_count, output_count;
	int model_tensor_count;
	const uint8_t *file;
	size_t file_bytes;
	struct qp_metadata *metadata;
	int metadata_count;
	/* Owns the graph and all that it points to. */
	struct qp_memory memory;
};

/* Both return NULL after adding every blocker to `problems`. The lines do not name the file. */
struct qp_graph *qp_graph_open(const char *path, struct qp_problems *problems);
struct qp_graph *qp_graph_read(const void *bytes, size_t size, struct qp_problems *problems);
void qp_graph_close(struct qp_graph *graph);

/* The size of one sample: all of these ports back to back. */
size_t qp_ports_bytes(const struct qp_graph *graph, const struct qp_port *ports, int count);

/* As the manifest spells it. */
const char *qp_type_name(enum qp_type type);
size_t qp_type_bytes(enum qp_type type);

/* How a dense tensor of this shape lies in memory. */
struct qp_view qp_dense_box(const int32_t shape[QP_MAX_RANK]);

int32_t qp_tensor_elements(const struct qp_tensor *tensor);
/* Sets the shape and the size in bytes. Changes nothing and fails for a tensor past the limit. */
bool qp_tensor_resize(struct qp_tensor *tensor, int rank, const int64_t *sizes);
/* Such as "[1, 96, 96, 1]". */
const char *qp_shape_text(struct qp_memory *memory, const struct qp_tensor *tensor);

int qp_layer_input_count(const struct qp_layer *layer);
/* Multiply-accumulates: zero for a layer without weights. */
uint64_t qp_layer_macs(const struct qp_layer *layer);
/* A bound on all its element operations, with or without weights. */
double qp_layer_work(const struct qp_graph *graph, const struct qp_layer *layer);
/* How many weights a convolution of any kind, or a fully connected layer, has; else 0. */
size_t qp_layer_weight_count(const struct qp_layer *layer);

#endif
