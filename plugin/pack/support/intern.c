#include "plugin/pack/support/intern.h"

#include <internal/sha256.h>

size_t qp_intern(json_t *known, const void *data, size_t bytes, size_t number)
{
	const struct qp_sha256 key = qp_sha256_of(data, bytes);
	const json_t *found = json_object_get(known, key.hex);

	if (found)
		return (size_t)json_integer_value(found);
	json_object_set_new(known, key.hex, json_integer((json_int_t)number));
	return number;
}
