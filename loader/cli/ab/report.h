/* A comparison, told in text, JSON or HTML. */
#ifndef QP_CLI_AB_REPORT_H
#define QP_CLI_AB_REPORT_H

#include "loader/cli/ab/comparison.h"

struct qp_report {
	const struct qp_comparison *comparison;
	struct qplug_tally_summary summary;
	uint64_t dropped;
};

/* A stream that was served, across any number of swaps. */
struct qp_stream_report {
	uint64_t samples, disagreements;
	uint64_t answered[2];
	struct qplug_version_stats versions[2]; /* The latest of each side. */
	const struct qp_report *latest;         /* Their comparison, or NULL. */
};

struct qp_report qp_report_make(const struct qp_comparison *comparison, uint64_t dropped);

void qp_report_print(const struct qp_report *report);
void qp_stream_report_print(const struct qp_stream_report *stream);
json_t *qp_report_json(const struct qp_report *report);
json_t *qp_stream_report_json(const struct qp_stream_report *stream);
json_t *qp_disagreement_json(const struct qp_comparison *comparison,
                             const struct qp_observation *observation,
                             const struct qplug_outcome *outcome);
/* Writes the page, and ends as qp_output_commit() does. */
int qp_report_commit_html(struct qp_output *output, const struct qp_report *report);
/* Inline SVG, for that page. */
void qp_plot_accuracy(FILE *page, const struct qplug_tally_summary *summary);
void qp_plot_latency(FILE *page, const struct qplug_tally *tally);

/* The words that text and page share (words.c). A phrase holds none of users' text. */
struct qp_phrase {
	char text[200];
};

struct qp_phrase qp_say(const char *format, ...) QP_PRINTF(1, 2);
/* "1 sample", "2 samples". */
struct qp_phrase qp_say_count(uint64_t count, const char *noun);
struct qp_phrase qp_say_percent(double share);
struct qp_phrase qp_say_interval(struct qplug_estimate share);
struct qp_phrase qp_say_time(double nanoseconds);
struct qp_phrase qp_say_samples(const struct qp_report *report);
struct qp_phrase qp_say_verdict(const struct qplug_tally_summary *summary);
struct qp_phrase qp_say_evidence(const struct qplug_tally_summary *summary);
struct qp_phrase qp_say_chance(const struct qplug_tally_summary *summary, int side);
struct qp_phrase qp_say_speed(struct qplug_estimate ratio);
/* Empty if each model has all of the other's classes. */
struct qp_phrase qp_say_unshared_classes(const struct qplug_tally *tally);
/* The label, made printable, or else the index. The caller frees it. */
char *qp_class_name(const struct qplug_tally *tally, size_t class);
/* Whether any labelled sample was of this class, or was taken for it. */
bool qp_class_is_seen(const struct qplug_tally_class *class);

#endif
