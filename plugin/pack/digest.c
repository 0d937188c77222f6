#include "plugin/pack/digest.h"

#include <nettle/base16.h>
#include <nettle/sha2.h>

struct qp_digest qp_digest_of(const void *data, size_t bytes)
{
	struct sha256_ctx context;
	uint8_t binary[SHA256_DIGEST_SIZE];
	struct qp_digest digest = { 0 };

	sha256_init(&context);
	sha256_update(&context, bytes, data);
	sha256_digest(&context, sizeof(binary), binary);
	base16_encode_update(digest.hex, sizeof(binary), binary);
	return digest;
}

size_t qp_intern(json_t *known, const void *data, size_t bytes, size_t number)
{
	const struct qp_digest key = qp_digest_of(data, bytes);
	const json_t *found = json_object_get(known, key.hex);

	if (found)
		return (size_t)json_integer_value(found);
	json_object_set_new(known, key.hex, json_integer((json_int_t)number));
	return number;
}
