/* Tallies of made-up manifests and answers. */
#ifndef QP_TEST_LOADER_TALLIES_H
#define QP_TEST_LOADER_TALLIES_H

#include <criterion/criterion.h>
#include <math.h>
#include <qplug/qplug.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGEST "'0000000000000000000000000000000000000000000000000000000000000000'"
#define TENSOR(type, shape, scale)                                                                 \
	"[{'name':'t','type':'" type "','shape':" shape ",'scale':" scale ",'zero_point':0}]"
#define SCORES(count) TENSOR("int8", "[1," #count "]", "0.5")
#define LABELLED(count, labels) SCORES(count) ",'labels':[" labels "]"
#define PETS LABELLED(3, "'cat','dog','Sea lion'")

static struct qplug_error error;

/* Takes each manifest's outputs, with ' for ". Returns NULL if the tally is refused. */
static inline struct qplug_tally *open_with(const char *a, const char *b,
                                            const struct qplug_tally_options *options)
{
	char texts[2][1024];
	struct qplug_model_info infos[2] = { { .manifest = texts[0] }, { .manifest = texts[1] } };
	struct qplug_tally *tally;

	for (int side = 0; side < 2; side++) {
		snprintf(texts[side], sizeof texts[side],
		         "{'format':1,'name':'m','form':'fused','source_sha256':" DIGEST
		         ",'constants_sha256':" DIGEST ",'known_answer':{'seed':1,'sha256':" DIGEST
		         "},'scratch_bytes':0,'isas':['portable'],'steps':[],'inputs':" SCORES(
				 1) ",'outputs':%s}",
		         side ? b : a);
		for (char *quote = texts[side]; (quote = strchr(quote, '\''));)
			*quote = '"';
	}
	return qplug_tally_open_with(&infos[0], &infos[1], options, &tally, &error) ? NULL : tally;
}

static inline struct qplug_tally *open_tally(const char *a, const char *b)
{
	return open_with(a, b, NULL);
}

/* A model with two outputs has the same bytes in both. */
static inline struct qplug_outcome add_values(struct qplug_tally *tally, struct qplug_pair pair,
                                              void *a, void *b)
{
	const struct qplug_buffer outputs[] = { { a, 16 }, { a, 16 }, { b, 16 }, { b, 16 } };
	struct qplug_outcome outcome;

	pair.outputs[0] = &outputs[0];
	pair.outputs[1] = &outputs[2];
	/* Criterion reports every assertion, which is too slow for a million. */
	if (qplug_tally_add(tally, &pair, &outcome, &error))
		cr_assert_fail("%s", error.message);
	return outcome;
}

/* Each model gives its one highest score to the output with that index. */
static inline void add(struct qplug_tally *tally, uint64_t times, size_t truth, size_t a, size_t b)
{
	int8_t scores[2][16] = { 0 };

	scores[0][a] = scores[1][b] = 100;
	while (times--)
		add_values(tally, (struct qplug_pair){ .labelled = true, .truth = truth },
		           scores[0], scores[1]);
}

static inline void add_times(struct qplug_tally *tally, uint64_t a_ns, uint64_t b_ns)
{
	int8_t scores[16] = { 0 };

	add_values(tally, (struct qplug_pair){ .nanoseconds = { a_ns, b_ns } }, scores, scores);
}

static inline struct qplug_tally_summary finish(struct qplug_tally *tally)
{
	struct qplug_tally_summary summary;

	qplug_tally_summarize(tally, &summary);
	qplug_tally_close(tally);
	return summary;
}

static inline char *save(const struct qplug_tally *tally)
{
	size_t size = qplug_tally_save(tally, NULL, 0);
	char *text = calloc(size + 1, 1);

	cr_assert_eq(qplug_tally_save(tally, text, size), size);
	return text;
}

static inline size_t find(const struct qplug_tally *tally, const char *name)
{
	size_t index;

	return qplug_tally_find_class(tally, name, &index, &error) ? QPLUG_NO_CLASS : index;
}

#define EXPECT_NEAR(got, want, tolerance)                                                          \
	cr_expect(fabs((got) - (want)) <= (tolerance) * (want), "%.15g is not %.15g",              \
	          (double)(got), (double)(want))
#define EXPECT_MESSAGE(part) cr_expect(strstr(error.message, part), "%s", error.message)

#endif
