"""Spells Python values as a command line. Whatever is only in memory goes into the scratch directory."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from numbers import Number
from typing import Any

from graft._arrays import write_npy, write_npz
from graft._models import write_model
from graft._program import Scratch
from graft._table import Parameter, commands
from graft.errors import BadInput
from graft.results import Rewrite

#: In characters, of up to four bytes each. Linux takes 128 KiB for one argument.
LONGEST_LITERAL = 30_000


def command_line(command: str, arguments: Mapping[str, Any], scratch: Scratch) -> list[str]:
    flags: list[str] = []
    positionals: list[str] = []
    for parameter in commands()[command].parameters:
        for keyword in parameter.keywords:
            value = arguments[keyword]
            if value is None:
                continue
            try:
                words = _words(parameter, value, scratch)
            except BadInput as error:
                raise BadInput(f"{keyword}: {error}") from error.__cause__
            (positionals if parameter.is_positional else flags).extend(words)
    # After "--", and after a flag's "=", a text that starts with a dash is still a value.
    return [*command.split(), *flags, *(["--", *positionals] if positionals else [])]


def _words(parameter: Parameter, value: Any, scratch: Scratch) -> list[str]:
    flag = parameter.names[-1]
    if parameter.type == "switch":
        # "false" is true, and must not turn a switch on.
        if isinstance(value, str) or value not in (True, False):
            raise BadInput(f"expected True or False, not {value!r}")
        return [flag] if value else []
    texts = _texts(parameter, value, scratch)
    if parameter.is_positional:
        return texts
    return [word for text in texts for word in ([f"{flag}={text}"] if text else [flag, ""])]


def _texts(parameter: Parameter, value: Any, scratch: Scratch) -> list[str]:
    if parameter.type == "path":
        return [_file(parameter, value, scratch)]
    if parameter.type != "list":
        return [_text(value)]
    if isinstance(value, Mapping) and parameter.kind != "path":
        return [f"{name}={_paired(parameter, item, scratch)}" for name, item in value.items()]
    is_one = isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable)
    items = [value] if is_one else list(value)
    # Left out, the flag would bring back its default, such as the default pack.
    if not items and parameter.kind == "pack":
        raise BadInput("the list of packs is empty; name a pack, or leave the keyword out")
    return [_file(parameter, item, scratch) if parameter.kind == "path" else _text(item) for item in items]


def _text(value: Any) -> str:
    if isinstance(value, os.PathLike):
        # Path("./cleanup") drops the dot, which tells a directory from the built-in pack.
        return os.path.join(".", os.fsdecode(value))
    if not isinstance(value, str | Number):
        raise BadInput(f"expected a text or a number, not {type(value).__name__}")
    return str(value)


def _file(parameter: Parameter, value: Any, scratch: Scratch) -> str:
    if isinstance(value, str | os.PathLike):
        path = os.fsdecode(value)
        if not path:
            raise BadInput("the path is empty")
        return "./-" if path == "-" else path
    if parameter.keywords != ["out"]:
        if isinstance(value, Rewrite):
            return str(value._write_audit(scratch.new_path("audit.json")))
        if isinstance(value, Mapping) and parameter.value_name.endswith(".npz"):
            return str(write_npz(scratch.new_path("arrays.npz"), value))
        if parameter.is_positional or parameter.value_name.endswith("MODEL"):
            return str(write_model(scratch.new_path("model"), value))
    raise BadInput(f"expected a path, not {type(value).__name__}")


def _paired(parameter: Parameter, value: Any, scratch: Scratch) -> str:
    """The VALUE of NAME=VALUE."""
    if parameter.kind == "named_path":
        return _file(parameter, value, scratch)
    if parameter.kind == "binding":
        return _tensor(value, scratch)
    return value if isinstance(value, str) else _literal(value)


def _tensor(value: Any, scratch: Scratch) -> str:
    if isinstance(value, os.PathLike):
        if not os.fsdecode(value).endswith(".npy"):
            raise BadInput(f"{value} is no .npy file; to give the path as a string tensor, pass a str")
        return os.fsdecode(value)
    # A literal takes the tensor's own type, and the audit records it.
    if _is_plain(value) and len(literal := _literal(value)) < LONGEST_LITERAL:
        return literal
    return str(write_npy(scratch.new_path("value.npy"), value))


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return isinstance(value, int | float) or (isinstance(value, str) and value.isprintable())


def _literal(value: Any) -> str:
    """In YAML's flow style, with None for an unknown dimension."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_literal(key)}: {_literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_literal, value)) + "]"
    if isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False)
    return "None" if value is None else _text(value)
