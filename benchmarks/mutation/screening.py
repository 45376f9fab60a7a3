"""Finds the graphs that a mutant treats unlike its rule, in one run of graft on all of them side by side.

A run for each graph would take most of the time, and on most graphs the two rules do the same.
"""

import re
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tensorflow.core.framework.graph_pb2 import GraphDef

from .rewriting import rewritten
from .rule_cases import Case


def side_by_side(cases: Sequence[Case]) -> Any:
    """The names of each graph start with its index."""
    union = GraphDef(versions=cases[0].subject.graph.versions)
    functions = {f.signature.name: f for case in cases for f in case.subject.graph.library.function}
    union.library.function.extend(functions.values())
    for index, case in enumerate(cases):
        for node in case.subject.graph.node:
            union.node.append(node)
            union.node[-1].name = f"{index}/{node.name}"
            union.node[-1].input[:] = [re.sub(r"^\^?", rf"\g<0>{index}/", name) for name in node.input]
    return union


class Screen:
    def __init__(self, graft: Path, pack: Path, cases: Sequence[Case]) -> None:
        self.graft, self.graph = graft, side_by_side(cases)
        outputs = [f"{index}/{name}" for index, case in enumerate(cases) for name in case.subject.outputs]
        self.flags = [
            "--outputs",
            ",".join(outputs),
            *statistics.mode(tuple(case.settings) for case in cases),
        ]
        self.flags += [f"--keep={index}/{name}" for index, case in enumerate(cases) for name in case.kept]
        self.right = self.nodes_after(pack)

    def nodes_after(self, pack: Path) -> set[tuple[str, bytes]]:
        graph = rewritten(self.graft, self.graph, pack, self.flags)
        return (
            {(node.name, node.SerializeToString(deterministic=True)) for node in graph.node}
            if graph
            else set()
        )

    def suspects(self, pack: Path) -> list[int]:
        """All graphs if graft refuses the whole, since one of them may be the cause."""
        nodes = self.nodes_after(pack)
        names = [name for name, _ in nodes ^ self.right] if nodes else [node.name for node in self.graph.node]
        starts = (name.partition("/")[0] for name in names)
        return sorted({int(start) for start in starts if start.isdigit()})
