/* A model, checked and lowered to calls of the plain kernels. */
#ifndef QP_GRAPH_H
#define QP_GRAPH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "plugin/pack/graph/layer.h"
#include "plugin/pack/support/memory.h"
#include "plugin/pack/support/problems.h"

struct qp_tensor {
	const char *name;
	enum qplug_type type;
	int rank;
	int32_t shape[QP_MAX_RANK];
	size_t bytes;
	float scale;
	int32_t zero_point;
	/* The value of a constant, stored or folded; otherwise NULL. */
	const void *data;
	/* The tensor whose bytes these are: itself, unless it is a reshape of another. */
	int storage;
	/*
	 * Its value outlasts one inference, and starts as `initial`. It is no port or constant and
	 * owns its storage. Lowering touches it only with layers of QP_COPY, which run in order.
	 */
	bool is_state;
	const void *initial;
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

/* Whose results an operator gives. */
enum qp_authority {
	QP_BY_TFLITE_MICRO,
	QP_BY_LITERT,
	QP_BY_FLOAT_ORDER,
	/* Its weights become float32 while packing. */
	QP_BY_WIDENING,
	QP_AUTHORITY_COUNT
};

/* Tensors keep their indices in the model; any that lowering adds come after those. */
struct qp_graph {
	struct qp_tensor *tensors;
	struct qp_layer *layers;
	struct qp_port *inputs, *outputs;
	int tensor_count, layer_count, input_count, output_count;
	int model_tensor_count;
	/* After so many samples the state no longer depends on how it started. 0 without state. */
	uint32_t warm_up_samples;
	/* A bit for each enum qp_authority that defines a part of the results. */
	unsigned authorities;
	/* Whether a float layer has quantized weights. For those LiteRT quantizes its input too. */
	bool dynamic_range;
	/* Whether the other arithmetic gives any layer another multiplier. */
	bool arithmetic_matters;
	/* What was asked for, with the defaults filled in. */
	struct qplug_packing packing;
	/* Which of several signatures this is, or NULL. */
	const char *signature_note;
	const uint8_t *file;
	size_t file_bytes;
	struct qp_metadata *metadata;
	int metadata_count;
	/* Which of the file's subgraphs this is, and so which part of its metadata applies. */
	size_t subgraph_index;
	/* Owns the graph and all that it points to. */
	struct qp_arena memory;
};

/* How a dense tensor of this shape lies in memory. */
struct qp_view qp_dense_box(const int32_t shape[QP_MAX_RANK]);

/* The tensor's type, as kernels name it. */
enum qp_type qp_tensor_type(const struct qp_tensor *tensor);
int32_t qp_tensor_elements(const struct qp_tensor *tensor);
/* Sets the shape and the size in bytes. Changes nothing and fails for a tensor past the limit. */
bool qp_tensor_resize(struct qp_tensor *tensor, int rank, const int64_t *sizes);
/* Such as "[1, 96, 96, 1]". */
const char *qp_shape_text(struct qp_arena *memory, const struct qp_tensor *tensor);

/* A bound on the element operations of a layer, and of one inference. */
double qp_layer_work(const struct qp_graph *graph, const struct qp_layer *layer);
double qp_graph_work(const struct qp_graph *graph);

/* Fills samples, back to back, with the inputs of a known answer that has this seed. */
void qp_graph_noise(const struct qp_graph *graph, uint32_t seed, size_t count, void *samples);

/* The warm-up of a state that feeds on itself, which fades but never becomes exact. */
#define QP_RECURRENT_WARM_UP 100
/* Works out `warm_up_samples`. */
uint32_t qp_graph_warm_up(const struct qp_graph *graph);

/* Such a layer runs even if nothing reads its results. */
bool qp_layer_writes_state(const struct qp_graph *graph, const struct qp_layer *layer);
/* Whether all its inputs and outputs have that type. */
bool qp_layer_has_type(const struct qp_graph *graph, const struct qp_layer *layer,
                       enum qplug_type type);

#endif
