"""Writes small .tflite models, and runs them with TFLite Micro's or LiteRT's reference kernels."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from flatbuffers import flexbuffers
from numpy.typing import NDArray
from tflite_micro import runtime

Array = NDArray[Any]
# As NumPy calls them.
TYPE_NAMES = {
    number: name.lower() for name, number in vars(schema.TensorType).items() if name.isupper()
}


@dataclass(eq=False)
class Tensor:
    shape: tuple[int, ...]
    dtype: str = "int8"
    scales: Sequence[float] = ()
    zero: int = 0
    quantized_axis: int = 0
    data: Array | None = None
    variable: bool = False
    open_axes: Sequence[int] = ()

    @property
    def scale(self) -> float:
        return self.scales[0]

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))


@dataclass
class Operator:
    name: str
    inputs: list[Tensor | None]
    outputs: list[Tensor]
    # The name of the schema's table without "Options", and its fields, or a custom operator's.
    options: str = ""
    fields: dict[str, Any] = field(default_factory=dict)


def integers(values: Any) -> Tensor:
    data = np.array(values, np.int32)
    return Tensor(data.shape, "int32", data=data)


def _store_tensor(model: Any, tensor: Tensor) -> None:
    stored = schema.TensorT()
    stored.name = f"t{len(model.subgraphs[-1].tensors)}"
    stored.shape = list(tensor.shape)
    if tensor.open_axes:
        stored.shapeSignature = [
            -1 if i in tensor.open_axes else n for i, n in enumerate(tensor.shape)
        ]
    stored.isVariable = tensor.variable
    stored.hasRank = True
    stored.type = getattr(schema.TensorType, tensor.dtype.upper())
    if tensor.scales:
        stored.quantization = schema.QuantizationParametersT()
        stored.quantization.scale = list(tensor.scales)
        stored.quantization.zeroPoint = [tensor.zero] * len(tensor.scales)
        stored.quantization.quantizedDimension = tensor.quantized_axis
    if tensor.data is not None:
        stored.buffer = len(model.buffers)
        model.buffers.append(schema.BufferT())
        model.buffers[-1].data = np.frombuffer(tensor.data.tobytes(), np.uint8)
    model.subgraphs[-1].tensors.append(stored)


def _store_operator(model: Any, operator: Operator, numbers: dict[Tensor, int]) -> None:
    code = schema.OperatorCodeT()
    code.builtinCode = getattr(schema.BuiltinOperator, operator.name, schema.BuiltinOperator.CUSTOM)
    code.deprecatedBuiltinCode = min(code.builtinCode, 127)
    stored = schema.OperatorT()
    if code.builtinCode == schema.BuiltinOperator.CUSTOM:
        code.customCode = operator.name
        stored.customOptions = list(flexbuffers.Dumps(operator.fields))
    stored.opcodeIndex = len(model.operatorCodes)
    stored.inputs = [numbers[tensor] if tensor else -1 for tensor in operator.inputs]
    stored.outputs = [numbers[tensor] for tensor in operator.outputs]
    if operator.options:
        stored.builtinOptionsType = getattr(schema.BuiltinOptions, f"{operator.options}Options")
        stored.builtinOptions = getattr(schema, f"{operator.options}OptionsT")(**operator.fields)
    model.operatorCodes.append(code)
    model.subgraphs[-1].operators.append(stored)


def _store_subgraph(
    model: Any, inputs: list[Tensor], operators: Sequence[Operator], outputs: list[Tensor]
) -> None:
    operands = [tensor for op in operators for tensor in [*op.inputs, *op.outputs] if tensor]
    numbers = {tensor: i for i, tensor in enumerate(dict.fromkeys(inputs + operands))}
    subgraph = schema.SubGraphT(tensors=[], operators=[])
    subgraph.inputs = [numbers[tensor] for tensor in inputs]
    subgraph.outputs = [numbers[tensor] for tensor in outputs]
    model.subgraphs.append(subgraph)
    for tensor in numbers:
        _store_tensor(model, tensor)
    for operator in operators:
        _store_operator(model, operator, numbers)


def encode(model: schema.ModelT) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def serialize(
    inputs: list[Tensor],
    operators: list[Operator],
    outputs: list[Tensor],
    setup: Sequence[Operator] = (),
) -> bytes:
    """CALL_ONCE runs the operators of `setup`."""
    model = schema.ModelT(version=3, operatorCodes=[], subgraphs=[], buffers=[schema.BufferT()])
    call = [Operator("CALL_ONCE", [], [], "CallOnce", {"initSubgraphIndex": 1})] if setup else []
    _store_subgraph(model, inputs, call + operators, outputs)
    if setup:
        _store_subgraph(model, [], setup, [])
    return encode(model)


def run_reference(model: bytes, inputs: Sequence[Array], output_count: int) -> list[Array]:
    """The first axis of each array, in and out, counts samples."""
    interpreter = runtime.Interpreter.from_bytes(model, arena_size=16 << 20)
    outputs: list[list[Array]] = [[] for _ in range(output_count)]
    for sample in zip(*inputs, strict=True):
        for index, values in enumerate(sample):
            interpreter.set_input(np.array(values), index)
        interpreter.invoke()
        for index, results in enumerate(outputs):
            results.append(np.array(interpreter.get_output(index)))
    return [np.stack(results) for results in outputs]


def run_litert(model: bytes, inputs: Sequence[Array], output_count: int) -> list[Array]:
    """As run_reference(), with LiteRT's reference kernels."""
    interpreter = Interpreter(
        model_content=model, experimental_op_resolver_type=OpResolverType.BUILTIN_REF
    )
    interpreter.allocate_tensors()
    outputs: list[list[Array]] = [[] for _ in range(output_count)]
    for sample in zip(*inputs, strict=True):
        for port, values in zip(interpreter.get_input_details(), sample, strict=True):
            interpreter.set_tensor(port["index"], np.array(values))
        interpreter.invoke()
        for port, results in zip(interpreter.get_output_details(), outputs, strict=True):
            results.append(interpreter.get_tensor(port["index"]))
    return [np.stack(results) for results in outputs]


def interleave(tensors: Sequence[Array]) -> bytes:
    """As a .bin file holds them: sample after sample, each with all tensors in order."""
    return b"".join(values.tobytes() for sample in zip(*tensors, strict=True) for values in sample)
