"""Models, with the samples that they are timed on and the outputs that they must give."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from samples import Samples, seeded_samples

SEEDED_SAMPLES = 4

Bytes = NDArray[np.uint8]


@dataclass
class Workload:
    path: Path

    @property
    def name(self) -> str:
        return self.path.stem

    @cached_property
    def samples(self) -> Samples:
        """The files in expected/ beside the model, or else TFLite Micro's answers to noise."""
        stem = self.path.parent / "expected" / self.name
        inputs, outputs = Path(f"{stem}.in.bin"), Path(f"{stem}.out.bin")
        if inputs.exists():
            return Samples(inputs.read_bytes(), outputs.read_bytes())
        return seeded_samples(self.path, SEEDED_SAMPLES)


def split(samples: bytes, sizes: list[int]) -> list[Bytes]:
    """One array for each tensor, with a row of that many bytes for each sample."""
    rows = np.frombuffer(samples, np.uint8).reshape(-1, sum(sizes))
    return np.split(rows, np.cumsum(sizes)[:-1], axis=1)
