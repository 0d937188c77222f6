#include "loader/cli/bindings.h"

#include "loader/cli/common/common.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

/* Layout: unused bytes, the binding, FILLER up to the alignment, then GUARD_BYTES that fault. */
enum {
	FILLER = 0xa5,
	GUARD_BYTES = 16 << 20
};

static size_t padded_bytes(size_t bytes)
{
	return roundup(bytes, QPLUG_ABI_BINDING_ALIGNMENT);
}

static size_t usable_bytes(size_t bytes)
{
	return roundup(bytes, (size_t)sysconf(_SC_PAGESIZE));
}

struct qplug_buffer qp_binding_create(size_t bytes)
{
	const size_t usable = usable_bytes(bytes);
	uint8_t *start =
		mmap(NULL, usable + GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (start == MAP_FAILED || mprotect(start, usable, PROT_READ | PROT_WRITE))
		start = NULL;

	uint8_t *data = (uint8_t *)qp_allocated(start) + usable - padded_bytes(bytes);
	memset(data + bytes, FILLER, padded_bytes(bytes) - bytes);
	return (struct qplug_buffer){ data, bytes };
}

int qp_binding_read(const char *path, struct qplug_buffer *binding)
{
	FILE *file = fopen(path, "rbe");
	struct stat about;
	int status = 0;

	if (!file)
		return qp_fail("%s: %m", path);
	qp_protect_input(path);

	/* A pipe's size is not known, but only the pages that it fills take memory. */
	char *content = qp_allocated(malloc(QP_MAX_BINDING_BYTES + 1));
	const bool too_large = !fstat(fileno(file), &about) && about.st_size > QP_MAX_BINDING_BYTES;
	const size_t bytes =
		too_large ? SIZE_MAX : fread(content, 1, QP_MAX_BINDING_BYTES + 1, file);

	if (ferror(file)) {
		status = qp_fail("%s: %m", path);
	} else if (bytes > QP_MAX_BINDING_BYTES) {
		status = qp_fail("%s: larger than the limit of %d MiB for a binding", path,
		                 QP_MAX_BINDING_BYTES >> 20);
	} else {
		*binding = qp_binding_create(bytes);
		memcpy(binding->data, content, bytes);
	}
	free(content);
	fclose(file);
	return status;
}

bool qp_binding_overrun(struct qplug_buffer binding)
{
	for (size_t i = binding.bytes; i < padded_bytes(binding.bytes); i++)
		if (((const uint8_t *)binding.data)[i] != FILLER)
			return true;
	return false;
}

void qp_binding_free(struct qplug_buffer binding)
{
	const size_t usable = usable_bytes(binding.bytes);

	if (binding.data)
		munmap((uint8_t *)binding.data + padded_bytes(binding.bytes) - usable,
		       usable + GUARD_BYTES);
}
