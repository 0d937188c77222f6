/* Seeded graphs of lowered layers, biased to tile edges, extreme values and rounding ties. */
#ifndef TEST_RANDOM_GRAPH_H
#define TEST_RANDOM_GRAPH_H

#include "test/kernels/graphs/builder.h"

/* How many seeds `make check` compares. */
#define DEFAULT_GRAPHS 1300
#define MAX_CHAINS 15
/* Enough for any window of state here to start its buffer over. */
#define STREAMED_SAMPLES 12

/* With room for MAX_CHAINS inputs and as many outputs. Close it with qp_graph_close(). */
struct qp_graph *empty_graph(void);

/* One sample of all the inputs. */
void random_inputs(uint64_t *state, const struct qp_graph *graph, int8_t *sample);

/* Adds an input, a few layers and an output. Three in ten are of float32. */
void add_random_chain(struct qp_graph *graph, uint64_t *state);

/* A model with so many weights that CPU paths share them. It starts with one such layer. */
struct qp_graph *large_graph(uint64_t *state);

/* A graph of one such chain, or now and then a large one. */
struct qp_graph *random_graph(uint64_t *state);

#endif
