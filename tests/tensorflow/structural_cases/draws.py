"""Random shapes, types and values."""

import numpy as np
from conformance import BFLOAT16

FLOATS = [np.float32, np.float64, np.float16, BFLOAT16]
NUMBERS = [*FLOATS, np.int32, np.int64, np.int16, np.int8, np.uint8]
ANY = [*NUMBERS, np.int32, np.int64, np.bool_, np.complex64, np.complex128, bytes]
WORDS = [
    "",
    "a",
    "Bc",
    "the Cat",
    " x  y ",
    "a,b,,c",
    "héllo wörld",
    "日本語",
    "\tZ\n",
    "a long text, on the heap",
]

# By op: the function that makes a case, and how many it is to make.
MAKERS = {}


def cases_of(*ops, count=16):
    def register(make):
        MAKERS.update({op: (make, count) for op in ops})
        return make

    return register


class Draws:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def integer(self, low, high):
        """Both ends included."""
        return int(self.random.integers(low, high + 1))

    def flag(self, chance=0.5):
        return bool(self.random.random() < chance)

    def pick(self, choices):
        return choices[self.integer(0, len(choices) - 1)]

    def shape(self, least_rank=0, most_rank=4, empty=0.06):
        return [self.size(empty) for _ in range(self.integer(least_rank, most_rank))]

    def size(self, empty=0.06):
        return 0 if self.flag(empty) else self.integer(1, 4)

    def axis(self, rank):
        return self.integer(-rank, rank - 1)

    def axes(self, rank):
        """Some distinct axes, in any order and of either sign."""
        chosen = self.random.permutation(rank)[: self.integer(0, rank)]
        return [int(axis) - rank * self.flag() for axis in chosen]

    def index_type(self):
        return self.pick([np.int32, np.int64])

    def index(self, values):
        return np.array(values, self.index_type())

    def below(self, limit, shape, dtype=np.int64):
        return np.asarray(self.random.integers(0, limit, shape)).astype(dtype)

    def texts(self, shape, choices=WORDS):
        encoded = np.array([x.encode() if isinstance(x, str) else x for x in choices], dtype=object)
        return encoded[self.below(len(choices), shape).ravel()].reshape(shape)

    def array(self, shape, dtype=None, spread=100):
        dtype = dtype or self.pick(ANY)
        if dtype is bytes:
            return self.texts(shape)
        values = self.below(2 * spread + 1, shape) - spread
        if dtype in (np.complex64, np.complex128):
            return np.asarray(values * (1 + 2j)).astype(dtype)
        return np.asarray(values > 0 if dtype is np.bool_ else values).astype(dtype)

    def splits(self, rows, dtype=np.int64):
        return np.cumsum([0, *self.below(4, [rows])]).astype(dtype)
