/* Random choices, and appending a layer to the chain. */
#ifndef TEST_GRAPHS_BUILDER_H
#define TEST_GRAPHS_BUILDER_H

#include "plugin/pack/graph/edit.h"

#define PICK(b, ...)                                                                               \
	((const int32_t[]){                                                                        \
		__VA_ARGS__ })[between(b, 0, sizeof((int32_t[]){ __VA_ARGS__ }) / 4 - 1)]

struct graph_builder {
	uint64_t *state;
	struct qp_graph *graph;
	/* The latest result, and an earlier one for a second operand. */
	int current, earlier;
	/* The shape that the next layer sees in the latest result. */
	int32_t shape[4];
	/* While branches are built, windows keep the shape and the sum takes both. */
	bool branching;
	/* The type of a convolution's result. */
	enum qplug_type wanted;
};

/* Uniform in low..high. */
int32_t random_between(uint64_t *state, int32_t low, int32_t high);
/* Noise, or runs of the two extremes. */
void random_bytes(uint64_t *state, int8_t *bytes, size_t count);
/* Noise of about this size, now and then with zeros, subnormals, infinities or NaN in it. */
void random_reals(uint64_t *state, void *reals, size_t count, float size);

int32_t between(const struct graph_builder *b, int32_t low, int32_t high);
int32_t zero_point(const struct graph_builder *b);
struct qp_range random_range(const struct graph_builder *b);
/* Near `real`, unless `wild`. Short multipliers make exact ties. */
struct qp_rescale random_rescale(const struct graph_builder *b, double real, bool wild);
int32_t channel_count(const struct graph_builder *b);
struct qp_window input_window(const struct graph_builder *b);
void append_layer(struct graph_builder *b, struct qp_layer layer, int32_t batch,
                  struct qp_extent out);
void retype(const struct graph_builder *b, int tensor, enum qplug_type type);
/* Keeps the low bytes, which show any difference. */
void add_narrowing(struct graph_builder *b);
int add_constant(const struct graph_builder *b, enum qplug_type type, int32_t batch,
                 struct qp_extent extent);
struct qp_axis random_axis(const struct graph_builder *b, int32_t in, bool dilates, int32_t *out);
/* Sees the same bytes in another shape. */
void reshape(struct graph_builder *b);

#endif
