"""Ops that are easily taken for one another, and other values for attributes."""

from collections.abc import Sequence
from typing import Any

FAMILIES = (
    "Less LessEqual",
    "Greater GreaterEqual",
    "Equal LessEqual GreaterEqual",
    "NotEqual Greater Less",
    "DivNoNan RealDiv Xdivy",
    "FloorMod TruncateMod",
    "FloorDiv TruncateDiv",
    "Mul MulNoNan",
    "AddV2 Sub",
    "Add Sub",
    "Minimum Maximum",
    "LogicalAnd LogicalOr",
    "IsNan IsInf",
    "Floor Round Ceil",
    "Relu Relu6 Elu Abs",
    "Neg Abs",
    "Square Abs",
    "Sqrt Rsqrt",
    "Log Log1p",
    "Exp Expm1",
    "Tanh Softsign Erf",
    "Sigmoid Tanh",
    "Softplus Relu",
    "Softmax LogSoftmax",
    "Sum Mean Max",
    "Max Min",
    "Any All",
    "ArgMax ArgMin",
    "MaxPool AvgPool",
    "ResizeBilinear ResizeNearestNeighbor ResizeBicubic",
    "SparseSegmentMean SparseSegmentSum SparseSegmentSqrtN",
    "UnsortedSegmentSum UnsortedSegmentMax",
    "LowerBound UpperBound",
    "StringLower StringUpper",
    "StringToHashBucketFast StringToHashBucket",
    "Select SelectV2",
    "ZerosLike OnesLike",
)
OTHER_TEXTS = {
    "SAME": ["VALID"],
    "VALID": ["SAME"],
    "EXPLICIT": ["SAME"],
    "NHWC": ["NCHW"],
    "NCHW": ["NHWC"],
    "REFLECT": ["SYMMETRIC"],
    "BYTE": ["UTF8_CHAR"],
    "UTF8_CHAR": ["BYTE"],
    "utf-8": [""],
}


def neighbours(op: str) -> list[str]:
    families = [family.split() for family in FAMILIES]
    return sorted({other for family in families if op in family for other in family} - {op})


def nearby_numbers(value: float) -> Sequence[Any]:
    if isinstance(value, int):
        return [value + 1, value - 1, *([value * 2] if value > 1 else [])]
    if abs(value) == float("inf"):
        return [1e9 if value > 0 else -1e9]
    if abs(value) >= 1e6:  # A stand-in for infinity, which a tenth more would not change.
        return [value * float("inf"), value / 1e5, value / 1e8]
    if value == 0:
        return [0.01, -0.01, 0.5]
    return [value * 1.02, value * 0.9, value * 10]
