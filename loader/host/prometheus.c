#include "loader/host/prometheus.h"

#include <internal/text.h>
#include <inttypes.h>

#define NO_ARM (-1)
#define SECOND_NS 1000000000

static const struct counter {
	const char *name, *help;
	bool by_arm, needs_b;
} counters[QP_HOST_COUNTS] = {
	[QP_ANSWERS] = { "answers_total", "Samples that the arm answered.", .by_arm = true },
	[QP_SWAPS] = { "swaps_total", "New versions that the arm took.", .by_arm = true },
	[QP_REFUSALS] = { "refusals_total", "Files that the arm refused.", .by_arm = true },
	[QP_BAD_INPUTS] = { "bad_inputs_total", "Inputs that were left out." },
	[QP_COMPARISONS] = { "comparisons_total", "Comparisons of A with B in shadow.",
	                     .needs_b = true },
	[QP_DISAGREED] = { "disagreements_total", "Comparisons in which A and B differed.",
	                   .needs_b = true },
	[QP_WITHDRAWALS] = { "withdrawals_total", "Times that B failed and was withdrawn.",
	                     .needs_b = true },
};

struct exposition {
	FILE *out;
	const struct qp_host_state *state;
	const char *family;
	bool lacked_memory;
};

static void start_family(struct exposition *file, const char *name, const char *type,
                         const char *help)
{
	file->family = name;
	fprintf(file->out, "# HELP qplug_%s %s\n# TYPE qplug_%s %s\n", name, help, name, type);
}

/* One byte that is not UTF-8 would have the whole file refused. */
static void put_label(struct exposition *file, const char *before, const char *value)
{
	char *text = qp_text_mend(value, QP_MEND_ESCAPE);

	fprintf(file->out, "%s=\"", before);
	for (const char *next = text; next && *next; next++) {
		if (strchr("\\\"\n", *next))
			fputc('\\', file->out);
		fputc(*next == '\n' ? 'n' : *next, file->out);
	}
	fputc('"', file->out);
	file->lacked_memory |= !text;
	free(text);
}

/* Leaves the labels open. */
static void start_series(struct exposition *file, const char *suffix, int arm)
{
	fprintf(file->out, "qplug_%s%s", file->family, suffix);
	put_label(file, "{service", file->state->service);
	if (arm != NO_ARM)
		put_label(file, ",arm", arm ? "b" : "a");
}

static void put_series(struct exposition *file, const char *suffix, int arm, uint64_t value)
{
	start_series(file, suffix, arm);
	fprintf(file->out, "} %" PRIu64 "\n", value);
}

/* From whole numbers, so that no locale can change the decimal point. */
static void put_seconds(FILE *out, uint64_t nanoseconds)
{
	uint64_t fraction = nanoseconds % SECOND_NS;
	int digits = 9;

	fprintf(out, "%" PRIu64, nanoseconds / SECOND_NS);
	for (; fraction && fraction % 10 == 0; fraction /= 10)
		digits--;
	if (fraction)
		fprintf(out, ".%0*" PRIu64, digits, fraction);
}

static void put_run_times(struct exposition *file, int arm)
{
	const struct qp_run_times *times = &file->state->counts.runs[arm];
	uint64_t runs = 0;

	for (unsigned bucket = 0; bucket <= QP_RUN_BOUNDS; bucket++) {
		runs += times->buckets[bucket];
		start_series(file, "_bucket", arm);
		fputs(",le=\"", file->out);
		if (bucket < QP_RUN_BOUNDS)
			put_seconds(file->out, qp_run_bound_ns(bucket));
		else
			fputs("+Inf", file->out);
		fprintf(file->out, "\"} %" PRIu64 "\n", runs);
	}
	start_series(file, "_sum", arm);
	fputs("} ", file->out);
	put_seconds(file->out, times->sum_ns);
	fputc('\n', file->out);
	put_series(file, "_count", arm, runs);
}

static void put_model(struct exposition *file, int arm)
{
	struct qplug_model *model = file->state->models[arm];

	if (!model)
		return;
	start_series(file, "", arm);
	put_label(file, ",model", qplug_model_info(model)->name);
	put_label(file, ",sha256", qplug_file_sha256(qplug_model_file(model)));
	put_label(file, ",isa", qplug_model_isa(model));
	fputs("} 1\n", file->out);
}

bool qp_write_prometheus(FILE *out, const struct qp_host_state *state)
{
	struct exposition file = { .out = out, .state = state };

	start_family(&file, "running", "gauge", "1 until the host ends.");
	put_series(&file, "", NO_ARM, state->running);
	start_family(&file, "start_time_seconds", "gauge", "When the host started, in Unix time.");
	put_series(&file, "", NO_ARM, (uint64_t)state->start_seconds);
	start_family(&file, "model_info", "gauge", "The arm's newest version.");
	for (int arm = 0; arm < state->arms; arm++)
		put_model(&file, arm);
	for (size_t i = 0; i < QP_HOST_COUNTS; i++) {
		if (counters[i].needs_b && state->arms < 2)
			continue;
		start_family(&file, counters[i].name, "counter", counters[i].help);
		for (int arm = 0; arm < (counters[i].by_arm ? state->arms : 1); arm++)
			put_series(&file, "", counters[i].by_arm ? arm : NO_ARM,
			           state->counts.of[i][arm]);
	}
	start_family(&file, "run_duration_seconds", "histogram",
	             "The model's time for one sample.");
	for (int arm = 0; arm < state->arms; arm++)
		put_run_times(&file, arm);
	return !file.lacked_memory;
}
