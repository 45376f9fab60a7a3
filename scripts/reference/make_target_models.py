#!/usr/bin/env python3
"""Build the models that the target packs are measured on, laid out as make_models.py does.

Usage: make_target_models.py DIR [NAME...]

Each is exported with an unknown batch, by Keras 2 or Keras 3 as its name ends.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import keras as keras3
import numpy as np
import tensorflow as tf
import tf_keras as keras2
from make_models import Arrays, ids, make_lifelike, normal, record_signature

Body = Callable[..., Any]  # Takes a Keras module and the inputs, and gives one output or several by key.


def application(name: str, keras: Any, x: Any) -> Any:
    body = getattr(keras.applications, name)(weights=None, input_tensor=x, include_top=False, pooling="avg")
    return keras.layers.Dense(10)(body.output)


def block(keras: Any, x: Any, channels: int, stride: int = 1) -> Any:
    layers = keras.layers
    x = layers.Conv2D(channels, 3, stride, "same", use_bias=False)(x)
    return layers.LeakyReLU(0.1)(layers.BatchNormalization()(x))


def yolo(keras: Any, x: Any) -> Any:
    layers = keras.layers
    near = block(keras, block(keras, x, 8, 2), 16, 2)
    far = layers.Conv2D(16, 3, 2, activation="swish")(layers.ZeroPadding2D(((1, 0), (1, 0)))(near))
    joined = layers.Concatenate()([layers.UpSampling2D()(far), near])
    cells = layers.Reshape((8, 8, 3, 7))(layers.Conv2D(21, 1)(joined))
    centres, sizes = (
        layers.Activation("sigmoid")(cells[..., :2]),
        layers.Activation("exponential")(cells[..., 2:4]),
    )
    return layers.Concatenate()([centres, sizes, layers.Activation("sigmoid")(cells[..., 4:])])


def ssd(keras: Any, x: Any) -> Any:
    layers = keras.layers
    maps = [x := layers.ReLU(6.0)(layers.SeparableConv2D(size, 3, 2, "same")(x)) for size in (8, 16, 16)]

    def head(width: int) -> Any:
        cells = [layers.Conv2D(2 * width, 3, padding="same")(each) for each in maps]
        return layers.Concatenate(1)([layers.Reshape((-1, width))(each) for each in cells])

    return {"boxes": head(4), "scores": layers.Softmax()(head(5))}


def unet(grow: Callable[[Any], Any], keras: Any, x: Any) -> Any:
    layers, skips = keras.layers, []
    for channels in (8, 16):
        skips.append(block(keras, x, channels))
        x = layers.MaxPool2D()(skips[-1])
    for skip in reversed(skips):
        x = layers.Conv2D(8, 3, padding="same", activation="relu")(
            layers.Concatenate()([grow(layers)(x), skip])
        )
    return layers.Conv2D(3, 1, activation="softmax")(x)


def dilated(keras: Any, x: Any) -> Any:
    layers = keras.layers
    x = block(keras, x, 8)
    rates = [
        layers.Conv2D(4, 3, padding="same", dilation_rate=rate, activation="relu")(x) for rate in (1, 2, 4)
    ]
    return layers.SeparableConv2D(4, 3, dilation_rate=2)(layers.Concatenate()(rates))


def causal(keras: Any, x: Any) -> Any:
    layers = keras.layers
    for rate in (1, 2, 4):
        conv = partial(layers.Conv1D, 8, 2, padding="causal", dilation_rate=rate)
        x = x + conv(activation="tanh")(x) * conv(activation="sigmoid")(x)
    return layers.Dense(3)(layers.GlobalAveragePooling1D()(x))


def generator(keras: Any, x: Any) -> Any:
    layers = keras.layers
    x = layers.Reshape((4, 4, 8))(layers.Dense(128, activation="relu")(x))
    x = layers.ReLU()(layers.BatchNormalization()(layers.Conv2DTranspose(8, 4, 2, "same")(x)))
    return layers.Conv2DTranspose(3, 3, 2, activation="tanh")(x)


def resizing(keras: Any, x: Any) -> Any:
    layers = keras.layers
    x = layers.PReLU(shared_axes=[1, 2])(layers.Conv2D(8, 3)(layers.Resizing(20, 24)(x)))
    return layers.Conv2D(3, 3)(layers.Cropping2D(1)(layers.Resizing(31, 27, "nearest")(x)))


def ranker(keras: Any, numbers: Any, **features: Any) -> Any:
    layers = keras.layers
    vectors = [layers.Flatten()(layers.Embedding(50, 8)(each)) for each in features.values()]
    x = first = layers.Concatenate()([*vectors, numbers])
    for _ in range(2):
        x = first * layers.Dense(x.shape[1])(x) + x
    logit = layers.Dense(1)(layers.Dense(16, activation="relu")(x))
    return {"logit": logit, "score": layers.Activation("sigmoid")(logit)}


def history_ranker(keras: Any, history: Any, item: Any) -> Any:
    layers = keras.layers
    user = layers.GlobalAveragePooling1D()(layers.Embedding(50, 8, mask_zero=True)(history))
    towers = [
        layers.Dense(8, activation="tanh")(x) for x in (user, layers.Flatten()(layers.Embedding(50, 8)(item)))
    ]
    return layers.Dot(1, normalize=True)(towers)


def transformer(keras: Any, tokens: Any) -> Any:
    layers = keras.layers
    x = layers.Embedding(50, 16)(tokens)
    for _ in range(2):
        x = layers.LayerNormalization(epsilon=1e-6)(x + layers.MultiHeadAttention(2, 8)(x, x))
        x = layers.LayerNormalization()(x + layers.Dense(16)(layers.Dense(32, activation="gelu")(x)))
    return layers.Dense(3)(layers.GlobalAveragePooling1D()(x))


def recurrent(kind: str, is_two_way: bool, keras: Any, x: Any) -> Any:
    for is_sequence in (True, False):
        layer = getattr(keras.layers, kind)(6, return_sequences=is_sequence)
        x = (keras.layers.Bidirectional(layer) if is_two_way else layer)(x)
    return keras.layers.Dense(3)(x)


def image(side: int) -> Arrays:
    return {"x": normal(2, side, side, 3)}


def recipes() -> dict[str, tuple[Body, Arrays]]:
    np.random.seed(0)
    sequence = {"x": normal(2, 12, 8)}
    features = {"numbers": normal(2, 4)} | {f"id{i}": ids(50, 2, 1) for i in range(4)}
    return {
        "mobilenet_2": (partial(application, "MobileNet"), image(64)),
        "mobilenet_v2_3": (partial(application, "MobileNetV2"), image(64)),
        "mobilenet_v3_2": (partial(application, "MobileNetV3Small"), image(64)),
        "resnet50_v2_3": (partial(application, "ResNet50V2"), image(64)),
        "densenet121_2": (partial(application, "DenseNet121"), image(64)),
        "efficientnet_b0_3": (partial(application, "EfficientNetB0"), image(64)),
        "inception_v3_2": (partial(application, "InceptionV3"), image(75)),
        "xception_3": (partial(application, "Xception"), image(71)),
        "convnext_tiny_2": (partial(application, "ConvNeXtTiny"), image(64)),
        "yolo_2": (yolo, image(32)),
        "ssd_3": (ssd, image(32)),
        "unet_transposed_3": (partial(unet, lambda layers: layers.Conv2DTranspose(8, 2, 2)), image(16)),
        "unet_bilinear_2": (
            partial(unet, lambda layers: layers.UpSampling2D(2, None, "bilinear")),
            image(16),
        ),
        "dilated_2": (dilated, image(16)),
        "causal_3": (causal, sequence),
        "generator_2": (generator, {"x": normal(2, 6)}),
        "resizing_3": (resizing, image(16)),
        "ranker_3": (ranker, features),
        "history_ranker_2": (history_ranker, {"history": ids(50, 2, 6), "item": ids(50, 2, 1)}),
        "transformer_3": (transformer, {"tokens": ids(50, 2, 10)}),
        "lstm_2": (partial(recurrent, "LSTM", False), sequence),
        "gru_3": (partial(recurrent, "GRU", False), sequence),
        "two_way_lstm_3": (partial(recurrent, "LSTM", True), sequence),
        "two_way_gru_2": (partial(recurrent, "GRU", True), sequence),
    }


def export(folder: Path, body: Body, feeds: Arrays) -> None:
    keras = keras2 if folder.name.endswith("2") else keras3
    keras.utils.set_random_seed(0)
    inputs = {
        key: keras.Input(value.shape[1:], dtype=value.dtype.name, name=key) for key, value in feeds.items()
    }
    outputs = body(keras, **inputs)
    net = keras.Model(inputs, outputs if isinstance(outputs, dict) else {"y": outputs})
    # Statistics of a small batch would make the batch norms amplify rounding.
    many = {k: normal(16, *a.shape[1:]) if a.dtype.kind == "f" else a.repeat(8, 0) for k, a in feeds.items()}
    make_lifelike(net, many)
    module = tf.Module()
    module.weights = [getattr(each, "_value", each) for each in net.variables]
    specs = {key: tf.TensorSpec([None, *value.shape[1:]], value.dtype, key) for key, value in feeds.items()}
    serve = tf.function(lambda **given: net(given, training=False)).get_concrete_function(**specs)
    tf.saved_model.save(module, str(folder / "model"), signatures=serve)
    record_signature(folder, feeds)


def main(root: str, *names: str) -> None:
    for name, (body, feeds) in recipes().items():
        if (name in names or not names) and not Path(root, name, "expected.npz").exists():
            export(Path(root, name), body, feeds)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
