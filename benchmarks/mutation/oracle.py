"""Has TensorFlow say whether a mutant truly differs from its original."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from .criterion import difference
from .inputs import USUAL_FEEDS, Feeds
from .subject import Subject

v1 = tf.compat.v1
Results = list[np.ndarray]
Trial = tuple[Feeds, Results]
TIMEOUT_MS = 2000


class NoVerdict(Exception):
    """TensorFlow cannot load the graph, lacks a kernel for it, or does not finish."""


@dataclass
class Witness:
    feeds: Feeds
    effect: str
    fails: bool  # The mutant gave an error, not other values.
    is_rare: bool = True  # No ordinary input showed a difference.
    always_fails: bool = False  # On every ordinary input.


def plain_config() -> Any:
    config = v1.ConfigProto(allow_soft_placement=True, operation_timeout_in_ms=TIMEOUT_MS)
    config.inter_op_parallelism_threads = config.intra_op_parallelism_threads = 1
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0
    return config


class Runner:
    """Runs the subject's graph, or a variant of it."""

    def __init__(self, subject: Subject, graph: Any) -> None:
        self.subject = subject
        try:
            with tf.Graph().as_default() as imported:
                tf.import_graph_def(graph, name="")
            self.fetches = [imported.get_tensor_by_name(tensor_name(name)) for name in subject.outputs]
            self.names = {node.name for node in graph.node}
            self.session = v1.Session(graph=imported, config=plain_config())
            self.session.run(subject.initializers or self.nothing(imported))
        except (ValueError, KeyError, tf.errors.OpError) as error:
            raise NoVerdict(str(error)) from error

    @staticmethod
    def nothing(graph: tf.Graph) -> Any:
        """Running a NoOp places all nodes, so that a missing kernel shows at once."""
        with graph.as_default():
            return tf.no_op()

    def run(self, feeds: Feeds) -> Results | str:
        """The outputs, or the error."""
        given = {f"{name}:0": value for name, value in feeds.items() if name in self.names}
        try:
            results = self.session.run(self.fetches, given)
        except (
            tf.errors.DeadlineExceededError,
            tf.errors.UnimplementedError,
            tf.errors.NotFoundError,
        ) as error:
            raise NoVerdict(error.message) from error
        except tf.errors.OpError as error:
            return f"fails with {type(error).__name__}"
        return [np.asarray(result, object if isinstance(result, bytes) else None) for result in results]

    def trials(self, all_feeds: Iterable[Feeds]) -> Iterator[Trial]:
        """Only the inputs that this graph accepts can be witnesses against another."""
        for feeds in all_feeds:
            results = self.run(feeds)
            if not isinstance(results, str):
                yield feeds, results

    def refute(self, trial: Trial) -> Witness | None:
        feeds, expected = trial
        actual = self.run(feeds)
        if isinstance(actual, str):
            return Witness(feeds, actual, fails=True)
        for (name, tolerance), a, b in zip(self.subject.outputs.items(), expected, actual, strict=True):
            if effect := difference(a, b, tolerance):
                return Witness(feeds, f"{name} {effect}", fails=False)
        return None


def tensor_name(name: str) -> str:
    return name if ":" in name else f"{name}:0"


def find_witness(original: Runner, graph: Any, trials: Iterable[Trial]) -> Witness | None:
    """Prefers other values to an error, since those also hold with the two graphs exchanged."""
    try:
        mutant = Runner(original.subject, graph)
        found = []
        for index, trial in enumerate(trials):
            if witness := mutant.refute(trial):
                found.append((index, witness))
                if not witness.fails:
                    break
        if not found:
            return None
        witness = shrunk(original, mutant, found[0][1] if found[-1][1].fails else found[-1][1])
    except NoVerdict:
        return None
    witness.is_rare = found[0][0] >= USUAL_FEEDS
    witness.always_fails = sum(index < USUAL_FEEDS and seen.fails for index, seen in found) == USUAL_FEEDS
    return witness


def shrunk(original: Runner, mutant: Runner, witness: Witness) -> Witness:
    """Halves the batch for as long as the difference stays."""
    batched = [item.name for item in original.subject.domain.inputs if item.shape and item.shape[0] is None]
    if not batched or (half := len(witness.feeds[batched[0]]) // 2) == 0:
        return witness
    parts = (slice(half), slice(half, None))
    halves = (witness.feeds | {name: witness.feeds[name][part] for name in batched} for part in parts)
    for trial in original.trials(halves):
        smaller = mutant.refute(trial)
        if smaller and smaller.fails == witness.fails:
            return shrunk(original, mutant, smaller)
    return witness
