/* A comparison, told in text, JSON or HTML. */
#ifndef QP_REPORT_REPORT_H
#define QP_REPORT_REPORT_H

#include "loader/compare/comparison.h"
#include "loader/media/problem.h"
#include "loader/report/writing.h"

struct qp_ab_report {
	const struct qplug_comparison *comparison; /* NULL if a stream had none */
	struct qplug_tally_summary summary;
	struct qplug_tally_output main_output;
	uint64_t dropped;
	bool borrowed[2];                      /* as in a source's stats */
	const struct qp_stream_report *stream; /* NULL for recorded data */
	FILE *out;
	bool lacked_memory;
};

/* A stream that was served, across any number of swaps. The comparison is its latest. */
struct qp_stream_report {
	uint64_t samples, disagreements;
	uint64_t answered[2];
	struct qplug_version_stats versions[2]; /* The latest of each side. */
};

/* Fills in the summary first. */
enum qplug_status qp_report_write(struct qp_ab_report *report, enum qplug_report_format format,
                                  struct qplug_error *error);

void qp_write_text(struct qp_ab_report *report);
void qp_write_json(struct qp_ab_report *report);
void qp_write_html(struct qp_ab_report *report);
/* A line of JSON. False for lack of memory. */
bool qp_write_disagreement(FILE *out, const struct qplug_comparison *comparison,
                           const struct qp_observation *observation,
                           const struct qplug_outcome *outcome);
/* Inline SVG, for the page. */
void qp_plot_accuracy(FILE *page, const struct qplug_tally_summary *summary);
void qp_plot_latency(FILE *page, const struct qplug_tally *tally);
void qp_plot_cutoffs(FILE *page, const struct qplug_tally *tally,
                     const struct qplug_wake_summary *wake);
void qp_plot_precision(FILE *page, const struct qplug_tally *tally);

/* In decibels, which may be infinite or NaN. */
struct qp_layer_point {
	int32_t operator_index;
	double snr, alone;
	bool marked;
};

void qp_plot_layers(FILE *page, const struct qp_layer_point *points, size_t count);

/* The words that text and page share (words.c). A phrase holds none of users' text. */
struct qp_phrase {
	char text[320];
};

struct qp_phrase qp_say(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* "1 sample", "2 samples". */
struct qp_phrase qp_say_count(uint64_t count, const char *noun);
struct qp_phrase qp_say_percent(double share);
struct qp_phrase qp_say_interval(struct qplug_estimate share);
struct qp_phrase qp_say_time(double nanoseconds);
struct qp_phrase qp_say_samples(const struct qp_ab_report *report);
/* That this side took the other's values for pictures. */
struct qp_phrase qp_say_borrowing(int side);
struct qp_phrase qp_say_verdict(const struct qplug_tally_summary *summary);
struct qp_phrase qp_say_evidence(const struct qp_ab_report *report);
/* B's accuracy less A's: "-1.2 points (-3.0 to +0.5)". */
struct qp_phrase qp_say_change(struct qplug_estimate difference);
/* Empty unless that side's accuracy looks shifted, or like chance. */
struct qp_phrase qp_say_doubt(const struct qplug_tally_summary *summary, int side);
struct qp_phrase qp_say_bytes(size_t bytes);
/* "Compared as classes: ...", and the figures of that kind, which may be empty. */
struct qp_phrase qp_say_rule(const struct qplug_tally_output *output);
struct qp_phrase qp_say_figures(const struct qplug_tally_output *output);
/* Empty if every output has a counterpart, and labels are on corresponding ones. */
struct qp_phrase qp_say_unlike_outputs(const struct qp_ab_report *report);
/* NULL for a gallery that this report leaves out. */
const char *qp_gallery_title(const struct qp_ab_report *report, enum qp_gallery gallery);
/* The name of an output that disagreed where the main one did not, or NULL. */
const char *qp_lone_disagreement(const struct qp_ab_report *report,
                                 const struct qp_example *example);
struct qp_phrase qp_say_speed(struct qplug_estimate ratio);
/* Empty if each model has all of the other's classes. */
struct qp_phrase qp_say_unshared_classes(const struct qplug_tally *tally);

/* What the truth says of one side, such as its accuracy. The first is what the verdict is about. */
struct qp_measure {
	const char *name; /* NULL past the last */
	struct qplug_estimate estimate;
	bool hourly; /* else it is a share */
};

struct qp_measure qp_measure(const struct qplug_tally_summary *summary, int side, size_t index);
/* "91.2%", and "88.0% to 93.5%". */
struct qp_phrase qp_say_measure(struct qp_measure measure);
struct qp_phrase qp_say_range(struct qp_measure measure);
/* What the summary's `accuracy_difference` is a difference in. */
const char *qp_compared_measure(const struct qp_ab_report *report);
/* Empty unless clips with the word, or sound without it, are lacking. */
struct qp_phrase qp_say_lacking_clips(const struct qplug_tally_summary *summary);

/* Users' text, made safe for the page (html.c). */
void qp_put_text(struct qp_ab_report *report, const char *text);
void qp_put_bare_text(struct qp_ab_report *report, const char *text); /* for SVG */
/* A data: URL. A build without pictures leaves it empty. */
void qp_put_picture(struct qp_ab_report *report, const struct qplug_pixels *pixels);

/* Boxes (boxes.c). */
void qp_put_scene(struct qp_ab_report *report, const struct qp_example *example, const char *id);
/* "3 found, 1 wrong, 2 missed; only A has cat 0.71", to be freed. NULL for lack of memory. */
char *qp_describe_boxes(const struct qplug_tally *tally, const struct qp_scene *scene, int side);

/* Classes (classes.c). */
struct qp_class_row {
	size_t index;
	double change; /* how many more of its samples B gets right, or its gain in points of AP */
	double figures[2][2]; /* A's and B's precision and then recall, or AP50 and then AP */
	struct qplug_tally_class class;
};

/* Those with samples, B's losses first, then those that were only answers. The caller frees it. */
struct qp_class_row *qp_classes_by_change(struct qp_ab_report *report, size_t *count);
/* What a row's figures are. */
const char *qp_class_figure(const struct qp_ab_report *report, int which);
struct qp_phrase qp_say_class_change(const struct qp_ab_report *report,
                                     const struct qp_class_row *row);
/* The label, or else the index, which is then kept in `room`. */
const char *qp_class_name(const struct qplug_tally *tally, size_t class, struct qp_phrase *room);

#endif
