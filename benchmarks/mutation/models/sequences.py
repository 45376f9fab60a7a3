"""Sequences: truncation, padding masks, pooling and attention."""

from typing import Any

import tensorflow as tf

from .builder import INF, LARGE_IDS, Builder


def history_pooling(b: Builder) -> dict[str, Any]:
    history = b.input("history", tf.int64, [None, None], range(1, 300), [0, -1, 299, 300, 301, *LARGE_IDS])
    length = b.input("length", tf.int32, [None], range(1, 7), [-1, 0, 49, 50, 51, 300])
    b.domain.sizes = (0, 1, 19, 20, 21, 49, 50, 51, 52, 130, 300)
    recent = history[:, -50:]
    is_real = tf.logical_and(recent > 0, tf.sequence_mask(tf.minimum(length, 50), tf.shape(recent)[1]))
    mask = tf.cast(is_real, tf.float32)[:, :, None]
    vectors = b.embed(tf.where(recent < 300, tf.maximum(recent, 0), tf.ones_like(recent)), 300)
    mean = tf.math.divide_no_nan(tf.reduce_sum(vectors * mask, 1), tf.reduce_sum(mask, 1))
    peak = tf.maximum(tf.reduce_max(tf.where(is_real[:, :, None], vectors, -1e9), 1), -3.0)
    earliest = tf.reduce_sum(vectors[:, :20], 1) * 0.1
    return {"profile": b.dense(tf.concat([mean, peak, earliest], 1), 3)}


def attention_scores(b: Builder, x: Any) -> Any:
    return tf.matmul(b.dense(x, 4), b.dense(x, 4), transpose_b=True) * 0.5


def padded_attention(b: Builder) -> dict[str, Any]:
    tokens = b.input("tokens", tf.int32, [None, None], range(1, 120), [0, 119, 120, 500, 70_000])
    b.domain.sizes = (1, 2, 31, 32, 33, 34, 70)
    positions = tf.minimum(tf.range(tf.shape(tokens)[1]), 31)
    x = b.embed(tf.minimum(tokens, 119), 120) + b.embed(positions, 32)
    is_padding = tf.cast(tf.equal(tokens, 0), tf.float32)
    x += tf.nn.softmax(attention_scores(b, x) + is_padding[:, None, :] * -1e9) @ b.dense(x, 4)
    mean, variance = tf.nn.moments(x, [2], keepdims=True)
    x = (x - mean) * tf.math.rsqrt(variance + 1e-3)
    return {"encoded": x * (1 - is_padding)[:, :, None], "label": b.dense(x[:, 0], 3)}


def causal_attention(b: Builder) -> dict[str, Any]:
    """The mask of minus infinity reaches an output."""
    tokens = b.input("tokens", tf.int32, [None, None], range(24), [0, 1, 23])
    temperature = b.input("temperature", tf.float32, [], [0.7, 1, 1.3], [0, -1, 0.04, 0.05, 0.06, 20, 2e4])
    b.domain.sizes = (1, 2, 16, 17, 18, 40, 140)

    @tf.function(autograph=False)
    def attend(x: Any) -> Any:
        steps = tf.range(tf.shape(x)[1])
        distance = steps[:, None] - steps[None, :]
        is_visible = tf.logical_and(distance >= 0, distance < 16)
        return tf.nn.softmax(tf.where(is_visible, attention_scores(b, x), -INF)) @ x

    logits = b.dense(attend(b.embed(tokens, 24))[:, -1], 24) / tf.maximum(temperature, 0.05)
    is_banned = tf.logical_or(tf.range(24) < 2, tf.equal(tf.range(24), tokens[:, -1:]))
    logits = tf.where(is_banned, -INF, logits)
    return {"logits": logits, "next": tf.argmax(logits, 1)}


RECIPES = (history_pooling, padded_attention, causal_attention)
