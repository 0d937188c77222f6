/* From a detector's outputs to its boxes. */
#ifndef QP_LOADER_ANSWER_DETECTOR_H
#define QP_LOADER_ANSWER_DETECTOR_H

#include <qplug/tally.h>

struct qp_detection {
	const struct qplug_model_info *info;
	const struct qplug_buffer *outputs;
	size_t output;
	double threshold;
	uint32_t width, height; /* of the source picture, or 0 */
};

/* The default for its family. */
double qp_detector_threshold(const struct qplug_detector *detector);
/* Best first, in the source picture's pixels, with the model's own class numbers. */
size_t qp_detect(const struct qp_detection *detection,
                 struct qplug_object objects[static QPLUG_MAX_BOXES]);
/* Intersection over union or, if `other` is a crowd, over the box's own area. */
double qp_overlap(const struct qplug_box *box, const struct qplug_box *other, bool crowd);

#endif
