"""Train a built-in model on Fashion-MNIST and save it as an int8 .tflite file.

Needs Debian's dataset-fashion-mnist and the wheels in requirements.txt beside this file.
"""

import argparse
import gzip
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tensorflow as tf
import tf_keras as keras
from numpy.typing import NDArray
from PIL import Image
from tf_keras import layers

DATASET = Path("/usr/share/datasets/fashion-mnist")
CLASSES = 10
BATCH = 64
PEAK_RATE = 0.01
CALIBRATION_PICTURES = 500

Bytes = NDArray[np.uint8]


def normalised(layer: layers.Layer, x: tf.Tensor) -> tf.Tensor:
    # The default momentum, 0.99, would leave the statistics lagging after so short a run.
    return layers.ReLU(6.0)(layers.BatchNormalization(momentum=0.9)(layer(x)))


def depthwise(x: tf.Tensor, stride: int, multiplier: int = 1) -> tf.Tensor:
    layer = layers.DepthwiseConv2D(3, stride, "same", multiplier, use_bias=False)
    return normalised(layer, x)


def separable_network(picture: tf.Tensor, blocks: list[tuple[int, int]]) -> tf.Tensor:
    """MobileNet v1 with the given (stride, channels) blocks, up to its logits."""
    x = depthwise(picture, stride=2, multiplier=8)
    for stride, channels in blocks:
        x = normalised(layers.Conv2D(channels, 1, use_bias=False), depthwise(x, stride))
    x = layers.AveragePooling2D(x.shape[1], strides=2)(x)
    return tf.reshape(layers.Conv2D(CLASSES, 1)(x), [-1, CLASSES])


@dataclass(frozen=True)
class Recipe:
    side: int
    blocks: list[tuple[int, int]]
    epochs: int


RECIPES = {
    # The operators and shapes of TFLite Micro's person_detect.
    "fashion": Recipe(
        side=96,
        blocks=[(1, 16), (2, 32), (1, 32), (2, 64), (1, 64), (2, 128)]
        + [(1, 128)] * 5
        + [(2, 256), (1, 256)],
        epochs=3,
    ),
    "fashion_small": Recipe(side=28, blocks=[(2, 32), (2, 64)], epochs=3),
}


def load(part: str, side: int) -> tuple[Bytes, Bytes]:
    """Pictures, resized as qplug resizes them, and their classes."""

    def read(name: str, header_bytes: int) -> Bytes:
        data = gzip.decompress((DATASET / f"{part}-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(data, np.uint8, offset=header_bytes)

    pictures = [
        np.asarray(Image.fromarray(picture).resize((side, side), Image.Resampling.BILINEAR))
        for picture in read("images-idx3", 16).reshape(-1, 28, 28)
    ]
    return np.stack(pictures)[..., np.newaxis], read("labels-idx1", 8)


def real(pictures: Bytes) -> tf.Tensor:
    """The range 0..1, which quantizes pixel p to p - 128: qplug's default for pictures."""
    return tf.cast(pictures, tf.float32) / 255


def train(recipe: Recipe, pictures: Bytes, classes: Bytes) -> keras.Model:
    picture = keras.Input((recipe.side, recipe.side, 1))
    model = keras.Model(picture, separable_network(picture, recipe.blocks))
    steps = len(pictures) // BATCH
    warmup = steps * recipe.epochs // 8
    one_cycle = keras.optimizers.schedules.CosineDecay(
        0.0, steps * recipe.epochs - warmup, warmup_target=PEAK_RATE, warmup_steps=warmup
    )
    model.compile(
        keras.optimizers.legacy.Adam(one_cycle),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        metrics=["accuracy"],
    )

    def batches() -> Iterator[tuple[tf.Tensor, Bytes]]:
        random = np.random.default_rng(0)
        while True:
            for rows in random.permutation(len(pictures))[: steps * BATCH].reshape(steps, BATCH):
                yield real(pictures[rows]), classes[rows]

    model.fit(batches(), steps_per_epoch=steps, epochs=recipe.epochs, verbose=2)
    return model


def quantize(model: keras.Model, pictures: Bytes) -> bytes:
    picture = keras.Input(model.input_shape[1:], batch_size=1, name="picture")
    scores = layers.Softmax(name="scores")(model(picture))
    converter = tf.lite.TFLiteConverter.from_keras_model(keras.Model(picture, scores))
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: (
        [real(picture[np.newaxis])] for picture in pictures[:CALIBRATION_PICTURES]
    )
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    return bytes(converter.convert())


def accuracy(model: bytes, pictures: Bytes, classes: Bytes) -> float:
    interpreter = tf.lite.Interpreter(model_content=model, num_threads=1)
    interpreter.allocate_tensors()
    correct = 0
    for picture, truth in zip(pictures, classes, strict=True):
        interpreter.set_tensor(
            interpreter.get_input_details()[0]["index"], (picture ^ 128).view(np.int8)[np.newaxis]
        )
        interpreter.invoke()
        scores = interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
        correct += int(scores.argmax() == truth)
    return correct / len(pictures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=RECIPES)
    name = parser.parse_args().name
    recipe = RECIPES[name]

    keras.utils.set_random_seed(0)
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    pictures, classes = load("train", recipe.side)
    model = quantize(train(recipe, pictures, classes), pictures)
    path = Path(__file__).with_name(f"{name}.tflite")
    path.write_bytes(model)
    print(f"{path}: {accuracy(model, *load('t10k', recipe.side)):.2%} of the test pictures right")


if __name__ == "__main__":
    main()
