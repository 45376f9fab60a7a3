"""What the functions return. Attributes are named as the keys of the command's JSON are.

docs/audit.md and schemas/audit.schema.json say what those of a rewrite mean.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from graft._records import Answer, Record
from graft._result_graph import ResultGraph

if TYPE_CHECKING:
    from graft.second_opinion import TensorFlowCheck


class Diagnostic(Record):
    severity: Literal["error", "warning"]
    message: str
    hint: str | None
    file: str | None
    line: int | None
    column: int | None
    source_line: str | None

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}:{self.column}: " if self.file else ""
        return place + self.message + (f" (hint: {self.hint})" if self.hint else "")


# verify


class Difference(Record):
    output: str
    element: list[int] | None
    expected: str
    actual: str
    trial: int


class Culprit(Record):
    """The first firing at fault."""

    index: int
    rule: str
    source: str | None
    function: str | None
    nodes: list[str]
    before: str
    after: str
    difference: Difference | None
    reproducer: str | None


class OutputCheck(Record):
    output: str
    signature: str | None
    checked: bool
    reason: str | None
    max_error: float | None
    relative_max_error: float | None
    relative_mean_error: float | None


class Basis(Record):
    """What a verdict rests on."""

    nodes: int
    same_nodes: int
    inputs: list[str]
    tolerance: str | None
    steered_runs: int
    decisions_seen: int
    decisions_limited: int
    decisions_unseen: list[str]
    stand_ins: list[str]
    definitions: list[str]


class Verdict(Answer):
    status: Literal["equivalent", "different", "partial", "unverified", "off"]
    reasons: list[str]
    seed: int
    trials: int
    max_error: float | None
    max_error_output: str | None
    outputs: list[OutputCheck]
    difference: Difference | None
    first_divergence: Difference | None
    culprit: Culprit | None
    firings_checked: int
    firings_unchecked: dict[str, int]
    basis: Basis

    def _in_short(self) -> str:
        return f"Verdict(status={self.status!r}, trials={self.trials}, reasons={self.reasons})"


# rewrite


class ModelFacts(Record):
    path: str | None
    sha256: str | None
    nodes: int
    functions: int
    function_nodes: int
    ops: dict[str, int]


class OutputFacts(ModelFacts):
    written: bool
    bytes: int
    flops: int


class FrozenFacts(Record):
    nodes: int
    bytes: int
    flops: int


class Boundary(Record):
    inputs: list[str]
    outputs: list[str]
    initializers: list[str]
    kept: list[str]


class TensorType(Record):
    dtype: str | None
    shape: list[int | None] | None


class SignatureTypes(Record):
    method: str | None
    inputs: dict[str, TensorType]
    outputs: dict[str, TensorType]


class PackIdentity(Record):
    name: str
    version: str
    sha256: str


class LockDeparture(Record):
    lock: str
    pack: str | None
    pinned: PackIdentity | None
    message: str


class RuleTally(Record):
    rule: str
    source: str | None
    description: str
    numerics: Literal["exact", "rounding", "approximate", "changes"]
    firings: int
    nodes_removed: int
    nodes_added: int
    bytes_change: int
    flops_change: int
    refusals: dict[str, int]
    overrides: list[str]


class Stop(Record):
    reason: Literal["stable", "firing_limit", "loop", "growth", "unmet_count"]
    rounds: int
    rules: list[str]
    message: str | None


class Cause(Record):
    node: str
    action: Literal["made", "changed"]
    rule: str
    source: str | None


class Violation(Record):
    node: str
    function: str | None
    op: str
    with_: list[str]
    causes: list[Cause]


class UndecidedNode(Record):
    node: str
    function: str | None
    op: str
    term: str
    reason: str


class Check(Record):
    check: str
    source: str
    description: str
    message: str | None
    severity: Literal["error", "warning"]
    overrides: list[str]
    passed: bool
    violations: list[Violation]
    undecided: list[UndecidedNode]


class Timings(Record):
    stages: dict[str, float]
    rules: dict[str, float]


class Firing(Record):
    index: int
    round: int
    rule: str
    source: str | None
    function: str | None
    removed: list[str]
    added: list[str]
    changed: list[str]
    successors: dict[str, str]
    bindings: dict[str, str]


class Rewrite(Answer):
    """The audit of a rewrite, and the way to its result."""

    graft_version: str
    options: dict[str, list[str]]
    input: ModelFacts
    frozen: FrozenFacts
    output: OutputFacts
    boundary: Boundary
    signatures: dict[str, SignatureTypes]
    notes: list[str]
    packs: list[PackIdentity]
    lock_departures: list[LockDeparture]
    rules: list[RuleTally]
    never_fired: list[str]
    former_ids: dict[str, list[str]]
    stop: Stop
    checks: list[Check]
    verification: Verdict
    baseline: BaselineDiff | None
    timings: Timings
    untouched: list[str]
    untouched_in_functions: dict[str, list[str]]
    firings: list[Firing]

    def __init__(
        self,
        fields: Mapping[str, Any],
        text: str,
        audit: bytes,
        out: str | os.PathLike[str] | None,
        graph: bytes | None,
        tensorflow: TensorFlowCheck | None,
    ) -> None:
        super().__init__(fields, text)
        #: With `tensorflow=True`, what TensorFlow found.
        self.tensorflow = tensorflow
        #: Where the result was written. None if it was not.
        self.out = Path(out or self.output.path or "").absolute() if self.output.written else None
        self._audit = audit
        self._graph = ResultGraph(graph, self.out)

    @property
    def verdict(self) -> Verdict:
        """The same as `verification`."""
        return self.verification

    def why(self, node: str, *, function: str | None = None) -> Histories:
        """What removed, made or changed a node, and what stands in its place now."""
        from graft.commands import why

        return why(self, node, function=function)

    def graph_bytes(self) -> bytes:
        """The result as a serialized GraphDef. A SavedModel's variables are not in it."""
        return self._graph.read()

    def graph_def(self) -> Any:
        """The result as a `tf.compat.v1.GraphDef`. This imports TensorFlow."""
        from tensorflow.core.framework.graph_pb2 import GraphDef

        return GraphDef.FromString(self.graph_bytes())

    def _write_audit(self, path: Path) -> Path:
        path.write_bytes(self._audit)
        return path

    def _in_short(self) -> str:
        return f"Rewrite(nodes={self.output.nodes}, verdict={self.verdict.status!r}, out={self.out!r})"


# why


class Event(Record):
    index: int
    round: int
    rule: str
    source: str | None
    description: str
    overrides: list[str]
    action: Literal["added", "changed", "removed"]
    node: str
    successor: str | None
    replaces: list[str]
    bindings: dict[str, str]
    culprit: bool


class FailedCheck(Record):
    check: str
    source: str
    severity: Literal["error", "warning"]
    message: str | None
    node: str


class History(Record):
    node: str
    function: str | None
    is_function: bool
    fate: Literal["untouched", "changed", "added", "removed"]
    now: str | None
    events: list[Event]
    failed_checks: list[FailedCheck]


class Histories(Answer):
    """One history for each copy of the node."""

    histories: list[History]


# diff, find and explain


class Change(Record):
    in_: str
    function: str | None
    name: str
    before: str | int | None
    after: str | int | None
    aspects: list[str] | None
    fails_baseline: bool | None


class Diff(Answer):
    """True when there is a difference, as a list of differences would be."""

    same: bool
    differences: list[Change]
    # Of two models; otherwise None.
    removed: int | None
    added: int | None
    changed: int | None
    ignored_attrs: list[str] | None
    # Of two audits; otherwise None.
    fails_baseline: bool | None
    not_compared: list[str] | None

    def __bool__(self) -> bool:
        return not self.same


class BaselineDiff(Diff):
    path: str


class Match(Record):
    root: str
    function: str | None
    nodes: list[str]
    bindings: dict[str, str]
    group: int | None


class Matches(Answer):
    """A sequence of matches, and so false when there is none."""

    count: int
    matches: list[Match]

    def __len__(self) -> int:
        return len(self.matches)

    def __iter__(self) -> Iterator[Match]:
        return iter(self.matches)

    def __getitem__(self, index: int) -> Match:
        return self.matches[index]


class MatchedNode(Record):
    pattern: str
    node: str


class TermValue(Record):
    term: str
    value: str


class Explanation(Answer):
    rule: str
    node: str
    function: str | None
    fired: bool
    outcome: Literal["fired", "no_match", "condition_fails", "refused", "no_change", "preempted", "no_group"]
    cause: str
    refusal: str | None
    source: str | None
    matched: list[MatchedNode]
    values: list[TermValue]
    before: str | None
    after: str | None
    note: str | None


# inspect, show and ops


class Tensor(Record):
    name: str
    dtype: str | None
    shape: list[int] | None
    op: str | None


class Signature(Record):
    method: str
    inputs: dict[str, Tensor]
    outputs: dict[str, Tensor]


class OpCount(Record):
    op: str
    in_graph: int
    in_functions: int
    needed: bool
    runs: bool


class Weights(Record):
    tensors: int
    elements: int
    bytes: int


class FunctionSize(Record):
    name: str
    nodes: int


class Collection(Record):
    name: str
    nodes: list[str]


class Asset(Record):
    file: str
    tensor: str


class Attribute(Record):
    name: str
    value: str
    default: bool


class Consumer(Record):
    name: str
    op: str
    input: int


class NodeOutput(Tensor):
    value: str | None
    consumers: list[Consumer]


class Inspection(Answer):
    """Of a model, or with `node=` of one node. The attributes of the other kind are None."""

    kind: str
    producer: int
    tag_sets: list[list[str]]
    tags: list[str]
    signatures: dict[str, Signature]
    likely_inputs: list[Tensor]
    likely_outputs: list[Tensor]
    initializers: list[str]
    nodes: int
    functions: list[FunctionSize]
    ops: list[OpCount]
    variables: Weights
    constants: Weights
    devices: dict[str, int]
    collections: list[Collection]
    assets: list[Asset]

    name: str
    port: int | None
    function: str | None
    op: str
    device: str | None
    attrs: list[Attribute]
    inputs: list[Tensor]
    control_inputs: list[str]
    outputs: list[NodeOutput]
    control_consumers: list[str]


class MetaGraph(Record):
    tags: list[str]
    signatures: dict[str, Signature]
    ops: list[str]


class MetaGraphs(Answer):
    meta_graphs: list[MetaGraph]


class Op(Record):
    name: str
    inputs: list[str]
    outputs: list[str]
    has_kernel: bool


class Ops(Answer):
    ops: list[Op]


# lint, test and packs


class Lint(Answer):
    ok: bool
    diagnostics: list[Diagnostic]


class RuleTest(Record):
    rule: str
    name: str
    source: str
    status: Literal["passed", "failed", "skipped"]
    message: str | None
    details: str | None
    reproducer: str | None
    graphs_checked: int | None


class TestedPack(Record):
    name: str
    version: str
    rules: int
    checks: int
    passed: int
    failed: int
    skipped: int
    results: list[RuleTest]


class PackTests(Answer):
    status: Literal["passed", "failed"]
    seed: int
    packs: list[TestedPack]


class PackEntry(Record):
    id: str
    description: str
    source: str
    text: str
    tests: int
    overrides: list[str]


class PackRule(PackEntry):
    numerics: Literal["exact", "rounding", "approximate", "changes"]
    tolerance: float | None


class PackCheck(PackEntry):
    severity: Literal["error", "warning"]
    message: str | None


class Definition(Record):
    op: str
    heading: str
    statements: list[str]
    source: str


class Pack(PackIdentity):
    description: str
    origin: str
    imports: list[str]
    params: dict[str, Any]
    rules: list[PackRule]
    checks: list[PackCheck]
    patterns: list[str]
    definitions: list[Definition]


class Packs(Answer):
    packs: list[Pack]


class PinnedPack(PackIdentity):
    git: str | None
    rev: str | None
    commit: str | None


class Lock(Answer):
    path: str
    packs: list[PinnedPack]
