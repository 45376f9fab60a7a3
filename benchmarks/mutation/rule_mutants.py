"""Applies the mutants of one rule, and keeps those that make some graph truly differ."""

import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from .isolation import isolated
from .manifest import Control
from .rewriting import rewritten
from .rule_cases import Case, cases
from .rule_mutations import RuleMutation, rule_mutations
from .rules import Rule, linted
from .screening import Screen
from .seeds import shuffled, stream
from .store import Finding, Store

TRIED_OF_A_KIND = 12
SUSPECTS_TRIED = 8
CONTROL_GRAPHS = 3


@dataclass
class WrongRule:
    rule: Rule
    case: int
    finding: Finding


@dataclass
class Workbench:
    graft: Path
    pack: Path  # Of the right rule.
    cases: list[Case]

    def __post_init__(self) -> None:
        self.screen = Screen(self.graft, self.pack, self.cases)

    def applied(self, pack: Path, case: Case) -> Any | None:
        return rewritten(self.graft, case.subject.graph, pack, case.flags)

    def objection(self, index: int) -> tuple[int, str] | None:
        """What TensorFlow holds against the right rule. None if it is idle, or the graph does not run."""
        case = self.cases[index]
        if (graph := self.applied(self.pack, case)) is None or not case.reference:
            return None
        witness = case.witness_against(graph)
        return index, witness.effect if witness else ""

    def examine(self, scratch: Path, mutation: RuleMutation) -> WrongRule | None:
        rule = linted(self.graft, mutation.rule, scratch)
        if rule is None:
            return None
        runnable = (index for index in self.screen.suspects(scratch) if self.cases[index].reference)
        for index in islice(runnable, SUSPECTS_TRIED):
            case = self.cases[index]
            graph = self.applied(scratch, case)
            if graph and (witness := case.witness_against(graph)) and graph != self.applied(self.pack, case):
                place = f"`{mutation.part}`, on {case.subject.name}"
                finding = Finding(f"rule/{mutation.kind}", place, mutation.change, graph, witness)
                return WrongRule(rule, index, finding)
        return None


def add_controls(store: Store, name: str, pack: str, bench: Workbench) -> None:
    controls = store.manifest.controls
    controls.append(Control(f"{name}/test", "test", [pack]))
    for index, objection in islice(isolated(bench.objection, range(len(bench.cases))), CONTROL_GRAPHS):
        case, stem = bench.cases[index], f"{name}/graph-{index}"
        if objection:
            print(f"warning: {name} itself is wrong on {case.subject.name}: {objection}", file=sys.stderr)
        else:
            controls.append(
                Control(stem, "rewrite", [store.write_graph(stem, case.subject.graph)], case.flags, pack)
            )


def sample(rule: Rule, seed: int) -> list[RuleMutation]:
    distinct = {mutation.rule.pack(has_tests=False): mutation for mutation in rule_mutations(rule)}
    counts: Counter[str] = Counter()
    chosen = []
    for mutation in shuffled(stream(seed, rule.name, "mutations"), distinct.values()):
        counts[mutation.kind] += 1
        if counts[mutation.kind] <= TRIED_OF_A_KIND:
            chosen.append(mutation)
    return chosen


def ordered_cases(rule: Rule, seed: int) -> list[Case]:
    """The tests' own graphs come first."""
    mixed = shuffled(stream(seed, rule.name, "cases"), cases(rule, seed))
    return sorted(mixed, key=lambda case: not case.is_given)


def add_rule(store: Store, graft: Path, rule: Rule) -> None:
    name, seed = f"rules/{rule.name}", store.manifest.seed
    pack = store.write(f"{name}/original.yaml", rule.pack())
    graphs = ordered_cases(rule, seed)
    bench = Workbench(graft, store.folder / pack, graphs)
    add_controls(store, name, pack, bench)
    with tempfile.TemporaryDirectory() as scratch:
        examine = partial(bench.examine, Path(scratch, "mutant.yaml"))
        for number, wrong in enumerate(isolated(examine, sample(rule, seed))):
            case, stem = graphs[wrong.case], f"{name}/{wrong.finding.kind.removeprefix('rule/')}-{number}"
            original = store.write_graph(f"{name}/graph-{wrong.case}", case.subject.graph)
            mutant = store.add(stem, wrong.finding, original, case.flags)
            mutant.pack = store.write(f"{stem}.yaml", wrong.rule.pack())
            mutant.bare_pack = store.write(f"{stem}-bare.yaml", wrong.rule.pack(has_tests=False))
