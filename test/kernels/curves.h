/* Holds the curves of float32 on every CPU path to the plain ones. */
#ifndef TEST_CURVES_H
#define TEST_CURVES_H

#include <stdbool.h>
#include <stdint.h>

/* Tries floats whose bits are `step` apart, and prints the first difference. */
bool curves_differ(uint32_t step);

#endif
