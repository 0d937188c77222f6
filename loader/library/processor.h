#ifndef QP_LOADER_LIBRARY_PROCESSOR_H
#define QP_LOADER_LIBRARY_PROCESSOR_H

#include <stdint.h>

/* The first of IREE's processor words: a bit for each feature that CPU and system both allow. */
uint64_t qp_processor_bits(void);

#endif
