"""A YOLO detector rewritten for another size of picture. It has the same work, but no meaning."""

from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from tflite_model import encode
from workload import Workload

STRIDES = (1, 2, 4, 8, 16, 32)
HEAD_STRIDES = STRIDES[3:]


def resized(workload: Workload, side: int, folder: Path) -> Workload:
    model = schema.ModelT.InitFromPackedBuf(workload.path.read_bytes(), 0)
    graph = model.subgraphs[0]
    model.metadata = None
    former = graph.tensors[graph.inputs[0]].shape[1]
    sides = {former // s + padding: side // s + padding for s in STRIDES for padding in (2, 0)}
    cells = {(former // s) ** 2: (side // s) ** 2 for s in HEAD_STRIDES}
    anchors = {sum(cells): sum(cells.values())}

    for tensor in graph.tensors:
        shape, buffer = [anchors.get(n, n) for n in tensor.shape], model.buffers[tensor.buffer]
        if buffer.data is not None:
            if shape != list(tensor.shape):
                buffer.data = np.resize(buffer.data, np.prod(shape))
        elif len(shape) == 3:
            shape[2] = cells.get(shape[2], shape[2])
        elif shape[1] == shape[2]:
            shape[1:3] = [sides[shape[1]]] * 2
        elif shape[2] == shape[3]:
            shape[2:4] = [sides[shape[2]]] * 2
        tensor.shape, tensor.shapeSignature = shape, None

    # These operators are told the shape of their result.
    told = {
        schema.BuiltinOperator.RESHAPE: slice(None),
        schema.BuiltinOperator.RESIZE_NEAREST_NEIGHBOR: slice(1, 3),
    }
    for operator in graph.operators:
        entry = model.operatorCodes[operator.opcodeIndex]
        if axes := told.get(max(entry.builtinCode, entry.deprecatedBuiltinCode)):
            sizes = np.array(graph.tensors[operator.outputs[0]].shape[axes], np.int32)
            model.buffers[graph.tensors[operator.inputs[1]].buffer].data = sizes.view(np.uint8)

    path = folder / f"{workload.name}_{side}.tflite"
    path.write_bytes(encode(model))
    return Workload(path, answered=False)
