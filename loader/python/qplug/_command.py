"""What the `qplug` command does for us. The packer never runs in this process."""

from __future__ import annotations

import json
import logging
import os
import subprocess
import threading
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

from _qplug_command import PROGRAM

from . import _native
from ._native import Error

if TYPE_CHECKING:
    from typing_extensions import Unpack

Path: TypeAlias = str | os.PathLike[str]
Kind: TypeAlias = Literal["classes", "tags", "boxes", "values"]
Arithmetic: TypeAlias = Literal["tflm-2026-09", "tflm-2026-10"]

_PROGRESS = "packing for this CPU"
_STDIN = "/proc/self/fd/0"
_CACHED = ("pack", "--cached", "-o", "/dev/stdout")
_FLAGS = ("bgr", "stages")


class PackOptions(TypedDict, total=False):
    """The options of `qplug pack`, where `kind` is --output.

    That and `labels` may map the names of outputs to values, and `shape` those of inputs.
    """

    name: str | None
    labels: Path | Mapping[str, Path] | None
    kind: Kind | Mapping[str, Kind] | None
    mean: float | Sequence[float] | None
    std: float | Sequence[float] | None
    resize: Literal["crop", "squash", "pad"] | None
    pad: int | None
    bgr: bool
    sound: Path | None
    signature: str | None
    until: str | int | Sequence[str | int] | None
    shape: Sequence[int] | Mapping[str, Sequence[int]] | None
    arithmetic: Arithmetic | None
    cc: Path | None
    stages: bool
    abi: Literal[2, 6] | None


def _text(value: object, separator: str) -> str:
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    return separator.join(map(str, value)) if isinstance(value, Iterable) else str(value)


def _words(key: str, value: object) -> list[str]:
    option = {"kind": "--output", "emit_c": "--emit-c"}.get(key, f"--{key}")
    separator = "x" if key == "shape" else ","
    if key in _FLAGS:
        return [option] if value else []
    if isinstance(value, Mapping):
        return [f"{option}={name}={_text(item, separator)}" for name, item in value.items()]
    return [] if value is None else [f"{option}={_text(value, separator)}"]


def option_words(options: PackOptions, **others: object) -> list[str]:
    if unknown := options.keys() - PackOptions.__optional_keys__:
        raise TypeError(f"got an unexpected keyword argument '{min(unknown)}'")
    return [word for item in {**options, **others}.items() for word in _words(*item)]


def _gather(stream: IO[bytes], stdin_name: str, lines: list[str]) -> None:
    for raw in stream:
        line = raw.decode(errors="backslashreplace").rstrip().replace(_STDIN, stdin_name)
        if _PROGRESS in line:
            logging.getLogger("qplug").warning("%s", line)
        else:
            lines.append(line.removeprefix("qplug: "))


def _run(*arguments: Path, stdin: IO[bytes] | None = None, stdin_name: str = _STDIN) -> bytes:
    """Gives the command's output. Progress is logged as it comes, and notes become warnings."""
    lines: list[str] = []
    with subprocess.Popen(
        [PROGRAM, *arguments],
        stdin=stdin or subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as child:
        assert child.stdout
        reader = threading.Thread(target=_gather, args=(child.stderr, stdin_name, lines))
        reader.start()
        try:
            output = child.stdout.read()
        except BaseException:
            child.terminate()
            raise
        finally:
            reader.join()
    if child.returncode:
        raise Error("\n".join(lines) or f"qplug ended with status {child.returncode}")
    if lines:
        warnings.warn("\n".join(lines), stacklevel=3)
    return output


def cached_plugin(path: str, words: Sequence[str]) -> _native._File:
    """The plugin that `qplug run` would use for this model, which is packed first if it must be."""
    return _native.file_open(os.fsencode(path), _run(*_CACHED, *words, "--", path))


@dataclass(frozen=True)
class Model:
    """The content of a .tflite file or of a C array, as it was when it was read."""

    content: bytes
    path: str | None = None

    @property
    def is_flatbuffer(self) -> bool:
        return self.content[4:8] == b"TFL3"

    def _run(self, *arguments: str) -> bytes:
        # Unlike a pipe, this needs no thread to feed it.
        with os.fdopen(os.memfd_create("model"), "w+b") as file:
            file.write(self.content)
            file.seek(0)
            return _run(*arguments, stdin=file, stdin_name=self.path or "<bytes>")

    def plugin(self, words: Sequence[str]) -> _native._File:
        """As cached_plugin(). Its name is "model", unless the words give another."""
        plugin = self._run(*_CACHED, "--name=model", *words, _STDIN)
        return _native.file_open(os.fsencode(self.path or "<bytes>"), plugin)

    def tensors(
        self, extent: Literal["ports", "whole"], signature: str, *shapes: str
    ) -> dict[str, Any]:
        """What plugin/pack/tensors.c says. The empty signature stands for the first subgraph."""
        return dict(
            json.loads(self._run("inspect", "--tensors", extent, _STDIN, signature, *shapes))
        )


def pack(
    model: Path,
    output: Path,
    *,
    isa: str | Sequence[str] | None = None,
    emit_c: Path | None = None,
    **options: Unpack[PackOptions],
) -> None:
    """Packs a model into the plugin `output`, with the options of `qplug pack`."""
    _run("pack", *option_words(options, isa=isa, emit_c=emit_c), "-o", output, "--", model)


def inspect(path: Path) -> dict[str, Any]:
    """What `qplug inspect --json` says of a plugin, another library or a model."""
    description: dict[str, Any] = json.loads(_run("inspect", "--json", "--", path))
    return description
