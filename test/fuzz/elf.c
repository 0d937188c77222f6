/* Everything that reads a shared object without running it, and the helper's description of one. */
#include <stdlib.h>
#include <string.h>

#include "loader/elf/tables.h"
#include "loader/library/serialize.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static volatile size_t sink;

/* Writing reads every string. What was written must read back; a part of it must not. */
static void send_and_receive(const struct qplug_library_info *info, struct qp_arena *arena)
{
	struct qplug_library_info received;
	char *bytes;
	size_t size;
	FILE *stream = open_memstream(&bytes, &size);

	qp_info_serialize(stream, info);
	if (fclose(stream) != 0 ||
	    !qp_info_deserialize((struct qplug_buffer){ bytes, size }, arena, &received) ||
	    qp_info_deserialize((struct qplug_buffer){ bytes, size - 1 }, arena, &received))
		abort();
	free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct qp_arena arena = { 0 };
	struct qp_tables tables = { 0 };
	struct qp_anchored anchored;
	struct qplug_error error;
	struct qp_image image;

	if (qp_image_read(&image, "fuzzed", data, size, &error))
		return 0;
	if (image.manifest)
		sink = strlen(image.manifest);
	if (!qp_image_follow_anchor(&image, &anchored, &error) && anchored.constant_bytes)
		sink = ((const uint8_t *)anchored.constants)[anchored.constant_bytes - 1];
	if (!qp_tables_from_image(&tables, &arena, &image, &error))
		send_and_receive(&tables.info, &arena);
	qp_arena_free(&arena);
	return 0;
}
