#ifndef QP_LOADER_DIGEST_H
#define QP_LOADER_DIGEST_H

#include <nettle/base16.h>
#include <nettle/sha2.h>

#define QP_DIGEST_DIGITS 64

static inline void qp_sha256(const void *data, size_t bytes, char hex[QP_DIGEST_DIGITS + 1])
{
	struct sha256_ctx context;
	uint8_t digest[SHA256_DIGEST_SIZE];

	sha256_init(&context);
	sha256_update(&context, bytes, data);
	sha256_digest(&context, sizeof(digest), digest);
	base16_encode_update(hex, sizeof(digest), digest);
	hex[QP_DIGEST_DIGITS] = '\0';
}

#endif
