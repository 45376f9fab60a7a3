"""Spells Python values as a command line. Whatever is only in memory goes into the scratch directory."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum
from numbers import Number
from typing import Any

from graft._arrays import write_npy, write_npz
from graft._models import write_model
from graft._program import Scratch
from graft._table import Parameter, commands, kinds_in_memory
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
                words = _Speller(command, parameter, scratch).words(value)
            except BadInput as error:
                raise BadInput(f"{keyword}: {error}") from error.__cause__
            (positionals if parameter.is_positional else flags).extend(words)
    # After "--", and after a flag's "=", a text that starts with a dash is still a value.
    return [*command.split(), *flags, *(["--", *positionals] if positionals else [])]


@dataclass(frozen=True)
class _Speller:
    """Spells the value of one flag or positional argument."""

    command: str
    parameter: Parameter
    scratch: Scratch

    def words(self, value: Any) -> list[str]:
        flag = self.parameter.names[-1]
        if self.parameter.type == "switch":
            # "false" is true, and must not turn a switch on.
            if isinstance(value, Iterable) or value not in (True, False):
                raise BadInput(f"expected True or False, not {value!r}")
            return [flag] if value else []
        texts = self._texts(value)
        if self.parameter.is_positional:
            return texts
        return [word for text in texts for word in ([f"{flag}={text}"] if text else [flag, ""])]

    def _texts(self, value: Any) -> list[str]:
        kind = self.parameter.kind
        if self.parameter.type == "path":
            return [self._file(value)]
        if self.parameter.type != "list":
            return [_text(value)]
        if isinstance(value, Mapping) and kind not in ("path", "pack"):
            return [self._pair(_text(name), item) for name, item in value.items()]
        is_one = isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable)
        items = [value] if is_one else list(value)
        # Left out, the flag would bring back its default, such as the default pack.
        if not items and kind == "pack":
            raise BadInput("the list of packs is empty; name a pack, or leave the keyword out")
        return [self._file(item) if kind == "path" else _text(item) for item in items]

    def _pair(self, name: str, value: Any) -> str:
        kind = self.parameter.kind
        # The program splits at the first "=", except after a regular expression.
        if "=" in name and not self.parameter.value_name.startswith("REGEX"):
            raise BadInput(f"a name cannot hold '=', as {name!r} does")
        if kind == "named_path":
            return f"{name}={self._file(value)}"
        if kind == "binding":
            return f"{name}={_tensor(value, self.scratch)}"
        if value is None:
            raise BadInput(f"'{name}' has no value")
        # --set takes one layer of quotes off.
        is_bare = isinstance(value, str) and not (kind == "setting" and value.startswith(("'", '"')))
        return f"{name}={_text(value) if is_bare else _literal(value)}"

    def _file(self, value: Any) -> str:
        if isinstance(value, str | os.PathLike):
            path = _text(value) if isinstance(value, str) else os.fsdecode(value)
            if not path:
                raise BadInput("the path is empty")
            return "./-" if path == "-" else path
        kinds = kinds_in_memory(self.command, self.parameter)
        if "Audit" in kinds and isinstance(value, Rewrite):
            return str(value._write_audit(self.scratch.new_path("audit.json")))
        if "Arrays" in kinds and isinstance(value, Mapping):
            return str(write_npz(self.scratch.new_path("arrays.npz"), value))
        if "Model" in kinds and isinstance(value, Rewrite):
            raise BadInput("a result of rewrite is no model; give its `out` or its graph_bytes()")
        if "Model" in kinds:
            return str(write_model(self.scratch.new_path("model"), value))
        raise BadInput(f"expected a path, not {type(value).__name__}")


def _text(value: Any) -> str:
    if isinstance(value, os.PathLike):
        # Path("./cleanup") drops the dot, which tells a directory from the built-in pack.
        return os.path.join(".", os.fsdecode(value))
    if not isinstance(value, str | Number):
        raise BadInput(f"expected a text or a number, not {type(value).__name__}")
    # str() gives an enum's name.
    return str(value.value if isinstance(value, Enum) else value)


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
    if isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False)
    # A list or a tuple, and also a tf.TensorShape.
    if isinstance(value, Iterable) and not isinstance(value, bytes | bytearray):
        return "[" + ", ".join(map(_literal, value)) + "]"
    return "None" if value is None else _text(value)
