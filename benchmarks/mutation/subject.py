"""A graph to be mutated, with all that is needed to run it."""

from dataclasses import dataclass, field
from typing import Any

from .criterion import Tolerance
from .inputs import Domain


@dataclass
class Subject:
    name: str
    graph: Any  # A GraphDef.
    outputs: dict[str, Tolerance]
    domain: Domain
    initializers: list[str] = field(default_factory=list)

    def flags(self) -> list[str]:
        """What graft must be told of a bare GraphDef."""
        return ["--outputs", ",".join(self.outputs), *(f"--init={name}" for name in self.initializers)]
