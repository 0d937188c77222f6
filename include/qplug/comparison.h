/* libqplug-data: two models, A and B, compared on recorded data. */
#ifndef QPLUG_COMPARISON_H
#define QPLUG_COMPARISON_H

#include <qplug/source.h>

QPLUG_BEGIN

/* Truth: what the right answer to each sample is */

struct qplug_truth;

/* Takes a sample's class from the names of the folders that it lies in. Serves one tally. */
enum qplug_status qplug_truth_from_folders(struct qplug_truth **truth, struct qplug_error *error);
/* Reads classes from a CSV file, or boxes from COCO JSON or a YOLO data set's folder or YAML. */
enum qplug_status qplug_truth_open(const char *path, struct qplug_truth **truth,
                                   struct qplug_error *error);
enum qplug_status qplug_truth_from_table(const char *name, const void *bytes, size_t size,
                                         struct qplug_truth **truth, struct qplug_error *error);
enum qplug_status qplug_truth_from_coco(const char *name, const void *bytes, size_t size,
                                        struct qplug_truth **truth, struct qplug_error *error);
void qplug_truth_close(struct qplug_truth *truth);

/* Gives one of the tally's classes, or QPLUG_NO_CLASS. Fails where the names are ambiguous. */
enum qplug_status qplug_truth_find(struct qplug_truth *truth, const struct qplug_tally *tally,
                                   const struct qplug_sample *sample, size_t *index,
                                   struct qplug_error *error);
/* Fills in a pair's class or its boxes, which are lent until the next call. Set its size first. */
enum qplug_status qplug_truth_label(struct qplug_truth *truth, const struct qplug_tally *tally,
                                    const struct qplug_sample *sample, struct qplug_pair *pair,
                                    struct qplug_error *error);
/*
 * After a failure for a name that matches no class, looks for more. If there are, logs them all,
 * each with its nearest labels, and rewrites the error to count them. The truth may be NULL.
 */
void qplug_truth_explain(struct qplug_truth *truth, const struct qplug_tally *tally,
                         const struct qplug_source_options *inputs, struct qplug_error *error);

/* Comparisons: a tally, and the samples that a report shows */

struct qplug_comparison;

struct qplug_comparison_options {
	struct qplug_truth *truth;        /* or NULL; must outlive the comparison */
	bool thumbnails;                  /* keeps small pictures for an HTML report */
	struct qplug_threshold threshold; /* as for a tally */
	bool clips; /* likewise; each file is then a clip, and needs a replay */
	uint64_t reserved[5];
};

/* The models must stay open while samples are added. */
enum qplug_status qplug_comparison_open(struct qplug_model *const models[2],
                                        const struct qplug_comparison_options *options,
                                        struct qplug_comparison **comparison,
                                        struct qplug_error *error);
void qplug_comparison_close(struct qplug_comparison *comparison);

/*
 * Runs and times both models on one sample of a batch, from a source of the same two models. If
 * they disagree and `lines` is not NULL, writes a line of JSON about the sample there.
 */
enum qplug_status qplug_comparison_add(struct qplug_comparison *comparison,
                                       const struct qplug_batch *batch, size_t index, FILE *lines,
                                       struct qplug_error *error);
const struct qplug_tally *qplug_comparison_tally(const struct qplug_comparison *comparison);

/* Reports */

enum qplug_report_format {
	QPLUG_REPORT_TEXT,
	QPLUG_REPORT_JSON, /* one line */
	QPLUG_REPORT_HTML, /* one page that needs no other file */
};

/*
 * The source, which may be NULL, tells how many inputs were left out. Fails if there are no
 * samples. Checking the stream for errors is left to the caller.
 */
enum qplug_status qplug_comparison_report(const struct qplug_comparison *comparison,
                                          const struct qplug_source *source,
                                          enum qplug_report_format format, FILE *stream,
                                          struct qplug_error *error);
/* Logs each reason to doubt the report, such as an accuracy that is no better than chance. */
void qplug_comparison_warn(const struct qplug_comparison *comparison, const struct qplug_log *log);
/*
 * Gives QPLUG_ERROR_FAILED, and the reason, if B is significantly less accurate, if the true
 * classes look shifted, or if neither model beats chance. Gives another error if there are no true
 * classes.
 */
enum qplug_status qplug_comparison_gate(const struct qplug_comparison *comparison,
                                        struct qplug_error *error);

QPLUG_END

#endif
