/* Layers that make each result from a window or a row. */
#include <math.h>

#include "test/kernels/graphs/families.h"

void add_pool(struct graph_builder *b, enum qp_kernel_id kernel)
{
	struct qp_pool p = { input_window(b), random_range(b) };

	if (kernel == QP_AVERAGE_POOL && between(b, 0, 1))
		kernel = QP_UNSIGNED_AVERAGE_POOL;
	p.window.y = random_axis(b, p.window.in.height, false, &p.window.out.height);
	p.window.x = random_axis(b, p.window.in.width, false, &p.window.out.width);
	append_layer(b, (struct qp_layer){ .kernel = kernel, .pool = p }, p.window.batch,
	             p.window.out);
}

void add_mean(struct graph_builder *b)
{
	const struct qp_window w = input_window(b);
	struct qp_mean p = { { 1, 1, w.batch, w.in.height, w.in.width, w.in.channels },
		             PICK(b, 8, 16, 24, 24, 32, 40),
		             zero_point(b),
		             zero_point(b),
		             { 0 } };
	const struct qp_extent out = { p.reduced & 8 ? 1 : w.in.height,
		                       p.reduced & 16 ? 1 : w.in.width,
		                       p.reduced & 32 ? 1 : w.in.channels };

	p.rescale = random_rescale(b,
	                           (double)w.batch * out.height * out.width * out.channels /
	                                   (double)b->graph->tensors[b->current].bytes,
	                           !between(b, 0, 3));
	append_layer(b, (struct qp_layer){ .kernel = QP_MEAN, .mean = p }, w.batch, out);
}

void add_arg_max(struct graph_builder *b)
{
	const int32_t bytes = (int32_t)b->graph->tensors[b->current].bytes;
	const int32_t outer = b->shape[0] * PICK(b, 1, b->shape[1], b->shape[1] * b->shape[2]);
	const int32_t inner = PICK(b, 1, b->shape[3]);
	const struct qp_arg_max p = { { outer, bytes / outer / inner, inner },
		                      QP_INT8,
		                      PICK(b, QP_INT32, QP_INT64),
		                      between(b, 0, 1) };

	append_layer(b, (struct qp_layer){ .kernel = QP_ARG_MAX, .arg_max = p }, 1,
	             (struct qp_extent){ outer, 1, inner });
	retype(b, b->current, (enum qplug_type)p.index_type);
}

void add_softmax(struct graph_builder *b)
{
	const struct qp_window w = input_window(b);
	const int32_t bytes = (int32_t)b->graph->tensors[b->current].bytes;
	const int32_t depth = bytes % 2 ? w.in.channels
	                                : PICK(b, 2, w.in.channels, w.in.channels,
	                                       w.in.width * w.in.channels, bytes);
	int32_t *exponentials =
		qp_allocate(&b->graph->memory, QP_BYTE_VALUES, sizeof(*exponentials));
	const double rate = PICK(b, 0, 2, between(b, 1, 300), between(b, 1, 300)) / 1000.0;

	for (int i = 0; i < QP_BYTE_VALUES; i++)
		exponentials[i] = (int32_t)(INT32_MAX * exp(-rate * i));
	append_layer(b,
	             (struct qp_layer){ .kernel = QP_SOFTMAX,
	                                .softmax = { bytes / depth, depth, exponentials } },
	             w.batch, w.in);
}
