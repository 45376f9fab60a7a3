"""Random operands, and how closely results of each type must agree."""

import numpy as np
from conformance import BFLOAT16

WIDE_FLOATS = [np.float32, np.float64]
FLOATS = [*WIDE_FLOATS, np.float16, BFLOAT16]
SIGNED = [np.int8, np.int16, np.int32, np.int64]
UNSIGNED = [np.uint8, np.uint16, np.uint32, np.uint64]
INTEGERS = SIGNED + UNSIGNED
NUMBERS = FLOATS + INTEGERS
INDICES = [np.int32, np.int64]
PART_TYPES = {np.complex64: np.float32, np.complex128: np.float64}
COMPLEX = list(PART_TYPES)

_TOLERANCES = {np.float64: 1e-12, np.float32: 2e-6, np.float16: 2e-3, BFLOAT16: 1.6e-2}


def close(dtype, steps=1):
    """Tolerances for a result that has been rounded about `steps` times. Integers must be equal."""
    tolerance = _TOLERANCES.get(PART_TYPES.get(dtype, dtype), 0.0) * steps
    return {"rtol": tolerance, "atol": tolerance}


def edge_values(dtype):
    if dtype in FLOATS:
        return np.array(
            [np.nan, np.inf, -np.inf, 0.0, -0.0, 1, -1, 0.5, -0.5, 1.5, 2.5, -3, 7, 60, -60], dtype
        )
    bounds = np.iinfo(dtype)
    small = [0, 1, 2, 7, 65] + ([-1, -2, -7] if bounds.min < 0 else [])
    return np.array([bounds.min, bounds.max, bounds.max - 1, *small], dtype)


class Draw:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def integer(self, low, high):
        """Both bounds are included."""
        return int(self.rng.integers(low, high + 1))

    def integers(self, low, high, count):
        return [self.integer(low, high) for _ in range(count)]

    def flag(self):
        return self.integer(0, 1) == 1

    def choice(self, items):
        return items[self.integer(0, len(items) - 1)]

    def shape(self, least_rank=0, most_rank=4, empty=True):
        dims = self.integers(1, 5, self.integer(least_rank, most_rank))
        if empty and dims and self.integer(0, 9) == 0:
            dims[self.integer(0, len(dims) - 1)] = 0
        return dims

    def broadcastable(self, shape):
        return [self.choice([dim, dim, 1]) for dim in shape[self.choice([0, self.integer(0, len(shape))]) :]]

    def array(self, dtype, shape, low=-3, high=3):
        if dtype is np.bool_:
            return np.asarray(self.rng.random(shape) < 0.5)
        if dtype in FLOATS:
            return np.asarray(self.rng.uniform(low, high, shape)).astype(dtype)
        if dtype in COMPLEX:
            return np.asarray(self.rng.uniform(low, high, [*shape, 2]) @ [1, 1j]).astype(dtype)
        low = max(low, 0) if dtype in UNSIGNED else low
        return np.asarray(self.rng.integers(low, high + 1, shape)).astype(dtype)

    def whole(self, dtype, shape, low=-3, high=3):
        """Whole numbers, which tie often and add up without rounding."""
        if dtype in COMPLEX:
            return np.round(self.array(dtype, shape, low, high))
        return self.array(np.int64, shape, max(low, 0) if dtype in UNSIGNED else low, high).astype(dtype)

    def spiked(self, array, values=(np.nan, np.inf, -np.inf)):
        """With about one element in six replaced by one of the values."""
        spikes = self.rng.choice(values, array.shape).astype(array.dtype)
        return np.where(self.rng.random(array.shape) < 1 / 6, spikes, array)
