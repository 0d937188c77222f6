/* Legacy uint8 models run as int8, with every value and zero point lowered by 128. */
#ifndef QP_OPS_LEGACY_H
#define QP_OPS_LEGACY_H

#include "plugin/pack/ops/op.h"

/* If the model computes in uint8, makes all such tensors of the graph int8. */
void qp_legacy_convert_tensors(const struct qp_tflite *model, struct qp_lowering *lowering);
/* Gives each port that was converted its uint8 again, through a table. `op` owns those layers. */
void qp_legacy_restore_ports(struct qp_op *op);

/* Emits the step between uint8 and the int8 that stands for it, which is the same both ways. */
bool qp_op_toggle_sign(struct qp_op *op, const struct qp_tensor *input, struct qp_tensor *output);

#endif
