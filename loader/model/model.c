/* Loading a model, and planning how its work is shared among threads. */
#include "loader/model/model.h"

#include <stdlib.h>
#include <string.h>

#include "loader/base/error.h"

/*
 * In multiply-accumulates. Waking the threads costs tens of microseconds for each call; once they
 * are awake, handing them a step costs about one.
 */
#define LEAST_SHARED_SAMPLE 16e6
#define LEAST_SHARED_BATCH 12e6
#define LEAST_SHARED_STEP 100e3
/* What a result costs apart from its products, in the same unit. */
#define ELEMENT_COST 16

static double step_cost(const struct qplug_step *step)
{
	double elements = 1;

	for (uint32_t i = 0; i < step->rank; i++)
		elements *= step->shape[i];
	return (double)step->macs + elements * ELEMENT_COST;
}

static void plan_sharing(struct qplug_model *model)
{
	const struct qplug_model_info *info = model->info;
	const unsigned threads = model->library->threads.count;
	double cost = 1;

	for (size_t i = 0; i < info->step_count; i++)
		cost += step_cost(&info->steps[i]);
	model->least_shared_batch = 2 + (size_t)(LEAST_SHARED_BATCH / cost);
	if (threads < 2 || cost < LEAST_SHARED_SAMPLE)
		return;
	for (size_t i = 0; i < info->step_count; i++) {
		const struct qplug_step *step = &info->steps[i];

		if (step->rows > 1 && step_cost(step) >= LEAST_SHARED_STEP) {
			model->passes[i].workgroups = step->rows < threads ? step->rows : threads;
			model->shared_until = i + 1;
		}
	}
}

/* Exports come in the order of their first use, which saves a search for each. */
static enum qplug_status find_export(const struct qplug_library *library, const char *name,
                                     size_t *first_unused, size_t *ordinal,
                                     struct qplug_error *error)
{
	const struct qplug_library_info *info = &library->tables.info;
	const char *next =
		*first_unused < info->export_count ? info->exports[*first_unused].name : NULL;

	if (!next || strcmp(next, name) != 0)
		return qplug_library_find(library, name, ordinal, error);
	*ordinal = (*first_unused)++;
	return QPLUG_OK;
}

static enum qplug_status find_passes(struct qplug_model *model, struct qplug_error *error)
{
	const struct qplug_model_info *info = model->info;
	struct qplug_library *library = model->library;
	enum qplug_status status = QPLUG_OK;
	size_t first_unused = 0;

	model->pass_count = info->staged ? info->stage_count : info->step_count;
	model->passes = qp_arena_array(&library->arena, model->pass_count, sizeof(*model->passes));
	if (!model->passes)
		return QP_NO_MEMORY(error, library->file->name);
	if (!info->staged)
		status = find_export(library, "infer", &first_unused, &model->infer, error);
	for (size_t i = 0; !status && i < model->pass_count; i++) {
		struct qp_pass *pass = &model->passes[i];

		pass->workgroups = 1;
		if (info->staged) {
			pass->constants = info->stages[i].constants;
			pass->constant_count = info->stages[i].constant_count;
		}
		status = find_export(library,
		                     info->staged ? info->stages[i].export_name
		                                  : info->steps[i].export_name,
		                     &first_unused, &pass->ordinal, error);
	}
	if (!status && info->state_bytes)
		status = find_export(library, "reset", &first_unused, &model->reset, error);
	return status;
}

static const char *path_in_use(const struct qplug_model *model)
{
	const struct qplug_model_info *info = model->info;
	size_t i = 0;

	while (i + 1 < info->isa_count &&
	       qp_library_path(model->library, info->isas[i]) != model->library->answer)
		i++;
	return info->isas[i];
}

enum qplug_status qplug_model_load(struct qplug_file *file, const struct qplug_options *options,
                                   struct qplug_model **model, struct qplug_error *error)
{
	struct qplug_model *loaded = calloc(1, sizeof(*loaded));
	enum qplug_status status;

	*model = NULL;
	if (!loaded)
		return QP_NO_MEMORY(error, file->name);
	atomic_init(&loaded->holds, 1);
	status = qp_library_load(file, QP_MODEL, options, &loaded->library, error);
	if (!status) {
		loaded->info = &loaded->library->manifest.keys.info;
		status = find_passes(loaded, error);
	}
	if (status) {
		qplug_model_close(loaded);
		return status;
	}
	loaded->isa = path_in_use(loaded);
	loaded->scratch.bytes = loaded->info->scratch_bytes * loaded->library->threads.count;
	plan_sharing(loaded);
	*model = loaded;
	return QPLUG_OK;
}

enum qplug_status qplug_model_open(const char *path, const struct qplug_options *options,
                                   struct qplug_model **model, struct qplug_error *error)
{
	struct qplug_file *file;
	enum qplug_status status = qplug_file_open(path, &file, error);

	*model = NULL;
	if (!status)
		status = qplug_model_load(file, options, model, error);
	qplug_file_close(file);
	return status;
}

struct qplug_model *qp_model_hold(struct qplug_model *model)
{
	atomic_fetch_add(&model->holds, 1);
	return model;
}

void qplug_model_close(struct qplug_model *model)
{
	if (!model || atomic_fetch_sub(&model->holds, 1) > 1)
		return;
	qp_blocks_free(&model->scratch);
	qplug_library_close(model->library);
	free(model);
}

const struct qplug_model_info *qplug_model_info(const struct qplug_model *model)
{
	return model->info;
}

struct qplug_file *qplug_model_file(const struct qplug_model *model)
{
	return model->library->file;
}

struct qplug_library *qplug_model_library(const struct qplug_model *model)
{
	return model->library;
}

const char *qplug_model_isa(const struct qplug_model *model)
{
	return model->isa;
}

bool qplug_model_can_run(const struct qplug_model *model, const char *isa)
{
	return qp_library_path(model->library, isa) != NULL;
}

size_t qp_sample_bytes(const struct qplug_tensor *tensors, size_t count)
{
	size_t bytes = 0;

	for (size_t i = 0; i < count; i++)
		bytes += qp_aligned(tensors[i].bytes);
	return bytes;
}

char *qp_sample_buffers(const struct qplug_tensor *tensors, size_t count, char *memory,
                        struct qplug_buffer *buffers)
{
	for (size_t i = 0; i < count; i++) {
		buffers[i] = (struct qplug_buffer){ memory, tensors[i].bytes };
		memory += qp_aligned(tensors[i].bytes);
	}
	return memory;
}
