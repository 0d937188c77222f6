"""What the `qplug` command does for us."""

import json
import os
import subprocess
import warnings
from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypeAlias

from _qplug_command import PROGRAM

from ._native import Error

Path: TypeAlias = str | os.PathLike[str]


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


def pack(
    model: Path,
    output: Path,
    *,
    name: str | None = None,
    labels: Path | None = None,
    mean: float | Sequence[float] | None = None,
    std: float | Sequence[float] | None = None,
    resize: Literal["crop", "squash", "pad"] | None = None,
    cc: Path | None = None,
    isa: str | Sequence[str] | None = None,
    stages: bool = False,
    abi: Literal[2, 6] | None = None,
    emit_c: Path | None = None,
) -> None:
    """Packs a .tflite model into the plugin `output`. The options are those of `qplug pack`."""
    values = {
        "name": name,
        "labels": labels,
        "mean": mean,
        "std": std,
        "resize": resize,
        "cc": cc,
        "isa": isa,
        "abi": abi,
        "emit-c": emit_c,
    }
    options = [f"--{key}={_text(value)}" for key, value in values.items() if value is not None]
    if stages:
        options.append("--stages")
    _run("pack", *options, "-o", output, "--", model)


def inspect(path: Path) -> dict[str, Any]:
    """What `qplug inspect --json` says of a plugin, another library or a .tflite model."""
    description: dict[str, Any] = json.loads(_run("inspect", "--json", "--", path))
    return description
