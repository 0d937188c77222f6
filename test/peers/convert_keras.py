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


def excite(x: tf.Tensor, gate: Callable[[tf.Tensor], tf.Tensor]) -> tf.Tensor:
    channels = x.shape[-1]
    squeezed = layers.GlobalAveragePooling2D(keepdims=True)(x)
    return x * gate(conv(channels, 1)(conv(channels // 4, 1, activation="relu")(squeezed)))


def inverted_residual(
    x: tf.Tensor, kernel: int, wide: int, narrow: int, stride: int, excited: bool, swish: bool
) -> tf.Tensor:
    activation = hard_swish if swish else tf.nn.relu
    y = x if wide == x.shape[-1] else activation(conv(wide, 1)(x))
    y = layers.DepthwiseConv2D(
        kernel,
        stride,
        "same",
        depthwise_initializer=keras.initializers.RandomNormal(stddev=1.4 / kernel),
        bias_initializer="normal",
    )(y)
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


def mobilenet_v3_small(x: tf.Tensor) -> tf.Tensor:
    x = hard_swish(conv(16, 3, strides=2)(x))
    for block in [
        (3, 16, 16, 2, True, False),
        (3, 72, 24, 2, False, False),
        (3, 88, 24, 1, False, False),
        (5, 96, 40, 2, True, True),
        (5, 240, 40, 1, True, True),
        (5, 240, 40, 1, True, True),
        (5, 120, 48, 1, True, True),
        (5, 144, 48, 1, True, True),
        (5, 288, 96, 2, True, True),
        (5, 576, 96, 1, True, True),
        (5, 576, 96, 1, True, True),
    ]:
        x = inverted_residual(x, *block)
    x = layers.GlobalAveragePooling2D()(hard_swish(conv(576, 1)(x)))
    return dense(100)(hard_swish(dense(1024)(x)))


def squeezenet(x: tf.Tensor) -> tf.Tensor:
    x = conv(64, 3, strides=2, activation="relu")(x)
    for fires in [[16, 16], [32, 32], [48, 48, 64, 64]]:
        x = layers.MaxPooling2D(3, 2)(x)
        for width in fires:
            x = conv(width, 1, activation="relu")(x)
            x = layers.Concatenate()([conv(4 * width, k, activation="relu")(x) for k in (1, 3)])
    return layers.GlobalAveragePooling2D()(conv(100, 1, activation="relu")(x))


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
        "mobilenet_v3_small": Recipe(mobilenet_v3_small, {"picture": (224, 224, 3)}),
        "unet_96": Recipe(partial(unet, widths=[8, 16, 32, 64]), {"picture": (96, 96, 3)}),
        "tcn": Recipe(partial(temporal, channels=48, dilations=[1, 2, 4, 8]), {"wave": (515, 6)}),
        "squeezenet": Recipe(squeezenet, {"picture": (128, 128, 3)}),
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
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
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
