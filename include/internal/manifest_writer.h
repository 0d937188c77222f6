/* From structs to JSON, by the tables of manifest_keys.h. */
#ifndef QP_INTERNAL_MANIFEST_WRITER_H
#define QP_INTERNAL_MANIFEST_WRITER_H

#include <internal/manifest_keys.h>
#include <internal/text.h>

/* NOLINTBEGIN(misc-no-recursion): only as deep as the tables nest. */
static inline json_t *qp_keys_write(const struct qp_key *keys, const void *object, int *format);

static inline int64_t qp_key_integer(const struct qp_key *key, const void *item)
{
	const uint64_t bits = qp_member_load(item, (struct qp_member){ 0, key->item_bytes });
	const bool is_signed = key->least < 0 || key->absent < 0;
	const uint64_t sign = (uint64_t)is_signed << (8 * key->item_bytes - 1);

	return (int64_t)((bits ^ sign) - sign);
}

static inline json_t *qp_key_write_item(const struct qp_key *key, const void *item, int *format)
{
	switch (key->type) {
	case QP_KEY_INTEGER:
		return json_integer(qp_key_integer(key, item));
	case QP_KEY_REAL:
		return json_real(*(const float *)item);
	case QP_KEY_TEXT:
	case QP_KEY_SHA256:
		return qp_text_json(*(const char *const *)item, QP_MEND_REPLACE);
	case QP_KEY_CHOICE:
		return json_string(key->choice((unsigned)qp_key_integer(key, item)));
	case QP_KEY_OBJECT:
		return qp_keys_write(key->keys, item, format);
	}
	return NULL;
}

static inline bool qp_key_is_left_out(const struct qp_key *key, const void *object,
                                      const void *items)
{
	if (!key->optional)
		return false;
	if (key->flag.bytes)
		return !qp_member_load(object, key->flag);
	return key->storage == QP_KEY_IN_PLACE ? qp_key_integer(key, items) == key->absent : !items;
}

/* A new JSON object. Raises *format to what its keys need. */
static inline json_t *qp_keys_write(const struct qp_key *keys, const void *object, int *format)
{
	json_t *json = json_object();

	for (const struct qp_key *key = keys; key->name; key++) {
		const char *items = (const char *)object + key->member.offset;
		json_t *value;

		if (key->storage == QP_KEY_POINTER || key->storage == QP_KEY_LIST)
			items = *(const char *const *)items;
		if (qp_key_is_left_out(key, object, items))
			continue;
		value = key->count.bytes ? json_array() : qp_key_write_item(key, items, format);
		for (size_t i = 0; i < qp_member_load(object, key->count); i++)
			json_array_append_new(
				value, qp_key_write_item(key, items + i * key->item_bytes, format));
		json_object_set_new(json, key->name, value);
		if (key->format > *format)
			*format = key->format;
	}
	return json;
}
/* NOLINTEND(misc-no-recursion) */

/* A new JSON object, with the oldest format whose readers use it rightly. */
static inline json_t *qp_manifest_write(const struct qp_manifest *manifest)
{
	int format = 1;
	json_t *keys = qp_keys_write(qp_manifest_keys, manifest, &format);
	json_t *json = json_pack("{si}", "format", format);

	json_object_update_new(json, keys);
	return json;
}

#endif
