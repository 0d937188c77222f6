"""What people write in place of `qplug run`: find objects with Pillow, LiteRT and NumPy."""

import argparse
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray
from PIL import Image, ImageOps

THRESHOLD = 0.25
MOST_OVERLAP = 0.7


def suppress(head: NDArray[Any]) -> list[tuple[int, float, NDArray[Any]]]:
    head = head[head[:, 4:].max(1) > THRESHOLD]
    classes, scores = head[:, 4:].argmax(1), head[:, 4:].max(1)
    low, high = head[:, :2] - head[:, 2:4] / 2, head[:, :2] + head[:, 2:4] / 2
    areas, rest, found = head[:, 2] * head[:, 3], np.argsort(-scores, kind="stable"), []
    while len(rest):
        best, rest = rest[0], rest[1:]
        found.append((classes[best], scores[best], np.array([low[best], high[best]])))
        sides = np.minimum(high[best], high[rest]) - np.maximum(low[best], low[rest])
        shared = sides.clip(0).prod(1)
        apart = shared <= MOST_OVERLAP * (areas[best] + areas[rest] - shared)
        rest = rest[apart | (classes[rest] != classes[best])]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a YOLOv8 with a square int8 input")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    own = threading.local()

    def start() -> None:
        own.interpreter = Interpreter(args.model, num_threads=1)
        own.interpreter.allocate_tensors()
        own.input = own.interpreter.get_input_details()[0]
        own.output = own.interpreter.get_output_details()[0]

    def detect(path: Path) -> str:
        side = own.input["shape"][1]
        with Image.open(path) as picture:
            ImageOps.exif_transpose(picture, in_place=True)
            small = ImageOps.pad(picture, (side, side), Image.Resampling.BILINEAR, (114, 114, 114))
            size = np.array(picture.size)
        tensor = (np.asarray(small) ^ 128).view(np.int8).reshape(own.input["shape"])
        own.interpreter.set_tensor(own.input["index"], tensor)
        own.interpreter.invoke()
        scale, zero = own.output["quantization"]
        head = (
            own.interpreter.get_tensor(own.output["index"])[0].astype(np.float32) - zero
        ) * scale
        return f"{path}: " + ", ".join(
            f"{index} {score:.2f} at {((box - 0.5) * size.max() + size / 2).round().tolist()}"
            for index, score, box in suppress(head.T)
        )

    with ThreadPoolExecutor(args.threads, initializer=start) as pool:
        for line in pool.map(detect, sorted(args.folder.iterdir())):
            print(line)


if __name__ == "__main__":
    main()
