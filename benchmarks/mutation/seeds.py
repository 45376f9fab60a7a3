"""Gives each model and rule its own random streams, so that a new one disturbs no other's sample."""

import zlib
from collections.abc import Iterable

import numpy as np


def stream(seed: int, *labels: str) -> np.random.Generator:
    return np.random.default_rng([seed, *(zlib.crc32(label.encode()) for label in labels)])


def shuffled[Item](rng: np.random.Generator, items: Iterable[Item]) -> list[Item]:
    listed = list(items)
    return [listed[index] for index in rng.permutation(len(listed))]
