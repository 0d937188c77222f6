/* Reads the FlexBuffers in which custom operators keep their options. */
#ifndef QP_FLEXBUFFER_H
#define QP_FLEXBUFFER_H

#include "plugin/pack/tflite/flatbuffer.h"

/* A number or truth value in the map at the root. `fallback` if there is none, or it is damaged. */
double qp_flexbuffer_number(struct qp_vector bytes, const char *key, double fallback);

#endif
