/*
 * The plain kernels: obvious loops that define what each layer computes. They are freestanding,
 * take buffers of any alignment that do not overlap, and trust their parameters.
 */
#ifndef QP_PLAIN_H
#define QP_PLAIN_H

#include "plugin/kernels/plain/binary.h"
#include "plugin/kernels/plain/conv.h"
#include "plugin/kernels/plain/convert.h"
#include "plugin/kernels/plain/move.h"
#include "plugin/kernels/plain/pool.h"
#include "plugin/kernels/plain/reduce.h"
#include "plugin/kernels/plain/resize.h"
#include "plugin/kernels/plain/softmax.h"

#endif
