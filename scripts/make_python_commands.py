#!/usr/bin/env python3
"""Writes python/graft/commands.py from the table of flags in build/graft, or in the program that GRAFT names.

With --check it writes nothing, and exits 1 if the file is stale.
"""

import sys
import textwrap
from pathlib import Path

PYTHON = Path(__file__).resolve().parents[1] / "python"
sys.path.insert(0, str(PYTHON))

from graft._table import Command, Parameter, commands, kinds_in_memory

#: The class in graft.results that a command's JSON becomes. Any other command returns what it prints.
ANSWERS = {
    "diff": "Diff",
    "explain": "Explanation",
    "find": "Matches",
    "inspect": "Inspection",
    "lint": "Lint",
    "ops": "Ops",
    "packs": "Packs",
    "packs lock": "Lock",
    "show": "MetaGraphs",
    "test": "PackTests",
    "verify": "Verdict",
    "why": "Histories",
}
#: The result types of the commands that have a function of their own in graft._calls.
OWN_CALLS = {"rewrite": "results.Rewrite", "run": "dict[str, NDArray[Any]]"}
#: Flags that need no keyword after a command's positional arguments.
BY_POSITION = {"convert": "out", "rewrite": "out", "run": "feeds", "show": "dir"}
TENSORFLOW = Parameter(
    ["--tensorflow"], "switch", "text", "", False, [], "Have TensorFlow run both models before `out` appears"
)

HEADER = '''\
"""A function for each of the program's commands, and a keyword for each flag."""

# Written by scripts/make_python_commands.py.

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from graft import _calls, results
from graft.argument_types import Arrays, Audit, Model, Pairs, StrPath, Texts

if TYPE_CHECKING:
    from numpy.typing import NDArray
'''


def value_type(command: str, parameter: Parameter) -> str:
    in_memory = kinds_in_memory(command, parameter)
    if parameter.choices:
        return "Literal[" + ", ".join(f'"{choice}"' for choice in parameter.choices) + "]"
    if parameter.type == "path":
        return " | ".join(in_memory) or "StrPath"
    if parameter.type == "list":
        takes_pairs = "=" in parameter.value_name or parameter.keywords in (["inputs"], ["outputs"])
        return "Arrays | Iterable[Arrays]" if "Arrays" in in_memory else "Pairs" if takes_pairs else "Texts"
    return {"switch": "bool", "text": "str", "integer": "int", "number": "float"}[parameter.type]


def declarations(command: str, parameter: Parameter, may_be_configured: bool) -> list[str]:
    is_required = parameter.required and not may_be_configured
    default = "" if is_required else " = False" if parameter.type == "switch" else " | None = None"
    return [f"{keyword}: {value_type(command, parameter)}{default}," for keyword in parameter.keywords]


def signature_lines(name: str, parameters: list[Parameter]) -> list[str]:
    has_config = any(parameter.names == ["--config"] for parameter in parameters)
    leading = [p for p in parameters if p.is_positional or p.keywords == [BY_POSITION.get(name)]]
    lines = [line for p in leading for line in declarations(name, p, has_config)]
    return [
        *lines,
        "*,",
        *(line for p in parameters if p not in leading for line in declarations(name, p, has_config)),
    ]


def docstring_lines(command: Command, parameters: list[Parameter]) -> list[str]:
    lines = [*textwrap.wrap(f'r"""{command.summary}.', 100), "", "Args:"]
    for parameter in parameters:
        form = f" ({parameter.value_name})" if "=" in parameter.value_name else ""
        entry = f"{', '.join(parameter.keywords)}{form}: {parameter.help}"
        lines += textwrap.wrap(entry, 100, initial_indent=" " * 4, subsequent_indent=" " * 8)
    return [*lines, '"""']


def result_and_call(name: str) -> tuple[str, str]:
    if name in OWN_CALLS:
        return OWN_CALLS[name], f"_calls.{name}(locals())"
    if name in ANSWERS:
        return f"results.{ANSWERS[name]}", f'_calls.for_answer("{name}", locals(), results.{ANSWERS[name]})'
    return "str", f'_calls.for_text("{name}", locals())'


def function_name(name: str) -> str:
    return name.replace(" ", "_")


def function_text(name: str, command: Command) -> str:
    parameters = command.parameters + [TENSORFLOW] * (name == "rewrite")
    result, call = result_and_call(name)
    signature = textwrap.indent("\n".join(signature_lines(name, parameters)), " " * 4)
    body = textwrap.indent("\n".join([*docstring_lines(command, parameters), f"return {call}"]), " " * 4)
    return f"\n\ndef {function_name(name)}(\n{signature}\n) -> {result}:\n{body}\n"


def module_text() -> str:
    names = "".join(f'    "{function_name(name)}",\n' for name in commands())
    functions = "".join(function_text(name, command) for name, command in commands().items())
    return f"{HEADER}\n__all__ = [\n{names}]\n{functions}"


def main() -> None:
    module = PYTHON / "graft" / "commands.py"
    if sys.argv[1:] != ["--check"]:
        module.write_text(module_text())
    elif module.read_text() != module_text():
        sys.exit("python/graft/commands.py is stale; run: scripts/make_python_commands.py")


if __name__ == "__main__":
    main()
