/* What an output comes from, and whether it holds boxes. */
#ifndef QP_MANIFEST_DETECTOR_H
#define QP_MANIFEST_DETECTOR_H

#include "plugin/pack/manifest/labels/file.h"
#include "plugin/pack/manifest/source.h"

enum qplug_activation qp_output_activation(const struct qp_graph *graph, int output);
/* Gives a detector to each output that surely holds boxes. */
void qp_detectors_find(struct qplug_tensor *outputs, const struct qp_manifest_source *source);
/* For output number `index`, which the user says holds boxes. Fails if no layout fits it. */
bool qp_detector_impose(struct qplug_tensor *output, int index,
                        const struct qp_manifest_source *source);
/* The first output that has a detector, or NULL. */
struct qplug_tensor *qp_detector_among(struct qplug_tensor *outputs,
                                       const struct qp_manifest_source *source);

/* The task and the classes' names, as Ultralytics' exporters zip them on; or no data. */
struct qp_label_file qp_ultralytics_description(const struct qp_manifest_source *source);

#endif
