"""Detection post-processing, on random boxes and scores."""

import numpy as np
from random_graph import SAMPLES, Graph
from tflite_model import Array, Operator, Tensor, run_litert, serialize


def detector(g: Graph) -> list[Tensor]:
    """Gives the outputs. LiteRT leaves stale values after the last box, where qplug has zeros."""
    boxes, classes, most = g.randint(1, 200), g.randint(1, 9), g.randint(1, 30)
    by_class, quantized = g.chance(0.5), g.chance(0.6)
    # LiteRT ranks equal classes of one box in no defined order.
    per_box = 1 if by_class or quantized else g.randint(1, classes)

    def tensor(shape: tuple[int, ...], scale: float, zero: int) -> tuple[Tensor, Array]:
        steps = g.numbers.uniform(1, 255, (SAMPLES, *shape))
        if quantized:
            return Tensor(shape, "uint8", [scale], zero), steps.astype(np.uint8)
        return Tensor(shape, "float32"), ((steps - zero) * scale).astype(np.float32)

    anchors, values = tensor((boxes, 4), g.around(1 / 256, 1.5), 0)
    anchors.data = values[0]
    inputs = [
        g.input(*tensor((1, boxes, 4), g.around(0.05, 2), g.randint(100, 200))),
        g.input(*tensor((1, boxes, classes + g.randrange(2)), 1 / 256, 0)),
    ]
    places = most * per_box
    outputs = [Tensor(s, "float32") for s in ((1, places, 4), (1, places), (1, places), (1,))]
    fields = {
        "max_detections": most,
        "max_classes_per_detection": per_box,
        "detections_per_class": g.randint(1, 12),
        "use_regular_nms": by_class,
        "nms_score_threshold": g.choice([1e-8, 0.5, 0.97]),
        "nms_iou_threshold": g.choice([0.05, 0.3, 0.6]),
        "num_classes": classes,
    } | {f"{axis}_scale": g.around(7, 1.5) for axis in "yxhw"}
    operator = Operator("TFLite_Detection_PostProcess", [*inputs, anchors], outputs, fields=fields)
    results = run_litert(serialize(inputs, [operator], outputs), [g.values[t] for t in inputs], 4)
    for sample, count in enumerate(results[3][:, 0]):
        for result in results[:3]:
            result[sample, 0, int(count) * per_box :] = 0
    g.add(operator, results)
    return outputs
