/* The families of layers that a chain is made of. Each add_ function appends a few. */
#ifndef TEST_GRAPHS_FAMILIES_H
#define TEST_GRAPHS_FAMILIES_H

#include "test/kernels/graphs/builder.h"

void add_weights(struct graph_builder *b, struct qp_layer layer);
void add_convolution(struct graph_builder *b, enum qp_kernel_id kernel, int32_t in_zero);
struct qp_window transposed_window(const struct graph_builder *b);
void add_transposed(struct graph_builder *b);
/* Two windows over one tensor, perhaps seen in two shapes, and their sum. */
void add_branches(struct graph_builder *b);
/* A dense convolution that keeps the picture's size, perhaps an activation, perhaps a residual. */
void add_block(struct graph_builder *b);

/* An earlier result of the same size, or a constant that broadcasts along some axes. */
int second_operand(struct graph_builder *b, const int32_t *shape, int32_t *strides);
void add_binary(struct graph_builder *b, enum qp_kernel_id kernel);
void add_lookup(struct graph_builder *b);
/* Perhaps combined with its own input, as in x * LOGISTIC(x). */
void add_table(struct graph_builder *b);
/* Out to floats and back, with a scale that makes many ties or with any other. */
void add_floats(struct graph_builder *b);
/* The larger of x and x times a constant. */
void add_leak(struct graph_builder *b);
/* On int16: a ramp, or arithmetic with a constant that broadcasts along some axes. */
void add_halves(struct graph_builder *b);

void add_pool(struct graph_builder *b, enum qp_kernel_id kernel);
void add_mean(struct graph_builder *b);
/* Along the channels of each pixel, or along longer runs. */
void add_arg_max(struct graph_builder *b);
void add_softmax(struct graph_builder *b);

/* Reorders the axes of a picture, and cuts or reverses some. */
void add_copy(struct graph_builder *b);
struct qp_resize_tap *resize_taps(const struct graph_builder *b, int32_t in, int32_t out);
struct qp_real_tap *real_resize_taps(const struct graph_builder *b,
                                     const struct qp_resize_tap *taps, int32_t count);
void add_resize(struct graph_builder *b, enum qp_kernel_id kernel);
/* Reads a tensor as the colours of a picture, one after another. */
void add_interleaving(struct graph_builder *b);
/*
 * A window of earlier rows and the latest result. The state is cut to size before the two are
 * joined, after, or both. Now and then the wrong rows are kept, or the old state is read in place
 * of the window.
 */
void add_memory(struct graph_builder *b);

void add_wide(struct graph_builder *b);
void add_matmul(struct graph_builder *b);
/* The steps of an LSTM whose recurrent products are noise, after the products of its input. */
void append_cells(struct graph_builder *b, struct qp_layer layer, enum qplug_type type,
                  int32_t rows);
void add_cells(struct graph_builder *b);

void add_real_layer(struct graph_builder *b);

#endif
