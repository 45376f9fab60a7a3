"""Turns what a graph states about its inputs into feeds, from ordinary ones to those aimed at a change."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Feeds = dict[str, np.ndarray]
USUAL_FEEDS = 4


@dataclass
class Input:
    name: str
    shape: Sequence[int | None]
    usual: np.ndarray  # Everyday values, such as every row of a table.
    special: np.ndarray  # Values at which a guard bites.


@dataclass
class Domain:
    inputs: list[Input]
    usual_size: int = 6  # Of the unknown dimensions after the batch.
    sizes: Sequence[int] = ()

    def all_feeds(self, rng: np.random.Generator, mixtures: int) -> Iterator[Feeds]:
        """The first USUAL_FEEDS are ordinary; then the simpler come first, to make plain witnesses."""
        yield from (self.draw(rng) for _ in range(USUAL_FEEDS))
        for item in self.inputs:
            yield from self.with_values(rng, item, item.special)
            yield from self.sweep(rng, item)
        for size in self.sizes:
            yield from (self.draw(rng, size=size), self.draw(rng, size=size, share=0.1))
        yield from (self.draw(rng, batch=batch) for batch in (0, 1, 70))
        for _ in range(mixtures):
            size = int(rng.choice([self.usual_size, *self.sizes]))
            yield self.draw(rng, size=size, share=rng.uniform(0.1, 0.6))

    def aimed_feeds(self, rng: np.random.Generator, hints: Sequence[Any]) -> Iterator[Feeds]:
        """Tries the values that a mutation names in every input that can hold them."""
        for item in self.inputs:
            yield from self.with_values(rng, item, [hint for hint in hints if fits(hint, item.usual.dtype)])

    def draw(
        self, rng: np.random.Generator, batch: int = 3, size: int | None = None, share: float = 0
    ) -> Feeds:
        """`share` of the elements are special."""
        feeds = {}
        for item in self.inputs:
            length = self.usual_size if size is None else size
            shape = [(length if axis else batch) if n is None else n for axis, n in enumerate(item.shape)]
            values = pick(rng, item.usual, shape)
            if share and item.special.size:
                values = np.where(rng.random(shape) < share, pick(rng, item.special, shape), values)
            feeds[item.name] = values
        return feeds

    def with_values(self, rng: np.random.Generator, item: Input, values: Any) -> Iterator[Feeds]:
        """One value to a feed, since the original may refuse another."""
        for value in values:
            for share in (0.4, 1):
                feeds = self.draw(rng)
                feeds[item.name][rng.random(feeds[item.name].shape) < share] = value
                yield feeds

    def sweep(self, rng: np.random.Generator, item: Input) -> Iterator[Feeds]:
        """One batch with every usual value in a row of its own."""
        if 0 < len(item.shape) <= 2 and item.shape[0] is None:
            feeds = self.draw(rng, batch=len(item.usual))
            feeds[item.name].T[...] = item.usual
            yield feeds


def pick(rng: np.random.Generator, pool: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    return np.array(pool[rng.integers(len(pool), size=shape)], pool.dtype)


def fits(value: Any, dtype: np.dtype) -> bool:
    if isinstance(value, bytes):
        return dtype.kind == "O"
    if dtype.kind in "iu":
        return isinstance(value, int) and np.iinfo(dtype).min <= value <= np.iinfo(dtype).max
    return dtype.kind == "f" and abs(value) <= float(np.finfo(dtype).max)


def describe(feeds: Feeds) -> str:
    """One line; a large input is given by its shape and first elements."""
    return "; ".join(f"{name}={abridged(value)}" for name, value in feeds.items())


def abridged(value: np.ndarray) -> str:
    first = ", ".join(str(element)[:60] for element in value.flat[:8])
    return f"{'x'.join(map(str, value.shape))}[{first}{', ...' if value.size > 8 else ''}]"
