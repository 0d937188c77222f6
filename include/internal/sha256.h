#ifndef QP_INTERNAL_SHA256_H
#define QP_INTERNAL_SHA256_H

#include <nettle/base16.h>
#include <nettle/sha2.h>

#define QP_SHA256_DIGITS 64

struct qp_sha256 {
	char hex[QP_SHA256_DIGITS + 1];
};

static inline struct qp_sha256 qp_sha256_of(const void *data, size_t bytes)
{
	struct sha256_ctx context;
	uint8_t binary[SHA256_DIGEST_SIZE];
	struct qp_sha256 digest = { 0 };

	sha256_init(&context);
	sha256_update(&context, bytes, data);
	sha256_digest(&context, sizeof(binary), binary);
	base16_encode_update(digest.hex, sizeof(binary), binary);
	return digest;
}

#endif
