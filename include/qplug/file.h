/* A sealed copy of a shared object. */
#ifndef QPLUG_FILE_H
#define QPLUG_FILE_H

#include <qplug/base.h>

QPLUG_BEGIN

#define QPLUG_MAX_FILE_BYTES (1 << 30)

struct qplug_file;

/* Copies a regular file into sealed memory. Nothing done to it afterwards matters. */
enum qplug_status qplug_file_open(const char *path, struct qplug_file **file,
                                  struct qplug_error *error);
/* The name stands for the path in messages. */
enum qplug_status qplug_file_from_memory(const char *name, const void *bytes, size_t size,
                                         struct qplug_file **file, struct qplug_error *error);
/* Whatever was loaded from the file keeps its own hold on it. */
void qplug_file_close(struct qplug_file *file);

const char *qplug_file_name(const struct qplug_file *file);
const void *qplug_file_bytes(const struct qplug_file *file);
size_t qplug_file_size(const struct qplug_file *file);
/* 64 hex digits, computed on first use. */
const char *qplug_file_sha256(struct qplug_file *file);

QPLUG_END

#endif
