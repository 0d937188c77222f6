/* What is gathered about one pair of plugins: their tally, and some samples to show. */
#ifndef QP_COMPARE_COMPARISON_H
#define QP_COMPARE_COMPARISON_H

#include "loader/compare/confusions.h"
#include "loader/source/buffers.h"
#include "loader/source/twin.h"

#include <qplug/comparison.h>

enum {
	QP_MAX_EXAMPLES = 60,
	QP_TRUTH = 2, /* after A and B */
};

/* The boxes of one picture. */
struct qp_scene {
	uint32_t width, height;
	struct qplug_box view; /* what the thumbnail covers */
	bool labelled;
	size_t counts[QP_TRUTH + 1];
	struct qplug_object objects[]; /* A's, then B's, then the true ones */
};

static inline const struct qplug_object *qp_scene_objects(const struct qp_scene *scene, int side)
{
	return scene->objects + (side > 0 ? scene->counts[0] : 0) +
	       (side > 1 ? scene->counts[1] : 0);
}

struct qp_example {
	char *name;
	size_t truth; /* or QPLUG_NO_CLASS */
	struct qplug_outcome outcome;
	char *findings[2]; /* What each model found, where the outcome has no classes; or NULL. */
	struct qplug_pixels thumbnail; /* Its data may be NULL. */
	struct qp_scene *scene;        /* NULL unless the models are detectors */
};

/* The worst samples so far: by the change in mistakes, and then by the difference. */
struct qp_examples {
	uint64_t total; /* kept or not */
	size_t count;
	struct qp_example list[QP_MAX_EXAMPLES];
};

/* A disagreement goes to one of the first three, so that B's gains cannot crowd out its losses. */
enum qp_gallery {
	QP_LOSSES,
	QP_GAINS,
	QP_OTHER_DISAGREEMENTS,
	QP_DIFFERENCES,
	QP_GALLERIES
};

struct qplug_comparison {
	struct qplug_comparison_options options;
	char *paths[2];
	char ids[2][13]; /* The start of each file's SHA-256. */
	size_t file_bytes[2], scratch_bytes[2], unpaired_outputs[2];
	struct qplug_tally *tally;
	bool of_boxes, of_clips;
	bool labels_astray; /* Both have labels, but on outputs that are not paired. */
	struct qp_examples galleries[QP_GALLERIES];
	struct qp_confusions confusions;

	/* Used only while samples are added. */
	struct qplug_model *models[2];
	const struct qplug_model_info *infos[2]; /* with any picture that one borrows */
	struct qp_twin twin;
	struct qp_buffers outputs[2];
};

/* One sample, as both models answered it. */
struct qp_observation {
	const struct qplug_sample *sample;
	struct qplug_pair pair;
	/* For a thumbnail: the pixels if they are at hand, or else a model and its input. */
	const struct qplug_pixels *pixels;
	const struct qplug_model_info *model;
	const void *input;
};

enum qplug_status qp_comparison_observe(struct qplug_comparison *comparison,
                                        const struct qp_observation *observation,
                                        struct qplug_outcome *outcome, struct qplug_error *error);

#endif
