#include "loader/cli/output/dump.h"

#include "loader/cli/output/tensor_file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

struct qp_dump {
	const struct qplug_model_info *info;
	const char *new_folder;        /* NULL if it was there before */
	struct qp_tensor_file **files; /* stage by stage; NULL for a repeat */
	size_t file_count;
	size_t next_file;
	int status;
};

/* "007_op02_CONV_2D_output_tensor51.npy". The manifest's words cannot leave the folder. */
static char *name_file(const char *folder, const struct qplug_stage *stage, size_t stage_index,
                       size_t tensor)
{
	int index = stage->tensors[tensor].index;
	char which[32] = "";

	if (index >= 0)
		snprintf(which, sizeof which, "_tensor%d", index);
	else if (stage->tensor_count > 1)
		snprintf(which, sizeof which, "_%zu", tensor);

	char *name = qp_text("%03zu_op%02d_%.40s_%.40s%s", stage_index, stage->operator_index,
	                     stage->kind, stage->role, which);
	for (char *next = name; *next; next++)
		if (!isalnum((unsigned char)*next))
			*next = '_';
	char *path = qp_text("%s/%s.npy", folder, name);
	free(name);
	return path;
}

/* A deep model has more tensors than a process may have open files by default. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

/* An LSTM's stage lists its result once for each time step. */
static bool is_repeated(const struct qplug_stage *stage, size_t tensor)
{
	for (size_t earlier = 0; stage->tensors[tensor].index >= 0 && earlier < tensor; earlier++)
		if (stage->tensors[earlier].index == stage->tensors[tensor].index)
			return true;
	return false;
}

static bool open_files(struct qp_dump *dump, const char *folder)
{
	size_t total = 0;

	for (size_t s = 0; s < dump->info->stage_count; s++)
		total += dump->info->stages[s].tensor_count;
	dump->files = qp_allocated(calloc(total + 1, sizeof(struct qp_tensor_file *)));
	allow_many_files();

	for (size_t s = 0; s < dump->info->stage_count; s++) {
		const struct qplug_stage *stage = &dump->info->stages[s];

		for (size_t t = 0; t < stage->tensor_count; t++) {
			if (is_repeated(stage, t)) {
				dump->file_count++;
				continue;
			}

			char *path = name_file(folder, stage, s, t);
			struct qplug_tensor tensor = stage->tensors[t].tensor;

			if (stage->tensors[t].is_uint8)
				tensor.type = QPLUG_UINT8;

			struct qp_tensor_file *file = qp_tensor_file_open(path, &tensor, 1, NULL);

			free(path);
			if (!file)
				return false;
			dump->files[dump->file_count++] = file;
		}
	}
	return true;
}

struct qp_dump *qp_dump_open(const char *folder, struct qplug_model *model)
{
	const struct qplug_model_info *info = qplug_model_info(model);
	bool created;

	if (!info->staged) {
		qp_fail("%s: a fused plugin keeps no tensors to dump; pack the model with --stages",
		        qplug_file_name(qplug_model_file(model)));
		return NULL;
	}
	if (qp_output_folder(folder, &created))
		return NULL;

	struct qp_dump *dump = qp_allocated(malloc(sizeof *dump));
	*dump = (struct qp_dump){ .info = info, .new_folder = created ? folder : NULL };
	if (open_files(dump, folder))
		return dump;
	qp_dump_close(dump, false);
	return NULL;
}

static int write_tensor(struct qp_tensor_file *file, const struct qplug_stage_tensor *written,
                        const uint8_t *data)
{
	const size_t bytes = written->tensor.bytes;
	uint8_t *shifted = written->is_uint8 ? qp_allocated(malloc(bytes + 1)) : NULL;

	for (size_t i = 0; shifted && i < bytes; i++)
		shifted[i] = data[i] ^ 0x80;

	const int status = qp_tensor_file_write(
		file, &(struct qplug_buffer){ shifted ? shifted : (void *)data, bytes }, 1);

	free(shifted);
	return status;
}

bool qp_dump_stage(void *context, size_t index, uint64_t nanoseconds, const void *const *data)
{
	struct qp_dump *dump = *(struct qp_dump **)context;
	const struct qplug_stage *stage = &dump->info->stages[index];

	(void)nanoseconds;
	if (index == 0)
		dump->next_file = 0;
	for (size_t t = 0; !dump->status && t < stage->tensor_count; t++)
		dump->status =
			write_tensor(dump->files[dump->next_file++], &stage->tensors[t], data[t]);
	return !dump->status;
}

int qp_dump_status(const struct qp_dump *dump)
{
	return dump ? dump->status : 0;
}

int qp_dump_close(struct qp_dump *dump, bool keep)
{
	int status = 0;

	if (!dump)
		return 0;
	for (size_t i = 0; i < dump->file_count; i++)
		status |= qp_tensor_file_close(dump->files[i], keep && status == 0);
	if (!keep && dump->new_folder)
		rmdir(dump->new_folder);
	free(dump->files);
	free(dump);
	return status;
}
