"""Numeric features: imputation, clipping, safe division, narrowing casts and mixed precision."""

from typing import Any

import tensorflow as tf

from .builder import INF, LARGE_IDS, NAN, Builder, edges


def imputed_columns(b: Builder) -> dict[str, Any]:
    """Its first output has columns of very different sizes."""
    readings = b.floats("readings", [None, 5], [NAN, INF, -INF, -999, 0, *edges(-8, 8), 40, 1e5])
    clicks = b.input("clicks", tf.float32, [None, 1], range(1, 20), [0, -1, 1e5])
    views = b.input("views", tf.float32, [None, 1], range(20, 90), [0, 1e-4, -1, *edges(10), 1e7])
    is_missing = tf.logical_or(tf.math.is_nan(readings), tf.equal(readings, -999.0))
    filled = tf.clip_by_value(tf.where(is_missing, b.weights(5), readings), -8.0, 8.0)
    rate = tf.minimum(tf.math.divide_no_nan(clicks, views), 1.0)
    trusted = tf.where(views >= 10.0, rate, 0.05)
    features = tf.concat([filled, rate, trusted, tf.math.log(tf.abs(views) + 1e-3)], 1)
    hidden = tf.nn.leaky_relu(b.dense(features, 6), 0.1)
    estimates = [tf.nn.softplus(b.dense(hidden, 2)) * 5e4, tf.sigmoid(b.dense(hidden, 1)) * 0.02]
    return {"estimates": tf.concat(estimates, 1), "missing": tf.reduce_sum(tf.cast(is_missing, tf.int32), 1)}


def calendar_casts(b: Builder) -> dict[str, Any]:
    usual = b.rng.integers(0, 10**6, 300)
    seconds = b.input("seconds", tf.int64, [None], usual, [-1, -3601, 0, 3599, 3600, 86_400, *LARGE_IDS])
    offset = b.input("offset", tf.int32, [None], range(-8, 9), [-13, -12, -11, 13, 14, 15, 200, -200])
    level = b.floats("level", [None], [*edges(0, 6.375, -6.4), 0.025, 0.125, 100, -100, 7e4])
    hours = seconds // 3600 + tf.cast(tf.clip_by_value(offset, -12, 14), tf.int64)
    hour, weekday = tf.cast(hours % 24, tf.int32), tf.cast((hours // 24 + 4) % 7, tf.int32)
    is_night = tf.logical_or(hour < 6, hour >= 22)
    stored = tf.cast(tf.clip_by_value(tf.round(level * 20), -128.0, 127.0), tf.int8)
    numbers = tf.stack([tf.cast(stored, tf.float32) / 20, tf.cast(is_night, tf.float32)], 1)
    demand = b.dense(tf.concat([b.embed(hour, 24), b.embed(weekday, 7), numbers], 1), 2)
    return {"demand": demand, "stored": stored, "shard": tf.cast(tf.abs(seconds) % 1021, tf.int16)}


def mixed_precision(b: Builder) -> dict[str, Any]:
    """One head computes in float16, and the other does not depend on it."""
    x = b.floats("x", [None, 6], [0, *edges(-100, 100), 3e3, 7e4, -7e4, NAN])
    bid = b.input("bid", tf.float32, [None, 1], b.rng.uniform(0.5, 5, 200), [*edges(0.1, 250), 0, -1, 1e5])
    finite = tf.where(tf.math.is_finite(x), x, tf.zeros_like(x))
    half = tf.cast(tf.clip_by_value(finite, -100.0, 100.0), tf.float16)
    embedding = tf.cast(b.dense(tf.nn.relu6(b.dense(half, 8)), 3), tf.float32)
    b.precisions["embedding"] = "float16"
    paid = tf.where(bid < 0.1, 0.0, tf.minimum(bid, 250.0) * 0.97 + 0.01)
    return {"embedding": embedding, "value": paid * tf.sigmoid(b.dense(finite, 1))}


RECIPES = (imputed_columns, calendar_casts, mixed_precision)
