"""Holds two arrays to the tolerance that the saved feeds state. docs/second-opinion.md gives the rules."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from ._saved_feeds import Array, Record

PRECISIONS = {
    "float64": 2.0**-52,
    "complex128": 2.0**-52,
    "float32": 2.0**-23,
    "complex64": 2.0**-23,
    "float16": 2.0**-10,
    "bfloat16": 2.0**-7,
}
SMALLEST_NORMALS = {"float64": 2.0**-1022, "complex128": 2.0**-1022, "float16": 2.0**-14}
# As in graft's verifier: how far a nudge goes, how many samples it takes to know a column's size, and how
# much rounding still counts as agreement.
NUDGE_UNITS = 32
LEAST_COLUMN_SAMPLES = 16
SLIGHT_SHARE = 5e-3


@dataclass(frozen=True)
class Disagreement:
    # As in "[0, 3] is 1.25 in the result and 1.5 in the original".
    text: str
    # Which elements are beyond the tolerance; None if the types or the shapes differ.
    beyond: Array | None


def is_float(array: Array) -> bool:
    return array.dtype.name in PRECISIONS


def shows_something(array: Array) -> bool:
    return bool(np.isfinite(_widened(array)).any()) if is_float(array) else array.size > 0


def describe_type(array: Array) -> str:
    return f"{'string' if array.dtype == object else array.dtype.name}{list(array.shape)}"


def gaps(expected: Array, actual: Array) -> Array:
    """Absolute differences. Unequal values that are not both finite floats are infinitely far apart."""
    if not is_float(expected):
        return np.where(expected == actual, 0.0, np.inf)
    a, b = _widened(expected), _widened(actual)
    with np.errstate(invalid="ignore", over="ignore"):
        gap = np.abs(a - b)
    return np.where((a == b) | (np.isnan(a) & np.isnan(b)), 0.0, np.where(np.isnan(gap), np.inf, gap))


def largest_error(expected: Array, actual: Array) -> float:
    if describe_type(expected) != describe_type(actual):
        return 0.0
    gap = gaps(expected, actual)
    return float(gap[np.isfinite(gap)].max(initial=0.0))


def is_within_movement(expected: Array, actual: Array, beyond: Array, moved: Array) -> bool:
    """Whether the elements at fault moved a quarter as far. Among many, some happen to move less."""
    shares = moved[beyond] / np.minimum(gaps(expected, actual)[beyond], np.finfo(float).max)
    return bool(np.mean(shares >= 1 / 4) >= 4 / 5 and shares.min() >= 1 / 512)


def nudged(array: Array, random: np.random.Generator) -> Array:
    """As if it had been rounded otherwise. Numbers as short as 1.5 stay, since ties among them are real."""
    if not is_float(array) or array.dtype.kind == "c":
        return array
    wide = _widened(array)
    units = 1 if array.dtype.itemsize == 2 else NUDGE_UNITS
    moved = wide * (1 + units * PRECISIONS[array.dtype.name] * random.uniform(-1, 1, array.shape))
    with np.errstate(invalid="ignore", over="ignore"):
        is_short = np.frexp(wide)[0] * 256 % 1 == 0
        return np.where(is_short, wide, moved).astype(array.dtype)


def slight(rounding: Array, expected: Array) -> Array:
    """As much of the bounds as leaves an element's value telling."""
    if not is_float(expected):
        return np.zeros(())
    sizes = _finite_sizes(expected)
    share = max(SLIGHT_SHARE, 16 * PRECISIONS[expected.dtype.name])
    return np.asarray(np.minimum(rounding, share * np.maximum(sizes, _typical(sizes))))


class OutputRounding:
    """How far graft's verifier saw rounding move each element of one output. `saved` is by the call."""

    def __init__(self, saved: Mapping[int, Array]) -> None:
        self._saved = saved
        self._least = _least_by_column(saved.values())
        self._overflows = any(np.isinf(each).any() for each in saved.values())

    def bounds(self, call: int, has_stand_ins: bool, expected: Array) -> Array:
        saved = self._saved.get(call)
        if saved is not None and expected.dtype.kind == "c":
            saved = np.atleast_1d(saved).sum(axis=-1)
        if saved is not None and saved.shape == expected.shape and not has_stand_ins:
            return saved
        # graft did not compute these very values, so only what held of all that it did compute holds here.
        if not is_float(expected):
            return np.zeros(())
        least = self._least.get(_columns(expected), np.zeros(1))
        overflowed = np.isinf(_widened(expected)) & self._overflows
        return np.where(overflowed, np.inf, least).reshape(expected.shape)


class OutputTolerance:
    """Of one output. `samples` are the original's values of it, which tell small columns from large ones."""

    def __init__(self, stated: Record, samples: list[Array]) -> None:
        self._stated = stated
        self._column_shares = _column_shares([each for each in samples if is_float(each)])

    def disagreement(
        self, expected: Array, actual: Array, rounding: Array | float = 0
    ) -> Disagreement | None:
        """An element may also be off by its bound in `rounding`."""
        if describe_type(expected) != describe_type(actual):
            text = f" is {describe_type(actual)} in the result and {describe_type(expected)} in the original"
            return Disagreement(text, None)
        gap = gaps(expected, actual)
        allowed = np.maximum(self._allowed(expected) if is_float(expected) else 0, rounding)
        excess = np.subtract(gap, allowed, out=np.zeros(gap.shape), where=gap > allowed)
        if not (excess > 0).any():
            return None
        place = np.unravel_index(np.argmax(excess), expected.shape)
        index = str([int(each) for each in place]) if place else ""
        text = f"{index} is {actual[place]!s:.60} in the result and {expected[place]!s:.60} in the original"
        return Disagreement(text, np.asarray(excess > 0))

    def _allowed(self, expected: Array) -> Array:
        stated, name = self._stated, expected.dtype.name
        sizes = _finite_sizes(expected)
        relative = PRECISIONS[name] * stated["short_units" if expected.dtype.itemsize == 2 else "units"]
        # A sum of large terms is off by more than its own size allows, if it happens to be small.
        usual = _typical(sizes) * self._column_shares.get(expected.shape[-1:], 1.0)
        rounding = relative * (sizes + usual) + (SMALLEST_NORMALS.get(name, 2.0**-126) if relative else 0)
        given = stated["atol"] + stated["rtol"] * sizes
        return np.asarray(rounding + given + stated["of_peak"] * sizes.max(initial=0.0))


def _widened(array: Array) -> Array:
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)


def _finite_sizes(array: Array) -> Array:
    return np.asarray(np.nan_to_num(np.abs(_widened(array)), nan=0.0, posinf=0.0))


def _typical(sizes: Array) -> float:
    """The median of the distinct sizes, so that a mask of -1e9 sets no scale for the values beside it."""
    distinct = np.unique(sizes[sizes > 0])
    return float(distinct[(distinct.size - 1) // 2]) if distinct.size else 0.0


def _columns(array: Array) -> int:
    return array.shape[-1] if array.ndim > 1 else 1


def _least_by_column(arrays: Iterable[Array]) -> dict[int, Array]:
    """By the number of columns: the least finite value above 0 in each, or else 0."""
    least: dict[int, Array] = {}
    for array in arrays:
        if array.size > 0:
            width = _columns(array)
            own = np.where(array > 0, array, np.inf).reshape(-1, width).min(axis=0)
            least[width] = np.minimum(least.get(width, own), own)
    return {width: np.nan_to_num(each, posinf=0.0) for width, each in least.items()}


def _column_shares(samples: list[Array]) -> dict[tuple[int, ...], Array]:
    """By the size of the last axis: the most that each index reaches of the typical element, up to 1."""
    rows: dict[tuple[int, ...], list[Array]] = {}
    for sizes in map(_finite_sizes, samples):
        if sizes.ndim > 0 and sizes.any():
            rows.setdefault(sizes.shape[-1:], []).append(sizes.reshape(-1, sizes.shape[-1]) / _typical(sizes))
    return {
        width: np.where(
            sum(np.count_nonzero(each, axis=0) for each in parts) >= LEAST_COLUMN_SAMPLES,
            np.minimum(np.max([each.max(axis=0) for each in parts], axis=0), 1.0),
            1.0,
        )
        for width, parts in rows.items()
    }
