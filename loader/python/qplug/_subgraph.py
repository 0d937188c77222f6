"""One subgraph of a model, as an Interpreter sees it: tensors by the file's own indices."""

from __future__ import annotations

import math
import operator
import warnings
import weakref
from functools import lru_cache, partial
from typing import Any, TypeAlias

import numpy as np

from . import _native
from ._arrays import Array, tensor_from
from ._command import Model, PackOptions, option_words

Shape: TypeAlias = tuple[int, ...]
Facts: TypeAlias = dict[str, Any]

_KEPT_PLUGINS = 8
_DYNAMIC_RANGE = (
    "this is a dynamic-range model, whose activations LiteRT rounds to int8; qplug keeps them in "
    "float32, so its results differ slightly"
)
_DTYPES = {"bool": np.bool_, "string": np.bytes_, "resource": np.object_, "variant": np.object_}


class UnsupportedError(_native.Error, NotImplementedError, ValueError):
    """What LiteRT's interpreter does and qplug's cannot. It is also what LiteRT's would raise."""


def _dtype(tensor: Facts) -> Any:
    dtype = _DTYPES.get(tensor["type"]) or getattr(np, tensor["type"], None)
    flaw = tensor["flaw"] or ("is sparse" if tensor["sparse"] else None)
    if flaw or dtype is None:
        reason = flaw or f"is of type {tensor['type']}"
        raise UnsupportedError(f"qplug cannot show tensor '{tensor['name']}', which {reason}")
    return dtype


def _details(tensor: Facts, shape: Shape) -> Facts:
    scales = np.array(tensor["scale_bits"], np.int32).view(np.float32)
    zero_points = np.array(tensor["zero_points"] if len(scales) else [], np.int64).astype(np.int32)
    whole = len(scales) == len(zero_points) == 1
    return {
        "name": tensor["name"],
        "index": tensor["index"],
        "shape": np.array(shape, np.int32),
        "shape_signature": np.array(tensor["shape_signature"] or shape, np.int32),
        "dtype": _dtype(tensor),
        "quantization": (float(scales[0]), int(zero_points[0])) if whole else (0.0, 0),
        "quantization_parameters": {
            "scales": scales,
            "zero_points": zero_points,
            "quantized_dimension": tensor["quantized_axis"] if len(scales) else 0,
            "block_size": 0,
        },
        "sparsity_parameters": {},
    }


def _describe(model: Model, signature: str, shapes: tuple[str, ...]) -> Facts:
    return model.tensors("whole", signature, *shapes)


def _load(
    model: Model, options: PackOptions, isa: str | None, threads: int, shapes: tuple[str, ...]
) -> _native._Model:
    words = option_words(options, isa=isa) + [f"--shape={shape}" for shape in shapes]
    try:
        return _native.model_load(model.plugin(words), (isa, threads, 0))
    except _native.Error as error:
        raise UnsupportedError(str(error)) from None


class Subgraph:
    """Its inputs and outputs have memory from allocate() to the next change of shape."""

    def __init__(
        self, model: Model, outline: Facts, options: PackOptions, isa: str | None, threads: int
    ) -> None:
        self.outline = outline
        self._arrays: dict[int, Array] = {}
        self._bound: _native._Bound | None = None
        self._model = model
        self._staged = options.get("stages", False)
        self._ports = {port["index"]: port for port in outline["inputs"] + outline["outputs"]}
        self._shapes = {index: tuple(port["shape"]) for index, port in self._ports.items()}
        self._allocated_shapes: tuple[str, ...] | None = None
        self._lent: dict[int, Array] = {}
        self._traced: dict[int, tuple[str, bytes]] = {}
        self.has_run = False
        # With --until, the packer leaves alone the model's labels, which could only get in the way.
        until = [port["index"] for port in outline["outputs"]]
        options = {**options, "signature": outline["signature"], "until": until}
        remember = lru_cache(_KEPT_PLUGINS)
        self._describe = remember(partial(_describe, model, outline["signature"] or ""))
        self._load = remember(partial(_load, model, options, isa, threads))

    def _tensor(self, index: int) -> Facts:
        count = self.outline["tensor_count"]
        if not 0 <= operator.index(index) < count:
            raise ValueError(f"Invalid tensor index {index} exceeds max tensor index {count}")
        tensor: Facts = self._ports.get(index) or self._describe(())["tensors"][index]
        return tensor

    def _lowered(self) -> list[Facts]:
        """Each tensor's shape and storage, as of the last allocate()."""
        lowered: list[Facts] | None = self._describe(self._allocated_shapes)["lowered"]
        if lowered is None:
            raise UnsupportedError("the batch is too large for qplug to list its inner tensors")
        return lowered

    def details(self, index: int) -> Facts:
        tensor = self._tensor(index)
        if index in self._shapes:
            return _details(tensor, self._shapes[index])
        if self._allocated_shapes is None:
            return _details(tensor, tensor["shape"])
        return _details(tensor, self._lowered()[index]["shape"])

    def resize(self, index: int, shape: Shape, strict: bool = False) -> None:
        """Programs resize outputs too. As in LiteRT, allocate() then works their shapes out."""
        port = self._ports.get(index)
        if port is None:
            raise UnsupportedError(f"tensor {index} is no input or output, so it cannot be resized")
        if shape == self._shapes[index]:
            return
        fixed = port["shape_signature"] or self._shapes[index]
        if strict and (
            len(shape) != len(fixed)
            or any(size not in (-1, wanted) for size, wanted in zip(fixed, shape, strict=True))
        ):
            raise RuntimeError(
                f"a strict resize changes only open axes: tensor {index} has the shape signature "
                f"{list(fixed)}, and cannot become {list(shape)}"
            )
        if min(shape, default=0) < 0:
            raise RuntimeError(f"the shape {list(shape)} has a negative size")
        if self.has_run and self.outline["resources"]:
            raise UnsupportedError(
                "qplug cannot carry a model's resource variables over to another shape; resize "
                "before the first invoke()"
            )
        self._recall_views()
        self._shapes[index] = shape
        self._arrays.clear()
        self._traced.clear()
        self._bound = None

    def _options_for(self, shapes: list[Shape]) -> tuple[str, ...]:
        """The values of --shape. An input that keeps its stored shape needs none."""
        return tuple(
            f"{port['port']}={'x'.join(map(str, shape))}:force"
            for port, shape in zip(self.outline["inputs"], shapes, strict=True)
            if list(shape) != port["shape"] or -1 in port["shape_signature"][1:]
        )

    def _batch(self, shapes: list[Shape]) -> int | None:
        """The size of a batch that the plugin for one sample can run, with no new packing."""
        stored = [tuple(port["shape"]) for port in self.outline["inputs"]]
        sizes = {shape[0] if shape else 1 for shape in shapes}
        if self._staged or shapes == stored or len(sizes) != 1 or sizes == {1}:
            return None
        sample = self._options_for([(1, *shape[1:]) for shape in shapes])
        return sizes.pop() if self._describe(sample)["by_sample"] else None

    def allocate(self) -> None:
        if self._bound is not None:
            return
        shapes = [self._shapes[port["index"]] for port in self.outline["inputs"]]
        batch = self._batch(shapes)
        packed = shapes if batch is None else [(1, *shape[1:]) for shape in shapes]
        plugin = self._load(self._options_for(packed))
        inputs, outputs = ([*map(tensor_from, side)] for side in _native.model_info(plugin)[2:4])
        if [tensor.shape for tensor in inputs] != packed:
            raise UnsupportedError("qplug cannot resize inputs that share a name")

        if (
            self.outline["weights_only"]
            and self._describe(self._options_for(packed))["dynamic_range"]
        ):
            warnings.warn(_DYNAMIC_RANGE, stacklevel=3)

        arrays = [
            np.zeros(tensor.shape if batch is None else (batch, *tensor.shape[1:]), tensor.dtype)
            for tensor in inputs + outputs
        ]
        self._bound = _native.bound_open(plugin, arrays[: len(shapes)], arrays[len(shapes) :])
        ports = self.outline["inputs"] + self.outline["outputs"]
        for port, array in zip(ports, arrays, strict=True):
            self._arrays.setdefault(port["index"], array)
            self._shapes[port["index"]] = array.shape
        self._allocated_shapes = self._options_for(shapes)

    def invoke(self) -> None:
        if self._bound is None:
            raise RuntimeError("Invoke called on model that is not ready; call allocate_tensors()")
        self.has_run = True
        if self._staged:
            self._traced = {
                index: (kind, data) for index, kind, data in _native.bound_trace(self._bound)
            }
        else:
            _native.bound_run(self._bound)

    def reset(self) -> None:
        """Like LiteRT, leaves resource variables as they are."""
        if self._bound is None or not self.outline["variable_tensors"]:
            return
        if self.has_run and self.outline["resources"]:
            raise UnsupportedError(
                "qplug cannot reset a model's variable tensors apart from its resource variables; "
                "make a new Interpreter"
            )
        _native.bound_reset(self._bound)

    def set(self, index: int, value: Any) -> None:
        value, array = np.asarray(value), self._arrays.get(index)
        if array is None or value.dtype is not array.dtype or value.shape != array.shape:
            array = self._array_for(index, value)
        array[...] = value

    def _array_for(self, index: int, value: Array) -> Array:
        """Programs match these messages, so they are worded as LiteRT's are."""
        tensor = self._tensor(index)
        if index not in self._ports:
            raise UnsupportedError(
                f"qplug sets only inputs, and tensor {index} ('{tensor['name']}') is compiled in"
            )
        dtype, shape = np.dtype(_dtype(tensor)), self._shapes[index]
        if value.dtype.newbyteorder("=") != dtype:
            given = "STRING" if value.dtype.kind in "OSU" else value.dtype.name.upper()
            raise ValueError(
                f"Cannot set tensor: Got value of type {given} but expected type "
                f"{dtype.name.upper()} for input {index}, name: {tensor['name']} "
            )
        mismatch = "Cannot set tensor: Dimension mismatch. Got {} but expected {} for {}input {}."
        if value.ndim != len(shape):
            raise ValueError(mismatch.format(value.ndim, len(shape), "", index))
        for axis, sizes in enumerate(zip(value.shape, shape, strict=True)):
            if sizes[0] != sizes[1]:
                raise ValueError(mismatch.format(*sizes, f"dimension {axis} of ", index))
        if self._bound is None:
            raise ValueError(
                "Cannot set tensor: Tensor is unallocated. Try calling allocate_tensors() first"
            )
        return self._arrays[index]

    def get(self, index: int) -> Array:
        array = self._arrays.get(index)
        return (self.view(index) if array is None else array).copy()

    def view(self, index: int) -> Array:
        """An input's or output's own memory, or any other tensor's value, which is read-only."""
        if index in self._arrays:
            if index not in self._lent:
                # Through a memoryview, so that every slice of a view keeps this very array alive.
                self._lent[index] = np.asarray(self._arrays[index].data)
            return self._lent[index].view()
        tensor = self._tensor(index)
        if tensor["offset"] is not None and index not in self._ports:
            return self._constant(tensor)
        if self._bound is None:
            raise ValueError("Tensor data is null. Run allocate_tensors() first")
        return self._intermediate(tensor)

    def _recall_views(self) -> None:
        """A view that outlived its shape would silently stop following the tensor."""
        references = {index: weakref.ref(array) for index, array in self._lent.items()}
        self._lent.clear()
        self._lent = {i: array for i, ref in references.items() if (array := ref()) is not None}
        if self._lent:
            raise RuntimeError(
                "There is at least 1 reference to internal data in the interpreter: keep the "
                "function that tensor() gives, and not its array, across a resize"
            )

    def _constant(self, tensor: Facts) -> Array:
        if not self._model.is_flatbuffer:
            raise UnsupportedError("qplug reads constants only from a .tflite file, not a C array")
        count = math.prod(tensor["shape"])
        values = np.frombuffer(self._model.content, _dtype(tensor), count, tensor["offset"])
        return values.reshape(tensor["shape"])

    def _intermediate(self, tensor: Facts) -> Array:
        index, what = tensor["index"], f"tensor {tensor['index']} ('{tensor['name']}')"
        if not self._staged:
            raise UnsupportedError(
                f"qplug does not keep {what}; pass experimental_preserve_all_tensors=True"
            )
        if not self._traced:
            raise UnsupportedError(f"{what} has no value before invoke()")
        lowered = self._lowered()
        known = {i: (array.dtype.name, array.tobytes()) for i, array in self._arrays.items()}
        known = self._traced | known
        for other in index, *known:
            if other in known and lowered[other]["storage"] == lowered[index]["storage"]:
                values = np.frombuffer(known[other][1], known[other][0])
                if values.dtype != _dtype(tensor):
                    # A legacy uint8 model runs as int8.
                    values = np.frombuffer((values.view(np.uint8) ^ 0x80).tobytes(), np.uint8)
                return values.reshape(lowered[index]["shape"])
        raise UnsupportedError(
            f"qplug never stores {what}: it is state, unused, or worked out while packing"
        )
