"""Small convolutional nets on images of any size."""

from typing import Any

import tensorflow as tf

from .builder import Builder, edges

v1 = tf.compat.v1


def conv(b: Builder, x: Any, channels: int, stride: int, padding: str = "SAME") -> Any:
    depth = x.shape[-1]
    x = tf.nn.conv2d(x, b.weights(3, 3, depth, channels, scale=(4 * depth) ** -0.5), stride, padding)
    gamma, beta, mean, variance = (b.rng.uniform(low, low + 0.8, channels) for low in (0.6, -0.4, -0.4, 0.6))
    statistics = (tf.constant(value, tf.float32) for value in (gamma, beta, mean, variance))
    return v1.nn.fused_batch_norm(x, *statistics, is_training=False)[0]


def strided_classifier(b: Builder) -> dict[str, Any]:
    """Behind a stride of 32, a small image is a single pixel."""
    image = b.input("image", tf.uint8, [None, None, None, 3], range(256), [0, 255])
    b.domain.usual_size, b.domain.sizes = 16, (1, 7, 33, 64, 97)
    x = tf.nn.relu6(conv(b, tf.cast(image, tf.float32) / 127.5 - 1, 4, 2))
    x = tf.nn.max_pool2d(x, 3, 2, "SAME")
    x = tf.nn.relu(conv(b, tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]]), 4, 2, "VALID"))
    x = tf.nn.avg_pool2d(tf.nn.relu(conv(b, x, 6, 2)), 2, 2, "SAME")
    x += conv(b, x, 6, 1)
    logits = b.dense(tf.concat([tf.reduce_mean(x, [1, 2]), tf.reduce_max(x, [1, 2])], 1), 4)
    return {"logits": logits, "probabilities": tf.nn.softmax(logits)}


def resized_segmenter(b: Builder) -> dict[str, Any]:
    image = b.input("image", tf.float32, [None, None, None, 2], b.rng.random(500), [*edges(0, 1), -3, 255])
    b.domain.usual_size, b.domain.sizes = 12, (2, 5, 39, 40, 41, 42, 66)
    cropped = tf.clip_by_value(image[:, :40, :40], 0.0, 1.0)
    fine = tf.nn.relu(conv(b, tf.pad(cropped, [[0, 0], [1, 1], [1, 1], [0, 0]], "REFLECT"), 3, 1, "VALID"))
    coarse = tf.nn.elu(conv(b, tf.image.resize(fine, [10, 10]), 3, 2))
    size = tf.shape(fine)[1:3]
    restored = v1.image.resize_bilinear(coarse, size, align_corners=True)
    blocks = v1.image.resize_nearest_neighbor(coarse, size)
    heat = tf.sigmoid(conv(b, tf.concat([fine, restored - blocks], 3), 1, 1))
    return {"heat": tf.where(heat > 0.3, heat, 0.0)}


RECIPES = (strided_classifier, resized_segmenter)
