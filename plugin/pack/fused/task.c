/* What the planning of every family shares. */
#include "plugin/pack/fused/task.h"

#include "plugin/pack/fused/rewrite.h"

struct qp_graph *qp_fused_graph(const struct qp_graph *graph, struct qp_layout *layout)
{
	struct qp_graph *fused = qp_graph_clone(graph);

	qp_fold_layers(fused);
	qp_reduce_layer_kinds(fused);
	qp_prune_channels(fused);
	*layout = qp_lay_out(fused);
	return fused;
}

static struct qp_job bare_job(const struct qp_graph *graph, const struct qp_layout *layout,
                              int index)
{
	const struct qp_layer *layer = &graph->layers[index];
	const int second = qp_layer_tensor(layer, QP_SECOND);

	return (struct qp_job){
		.graph = graph,
		.layer = layer,
		.homes = { [QP_FIRST] = &layout->homes[layer->inputs[0]],
		           [QP_SECOND] = second == QP_NO_TENSOR ? NULL : &layout->homes[second],
		           [QP_RESULT] = &layout->homes[layer->output] },
	};
}

struct qp_job qp_job_open(const struct qp_graph *graph, const struct qp_layout *layout, int layer)
{
	struct qp_job job = bare_job(graph, layout, layer);

	if (job.layer->kernel == QP_ADD || job.layer->kernel == QP_SUB)
		job.plane = qp_prove_plane(job.layer);
	qp_find_channels(&job);
	return job;
}

enum qp_role qp_job_role(const struct qp_job *job, enum qp_role role)
{
	return job->homes[role] ? role : QP_FIRST;
}

void qp_job_close(struct qp_job *job)
{
	qp_memory_release(&job->memory);
}

static struct qp_tuned_border plan_border(const struct qp_job *job, const struct qp_traits *traits)
{
	const struct qp_home *home = job->homes[QP_RESULT];

	if (!home->row_bytes || job->layer != &job->graph->layers[home->first_writer])
		return (struct qp_tuned_border){ 0 };
	return (struct qp_tuned_border){
		.before = qp_home_lead(home),
		.rows = (int32_t)(job->graph->tensors[job->layer->output].bytes / home->row_bytes),
		.row_bytes = home->row_bytes,
		.gap = home->pitch - home->row_bytes,
		.after = home->below * home->pitch,
		.value = home->border_value + traits->flip,
	};
}

static struct qp_task plan(struct qp_job *job, const struct qp_traits *traits)
{
	static void (*const planners[])(struct qp_job *, const struct qp_traits *,
	                                struct qp_task *) = {
		[QP_FAMILY_CONV] = qp_plan_conv,     [QP_FAMILY_DEPTHWISE] = qp_plan_depthwise,
		[QP_FAMILY_MAP] = qp_plan_map,       [QP_FAMILY_POOL] = qp_plan_pool,
		[QP_FAMILY_RESIZE] = qp_plan_resize,
	};
	struct qp_task task = { .family = qp_layer_family(job->layer),
		                .border = plan_border(job, traits),
		                .shares = 1 };

	if (task.family != QP_FAMILY_PLAIN)
		planners[task.family](job, traits, &task);
	task.border.origin = -task.offsets[QP_RESULT];
	return task;
}

struct qp_task qp_job_plan(struct qp_job *job, const struct qp_traits *traits)
{
	struct qp_task task = plan(job, traits);

	if (qp_is_tiled(job->layer)) {
		task.weights.data = qp_allocate(&job->memory, task.weights.bytes, 1);
		(task.family == QP_FAMILY_CONV ? qp_pack_conv : qp_pack_depthwise)(job, traits,
		                                                                   &task);
	}
	return task;
}

size_t qp_layer_weight_bytes(const struct qp_graph *graph, const struct qp_layout *layout,
                             int layer, const struct qp_traits *traits)
{
	struct qp_job job = bare_job(graph, layout, layer);

	return qp_is_tiled(job.layer) ? plan(&job, traits).weights.bytes : 0;
}

int32_t qp_encoding(const struct qp_job *job, const struct qp_traits *traits, enum qp_role role)
{
	return job->homes[role]->native ? traits->flip : 0;
}

/* A loop of one pass gets no steps: they might not fit, and equal layers should look equal. */
static struct qp_loop loop(int32_t count, int64_t in_step, int64_t out_step)
{
	return count > 1 ? (struct qp_loop){ count, (int32_t)in_step, (int32_t)out_step }
	                 : (struct qp_loop){ .count = 1 };
}

struct qp_walk qp_walk_window(const struct qp_job *job, struct qp_task *task)
{
	const struct qp_window w = qp_layer_window(job->layer);
	const int64_t in_pitch = qp_home_pitch(job->homes[QP_FIRST], w.in.width * w.in.channels);
	const int64_t out_pitch =
		qp_home_pitch(job->homes[QP_RESULT], w.out.width * w.out.channels);
	const int64_t pixel = w.in.channels;

	task->offsets[QP_FIRST] = (int32_t)(-w.y.pad * in_pitch - w.x.pad * pixel);
	return (struct qp_walk){
		.images = loop(w.batch, w.in.height * in_pitch, w.out.height * out_pitch),
		.rows = loop(w.out.height, w.y.stride * in_pitch, out_pitch),
		.columns = loop(w.out.width, w.x.stride * pixel, w.out.channels),
		.tap_rows = loop(w.y.kernel, w.y.dilation * in_pitch, 0),
		.tap_columns = loop(w.x.kernel, w.x.dilation * pixel, 0),
	};
}
