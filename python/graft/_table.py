"""The program's table of commands and flags, under the names that they have in Python."""

from __future__ import annotations

import functools
import json
import subprocess
from dataclasses import dataclass

from graft._program import program

#: Names that Python reserves.
RENAMED = {"import": "imports"}
#: By command and keyword, where the flag's form does not tell it. See `kinds_in_memory`.
KINDS_IN_MEMORY = {
    ("diff", "a"): ["Model", "Audit"],
    ("diff", "b"): ["Model", "Audit"],
    ("rewrite", "baseline"): ["Audit"],
    ("run", "out"): [],
    ("verify", "a"): ["Model"],
    ("verify", "b"): ["Model"],
    ("why", "audit"): ["Audit"],
}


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


def kinds_in_memory(command: str, parameter: Parameter) -> list[str]:
    """What may be given in place of a path, by its name in argument_types.py."""
    form = parameter.value_name or parameter.names[0]
    usual = ["Model"] if form.endswith("MODEL") else ["Arrays"] if form.endswith(".npz") else []
    return KINDS_IN_MEMORY.get((command, parameter.keywords[0]), usual)


@functools.cache
def commands() -> dict[str, Command]:
    """By the words that lead to each, such as "packs lock"."""
    manual = subprocess.run([program(), "manual", "json"], stdout=subprocess.PIPE, check=True).stdout
    return {
        entry["command"]: Command(entry["summary"], [*(Parameter(**p) for p in entry["parameters"]), QUIET])
        for entry in json.loads(manual)["commands"]
    }
