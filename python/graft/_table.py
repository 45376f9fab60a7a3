"""The program's table of commands and flags, under the names that they have in Python."""

from __future__ import annotations

import functools
import json
import subprocess
from dataclasses import dataclass

from graft._program import program

#: Names that Python reserves.
RENAMED = {"import": "imports"}


@dataclass(frozen=True)
class Parameter:
    """A flag or a positional argument, as src/command.h describes it."""

    names: list[str]
    type: str
    kind: str
    value_name: str
    required: bool
    choices: list[str]
    help: str

    @property
    def is_positional(self) -> bool:
        return not self.names[0].startswith("-")

    @property
    def keywords(self) -> list[str]:
        """One for each long name: --fetch is also --outputs."""
        long_names = [name for name in self.names if self.is_positional or name.startswith("--")]
        words = [name.lstrip("-").replace("-", "_").lower() for name in long_names]
        return [RENAMED.get(word, word) for word in words]


@dataclass(frozen=True)
class Command:
    summary: str
    parameters: list[Parameter]


# Every command takes it, so the table leaves it out.
QUIET = Parameter(["--quiet"], "switch", "text", "", False, [], "No warnings, and no summary in `text`")


@functools.cache
def commands() -> dict[str, Command]:
    """By the words that lead to each, such as "packs lock"."""
    manual = subprocess.run([program(), "manual", "json"], stdout=subprocess.PIPE, check=True).stdout
    return {
        entry["command"]: Command(entry["summary"], [*(Parameter(**p) for p in entry["parameters"]), QUIET])
        for entry in json.loads(manual)["commands"]
    }
