/* A model that does not say how pixels become its values can take those of its quantized twin. */
#ifndef QP_SOURCE_TWIN_H
#define QP_SOURCE_TWIN_H

#include <qplug/model.h>

/* A model's manifest, as it would be with the picture. It points into itself and into the twin. */
struct qp_twin {
	struct qplug_model_info info;
	struct qplug_picture picture;
};

/* Gives the manifest of one side of a pair: its own, or `room` if it borrows from the other. */
const struct qplug_model_info *qp_twin_borrow(struct qplug_model *const models[2], int side,
                                              struct qp_twin *room);

#endif
