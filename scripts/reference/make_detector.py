#!/usr/bin/env python3
"""Build a two-stage detector in the manner of Faster R-CNN, with random weights.

Usage: make_detector.py DIR

DIR gets the SavedModel `model`, feeds.npz and expected.npz. It is hard on a verifier: many boxes have
nearly the same score, so rounding alone changes what top-k and non-maximum suppression select.
"""

import os
import sys
from pathlib import Path

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")

import numpy as np
import tensorflow as tf
import tf_keras as keras2
from make_models import ids, make_lifelike, normal, record_signature

layers = keras2.layers
SHORTER_SIDE, LONGER_SIDE = 600.0, 1024.0
STRIDE, FEATURES, CROP = 16, 512, 14
ANCHOR_SIZES = [(s * r**0.5, s / r**0.5) for s in (64, 128, 256, 512) for r in (0.5, 1, 2)]
CANDIDATES, PROPOSALS, CLASSES, DETECTIONS = 6000, 100, 20, 100


def small_weights() -> keras2.initializers.Initializer:
    """In a head, these make near ties among its scores."""
    return keras2.initializers.RandomNormal(stddev=1e-4)


def conv(x: tf.Tensor, channels: int, size: int, stride: int = 1) -> tf.Tensor:
    return layers.BatchNormalization()(layers.Conv2D(channels, size, stride, "same", use_bias=False)(x))


def stage(x: tf.Tensor, channels: int, stride: int, blocks: int) -> tf.Tensor:
    """Bottleneck blocks, of which the first changes the size."""
    for block in range(blocks):
        step = 1 if block else stride
        y = layers.ReLU()(conv(x, channels // 4, 1))
        y = layers.ReLU()(conv(y, channels // 4, 3, step))
        x = layers.ReLU()(conv(y, channels, 1) + (x if block else conv(x, channels, 1, step)))
    return x


def first_stage() -> keras2.Model:
    """From an image to its features, and a score and an offset for each anchor."""
    image = keras2.Input((None, None, 3))
    x = layers.MaxPool2D(3, 2, "same")(layers.ReLU()(conv(image, 32, 7, 2)))
    features = stage(stage(stage(x, FEATURES // 4, 1, 2), FEATURES // 2, 2, 3), FEATURES, 2, 4)
    hidden = layers.Conv2D(256, 3, padding="same", activation="relu6")(features)
    heads = [
        layers.Conv2D(len(ANCHOR_SIZES) * width, 1, kernel_initializer=small_weights()) for width in (2, 4)
    ]
    net = keras2.Model(image, [features, *(head(hidden) for head in heads)])
    make_lifelike(net, normal(2, 160, 160, 3) * 40)
    return net


def second_stage() -> keras2.Model:
    """From cropped features to the logits of the classes and the background, and an offset for each class."""
    crops = keras2.Input((CROP, CROP, FEATURES))
    x = layers.GlobalAveragePooling2D()(stage(layers.MaxPool2D()(crops), 2 * FEATURES, 1, 2))
    net = keras2.Model(
        crops,
        [layers.Dense(CLASSES + 1, kernel_initializer=small_weights())(x), layers.Dense(CLASSES * 4)(x)],
    )
    make_lifelike(net, np.abs(normal(4, CROP, CROP, FEATURES)) * 2)
    return net


def resized(image: tf.Tensor) -> tf.Tensor:
    size = tf.cast(tf.shape(image)[:2], tf.float32)
    scale = tf.minimum(SHORTER_SIDE / tf.reduce_min(size), LONGER_SIDE / tf.reduce_max(size))
    return tf.image.resize(image, tf.cast(tf.round(size * scale), tf.int32))


def anchors(features: tf.Tensor) -> tf.Tensor:
    """Boxes are rows of top, left, bottom and right."""
    rows, columns = (tf.cast(tf.range(tf.shape(features)[axis]), tf.float32) * STRIDE for axis in (1, 2))
    centres = tf.reshape(tf.stack(tf.meshgrid(rows, columns, indexing="ij"), -1), [-1, 1, 2])
    halves = tf.constant(ANCHOR_SIZES) / 2
    return tf.reshape(tf.concat([centres - halves, centres + halves], -1), [-1, 4])


def moved(boxes: tf.Tensor, offsets: tf.Tensor) -> tf.Tensor:
    sizes = boxes[..., 2:] - boxes[..., :2]
    centres = boxes[..., :2] + sizes * (0.5 + offsets[..., :2] / 10)
    halves = sizes * tf.exp(tf.minimum(offsets[..., 2:] / 5, 4.0)) / 2
    return tf.concat([centres - halves, centres + halves], -1)


def suppressed(boxes: tf.Tensor, scores: tf.Tensor, most: int, overlap: float) -> list[tf.Tensor]:
    """Clips the boxes to the image, drops the empty ones, and keeps the best of those that overlap."""
    boxes = tf.clip_by_value(boxes, 0.0, 1.0)
    has_area = tf.reduce_all(boxes[:, 2:] > boxes[:, :2], 1)
    boxes, scores = tf.boolean_mask(boxes, has_area), tf.boolean_mask(scores, has_area)
    kept = tf.image.non_max_suppression(boxes, scores, most, overlap, score_threshold=0.01)
    return [tf.gather(boxes, kept), tf.gather(scores, kept)]


def padded(x: tf.Tensor, rows: int) -> tf.Tensor:
    paddings = [[0, rows - tf.shape(x)[0]]] + [[0, 0]] * (x.shape.rank - 1)
    return tf.ensure_shape(tf.pad(x, paddings), [rows, *x.shape[1:]])


def propose(candidates: tuple[tf.Tensor, tf.Tensor]) -> tuple[tf.Tensor, tf.Tensor]:
    boxes, scores = candidates
    scores, best = tf.math.top_k(scores, tf.minimum(CANDIDATES, tf.size(scores)))
    boxes, scores = suppressed(tf.gather(boxes, best), scores, PROPOSALS, 0.7)
    return padded(boxes, PROPOSALS), tf.size(scores)


def detect(candidates: tuple[tf.Tensor, tf.Tensor, tf.Tensor]) -> list[tf.Tensor]:
    boxes, scores, count = candidates
    found = [suppressed(boxes[:count, c], scores[:count, c], DETECTIONS, 0.6) for c in range(CLASSES)]
    classes = tf.concat([tf.ones_like(kept) * (c + 1) for c, (_, kept) in enumerate(found)], 0)
    boxes, scores = (tf.concat(parts, 0) for parts in zip(*found, strict=True))
    scores, best = tf.math.top_k(scores, tf.minimum(DETECTIONS, tf.size(scores)))
    chosen = (tf.gather(boxes, best), scores, tf.gather(classes, best))
    return [*(padded(x, DETECTIONS) for x in chosen), tf.cast(tf.size(scores), tf.float32)]


def save(folder: Path) -> None:
    module = tf.Module()
    module.first, module.second = first_stage(), second_stage()

    @tf.function(input_signature=[tf.TensorSpec([None, None, None, 3], tf.uint8, name="images")])
    def serve(images: tf.Tensor) -> dict[str, tf.Tensor]:
        pixels = tf.map_fn(resized, tf.cast(images, tf.float32)) - [123.68, 116.78, 103.94]
        batch, extent = tf.shape(pixels)[0], tf.cast(tf.tile(tf.shape(pixels)[1:3], [2]), tf.float32)
        features, logits, offsets = module.first(pixels)
        boxes = moved(anchors(features), tf.reshape(offsets, [batch, -1, 4])) / extent
        scores = tf.nn.softmax(tf.reshape(logits, [batch, -1, 2]))[..., 1]
        proposals, counts = tf.map_fn(propose, (boxes, scores), fn_output_signature=(tf.float32, tf.int32))

        owners = tf.range(batch * PROPOSALS) // PROPOSALS
        crops = tf.image.crop_and_resize(features, tf.reshape(proposals, [-1, 4]), owners, [CROP, CROP])
        logits, offsets = module.second(crops)
        boxes = moved(proposals[:, :, None], tf.reshape(offsets, [batch, PROPOSALS, CLASSES, 4]))
        scores = tf.reshape(tf.nn.softmax(logits)[:, 1:], [batch, PROPOSALS, CLASSES])
        results = tf.map_fn(detect, (boxes, scores, counts), fn_output_signature=[tf.float32] * 4)
        return dict(zip(("boxes", "scores", "classes", "count"), results, strict=True))

    tf.saved_model.save(module, str(folder / "model"), signatures=serve)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    keras2.utils.set_random_seed(7)
    save(Path(sys.argv[1]))
    record_signature(Path(sys.argv[1]), {"images": ids(256, 1, 480, 640, 3).astype(np.uint8)})
