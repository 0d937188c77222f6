"""qplug's side: packing, with a cache, and plugins driven by the native loops in loops.c."""

import ctypes
import hashlib
import json
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from command import tensor_bytes
from timing import Contender, looping, output_of
from workload import Bytes, Workload, split

CACHE_LINE = 64


class Buffer(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("bytes", ctypes.c_size_t))


@dataclass
class Build:
    folder: Path

    @property
    def qplug(self) -> Path:
        """The program itself, without libtool's shell script. make sets LD_LIBRARY_PATH for it."""
        return self.folder / ".libs/qplug"

    @cached_property
    def cache(self) -> Path:
        path = self.folder / "test/bench/cache"
        path.mkdir(exist_ok=True)
        return path

    @cached_property
    def loops(self) -> ctypes.CDLL:
        library = ctypes.CDLL(str(self.folder / "test/bench/.libs/loops.so"))
        library.bench_open.restype = ctypes.c_void_p
        library.bench_manifest.restype = library.qplug_model_isa.restype = ctypes.c_char_p
        library.bench_api.restype = library.bench_export.restype = ctypes.c_bool
        library.qplug_model_can_run.restype = ctypes.c_bool
        return library

    @cached_property
    def packer(self) -> bytes:
        return hashlib.sha256((self.folder / ".libs/libqppack.a").read_bytes()).digest()

    def pack(self, workload: Workload, *options: str) -> Path:
        """Packs again only if the packer or the model has changed."""
        digest = hashlib.sha256(self.packer + workload.path.read_bytes()).hexdigest()[:16]
        stem = "".join([workload.name, "-packed", *options])
        plugin = self.cache / f"{stem}.{digest}.so"
        if not plugin.exists():
            for stale in self.cache.glob(f"{stem}.*"):
                stale.unlink()
            output_of([self.qplug, "pack", workload.path, "-o", plugin, *options])
        return plugin

    def verify(self, plugin: Path, workload: Workload) -> None:
        """Once for each plugin, since the plain kernels are slow."""
        passed = plugin.with_suffix(".verified")
        if not passed.exists():
            output_of([self.qplug, "verify", plugin, workload.path])
            passed.touch()

    def pack_all(self, workloads: list[Workload], *options: str) -> None:
        """On all cores, so that nothing is packed between timings."""
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(lambda workload: self.pack(workload, *options), workloads))


def aligned(size: int) -> Bytes:
    room = np.zeros(size + CACHE_LINE, np.uint8)
    return room[-room.ctypes.data % CACHE_LINE :][:size]


class Plugin:
    """A loaded plugin. None is timed unless it has given all its workload's expected outputs.

    Where those are missing, or are floats that differ, it must pass `qplug verify` instead.
    """

    def __init__(
        self, build: Build, workload: Workload, path: Path, isa: str | None = None, threads: int = 1
    ) -> None:
        self.loops = build.loops
        self.path = path
        self.model = ctypes.c_void_p(
            self.loops.bench_open(bytes(path), isa and isa.encode(), threads)
        )
        if not self.model:
            raise RuntimeError(f"{workload.name}'s plugin does not load")
        self.isa: str = self.loops.qplug_model_isa(self.model).decode()
        self.manifest: dict[str, Any] = json.loads(self.loops.bench_manifest(self.model))
        self.inputs = split(workload.samples.inputs, [*map(tensor_bytes, self.manifest["inputs"])])
        self.outputs = split(
            workload.samples.outputs, [*map(tensor_bytes, self.manifest["outputs"])]
        )
        floats = any(tensor["type"] == "float32" for tensor in self.manifest["outputs"])
        self.matches = len(self.outputs[0]) > 0 and self.gives_expected_outputs()
        if not self.matches and workload.samples.outputs and not floats:
            raise RuntimeError(f"{path}: wrong output on {self.isa}")
        if not self.matches and workload.answered:
            build.verify(path, workload)

    def can_run(self, isa: str) -> bool:
        return bool(self.loops.qplug_model_can_run(self.model, isa.encode()))

    def bind(self, batch: int, bare: bool) -> tuple[Callable[[int], None], Callable[[], bool]]:
        """A loop of calls on the first samples, and whether the last call's outputs are right."""
        rows = np.arange(batch) % len(self.inputs[0])
        sizes = [batch * tensor.shape[1] for tensor in self.inputs + self.outputs]
        arrays = [aligned(size) for size in [*sizes, self.manifest["scratch_bytes"]]]
        for array, tensor in zip(arrays, self.inputs, strict=False):
            array[:] = tensor[rows].ravel()
        bindings = (Buffer * len(arrays))(*(Buffer(a.ctypes.data, a.size) for a in arrays))
        loop = self.loops.bench_export if bare else self.loops.bench_api

        def run(calls: int) -> None:
            if not loop(self.model, bindings, ctypes.c_size_t(calls)):
                raise RuntimeError(f"{self.path}: a call failed")

        def right() -> bool:
            expected = (tensor[rows].ravel() for tensor in self.outputs)
            return all(map(np.array_equal, arrays[len(self.inputs) : -1], expected))

        return run, right

    def gives_expected_outputs(self) -> bool:
        run, right = self.bind(len(self.inputs[0]), bare=False)
        run(1)
        return right()

    def contender(self, batch: int = 1, bare: bool = False) -> Contender:
        """Calls qplug_stream_run(), or if bare the export `infer`, and checks the outputs.

        With state, the same input has another answer in every call, so those are not checked.
        """
        run, right = self.bind(batch, bare)
        repeatable = self.matches and "state_bytes" not in self.manifest

        def checked(calls: int) -> float:
            seconds = looping(run)(calls)
            if repeatable and not right():
                raise RuntimeError(f"{self.path}: wrong output on {self.isa}")
            return seconds

        checked(1)
        return checked
