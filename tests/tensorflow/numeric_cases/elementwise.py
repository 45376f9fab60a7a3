import numpy as np
import tensorflow as tf
from conformance import Case

from .draw import FLOATS, INDICES, INTEGERS, NUMBERS, SIGNED, UNSIGNED, WIDE_FLOATS, close, edge_values

EXACT_UNARY = {
    "Abs Neg Sign": FLOATS + SIGNED,
    "Square Relu Relu6": NUMBERS,
    "Rint": WIDE_FLOATS,
    "Round Floor Ceil IsNan IsInf IsFinite": FLOATS,
    "Invert PopulationCount": INTEGERS,
}
ROUNDED_UNARY = {
    "Reciprocal Inv Sqrt Rsqrt Exp Expm1 Log Log1p Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh": FLOATS,
    "Asinh Acosh Atanh Erf Erfc Sigmoid Softplus Softsign Elu Selu LeakyRelu": FLOATS,
    "Lgamma Digamma Ndtri Erfinv BesselI0 BesselI0e BesselI1 BesselI1e": WIDE_FLOATS,
    "BesselJ0 BesselJ1 BesselK0 BesselK0e BesselK1 BesselK1e BesselY0": WIDE_FLOATS,
    "BesselY1": [np.float64],
}
EXACT_BINARY = {
    "AddV2 Sub Mul Maximum Minimum Less LessEqual Greater GreaterEqual Equal NotEqual": NUMBERS,
    "Add": [*FLOATS, *SIGNED, np.uint8],
    "BitwiseAnd BitwiseOr BitwiseXor LeftShift RightShift": INTEGERS,
    "MulNoNan": FLOATS,
}
ROUNDED_BINARY = {
    "SquaredDifference": FLOATS + INDICES,
    "RealDiv DivNoNan Xdivy Xlogy Xlog1py Atan2 Pow": FLOATS,
    "NextAfter": WIDE_FLOATS,
}
DIVISIONS = {
    "Div FloorDiv TruncateDiv FloorMod": NUMBERS,
    "Mod TruncateMod": WIDE_FLOATS + INDICES,
}


def each(table):
    return [(op, dtype) for ops, dtypes in table.items() for op in ops.split() for dtype in dtypes]


def unary(draw):
    for table, steps in (EXACT_UNARY, 0), (ROUNDED_UNARY, 4):
        for op, dtype in each(table):
            yield Case(op, [edge_values(dtype)], **close(dtype, steps))
            yield Case(op, [draw.array(dtype, draw.shape(), -2, 2)], **close(dtype, steps * 4))
    for dtype in FLOATS:
        yield Case("LeakyRelu", [edge_values(dtype)], alpha=draw.choice([0.01, 1.7, -0.3]))
    yield Case("LogicalNot", [draw.array(np.bool_, [3, 4])])


def operands(draw, dtype):
    shape = draw.shape()
    return [draw.array(dtype, draw.broadcastable(shape), -9, 9) for _ in range(2)]


def binary(draw):
    for table, steps in (EXACT_BINARY, 0), (ROUNDED_BINARY, 4):
        for op, dtype in each(table):
            edges = edge_values(dtype)
            yield Case(op, [edges[:, None], edges], **close(dtype, steps))
            yield Case(op, operands(draw, dtype), **close(dtype, steps))
    for op in ["LogicalAnd", "LogicalOr", "Equal", "NotEqual"] * 3:
        yield Case(op, operands(draw, np.bool_))
    for op in "Add", "Equal", "NotEqual":
        yield Case(op, [np.array([["a"], ["bc"]]), np.array(["bc", "", "a"])])
    for op in "Equal", "NotEqual":
        yield Case(op, [np.int32([1, 2]), np.int32([1, 2, 3])], incompatible_shape_error=False)
        yield Case(op, [np.int32([1, 2]), np.int32([[1], [3]])], incompatible_shape_error=False)
    for op in "AddV2", "Equal", "Less":
        yield Case(op, [np.ones([2, 3], np.float32), np.ones([2], np.float32)], invalid=True)
    for dtype in WIDE_FLOATS:
        yield Case("ApproximateEqual", [draw.whole(dtype, [30]), draw.whole(dtype, [30])], tolerance=1.0)
        for op in "Igamma", "Igammac", "Zeta", "Polygamma":
            yield Case(
                op, [draw.whole(dtype, [5, 1], 0, 4), draw.array(dtype, [6], 0.1, 5)], **close(dtype, 16)
            )


def divisions(draw):
    for op, dtype in each(DIVISIONS):
        edges = edge_values(dtype)
        tolerance = close(dtype) if op in ("Div", "FloorMod") else {}
        if dtype in FLOATS:
            yield Case(op, [edges[:, None], edges], **tolerance)
            yield Case(op, operands(draw, dtype), **tolerance)
        else:
            # The least integer over -1 is left out: it may stop TensorFlow's process.
            yield Case(op, [edges[1:, None], edges[edges != 0]])
            yield Case(op, [edges, dtype(0)], invalid=True)
    for dtype in SIGNED:
        yield Case("Pow", [edge_values(dtype)[:, None], np.array([0, 1, 2, 5, 63], dtype)])
        yield Case("Pow", [dtype(2), dtype(-1)], invalid=True)


def shape_arithmetic(draw):
    """Short vectors, of which the harness makes some elements constant."""
    for op in ["AddV2", "Sub", "Mul", "FloorDiv", "FloorMod", "Maximum", "Minimum"] * 6:
        dtype = draw.choice(INDICES)
        yield Case(op, [draw.array(dtype, [4], -9, 9), draw.array(dtype, draw.broadcastable([4]), 1, 9)])
    for _ in range(10):
        yield Case("Cast", [draw.array(np.int64, [4], -(2**33), 2**33)], DstT=tf.int32)
        yield Case("Prod", [draw.array(np.int32, [3], 0, 5), np.int32([0])], keep_dims=draw.flag())


def casts(draw):
    for source in [*NUMBERS, np.bool_]:
        for target in [*NUMBERS, np.bool_]:
            undefined_at_edges = source in FLOATS and target in INTEGERS
            if undefined_at_edges or source is np.bool_:
                x = draw.array(source, [20], 0 if target in UNSIGNED else -100, 100)
            else:
                x = edge_values(source)
            yield Case("Cast", [x], DstT=tf.as_dtype(target))
    for source in WIDE_FLOATS:
        for target in FLOATS:
            for truncate in False, True:
                x = draw.spiked(draw.array(source, [40]))
                yield Case("Cast", [x], DstT=tf.as_dtype(target), Truncate=truncate)


def several_operands(draw):
    for dtype in [*FLOATS, *INDICES, np.uint8] * 3:
        shape = draw.shape(2, 5)
        x = draw.whole(dtype, shape)
        yield Case("AddN", [[draw.whole(dtype, shape) for _ in range(draw.integer(1, 10))]])
        yield Case("BiasAdd", [x, draw.array(dtype, shape[-1:])])
        yield Case("BiasAdd", [x, draw.array(dtype, shape[1:2])], data_format="NCHW")
        yield Case("BiasAddV1", [x, draw.array(dtype, shape[-1:])])
        low, high = (draw.array(dtype, draw.choice([shape, []]), *bounds) for bounds in ((-2, 1), (1, 2)))
        yield Case("ClipByValue", [x, low, high])
        yield Case("ClipByValue", [x, high, low])
    x = draw.array(np.float32, [2, 3])
    yield Case("ClipByValue", [edge_values(np.float32), np.float32(-1), np.float32(2)])
    yield Case("AddN", [[x, x[0]]], invalid=True)
    yield Case("BiasAdd", [x, x[:, 0]], invalid=True)
    yield Case("BiasAdd", [x[0], x[0]], invalid=True)
    yield Case("ClipByValue", [x, x[0], x[0]], invalid=True)


def selections(draw):
    for dtype in [*NUMBERS, np.bool_, np.float32, np.float32]:
        shape = draw.shape()
        for condition in shape, shape[:1], []:
            yield Case(
                "Select",
                [draw.array(np.bool_, condition), draw.array(dtype, shape), draw.array(dtype, shape)],
            )
        yield Case("SelectV2", [draw.array(t, draw.broadcastable(shape)) for t in (np.bool_, dtype, dtype)])
    x = draw.array(np.float32, [2, 3])
    yield Case("SelectV2", [np.array([True, False]), np.array([["a"], ["b"]]), np.array("c")])
    yield Case("Select", [np.array([True, False, True]), x, x], invalid=True)
    yield Case("SelectV2", [np.array([True, False]), x, x], invalid=True)


def subnormals(_):
    """TensorFlow takes them for zero, except in float16, which it computes in float32."""
    for dtype, tiny in (np.float32, 1e-40), (np.float64, 1e-310), (np.float16, 1e-6):
        x = np.array([tiny, -tiny], dtype)
        yield Case("Mul", [x, dtype(1000)])
        yield Case("Greater", [x, dtype(0)])
        yield Case("FloorDiv", [x, dtype(2)])
        yield Case("FloorMod", [dtype(0.77), x])
        yield Case("Cast", [x], DstT=tf.float64 if dtype is np.float32 else tf.float32)
    yield Case("Cast", [np.float32([1e-6, 3e-8, 2e-8])], DstT=tf.float16)
    yield Case("Exp", [np.float32([-90, -100])])


FAMILIES = [subnormals, unary, binary, divisions, shape_arithmetic, casts, several_operands, selections]
