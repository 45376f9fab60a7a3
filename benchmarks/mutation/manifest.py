"""The list of mutants and controls that `make` writes and `judge` reads. Paths are relative to its folder."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

FORMAT_VERSION = 1
FILE_NAME = "manifest.json"


@dataclass
class Mutant:
    id: str
    kind: str
    place: str  # The changed node, or the part of the rule.
    change: str
    original: str
    mutated: str  # A GraphDef; for a rule, the result of applying it.
    flags: list[str]
    witness: str
    witness_file: str
    effect: str
    fails: bool
    is_rare: bool
    pack: str | None = None  # For a rule: with the original's tests,
    bare_pack: str | None = None  # and without any.


@dataclass
class Control:
    """A command that must raise no alarm."""

    id: str
    command: str
    paths: list[str]
    flags: list[str] = field(default_factory=list)
    pack: str | None = None


@dataclass
class Manifest:
    seed: int
    mutants: list[Mutant] = field(default_factory=list)
    controls: list[Control] = field(default_factory=list)

    def save(self, folder: Path) -> None:
        (folder / FILE_NAME).write_text(
            json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}, indent=1)
        )


def load(folder: Path) -> Manifest:
    stored = json.loads((folder / FILE_NAME).read_text())
    if stored.get("format_version") != FORMAT_VERSION:
        raise ValueError(f"{folder / FILE_NAME} is not of format {FORMAT_VERSION}; make it again")
    mutants = [Mutant(**entry) for entry in stored["mutants"]]
    return Manifest(stored["seed"], mutants, [Control(**entry) for entry in stored["controls"]])
