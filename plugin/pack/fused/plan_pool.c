/* Pooling layers and means. */
#include "plugin/pack/fused/task.h"

void qp_plan_pool(struct qp_job *job, const struct qp_traits *traits, struct qp_task *task)
{
	const struct qp_layer *layer = job->layer;
	const struct qp_window w = qp_layer_window(layer);
	const struct qp_walk walk = qp_walk_window(job, task);
	struct qp_tuned_pool *p = &task->pool;

	/* The kernel cuts each window to the input, so it needs no border. */
	task->offsets[QP_FIRST] = 0;
	task->shares = w.out.height;
	*p = (struct qp_tuned_pool){
		.images = walk.images,
		.rows = { w.out.height,
		          qp_home_pitch(job->homes[QP_FIRST], w.in.width * w.in.channels),
		          walk.rows.out_step },
		.columns = { w.out.width, w.in.channels, w.out.channels },
		.in = w.in,
		.y = w.y,
		.x = w.x,
		.in_flip = qp_encoding(job, traits, QP_FIRST) ^ QP_TO_UNSIGNED,
	};
	if (layer->kernel == QP_MEAN) {
		p->operation = QP_POOL_MEAN;
		p->out = qp_plan_one_scale(job, traits, &task->scales);
	} else {
		p->operation = layer->kernel == QP_MAX_POOL ? QP_POOL_MAXIMUM : QP_POOL_AVERAGE;
		p->out = qp_plan_output(
			job, traits,
			(struct qp_range){ 0, layer->pool.out.min, layer->pool.out.max });
	}
}
