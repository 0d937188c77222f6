"""Picture preparation gives Pillow's bytes, over seeded sizes."""

import struct
import subprocess

import numpy as np
import pytest
from PIL import Image, ImageOps

RECIPES = [ImageOps.fit, Image.Image.resize, ImageOps.pad]  # In the order of enum qplug_resize.
EDGES = [(4032, 3024, 224, 224), (1, 5000, 96, 96), (5000, 1, 96, 96), (96, 200, 96, 96)]


@pytest.mark.parametrize("how", range(3), ids=["crop", "squash", "pad"])
def test_equals_pillow(build, how):
    random = np.random.default_rng(how)
    sizes = EDGES + [
        tuple(int(2 ** random.uniform(0, bits)) for bits in (10, 10, 8, 8)) for _ in range(1500)
    ]
    with subprocess.Popen(
        [build / "test/peers/prepare_picture"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as ours:
        for width, height, *size in sizes:
            channels, wanted = random.choice([1, 3], 2)
            pixels = random.integers(0, 256, height * width * channels, dtype=np.uint8)
            if random.random() < 0.2:
                pixels = np.where(pixels > 20, 255, 0).astype(np.uint8)
            picture = Image.frombytes("L" if channels == 1 else "RGB", (width, height), pixels)
            picture = picture.convert("L" if wanted == 1 else "RGB")
            expected = RECIPES[how](picture, tuple(size), Image.Resampling.BILINEAR).tobytes()

            case = (width, height, channels, *size, wanted, how)
            ours.stdin.write(struct.pack("=7I", *case) + pixels.tobytes())
            ours.stdin.flush()
            same = ours.stdout.read(len(expected)) == expected
            assert same, case
