/* qplug-trial: the child's side of helper.h. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "loader/library/helper.h"
#include "loader/library/library.h"
#include "loader/library/serialize.h"

static enum qplug_status try_model(struct qplug_file *file, const struct qplug_options *options,
                                   struct qplug_error *error)
{
	struct qplug_model *model;
	enum qplug_status status = qplug_model_load(file, options, &model, error);

	if (!status)
		status = qplug_model_check(model, error);
	qplug_model_close(model);
	return status;
}

static enum qplug_status describe(struct qplug_file *file, FILE *payload, struct qplug_error *error)
{
	struct qplug_library *library;
	const enum qplug_status status = qp_library_query(
		file, QP_ANY_LIBRARY, &(struct qplug_options){ 0 }, &library, error);

	if (!status)
		qp_info_serialize(payload, qplug_library_info(library));
	qplug_library_close(library);
	return status;
}

static bool work(const char *task, const char *name, const struct qplug_options *options,
                 FILE *channel)
{
	struct qp_helper_report report = { .mark = QP_REPORT_MARK };
	struct qplug_error *error = &report.outcome;
	struct qplug_file *file;
	char *bytes;
	size_t size;
	FILE *payload = open_memstream(&bytes, &size);
	bool sent;

	if (!payload)
		return false;
	if (qp_file_copy(name, STDIN_FILENO, &file, error) == QPLUG_OK)
		error->status = strcmp(task, "describe") == 0 ? describe(file, payload, error)
		                                              : try_model(file, options, error);
	/* Unloading runs the file's destructors, so it is part of the trial. */
	qplug_file_close(file);
	if (fclose(payload) != 0)
		return false;
	report.payload_bytes = size;
	sent = fwrite(&report, sizeof(report), 1, channel) == 1 &&
	       fwrite(bytes, 1, size, channel) == size;
	free(bytes);
	return sent;
}

int main(int argc, char **argv)
{
	FILE *channel = argc == 4 || argc == 5 ? fdopen(QP_REPORT_FD, "w") : NULL;
	struct qplug_options options = { 0 };
	bool sent;

	if (!channel) {
		(void)fputs("qplug-trial is started by libqplug; see `qplug verify`\n", stderr);
		return 2;
	}
	/* A hung plugin must not outlive its host, nor a crashing one leave a core file. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	options.threads = (unsigned)strtoul(argv[3], NULL, 10);
	options.isa = argv[4];
	sent = work(argv[1], argv[2], &options, channel);
	return fclose(channel) == 0 && sent ? EXIT_SUCCESS : EXIT_FAILURE;
}
