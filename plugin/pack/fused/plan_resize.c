/* Resizing, other than by whole factors. */
#include <string.h>

#include "plugin/pack/fused/task.h"

void qp_plan_resize(struct qp_job *job, const struct qp_traits *traits, struct qp_task *task)
{
	const struct qp_resize *resize = &job->layer->resize;
	const struct qp_walk walk = qp_walk_window(job, task);
	const size_t rows = resize->out.height, count = rows + resize->out.width;
	struct qp_sample *samples = qp_allocate(&job->memory, count, sizeof(*samples));

	memcpy(samples, resize->rows, rows * sizeof(*samples));
	memcpy(samples + rows, resize->columns, (count - rows) * sizeof(*samples));
	task->weights = (struct qp_blob){ (uint8_t *)samples, count * sizeof(*samples) };
	task->shares = resize->out.height;
	task->resize = (struct qp_tuned_resize){
		.images = walk.images,
		.rows = { resize->out.height,
		          qp_home_pitch(job->homes[QP_FIRST],
		                        resize->in.width * resize->in.channels),
		          walk.rows.out_step },
		.columns = resize->out.width,
		.channels = resize->out.channels,
		.mixes = job->layer->kernel == QP_RESIZE_BILINEAR,
		.in_flip = qp_encoding(job, traits, QP_FIRST) ^ QP_TO_UNSIGNED,
		.out = qp_plan_output(job, traits, (struct qp_range){ 0, INT8_MIN, INT8_MAX }),
	};
}
