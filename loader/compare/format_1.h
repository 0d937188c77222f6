/* What tallies of format 1 meant. */
#ifndef QP_LOADER_COMPARE_FORMAT_1_H
#define QP_LOADER_COMPARE_FORMAT_1_H

#include <qplug/manifest.h>

/*
 * Rewrites two parsed manifests so that today's pairing does as format 1 did. That went by position
 * and shape: it compared the best class of two first outputs that were vectors, or else all values.
 */
void qp_apply_first_rules(struct qplug_model_info *const models[2]);

#endif
