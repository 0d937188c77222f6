#include "loader/library/manifest/key_reader.h"

#include <float.h>
#include <math.h>

#include <internal/sha256.h>

#include "loader/base/error.h"

bool qp_key_expect(struct qp_key_reader *reader, bool holds, const char *key,
                   const char *expectation)
{
	if (!holds && !reader->status)
		reader->status =
			QP_FAIL(reader->error, QPLUG_ERROR_DAMAGED, reader->name,
		                "the manifest is damaged: `%s` should be %s", key, expectation);
	return !reader->status;
}

static int64_t read_integer(struct qp_key_reader *reader, const struct qp_key *key,
                            const json_t *json)
{
	const int64_t value = json_integer_value(json);

	qp_key_expect(reader, json_is_integer(json) && value >= key->least && value <= key->most,
	              key->name, "an integer within its limits");
	return value;
}

static float read_real(struct qp_key_reader *reader, const struct qp_key *key, const json_t *json)
{
	const double value = json_number_value(json);
	const bool fits = json_is_number(json) && fabs(value) <= FLT_MAX;

	return qp_key_expect(reader, fits, key->name, "a number") ? (float)value : 0;
}

static const char *read_text(struct qp_key_reader *reader, const struct qp_key *key,
                             const json_t *json)
{
	if (key->type == QP_KEY_SHA256)
		qp_key_expect(reader, json_string_length(json) == QP_SHA256_DIGITS, key->name,
		              "a SHA-256 digest");
	return qp_key_expect(reader, json_is_string(json), key->name, "text")
	               ? json_string_value(json)
	               : "";
}

static unsigned read_choice(struct qp_key_reader *reader, const struct qp_key *key,
                            const json_t *json)
{
	const char *name = read_text(reader, key, json);

	for (unsigned number = 0; key->choice(number); number++)
		if (strcmp(name, key->choice(number)) == 0)
			return number;
	qp_key_expect(reader, false, key->name, "one of its known values");
	return 0;
}

/* NOLINTBEGIN(misc-no-recursion): only as deep as the tables nest. */
static void read_item(struct qp_key_reader *reader, const struct qp_key *key, const json_t *json,
                      void *item)
{
	const struct qp_member whole = { 0, key->item_bytes };

	switch (key->type) {
	case QP_KEY_INTEGER:
		qp_member_store(item, whole, (uint64_t)read_integer(reader, key, json));
		break;
	case QP_KEY_REAL:
		*(float *)item = read_real(reader, key, json);
		break;
	case QP_KEY_TEXT:
	case QP_KEY_SHA256:
		*(const char **)item = read_text(reader, key, json);
		break;
	case QP_KEY_CHOICE:
		qp_member_store(item, whole, read_choice(reader, key, json));
		break;
	case QP_KEY_OBJECT:
		qp_keys_read(reader, key->keys, json, item);
		break;
	}
}

static size_t read_count(struct qp_key_reader *reader, const struct qp_key *key, const json_t *json,
                         void *object)
{
	const size_t count = json_array_size(json);
	const size_t settled = qp_member_load(object, key->count);

	qp_key_expect(reader, json_is_array(json), key->name, "a list");
	qp_key_expect(reader, !settled || count == settled, key->name, "a list of the stated size");
	qp_key_expect(reader,
	              key->storage == QP_KEY_LIST || count <= key->member.bytes / key->item_bytes,
	              key->name, "a short list");
	qp_member_store(object, key->count, count);
	return count;
}

static void read_key(struct qp_key_reader *reader, const struct qp_key *key, const json_t *json,
                     void *object)
{
	const bool is_list = key->count.bytes;
	const size_t count = is_list ? read_count(reader, key, json, object) : 1;
	char *items = (char *)object + key->member.offset;

	if (!reader->status && (key->storage == QP_KEY_POINTER || key->storage == QP_KEY_LIST)) {
		items = qp_arena_array(reader->arena, count, key->item_bytes);
		if (!items)
			reader->status = QP_NO_MEMORY(reader->error, reader->name);
		qp_member_store(object, key->member, (uintptr_t)items);
	}
	for (size_t i = 0; i < count && !reader->status; i++)
		read_item(reader, key, is_list ? json_array_get(json, i) : json,
		          items + i * key->item_bytes);
}

void qp_keys_read(struct qp_key_reader *reader, const struct qp_key *keys, const json_t *json,
                  void *object)
{
	/* Keys that share a flag come all together, or not at all. */
	for (const struct qp_key *key = keys; key->name; key++)
		if (json_object_get(json, key->name))
			qp_member_store(object, key->flag, true);
	for (const struct qp_key *key = keys; key->name && !reader->status; key++) {
		const json_t *value = json_object_get(json, key->name);

		if (value || !key->optional || qp_member_load(object, key->flag))
			read_key(reader, key, value, object);
		else if (key->absent)
			qp_member_store(object, key->member, (uint64_t)key->absent);
	}
}
/* NOLINTEND(misc-no-recursion) */
