"""Writes mutants into their folder, and lists them in the manifest."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .inputs import describe
from .manifest import Manifest, Mutant
from .oracle import Witness


@dataclass
class Finding:
    """A mutant that TensorFlow has shown to be wrong."""

    kind: str
    place: str
    change: str
    graph: Any
    witness: Witness


@dataclass
class Store:
    folder: Path
    manifest: Manifest

    def write(self, name: str, content: bytes) -> str:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return name

    def write_graph(self, name: str, graph: Any) -> str:
        return self.write(f"{name}.pb", graph.SerializeToString(deterministic=True))

    def add(self, name: str, finding: Finding, original: str, flags: list[str]) -> Mutant:
        witness = finding.witness
        mutated = self.write_graph(name, finding.graph)
        # graft reads no pickled objects.
        arrays: Any = {key: a.astype(bytes) if a.dtype == object else a for key, a in witness.feeds.items()}
        np.savez(self.folder / f"{name}.npz", **arrays)
        mutant = Mutant(
            id=name,
            kind=finding.kind,
            place=finding.place,
            change=finding.change,
            original=original,
            mutated=mutated,
            flags=flags,
            witness=describe(witness.feeds),
            witness_file=f"{name}.npz",
            effect=witness.effect,
            fails=witness.fails,
            is_rare=witness.is_rare,
        )
        self.manifest.mutants.append(mutant)
        return mutant
