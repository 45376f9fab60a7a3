"""Conditionals and loops, each as Switch and Merge and as functions."""

from typing import Any

import tensorflow as tf

from .builder import NAN, Builder, Recipe, edges

v1 = tf.compat.v1


def routed(b: Builder) -> dict[str, Any]:
    x = b.floats("x", [None, 4], [0, NAN, *edges(25), -60, 1e3, 1e5])
    version = b.input("version", tf.int32, [], range(1, 6), [-1, 0, 6, 7, 8, 99, 100, 101, 300, 70_000])

    def rescaled() -> Any:
        return x * (25 / tf.reduce_max(tf.abs(x)))

    def legacy() -> Any:
        return tf.cond(
            tf.equal(version, 0), lambda: tf.zeros_like(tamed), lambda: tf.nn.relu(b.dense(tamed, 4))
        )

    def current() -> Any:
        y = tf.tanh(b.dense(tamed, 4))
        return tf.cond(version >= 100, lambda: tf.maximum(y, -0.5) - 0.25, lambda: y)

    tamed = tf.cond(tf.reduce_max(tf.abs(x)) > 25.0, rescaled, lambda: x)
    y = tf.cond(version < 7, legacy, current)
    return {"y": b.dense(tf.where(tf.math.is_nan(y), 0.0, y), 2)}


def recurrent(b: Builder) -> dict[str, Any]:
    events = b.floats("events", [None, None, 3], [0, *edges(4), -9, 300, 1e5])
    length = b.input("length", tf.int32, [None], range(2, 7), [-1, 0, 1, 23, 24, 25, 200])
    b.domain.sizes = (0, 1, 23, 24, 25, 26, 50)
    steps = tf.minimum(tf.shape(events)[1], 24)

    def step(i: Any, state: Any, total: Any) -> tuple[Any, Any, Any]:
        event = tf.clip_by_value(events[:, i], -4.0, 4.0)
        updated = tf.tanh(b.dense(tf.concat([event, state], 1), 3))
        state = tf.where((i < length)[:, None], updated, state)
        return i + 1, state, total * 0.9 + tf.abs(event)

    start = tf.zeros([tf.shape(events)[0], 3])
    _, state, total = tf.while_loop(lambda i, *_: i < steps, step, (0, start, start))
    return {"state": state, "activity": total / tf.maximum(tf.cast(steps, tf.float32), 1.0)}


def in_version(recipe: Recipe, version: int) -> Recipe:
    def versioned(b: Builder) -> dict[str, Any]:
        if version == 1:
            v1.disable_control_flow_v2()
        try:
            return recipe(b)
        finally:
            v1.enable_control_flow_v2()

    versioned.__name__ = f"{recipe.__name__}_v{version}"
    return versioned


RECIPES = tuple(in_version(recipe, version) for recipe in (routed, recurrent) for version in (1, 2))
