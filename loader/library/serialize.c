#include "loader/library/serialize.h"

#include <string.h>

#include <qplug/abi.h>

/* Failures stay with the stream, for whoever closes it. */
static void put(FILE *stream, const void *data, size_t bytes)
{
	(void)fwrite(data, 1, bytes, stream);
}

static void put_string(FILE *stream, const char *text)
{
	if (text)
		put(stream, text, strlen(text) + 1);
}

void qp_info_serialize(FILE *stream, const struct qplug_library_info *info)
{
	put(stream, info, sizeof(*info));
	put_string(stream, info->name);
	for (size_t i = 0; i < info->export_count; i++) {
		put(stream, &info->exports[i], sizeof(info->exports[i]));
		put_string(stream, info->exports[i].name);
		put_string(stream, info->exports[i].tag);
	}
	for (size_t i = 0; i < info->import_count; i++) {
		put(stream, &info->imports[i], sizeof(info->imports[i]));
		put_string(stream, info->imports[i].name);
	}
}

static bool skip(struct qplug_buffer *left, size_t bytes)
{
	if (bytes > left->bytes)
		return false;
	left->data = (char *)left->data + bytes;
	left->bytes -= bytes;
	return true;
}

static bool get(struct qplug_buffer *left, void *data, size_t bytes)
{
	const void *start = left->data;

	return skip(left, bytes) && memcpy(data, start, bytes);
}

/* The helper's pointer says only whether a string follows. */
static bool get_string(struct qplug_buffer *left, const char **text)
{
	if (!*text)
		return true;
	*text = left->data;
	return skip(left, strnlen(*text, left->bytes) + 1);
}

bool qp_info_deserialize(struct qplug_buffer payload, struct qp_arena *arena,
                         struct qplug_library_info *info)
{
	struct qplug_export *exports;
	struct qplug_import_name *imports;
	bool whole;

	if (!get(&payload, info, sizeof(*info)) || !info->name ||
	    !get_string(&payload, &info->name) || info->export_count > QPLUG_MAX_TABLE_ENTRIES ||
	    info->import_count > QPLUG_MAX_TABLE_ENTRIES)
		return false;
	info->exports = exports = qp_arena_array(arena, info->export_count, sizeof(*exports));
	info->imports = imports = qp_arena_array(arena, info->import_count, sizeof(*imports));
	whole = exports && imports;
	for (size_t i = 0; whole && i < info->export_count; i++)
		whole = get(&payload, &exports[i], sizeof(*exports)) &&
		        get_string(&payload, &exports[i].name) &&
		        get_string(&payload, &exports[i].tag);
	for (size_t i = 0; whole && i < info->import_count; i++)
		whole = get(&payload, &imports[i], sizeof(*imports)) && imports[i].name &&
		        get_string(&payload, &imports[i].name);
	return whole;
}
