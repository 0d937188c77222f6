"""What the `qplug` command does for us."""

import json
import os
import subprocess
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

from _qplug_command import PROGRAM

from ._native import Error

Path: TypeAlias = str | os.PathLike[str]
Kind: TypeAlias = Literal["classes", "tags", "boxes", "values"]


def _run(*arguments: Path) -> bytes:
    done = subprocess.run(
        [PROGRAM, *arguments], stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    message = done.stderr.decode(errors="backslashreplace").strip()
    if done.returncode:
        raise Error(message or f"qplug ended with status {done.returncode}")
    if message:
        warnings.warn(message, stacklevel=3)
    return done.stdout


def _text(value: object) -> str:
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    return ",".join(map(str, value)) if isinstance(value, Iterable) else str(value)


def _texts(value: object) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{name}={_text(item)}" for name, item in value.items()]
    return [] if value is None else [_text(value)]


def _shapes(shape: Sequence[int] | Mapping[str, Sequence[int]] | None) -> object:
    if isinstance(shape, Mapping):
        return {name: _shapes(sizes) for name, sizes in shape.items()}
    return None if shape is None else "x".join(map(str, shape))


def pack(
    model: Path,
    output: Path,
    *,
    name: str | None = None,
    labels: Path | Mapping[str, Path] | None = None,
    kind: Kind | Mapping[str, Kind] | None = None,
    mean: float | Sequence[float] | None = None,
    std: float | Sequence[float] | None = None,
    resize: Literal["crop", "squash", "pad"] | None = None,
    pad: int | None = None,
    bgr: bool = False,
    sound: Path | None = None,
    signature: str | None = None,
    until: str | int | Sequence[str | int] | None = None,
    shape: Sequence[int] | Mapping[str, Sequence[int]] | None = None,
    arithmetic: Literal["tflm-2026-09", "tflm-2026-10"] | None = None,
    cc: Path | None = None,
    isa: str | Sequence[str] | None = None,
    stages: bool = False,
    abi: Literal[2, 6] | None = None,
    emit_c: Path | None = None,
) -> None:
    """Packs a .tflite model into the plugin `output`. The options are those of `qplug pack`.

    `kind` is its --output. That and `labels` may map the names of outputs to values,
    and `shape` those of inputs.
    """
    values = {
        "name": name,
        "labels": labels,
        "output": kind,
        "mean": mean,
        "std": std,
        "resize": resize,
        "sound": sound,
        "pad": pad,
        "signature": signature,
        "until": until,
        "shape": _shapes(shape),
        "arithmetic": arithmetic,
        "cc": cc,
        "isa": isa,
        "abi": abi,
        "emit-c": emit_c,
    }
    options = [f"--{key}={text}" for key, value in values.items() for text in _texts(value)]
    options += [f"--{key}" for key, wanted in (("stages", stages), ("bgr", bgr)) if wanted]
    _run("pack", *options, "-o", output, "--", model)


def inspect(path: Path) -> dict[str, Any]:
    """What `qplug inspect --json` says of a plugin, another library or a .tflite model."""
    description: dict[str, Any] = json.loads(_run("inspect", "--json", "--", path))
    return description
