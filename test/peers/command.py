"""Runs the qplug command of a build folder."""

import json
import math
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np


def tensor_bytes(tensor: dict[str, Any]) -> int:
    """Of an input or output in a manifest."""
    return int(math.prod(tensor["shape"]) * np.dtype(tensor["type"]).itemsize)


class Qplug:
    def __init__(self, build: Path) -> None:
        self.path = build / "qplug"

    def __call__(
        self, *arguments: object, status: int | None = 0, stdin: bytes = b""
    ) -> subprocess.CompletedProcess[bytes]:
        """Raises unless the command exits with `status`; None accepts any."""
        words = [str(word) for word in (self.path, *arguments)]
        done = subprocess.run(words, input=stdin, capture_output=True, check=False)
        if status is not None and done.returncode != status:
            message = done.stderr.decode(errors="replace")
            raise RuntimeError(f"{' '.join(words)} exited with {done.returncode}: {message}")
        return done

    def run(self, plugin: Path, samples: bytes, *options: object) -> bytes:
        """The raw outputs for raw samples."""
        with tempfile.TemporaryDirectory() as folder:
            results = Path(folder) / "results.bin"
            self("run", plugin, "-", "-o", results, *options, stdin=samples)
            return results.read_bytes()

    def isas(self, plugin: Path) -> list[str]:
        """The plugin's CPU paths that this machine has, judged without qplug's own detection."""
        needs = {
            "avx2": {"avx2"},
            "avxvnni": {"avx_vnni"},
            "cascadelake": {"avx512_vnni"},
            "avx512vnni": {"avx512_vnni", "avx512vbmi"},
            "neondot": {"asimddp"},
        }
        features = set(Path("/proc/cpuinfo").read_text().split())
        held = json.loads(self("inspect", plugin, "--json").stdout)["isas"]
        return [isa for isa in held if needs.get(isa, set()) <= features]
