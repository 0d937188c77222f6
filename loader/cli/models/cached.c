#include "loader/cli/models/cached.h"

#include "loader/cli/models/build.h"
#include "loader/cli/models/cache.h"
#include "loader/cli/models/key.h"

#include <stdlib.h>
#include <string.h>

static struct qplug_buffer join_notes(const struct qp_problems *notes)
{
	struct qplug_buffer joined = { 0 };

	for (int i = 0; i < notes->count; i++)
		joined.bytes += strlen(notes->lines[i]) + 1;

	char *next = joined.data = qp_allocated(malloc(joined.bytes + 1));

	for (int i = 0; i < notes->count; i++)
		next = stpcpy(next, notes->lines[i]) + 1;
	return joined;
}

/* `cache` may be NULL. */
static enum qplug_status build(const struct qp_model_file *model, struct qp_model_options options,
                               struct qp_cache *cache, struct qplug_file **plugin,
                               struct qplug_buffer *notes, struct qplug_error *error)
{
	char *announcement =
		cache && !cache->problem
			? qp_text(QP_PACKING_NOTE ", once; it is kept in %s", cache->path)
			: qp_text(QP_PACKING_NOTE);
	struct qp_built_plugin built = { 0 };
	struct qp_sha256 key;

	options.pack.for_this_cpu = true;

	enum qplug_status status = qp_build_plugin(model, &options, announcement, &built, error);

	if (!status)
		status = qplug_file_from_memory(model->path, built.packed.data, built.packed.bytes,
		                                plugin, error);
	if (!status)
		*notes = join_notes(&built.packed.notes);
	/* The labels or the compiler may have changed meanwhile. */
	if (!status && cache && !built.unchecked && qp_cache_key(model, &options, &key) &&
	    strcmp(key.hex, cache->key.hex) == 0)
		qp_cache_store(cache, *plugin, *notes);
	if (!status && cache && cache->problem)
		qp_note("%s: its plugin is not kept, so the next use packs it again (%s)",
		        model->path, cache->problem);
	qp_packed_release(&built.packed);
	free(announcement);
	return status;
}

static enum qplug_status find_or_build(const struct qp_model_file *model,
                                       const struct qp_model_options *options,
                                       struct qplug_file **plugin, struct qplug_buffer *notes,
                                       struct qplug_error *error)
{
	enum qplug_status status = QPLUG_OK;
	struct qp_cache cache;
	struct qp_sha256 key;

	if (!qp_cache_key(model, options, &key))
		return build(model, *options, NULL, plugin, notes, error);
	qp_cache_open(&cache, key);
	if (!qp_cache_find(&cache, model->path, plugin, notes))
		status = build(model, *options, &cache, plugin, notes, error);
	qp_cache_close(&cache);
	return status;
}

enum qplug_status qp_cached_plugin(const char *path, const struct qp_model_options *options,
                                   struct qplug_file **plugin, struct qplug_error *error)
{
	struct qp_model_file model = { 0 };
	struct qp_problems problems = { 0 };
	struct qplug_buffer notes = { 0 };

	*plugin = NULL;

	const enum qplug_status status =
		qp_model_file_read(path, &model, &problems)
			? find_or_build(&model, options, plugin, &notes, error)
			: qp_refuse_model(path, &problems, error);

	for (size_t at = 0; at < notes.bytes; at += strlen((char *)notes.data + at) + 1)
		qp_note("%s: %s", path, (char *)notes.data + at);
	free(notes.data);
	qp_model_file_release(&model);
	return status;
}
