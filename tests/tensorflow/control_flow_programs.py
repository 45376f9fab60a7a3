"""Seeded random programs of nested conditionals, loops, calls and variables, without races."""

import random

import tensorflow as tf


class RandomProgram:
    """Computes float vectors of any length from others. Where state is touched, the order is total."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        name = tf.compat.v1.get_default_graph().unique_name("total")
        self.total = tf.raw_ops.VarHandleOp(dtype=tf.float32, shape=[], shared_name=name)

    def build(self, x):
        with tf.control_dependencies([tf.raw_ops.AssignVariableOp(resource=self.total, value=0.5)]):
            y = self.chain(tf.identity(x), [x], depth=3)
        with tf.control_dependencies([y]):
            return y, tf.raw_ops.ReadVariableOp(resource=self.total, dtype=tf.float32)

    def chain(self, x, outer, depth):
        steps = [self.arithmetic, self.resize, self.accumulate]
        nested = [self.conditional, self.cases, self.loop, self.mapping, self.call]
        for _ in range(self.random.randint(1, 3)):
            outer = [*outer, x]
            x = self.random.choice(steps + nested * 2 if depth else steps)(x, outer, depth - 1)
        return x

    def predicate(self, x):
        return tf.equal(tf.cast(tf.round(tf.reduce_sum(x) * 3.3), tf.int32) % 2, self.random.randint(0, 1))

    def arithmetic(self, x, outer, _):
        return tf.sin(x + tf.reduce_sum(self.random.choice(outer))) * self.random.uniform(0.5, 1)

    def resize(self, x, *_):
        return self.random.choice([lambda: tf.concat([x, [0.25]], 0), lambda: x[:2]])()

    def accumulate(self, x, *_):
        added = tf.raw_ops.AssignAddVariableOp(resource=self.total, value=tf.reduce_mean(x) / 8)
        with tf.control_dependencies([added]):
            return tf.cos(x + tf.raw_ops.ReadVariableOp(resource=self.total, dtype=tf.float32))

    def branch(self, x, outer, depth):
        kind = self.random.random()
        if kind < 0.3:
            return (lambda: x) if kind < 0.15 else (lambda: tf.constant([kind, 0.5]))
        return lambda: self.chain(x, outer, depth)

    def conditional(self, x, outer, depth):
        return tf.cond(self.predicate(x), self.branch(x, outer, depth), self.branch(x, outer, depth))

    def cases(self, x, outer, depth):
        index = tf.size(x) + tf.cast(self.predicate(x), tf.int32) - self.random.randint(1, 4)
        return tf.switch_case(index, [self.branch(x, outer, min(depth, 1)) for _ in range(3)])

    def loop(self, x, outer, depth):
        count = self.random.randint(0, 3)
        shapes = (tf.TensorShape([]), tf.TensorShape([None]), tf.TensorShape([None]))

        def body(i, y, previous):
            return i + 1, self.chain(y, [*outer, previous], depth), y

        _, y, previous = tf.while_loop(lambda i, *_: i < count, body, (0, x, x), shapes)
        return y + tf.reduce_mean(previous)

    def mapping(self, x, outer, depth):
        def step(carried, element):
            return tf.reduce_mean(self.chain(tf.stack([carried, element]), outer, min(depth, 1)))

        return tf.scan(step, x[:3], tf.constant(0.1))

    def call(self, x, outer, depth):
        def body(y):
            return self.chain(y, outer, depth)

        # TensorFlow 1 control flow cannot hand its tensors to a function by capture.
        return tf.function(body, autograph=False)(x) if tf.compat.v1.control_flow_v2_enabled() else body(x)
