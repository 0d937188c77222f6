"""What people write in place of `qplug run`: Pillow, LiteRT and NumPy, for classes or boxes."""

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
    parser.add_argument("model", help="with one grey int8 picture as its input")
    parser.add_argument("input", type=Path, help="a picture or a folder")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--draft", action="store_true", help="decode JPEG at a reduced scale")
    parser.add_argument("--boxes", action="store_true", help="the model is a YOLOv8, in colour")
    args = parser.parse_args()
    own = threading.local()

    def start() -> None:
        own.interpreter = Interpreter(args.model, num_threads=1)
        own.interpreter.allocate_tensors()
        own.input = own.interpreter.get_input_details()[0]
        own.output = own.interpreter.get_output_details()[0]

    def invoke(picture: Image.Image) -> Any:
        tensor = (np.asarray(picture) ^ 128).view(np.int8).reshape(own.input["shape"])
        own.interpreter.set_tensor(own.input["index"], tensor)
        own.interpreter.invoke()
        return own.interpreter.get_tensor(own.output["index"])[0]

    def classify(picture: Image.Image, size: tuple[int, int]) -> str:
        small = ImageOps.fit(picture.convert("L"), size, Image.Resampling.BILINEAR)
        return str(invoke(small).argmax())

    def detect(picture: Image.Image, size: tuple[int, int]) -> str:
        small = ImageOps.pad(picture, size, Image.Resampling.BILINEAR, (114, 114, 114))
        scale, zero = own.output["quantization"]
        head, whole = (invoke(small).astype(np.float32) - zero) * scale, np.array(picture.size)
        return ", ".join(
            f"{index} {score:.2f} at {((box - 0.5) * whole.max() + whole / 2).round().tolist()}"
            for index, score, box in suppress(head.T)
        )

    def answer(path: Path) -> str:
        _, height, width, _ = own.input["shape"]
        with Image.open(path) as picture:
            if args.draft:
                picture.draft("L", (4 * width, 4 * height))
            ImageOps.exif_transpose(picture, in_place=True)
            return f"{path}: {(detect if args.boxes else classify)(picture, (width, height))}"

    paths = sorted(args.input.iterdir()) if args.input.is_dir() else [args.input]
    with ThreadPoolExecutor(args.threads, initializer=start) as pool:
        for line in pool.map(answer, paths):
            print(line)


if __name__ == "__main__":
    main()
