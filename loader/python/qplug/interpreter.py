"""The names of ai_edge_litert.interpreter, over plugins from the cache."""

from __future__ import annotations

import enum
import os
import pathlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Array
from ._command import Arithmetic, Model, PackOptions, Path
from ._native import Error
from ._subgraph import Facts, Subgraph, UnsupportedError

__all__ = ["Interpreter", "OpResolverType", "SignatureRunner", "UnsupportedError", "load_delegate"]

_NO_DELEGATES = "qplug runs models on the CPU with its own kernels, and takes no delegates"


class OpResolverType(enum.Enum):
    """LiteRT's choice of kernels. qplug gives the same results whichever is named."""

    AUTO = 0
    BUILTIN = 1
    BUILTIN_REF = 2
    BUILTIN_WITHOUT_DEFAULT_DELEGATES = 3


def load_delegate(library: str, options: object = None) -> NoReturn:
    raise UnsupportedError(f"{library}: {_NO_DELEGATES}")


def _model(path: Path | None, content: bytes | None) -> Model:
    if path and content:
        raise ValueError("Can't both provide `model_path` and `model_content`")
    if content:
        return Model(bytes(memoryview(content)))
    if not path:
        raise ValueError("`model_path` or `model_content` must be specified.")
    name = os.fsdecode(path)
    try:
        return Model(pathlib.Path(name).read_bytes(), name)
    except OSError as error:
        raise ValueError(f"Could not open '{name}': {error.strerror}") from None


class Interpreter:
    """Runs a .tflite model as LiteRT's Interpreter does, or raises UnsupportedError.

    The model is packed by allocate_tensors(), unless the cache has it. `arithmetic`, `cc` and `isa`
    are qplug's own options. The flags that only tune delegates have no effect.
    """

    def __init__(
        self,
        model_path: Path | None = None,
        model_content: bytes | None = None,
        experimental_delegates: Sequence[object] | None = None,
        num_threads: int | None = None,
        experimental_op_resolver_type: enum.Enum = OpResolverType.AUTO,
        experimental_preserve_all_tensors: bool = False,
        experimental_disable_delegate_clustering: bool = False,
        experimental_default_delegate_latest_features: bool = False,
        experimental_compress_quantization_zero_points: bool = False,
        experimental_disable_delegate_node_fusion: bool = False,
        experimental_force_delegate_node_profiling: bool = False,
        *,
        arithmetic: Arithmetic | None = None,
        cc: Path | None = None,
        isa: str | None = None,
    ) -> None:
        if experimental_delegates:
            raise UnsupportedError(_NO_DELEGATES)
        if experimental_compress_quantization_zero_points:
            raise UnsupportedError("qplug does not compress zero points")
        if getattr(experimental_op_resolver_type, "name", None) not in OpResolverType.__members__:
            raise ValueError(f"{experimental_op_resolver_type!r} is no OpResolverType")
        if num_threads is not None and not isinstance(num_threads, int):
            raise ValueError("type of num_threads should be int")
        if num_threads is not None and num_threads < 1:
            raise ValueError("num_threads should >= 1")

        self._model = _model(model_path, model_content)
        stages = experimental_preserve_all_tensors
        options = PackOptions(arithmetic=arithmetic, cc=cc, stages=stages)
        self._open = partial(
            Subgraph, self._model, options=options, isa=isa, threads=num_threads or 1
        )
        self._outlines: dict[str, Facts] = {}
        outline = self._outline("")
        if outline["signature"] is None and "serving_default" in outline["signatures"]:
            self._check_default()
        self._main = self._open(outline)
        self._subgraphs = {0: self._main}

    def _outline(self, signature: str) -> Facts:
        """The empty name stands for the first subgraph."""
        if signature not in self._outlines:
            try:
                self._outlines[signature] = self._model.tensors("ports", signature)
            except Error as error:
                raise ValueError(str(error)) from None
        return self._outlines[signature]

    def _check_default(self) -> None:
        if not self._outlines[""]["output_names"] and self._outline("serving_default")["subgraph"]:
            raise UnsupportedError("qplug cannot run a first subgraph that has no signature")

    def _subgraph_of(self, signature: str) -> Subgraph:
        outline = self._outline(signature)
        if outline["subgraph"] not in self._subgraphs:
            self._subgraphs[outline["subgraph"]] = self._open(outline)
        return self._subgraphs[outline["subgraph"]]

    def _subgraph_at(self, index: int) -> Subgraph:
        if not 0 <= index < self.num_subgraphs():
            raise ValueError(
                f"Invalid subgraph index {index} exceeds max subgraph index {self.num_subgraphs()}"
            )
        for signature in ["", *self._main.outline["signatures"]]:
            if self._outline(signature)["subgraph"] == index:
                return self._subgraph_of(signature)
        raise UnsupportedError(f"qplug shows only subgraphs with a signature, and {index} has none")

    def _check_sharing(self, subgraph: Subgraph) -> None:
        """Each subgraph is a plugin with a state of its own."""
        for other in self._subgraphs.values():
            shared = {*subgraph.outline["resources"]} & {*other.outline["resources"]}
            if shared and other.has_run and other is not subgraph:
                first, second = other.outline["signature"], subgraph.outline["signature"]
                raise UnsupportedError(
                    f"signatures '{first}' and '{second}' share the variable "
                    f"'{min(shared).strip()}', which qplug cannot pass between them"
                )

    def allocate_tensors(self) -> None:
        self._main.allocate()

    def num_subgraphs(self) -> int:
        return int(self._main.outline["subgraph_count"])

    def get_input_details(self) -> list[dict[str, Any]]:
        return [self._main.details(port["index"]) for port in self._main.outline["inputs"]]

    def get_output_details(self) -> list[dict[str, Any]]:
        return [self._main.details(port["index"]) for port in self._main.outline["outputs"]]

    def get_tensor_details(self, subgraph_index: int = 0) -> list[dict[str, Any]]:
        """The tensors of the file. LiteRT also lists the nameless ones that its kernels work in."""
        subgraph = self._subgraph_at(subgraph_index)
        return [subgraph.details(index) for index in range(subgraph.outline["tensor_count"])]

    def resize_tensor_input(
        self, input_index: int, tensor_size: ArrayLike, strict: bool = False
    ) -> None:
        sizes = np.array(tensor_size, np.int32)
        if sizes.ndim != 1:
            raise ValueError(f"Shape should be 1D instead of {sizes.ndim}.")
        self._main.resize(input_index, tuple(sizes.tolist()), strict)

    def set_tensor(self, tensor_index: int, value: ArrayLike) -> None:
        self._main.set(tensor_index, value)

    def invoke(self) -> None:
        if not self._main.has_run:
            self._check_sharing(self._main)
        self._main.invoke()

    def get_tensor(self, tensor_index: int, subgraph_index: int = 0) -> Array:
        """A copy of the tensor."""
        subgraph = self._subgraph_at(subgraph_index) if subgraph_index else self._main
        return subgraph.get(tensor_index)

    def tensor(self, tensor_index: int) -> Callable[[], Array]:
        """A function that gives a view of the tensor's own memory."""
        return partial(self._main.view, tensor_index)

    def reset_all_variables(self) -> None:
        """Resets LSTM and SVDF layers. As in LiteRT, resource variables keep their values."""
        self._main.reset()

    def get_signature_list(self) -> dict[str, dict[str, list[str]]]:
        return {
            key: {side: sorted(names) for side, names in sides.items()}
            for key, sides in self._get_full_signature_list().items()
        }

    def _get_full_signature_list(self) -> dict[str, dict[str, dict[str, int]]]:
        return {key: self._signature(key) for key in self._main.outline["signatures"]}

    def _signature(self, key: str) -> dict[str, dict[str, int]]:
        outline = self._outline(key)
        return {f"{side}s": dict(sorted(outline[f"{side}_names"])) for side in ("input", "output")}

    def get_signature_runner(self, signature_key: str | None = None) -> SignatureRunner:
        keys = self._main.outline["signatures"]
        if signature_key is None and len(keys) != 1:
            raise ValueError(
                f"SignatureDef signature_key is None and model has {len(keys)} Signatures. "
                "None is only allowed when the model has 1 SignatureDef"
            )
        return SignatureRunner(self, keys[0] if signature_key is None else signature_key)


class SignatureRunner:
    """Takes a signature's inputs as keywords, of any size, and gives its outputs by name."""

    def __init__(self, interpreter: Interpreter, signature_key: str) -> None:
        if signature_key not in interpreter._main.outline["signatures"]:
            raise ValueError(f'Invalid signature_key provided: "{signature_key}".')
        self._interpreter = interpreter
        self._subgraph = interpreter._subgraph_of(signature_key)
        self._inputs, self._outputs = interpreter._signature(signature_key).values()

    def __call__(self, /, **inputs: Array) -> dict[str, Array]:
        subgraph = self._subgraph
        if len(inputs) != len(self._inputs):
            raise ValueError(
                "Invalid number of inputs provided for running a SignatureDef, "
                f"expected {len(self._inputs)} vs provided {len(inputs)}"
            )
        for name, value in inputs.items():
            if name not in self._inputs:
                raise ValueError(f"Invalid Input name ({name}) for SignatureDef")
            subgraph.resize(self._inputs[name], tuple(value.shape))
        if not subgraph.has_run:
            self._interpreter._check_sharing(subgraph)
        subgraph.allocate()
        for name, value in inputs.items():
            subgraph.set(self._inputs[name], value)
        subgraph.invoke()
        return {name: subgraph.get(index) for name, index in self._outputs.items()}

    def get_input_details(self) -> dict[str, dict[str, Any]]:
        return {name: self._subgraph.details(index) for name, index in self._inputs.items()}

    def get_output_details(self) -> dict[str, dict[str, Any]]:
        return {name: self._subgraph.details(index) for name, index in self._outputs.items()}
