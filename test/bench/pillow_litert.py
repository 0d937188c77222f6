"""What people write in place of `qplug run`: classify pictures with Pillow and LiteRT."""

import argparse
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from PIL import Image, ImageOps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="with one grey int8 picture as its input")
    parser.add_argument("input", type=Path, help="a picture or a folder")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--draft", action="store_true", help="decode JPEG at a reduced scale")
    args = parser.parse_args()
    own = threading.local()

    def start() -> None:
        own.interpreter = Interpreter(args.model, num_threads=1)
        own.interpreter.allocate_tensors()
        own.input = own.interpreter.get_input_details()[0]
        own.output = own.interpreter.get_output_details()[0]

    def classify(path: Path) -> str:
        _, height, width, _ = own.input["shape"]
        with Image.open(path) as picture:
            if args.draft:
                picture.draft("L", (4 * width, 4 * height))
            ImageOps.exif_transpose(picture, in_place=True)
            small = ImageOps.fit(picture.convert("L"), (width, height), Image.Resampling.BILINEAR)
        tensor = (np.asarray(small) ^ 128).view(np.int8).reshape(own.input["shape"])
        own.interpreter.set_tensor(own.input["index"], tensor)
        own.interpreter.invoke()
        return f"{path}: {own.interpreter.get_tensor(own.output['index']).argmax()}"

    paths = sorted(args.input.iterdir()) if args.input.is_dir() else [args.input]
    with ThreadPoolExecutor(args.threads, initializer=start) as pool:
        for line in pool.map(classify, paths):
            print(line)


if __name__ == "__main__":
    main()
