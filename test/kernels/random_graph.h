/* Seeded graphs of lowered layers, biased to tile edges, extreme values and rounding ties. */
#ifndef TEST_RANDOM_GRAPH_H
#define TEST_RANDOM_GRAPH_H

#include "plugin/pack/graph/graph.h"

/* Uniform in low..high. */
int32_t random_between(uint64_t *state, int32_t low, int32_t high);

/* Noise, or runs of the two extremes. */
void random_bytes(uint64_t *state, int8_t *bytes, size_t count);

/* How many seeds `make check` compares. */
#define DEFAULT_GRAPHS 900
#define MAX_CHAINS 15
/* Enough for any window of state here to start its buffer over. */
#define STREAMED_SAMPLES 12

/* With room for MAX_CHAINS inputs and as many outputs. Close it with qp_graph_close(). */
struct qp_graph *empty_graph(void);

/* Adds an input, a few layers and an output. */
void add_random_chain(struct qp_graph *graph, uint64_t *state);

/* A model with so many weights that CPU paths share them. It starts with one such layer. */
struct qp_graph *large_graph(uint64_t *state);

/* A graph of one such chain, or now and then a large one. */
struct qp_graph *random_graph(uint64_t *state);

#endif
