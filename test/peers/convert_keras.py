"""Convert Keras models with seeded random weights, as people convert their own.

The group `small` is kept in keras_models/ for test_keras_models.py. The group `held_out` is of
realistic size, for `make bench BENCH_ARGS='--held-out FOLDER'`: tune nothing on it.
Needs the wheels in plugin/models/requirements.txt.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import tf_keras as keras
from numpy.typing import NDArray
from tf_keras import layers

CALIBRATION_SAMPLES = 16

# He's scaling keeps a signal alive through many untrained layers; Keras's biases would all be 0.
conv = partial(
    layers.Conv2D, padding="same", kernel_initializer="he_normal", bias_initializer="normal"
)
conv1d = partial(layers.Conv1D, kernel_initializer="he_normal", bias_initializer="normal")
dense = partial(layers.Dense, kernel_initializer="he_normal", bias_initializer="normal")


def hard_sigmoid(x: tf.Tensor) -> tf.Tensor:
    return tf.nn.relu6(x + 3) * (1 / 6)


def hard_swish(x: tf.Tensor) -> tf.Tensor:
    return x * tf.nn.relu6(x + 3) * (1 / 6)


def depthwise(x: tf.Tensor, kernel: int, stride: int = 1, **options: Any) -> tf.Tensor:
    spread = keras.initializers.RandomNormal(stddev=1.4 / kernel)
    return layers.DepthwiseConv2D(
        kernel, stride, "same", depthwise_initializer=spread, bias_initializer="normal", **options
    )(x)


def excite(x: tf.Tensor, gate: Callable[[tf.Tensor], tf.Tensor]) -> tf.Tensor:
    channels = x.shape[-1]
    squeezed = layers.GlobalAveragePooling2D(keepdims=True)(x)
    return x * gate(conv(channels, 1)(conv(channels // 4, 1, activation="relu")(squeezed)))


def inverted_residual(
    x: tf.Tensor, kernel: int, wide: int, narrow: int, stride: int, excited: bool, swish: bool
) -> tf.Tensor:
    activation = hard_swish if swish else tf.nn.relu
    y = x if wide == x.shape[-1] else activation(conv(wide, 1)(x))
    y = depthwise(y, kernel, stride)
    y = conv(narrow, 1)(excite(activation(y), hard_sigmoid) if excited else activation(y))
    return x + y if stride == 1 and narrow == x.shape[-1] else y


def unet(x: tf.Tensor, widths: list[int]) -> tf.Tensor:
    """Goes back up by transposed and by repeated pixels in turn."""

    def level(x: tf.Tensor, widths: list[int]) -> tf.Tensor:
        x = conv(widths[0], 3, activation="relu")(x)
        if len(widths) > 1:
            below = level(layers.MaxPooling2D()(x), widths[1:])
            transposed = layers.Conv2DTranspose(widths[0], 2, 2, bias_initializer="normal")
            up = transposed if len(widths) % 2 else layers.UpSampling2D()
            x = layers.Concatenate()([up(below), x])
        return conv(widths[0], 3, activation="relu")(x)

    return conv(1, 1, activation="sigmoid")(level(x, widths))


def temporal(x: tf.Tensor, channels: int, dilations: list[int]) -> tf.Tensor:
    """A temporal convolutional network: residual pairs of causal, dilated convolutions."""
    x = conv1d(channels, 5, strides=2, activation="relu")(x)
    for dilation in dilations:
        causal = partial(
            conv1d, channels, 3, padding="causal", dilation_rate=dilation, activation="relu"
        )
        x = x + causal()(causal()(x))
    return dense(6)(layers.GlobalAveragePooling1D()(layers.MaxPooling1D()(x)))


def squeeze_excite(x: tf.Tensor) -> tf.Tensor:
    x = excite(conv(8, 3, strides=2, activation="relu")(x), tf.sigmoid)
    x = inverted_residual(x, 5, 24, 8, stride=1, excited=True, swish=True)
    return dense(5, activation="softmax")(layers.Flatten()(layers.MaxPooling2D(3, 2)(x)))


def two_inputs(picture: tf.Tensor, readings: tf.Tensor) -> list[tf.Tensor]:
    seen = layers.LeakyReLU(0.1)(conv(6, 3, strides=2)(picture))
    seen = layers.Flatten()(layers.AveragePooling2D()(seen))
    both = layers.Concatenate()([seen, dense(12, activation="tanh")(readings)])
    hidden = dense(16, activation="relu")(both)
    return [dense(4, activation="softmax", name="kind")(hidden), dense(2, name="place")(hidden)]


def shufflenet_v2(x: tf.Tensor) -> tf.Tensor:
    def branch(x: tf.Tensor, half: int, stride: int) -> tf.Tensor:
        return conv(half, 1, activation="relu")(depthwise(x, 3, stride))

    def shuffled(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
        _, height, width, half = right.shape
        pairs = tf.reshape(tf.concat([left, right], -1), [1, height * width, 2, half])
        return tf.reshape(tf.transpose(pairs, [0, 1, 3, 2]), [1, height, width, 2 * half])

    x = layers.MaxPooling2D(3, 2, "same")(conv(24, 3, strides=2, activation="relu")(x))
    for half, units in [(24, 3), (48, 7), (96, 3)]:
        x = shuffled(branch(x, half, 2), branch(conv(half, 1, activation="relu")(x), half, 2))
        for _ in range(units):
            kept, x = tf.split(x, 2, -1)
            x = shuffled(kept, branch(conv(half, 1, activation="relu")(x), half, 1))
    return dense(100)(layers.GlobalAveragePooling2D()(conv(1024, 1, activation="relu")(x)))


def ghostnet(x: tf.Tensor) -> tf.Tensor:
    def ghost(x: tf.Tensor, channels: int, activation: str | None) -> tf.Tensor:
        x = conv(channels // 2, 1, activation=activation)(x)
        return tf.concat([x, depthwise(x, 3, activation=activation)], -1)

    x = conv(16, 3, strides=2, activation="relu")(x)
    for wide, narrow, kernel in [(48, 24, 3), (72, 40, 5), (240, 80, 3), (480, 160, 5)]:
        x = ghost(depthwise(ghost(x, wide, "relu"), kernel, 2), narrow, None)
        x = x + ghost(excite(ghost(x, 3 * narrow, "relu"), hard_sigmoid), narrow, None)
    return dense(100)(layers.GlobalAveragePooling2D()(conv(640, 1, activation="relu")(x)))


def densenet(x: tf.Tensor) -> tf.Tensor:
    x = conv(24, 3, strides=2, activation="relu")(x)
    for block in range(3):
        if block:
            x = layers.AveragePooling2D()(conv(x.shape[-1] // 2, 1, activation="relu")(x))
        for _ in range(4):
            grown = conv(12, 3, activation="relu")(conv(48, 1, activation="relu")(x))
            x = tf.concat([x, grown], -1)
    return dense(10, activation="softmax")(layers.GlobalAveragePooling2D()(x))


def inception_time(x: tf.Tensor) -> tf.Tensor:
    same = partial(conv1d, 32, padding="same", activation="relu")
    for _ in range(3):
        narrow, pooled = same(1)(x), layers.MaxPooling1D(3, 1, "same")(x)
        x = tf.concat([*(same(kernel)(narrow) for kernel in (9, 19, 39)), same(1)(pooled)], -1)
    return dense(7, activation="softmax")(layers.GlobalAveragePooling1D()(x))


def fast_scnn(x: tf.Tensor) -> tf.Tensor:
    x = conv(32, 3, strides=2, activation="relu")(x)
    for channels in (48, 64):
        x = conv(channels, 1, activation="relu")(depthwise(x, 3, 2))
    deep = x
    for narrow, stride in [(64, 2), (64, 1), (96, 2), (96, 1), (128, 1)]:
        deep = inverted_residual(deep, 3, 6 * deep.shape[-1], narrow, stride, False, False)
    deep = depthwise(layers.UpSampling2D(4, interpolation="bilinear")(deep), 3, dilation_rate=4)
    x = tf.nn.relu(conv(128, 1)(deep) + conv(128, 1)(x))
    return conv(19, 1)(conv(128, 1, activation="relu")(depthwise(x, 3)))


def tc_resnet(x: tf.Tensor) -> tf.Tensor:
    x = conv1d(16, 3, padding="same")(x)
    for channels in (24, 32, 48):
        same = partial(conv1d, channels, padding="same")
        y = same(9)(same(9, strides=2, activation="relu")(x))
        x = tf.nn.relu(y + same(1, strides=2, activation="relu")(x))
    return dense(12)(layers.GlobalAveragePooling1D()(x))


@dataclass(frozen=True)
class Recipe:
    network: Callable[..., tf.Tensor | list[tf.Tensor]]
    inputs: dict[str, tuple[int, ...]]
    edges: tf.DType = tf.int8
    batch: int | None = 1


GROUPS = {
    "small": {
        "unet": Recipe(partial(unet, widths=[4, 6, 8]), {"picture": (20, 24, 3)}, tf.uint8, None),
        "squeeze_excite": Recipe(squeeze_excite, {"picture": (18, 18, 3)}, batch=None),
        "conv1d": Recipe(partial(temporal, channels=10, dilations=[1, 4]), {"wave": (61, 3)}),
        "two_inputs": Recipe(
            two_inputs, {"picture": (12, 12, 1), "readings": (7,)}, tf.float32, None
        ),
    },
    "held_out": {
        "shufflenet_v2": Recipe(shufflenet_v2, {"picture": (160, 160, 3)}),
        "ghostnet": Recipe(ghostnet, {"picture": (128, 128, 3)}),
        "densenet": Recipe(densenet, {"picture": (64, 64, 3)}),
        "inception_time": Recipe(inception_time, {"wave": (128, 9)}),
        "fast_scnn": Recipe(fast_scnn, {"picture": (256, 256, 3)}),
        "tc_resnet": Recipe(tc_resnet, {"features": (98, 40)}),
        "tc_resnet_16x8": Recipe(tc_resnet, {"features": (98, 40)}, tf.int16),
    },
}


def convert(recipe: Recipe) -> bytes:
    keras.utils.set_random_seed(0)
    inputs = [keras.Input(shape, recipe.batch, name) for name, shape in recipe.inputs.items()]

    def samples() -> Iterator[dict[str, NDArray[np.float32]]]:
        random = np.random.default_rng(0)
        for _ in range(CALIBRATION_SAMPLES):
            yield {
                name: random.uniform(-1, 1, (1, *shape)).astype(np.float32)
                for name, shape in recipe.inputs.items()
            }

    model = keras.Model(inputs, recipe.network(*inputs))
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = samples
    converter.target_spec.supported_ops = [
        tf.lite.OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8
        if recipe.edges == tf.int16
        else tf.lite.OpsSet.TFLITE_BUILTINS_INT8
    ]
    converter.inference_input_type = converter.inference_output_type = recipe.edges
    return bytes(converter.convert())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("group", choices=GROUPS)
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    for name, recipe in GROUPS[args.group].items():
        (args.folder / f"{name}.tflite").write_bytes(convert(recipe))


if __name__ == "__main__":
    main()
