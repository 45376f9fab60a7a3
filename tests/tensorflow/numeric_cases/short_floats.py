"""Ops whose rounding is `fixed` must give TensorFlow's very bits in float16 and bfloat16."""

import numpy as np
import tensorflow as tf
from conformance import BFLOAT16, Case

from .draw import INTEGERS, WIDE_FLOATS, edge_values

SHORT_FLOATS = [np.float16, BFLOAT16]
UNARY = ["LeakyRelu", "Softsign", "Square"]
BINARY = [
    "Add",
    "AddV2",
    "Sub",
    "Mul",
    "MulNoNan",
    "Div",
    "RealDiv",
    "DivNoNan",
    "FloorMod",
    "SquaredDifference",
]


def every_value(dtype):
    return np.arange(2**16, dtype=np.uint16).view(dtype)


def operand_pairs(draw, dtype):
    every, edges = every_value(dtype), edge_values(dtype)
    yield [every, draw.rng.permutation(every)]
    # Most pairs of all values are so far apart that the smaller one is lost. These are near each other.
    yield [draw.array(dtype, [2**15 + 7], -4, 4) for _ in range(2)]
    yield [edges[:, None], edges]
    yield [every, draw.array(dtype, [])]
    yield [draw.array(dtype, []), every]


def elementwise(draw):
    for dtype in SHORT_FLOATS:
        for op in UNARY:
            yield Case(op, [every_value(dtype)], same_bits=True)
        for op in BINARY:
            for pair in operand_pairs(draw, dtype):
                yield Case(op, pair, same_bits=True)
        for x, y in operand_pairs(draw, dtype):
            # Where x reads as zero, TensorFlow gives x or +0.0, by the element's position.
            is_zero = np.abs(x.astype(np.float32)) < np.finfo(np.float32).tiny
            yield Case("Xdivy", [np.where(is_zero, dtype(0), x), y], same_bits=True)
        for op in "BiasAdd", "BiasAddV1":
            yield Case(op, [every_value(dtype).reshape(-1, 64), draw.array(dtype, [64])], same_bits=True)


def conversions(draw):
    for dtype in SHORT_FLOATS:
        for target in WIDE_FLOATS + SHORT_FLOATS:
            yield Case("Cast", [every_value(dtype)], DstT=tf.as_dtype(target), same_bits=True)
        # Halfway between neighbours, and a little to either side, where rounding twice would show.
        finite = np.unique([x for x in every_value(dtype).tolist() if np.isfinite(x)])
        ties = (finite[1:] + finite[:-1]) / 2
        for source, nudge in (np.float32, 2**-23), (np.float64, 2**-40):
            near_ties = np.outer(ties, [1 - nudge, 1, 1 + nudge]).astype(source)
            yield Case("Cast", [near_ties], DstT=tf.as_dtype(dtype), same_bits=True)
        for source in INTEGERS:
            whole = draw.rng.integers(np.iinfo(source).min, np.iinfo(source).max, 4000, source)
            whole >>= draw.rng.integers(0, np.iinfo(source).bits, 4000, source)
            yield Case("Cast", [whole], DstT=tf.as_dtype(dtype), same_bits=True)


def sums_in_windows_and_ranges(draw):
    for dtype in SHORT_FLOATS:
        window = {"strides": [1, 1, 1, 1], "rates": [1, 1, 1, 1], "padding": "SAME"}
        image, weights = draw.array(dtype, [2, 20, 20, 8]), draw.array(dtype, [3, 3, 8])
        yield Case("Dilation2D", [image, weights], same_bits=True, **window)
        for _ in range(20):
            bounds = [draw.array(dtype, [], *limits) for limits in ((-3, 0), (1, 9), (0.05, 0.5))]
            yield Case("Range", bounds, same_bits=True)


FAMILIES = [elementwise, conversions, sums_in_windows_and_ranges]
