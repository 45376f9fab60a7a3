"""The graphs on which a rule and its mutants are applied."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import tensorflow as tf

from .criterion import RELATIVE, Tolerance
from .given_graphs import Unbuildable, build_graph
from .graph_editing import output_type
from .inputs import Domain, Input
from .isolation import isolated
from .notation import parse
from .oracle import NoVerdict, Runner, Trial, Witness, find_witness
from .rules import Rule
from .seeds import stream
from .subject import Subject
from .variations import variations

VARIATIONS_OF_A_TEST = 40
MIXTURES = 4
ROUNDING_UNITS = 256
MODERATE = (0, 30, -30, 120, -120, 1000)
# A rule that may regroup its arithmetic is not held to what it makes of these.
EXTREME = (7e4, 1e-9, np.inf, np.nan)


@dataclass
class Case:
    subject: Subject
    settings: list[str]  # Flags that set the pack's parameters.
    kept: list[str]
    seed: int
    is_given: bool  # By a test, not varied.

    @property
    def flags(self) -> list[str]:
        return [*self.subject.flags(), *self.settings, *(f"--keep={name}" for name in self.kept)]

    @cached_property
    def reference(self) -> tuple[Runner, list[Trial]] | None:
        feeds = self.subject.domain.all_feeds(stream(self.seed, self.subject.name), MIXTURES)
        try:
            runner = Runner(self.subject, self.subject.graph)
            trials = list(runner.trials(feeds))
        except NoVerdict:
            return None
        return (runner, trials) if trials else None

    def witness_against(self, graph: Any) -> Witness | None:
        return find_witness(self.reference[0], graph, self.reference[1]) if self.reference else None


def tolerance(rule: Rule, graph: Any) -> Tolerance:
    types = {dtype.name for node in graph.node if (dtype := output_type(node))}
    numerics = rule.fields.get("numerics", "exact")
    if numerics == "exact":
        return Tolerance(RELATIVE["float16" if "float16" in types else "float32"])
    if "float16" in types:
        return Tolerance(RELATIVE["float16"], 1 / 64, excuses_overflow=True)
    allowed = ROUNDING_UNITS * float(np.finfo(np.float32).eps) + 2 * rule.fields.get("tolerance", 0)
    return Tolerance(of_largest=allowed, excuses_overflow=True)


def input_of(node: Any, is_exact: bool, rng: np.random.Generator) -> Input:
    dtype, shape = tf.as_dtype(node.attr["dtype"].type), tf.TensorShape(node.attr["shape"].shape)
    usual: np.ndarray
    if dtype.is_floating:
        usual, special = rng.normal(0, 1, 64), np.array(MODERATE + EXTREME * is_exact)
    elif dtype.is_integer:
        usual, special = np.arange(3), np.array([-1, 4, 100, 300, 2**24 + 1, dtype.max])
    else:
        usual, special = np.array([False, True]), np.array([])
    sizes = [None, None, None] if shape.rank is None else shape.as_list()
    with np.errstate(over="ignore"):
        return Input(
            node.name, sizes, usual.astype(dtype.as_numpy_dtype), special.astype(dtype.as_numpy_dtype)
        )


def case_of(rule: Rule, test: dict[str, Any], given: str, seed: int) -> Case | None:
    try:
        graph = build_graph(given, test.get("functions", {}))
    except Unbuildable:
        if given == test["given"]:  # Only a variation may be unbuildable.
            raise
        return None
    if any("Random" in node.op for node in graph.node):  # It would differ from itself.
        return None
    last = parse(given).body[-1]
    assert isinstance(last, ast.Assign)
    outputs = dict.fromkeys(test.get("outputs", [ast.unparse(last.targets[0])]), tolerance(rule, graph))
    rng, is_exact = stream(seed, given), rule.fields.get("numerics", "exact") == "exact"
    inputs = [input_of(node, is_exact, rng) for node in graph.node if node.op == "Placeholder"]
    subject = Subject("; ".join(given.splitlines()), graph, outputs, Domain(inputs, 3, (0, 1, 2, 6)))
    settings = [f"--set={name}={str(value).lower()}" for name, value in test.get("with", {}).items()]
    return Case(subject, settings, test.get("keep", []), seed, given == test["given"])


def cases(rule: Rule, seed: int) -> Iterator[Case]:
    for test in rule.fields["tests"]:
        varied = variations(test["given"], stream(seed, rule.name, test["given"]), VARIATIONS_OF_A_TEST)
        # TensorFlow aborts on building some variations, such as a SplitV with a matrix of sizes.
        yield from isolated(partial(case_of, rule, test, seed=seed), [test["given"], *varied])
