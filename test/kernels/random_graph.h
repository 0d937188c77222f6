/* Seeded graphs of lowered layers, biased to tile edges, extreme values and rounding ties. */
#ifndef TEST_RANDOM_GRAPH_H
#define TEST_RANDOM_GRAPH_H

#include "plugin/pack/graph.h"

/* Uniform in low..high. */
int32_t random_between(uint64_t *state, int32_t low, int32_t high);

/* Noise, or runs of the two extremes. */
void random_bytes(uint64_t *state, int8_t *bytes, size_t count);

/* One input and one output. Close it with qp_graph_close(). */
struct qp_graph *random_graph(uint64_t *state);

#endif
