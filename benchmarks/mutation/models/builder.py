"""What a model's recipe builds with."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from ..criterion import RELATIVE, Tolerance
from ..graph_editing import sites
from ..inputs import Domain, Input
from ..subject import Subject

v1 = tf.compat.v1
NAN, INF = float("nan"), float("inf")
LARGE_IDS = (40_000, 2**24 + 1, 2**31 - 1, 2**31, 2**32 + 5, 2**53 + 1, -(2**31) - 7)


class Builder:
    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.domain = Domain([])
        self.initializers: list[str] = []
        self.precisions: dict[str, str] = {}  # Of the outputs that a short float type feeds.

    def input(self, name: str, dtype: Any, shape: Sequence[int | None], usual: Any, special: Any = ()) -> Any:
        usual, special = (np.array(list(pool), dtype.as_numpy_dtype) for pool in (usual, special))
        self.domain.inputs.append(Input(name, shape, usual, special))
        return v1.placeholder(dtype, shape, name)

    def floats(self, name: str, shape: Sequence[int | None], special: Any = (), scale: float = 1) -> Any:
        return self.input(name, tf.float32, shape, self.rng.normal(0, scale, 500), special)

    def weights(self, *shape: int, scale: float = 1) -> Any:
        return tf.constant(self.rng.normal(0, scale, shape), tf.float32, name="weights")

    def dense(self, x: Any, width: int) -> Any:
        depth = x.shape[-1]
        kernel, bias = self.weights(depth, width, scale=depth**-0.5), self.weights(width, scale=0.3)
        return tf.nn.bias_add(x @ tf.cast(kernel, x.dtype), tf.cast(bias, x.dtype))

    def embed(self, ids: Any, rows: int, width: int = 4) -> Any:
        return tf.gather(self.weights(rows, width), ids)

    def look_up(self, keys: Any, vocabulary: Sequence[Any], first: int, default: int) -> Any:
        """Numbers the vocabulary from `first`. tf.lookup would give the table a random name."""
        name = f"table_{len(self.initializers)}"
        table = tf.raw_ops.HashTableV2(
            key_dtype=keys.dtype, value_dtype=tf.int64, shared_name=name, name=name
        )
        known = tf.constant(vocabulary, keys.dtype, name="keys")
        numbers = tf.constant(np.arange(len(vocabulary)) + first, tf.int64, name="values")
        filling = tf.raw_ops.LookupTableImportV2(table_handle=table, keys=known, values=numbers)
        self.initializers.append(filling.name)
        missing = tf.constant(default, tf.int64, name="default")
        found = tf.raw_ops.LookupTableFindV2(table_handle=table, keys=keys, default_value=missing)
        found.set_shape(keys.shape)
        return found


Recipe = Callable[[Builder], dict[str, Any]]


def edges(*thresholds: float) -> list[float]:
    """Each threshold, and values just beside it."""
    return [t + step * max(abs(t), 0.5) for t in thresholds for step in (0, -0.01, 0.01)]


def bucketize(x: Any, boundaries: Sequence[float]) -> Any:
    return tf.raw_ops.Bucketize(input=x, boundaries=boundaries)


def build(recipe: Recipe, rng: np.random.Generator) -> Subject:
    builder = Builder(rng)
    with tf.Graph().as_default() as graph:
        names = [tf.identity(tensor, name).op.name for name, tensor in recipe(builder).items()]
    outputs = {name: Tolerance(RELATIVE[builder.precisions.get(name, "float32")]) for name in names}
    return Subject(
        recipe.__name__, without_shapes(graph.as_graph_def()), outputs, builder.domain, builder.initializers
    )


def without_shapes(graph: Any) -> Any:
    """A mutation could make the recorded shapes untrue."""
    for site in sites(graph):
        if "_output_shapes" in site.node.attr:
            del site.node.attr["_output_shapes"]
    return graph
