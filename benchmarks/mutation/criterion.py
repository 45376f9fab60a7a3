"""Says whether two results differ by clearly more than rounding."""

from dataclasses import dataclass

import numpy as np

FLOOR = 1e-6
# The share of an element plus its column's median that it may be off, by the least precise type that fed it.
RELATIVE = {"float32": 1e-3, "float16": 1 / 16, "bfloat16": 1 / 2}


@dataclass(frozen=True)
class Tolerance:
    relative: float = RELATIVE["float32"]
    of_largest: float = 0  # What a rule's `numerics` allows, as a share of the tensor's largest magnitude.
    excuses_overflow: bool = False


def difference(expected: np.ndarray, actual: np.ndarray, tolerance: Tolerance) -> str | None:
    if (expected.dtype, expected.shape) != (actual.dtype, actual.shape):
        return f"{expected.dtype}{list(expected.shape)} became {actual.dtype}{list(actual.shape)}"
    if not expected.size or expected.tobytes() == actual.tobytes():
        return None
    is_exact = expected.dtype.kind in "biuOS"
    wrong = np.asarray(expected != actual) if is_exact else far_apart(expected, actual, tolerance)
    if not wrong.any():
        return None
    place = tuple(int(index) for index in np.argwhere(wrong)[0])
    return f"{list(place)} was {expected[place]!s}, is {actual[place]!s}"


def far_apart(expected: np.ndarray, actual: np.ndarray, tolerance: Tolerance) -> np.ndarray:
    a, b = expected.astype(np.float64), actual.astype(np.float64)
    is_finite = np.isfinite(a)
    size = np.where(is_finite, np.abs(a), 0)
    column = np.median(size, axis=tuple(range(a.ndim - 1)) if a.ndim > 1 else None)
    allowed = tolerance.relative * (size + column) + tolerance.of_largest * size.max() + FLOOR
    with np.errstate(invalid="ignore"):
        agrees = (np.abs(a - b) <= allowed) | (a == b) | (np.isnan(a) & np.isnan(b))
    return np.asarray(~agrees & is_finite if tolerance.excuses_overflow else ~agrees)
