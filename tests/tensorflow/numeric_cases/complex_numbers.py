import numpy as np
import tensorflow as tf
from conformance import Case

from .draw import COMPLEX, NUMBERS, PART_TYPES, close

EXACT_UNARY = ["Neg", "Conj"]
ROUNDED_UNARY = ["Square", "Reciprocal", "Inv", "Sign", "Sqrt", "Rsqrt", "Exp", "Log", "Sin", "Cos", "Tanh"]
EXACT_BINARY = ["Add", "AddV2", "Sub"]
# TensorFlow rounds a complex product in two ways, by the element's position.
ROUNDED_BINARY = ["Mul", "MulNoNan", "Div", "RealDiv", "DivNoNan", "SquaredDifference", "Pow"]


def grid(dtype, parts):
    """Every pair of the parts. Arithmetic would lose the signs of zeros."""
    return np.array([complex(real, imaginary) for real in parts for imaginary in parts], dtype)


def parts_and_casts(draw):
    for dtype, part in PART_TYPES.items():
        edges = grid(dtype, [0.0, -0.0, 1, -2, 1e30, 1e-30, np.inf, -np.inf])
        for x in edges, draw.array(dtype, draw.shape()):
            for op, steps in ("Real", 0), ("Imag", 0), ("ComplexAbs", 1), ("Angle", 1):
                yield Case(op, [x], Tout=tf.as_dtype(part), **close(dtype, steps))
        for shape in [draw.shape() for _ in range(4)]:
            parts = [draw.array(part, draw.broadcastable(shape)) for _ in range(2)]
            yield Case("Complex", parts, Tout=tf.as_dtype(dtype))
        for other in [*NUMBERS, *COMPLEX, np.bool_]:
            yield Case("Cast", [draw.array(other, [9], 0, 100)], DstT=tf.as_dtype(dtype))
            yield Case("Cast", [grid(dtype, [0, 0.3, 7.7, 100])], DstT=tf.as_dtype(other))
    yield Case("Real", [np.complex64(1)], Tout=tf.float64, invalid=True)
    yield Case("Complex", [np.float32(1), np.float32(1)], Tout=tf.complex128, invalid=True)


def elementwise(draw):
    for dtype in COMPLEX:
        small, wild = grid(dtype, [0.0, 1, -2]), grid(dtype, [0.0, 1, np.inf, np.nan])
        for op in EXACT_UNARY + ROUNDED_UNARY:
            tolerance = close(dtype, 8 * (op in ROUNDED_UNARY))
            yield Case(op, [draw.array(dtype, [*draw.shape(), 7])], **tolerance)
            yield Case(op, [small[1:]], **tolerance)
            for value in wild:
                yield Case(op, [np.full(9, value)], invalid=None, **tolerance)
        for op in EXACT_BINARY + ROUNDED_BINARY:
            tolerance = close(dtype, 16 * (op in ROUNDED_BINARY))
            for shape in draw.shape(), [5, 19]:
                yield Case(op, [draw.array(dtype, draw.broadcastable(shape)) for _ in range(2)], **tolerance)
            for value in wild:
                for operands in [np.full(9, value), small], [small, np.full(9, value)]:
                    yield Case(op, operands, invalid=None, **tolerance)
        for op in "DivNoNan", "MulNoNan", "Equal", "NotEqual":
            yield Case(op, [small[:, None], small], **close(dtype))
        x = draw.whole(dtype, [3, 4])
        yield Case("AddN", [[x, x[::-1], x]])
        yield Case("BiasAdd", [x, x[0]])
        yield Case("SelectV2", [draw.array(np.bool_, [4]), x, x[0]])
        yield Case("Select", [draw.array(np.bool_, [3]), x, x[::-1]])


def reductions(draw):
    for dtype in COMPLEX * 4:
        x = draw.array(dtype, draw.shape(1, 3), -1, 1)
        axes = np.int32([axis for axis in range(x.ndim) if draw.flag()])
        for op in "Sum", "Prod", "Mean", "EuclideanNorm":
            invalid = None if op == "Mean" and x.size == 0 else False
            yield Case(op, [x, axes], keep_dims=draw.flag(), invalid=invalid, **close(dtype, 16))
        yield Case("Cumsum", [x, np.int32(-1)], exclusive=draw.flag(), reverse=draw.flag(), **close(dtype, 4))
        rows, ids = draw.whole(dtype, [6, 2]), draw.array(np.int32, [6], 0, 3)
        yield Case("SegmentSum", [rows, np.sort(ids)])
        yield Case("UnsortedSegmentSum", [rows, ids, np.int32(5)])


def products(draw):
    for dtype in COMPLEX:
        for flip_a, flip_b in np.ndindex(2, 2):
            a = draw.whole(dtype, [2, *[3, 4][:: 1 - 2 * flip_a]])
            b = draw.whole(dtype, [2, *[4, 5][:: 1 - 2 * flip_b]])
            yield Case("MatMul", [a[0], b[0]], transpose_a=bool(flip_a), transpose_b=bool(flip_b))
            adjoints = {"adj_x": bool(flip_a), "adj_y": bool(flip_b)}
            yield Case("BatchMatMul", [a, b], **adjoints)
            yield Case("BatchMatMulV2", [a, b[0]], **adjoints)
            yield Case("BatchMatMulV3", [a[0], b], Tout=tf.as_dtype(dtype), **adjoints)
        yield Case("Einsum", [[a, b]], equation="bki,bjk->ij")
        yield Case("Einsum", [[a]], equation="bki->ib")
        yield Case("MatMul", [a[0], a[0]], invalid=True)


FAMILIES = [parts_and_casts, elementwise, reductions, products]
