"""Record TFLite Micro's outputs for the built-in models, for test/cli/models.sh."""

from pathlib import Path

import numpy as np
from PIL import Image
from tflite_model import interleave, run_reference

SOURCE = Path(__file__).resolve().parents[2]
MODELS = SOURCE / "plugin/models"
RECORDED = SOURCE / "test/cli/recorded"
SIDES = {"fashion": 96, "fashion_small": 28}
NOISE_SAMPLES = 16


def outputs(name: str) -> bytes:
    """For the first bytes of fashion.tflite, which serve as noise, then the PNG pictures."""
    side = SIDES[name]
    noise = (MODELS / "fashion.tflite").read_bytes()[: NOISE_SAMPLES * side * side]
    pictures = [
        np.asarray(Image.open(path).resize((side, side), Image.Resampling.BILINEAR)) ^ 128
        for path in sorted(MODELS.glob("pictures/*.png"))
    ]
    samples = np.frombuffer(noise + interleave([np.stack(pictures)]), np.int8)
    model = (MODELS / f"{name}.tflite").read_bytes()
    return interleave(run_reference(model, [samples.reshape(-1, 1, side, side, 1)], 1))


if __name__ == "__main__":
    for name in SIDES:
        (RECORDED / f"{name}.bin").write_bytes(outputs(name))
