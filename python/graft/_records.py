"""Objects over the program's JSON."""

from __future__ import annotations

import functools
import html
import keyword
import types
import typing
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any


class Record:
    """Has an attribute for each key of a JSON object. A subclass states their types.

    A key that Python reserves gains an underscore, as in `with_`.
    """

    def __init__(self, fields: Mapping[str, Any]) -> None:
        self._fields = {key + "_" * keyword.iskeyword(key): value for key, value in fields.items()}

    # Hidden from type checkers, so that they report a misspelt attribute.
    if not TYPE_CHECKING:

        def __getattr__(self, name):
            hints = _hints(type(self))
            if name.startswith("_") or (name not in self._fields and name not in hints):
                raise AttributeError(f"{type(self).__name__} has no attribute '{name}'", name=name, obj=self)
            # On first use, since an audit may hold a million firings.
            value = self.__dict__[name] = _converted(self._fields.get(name), hints.get(name, Any))
            return value

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._fields})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self._fields == other._fields

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in self._fields)
        return f"{type(self).__name__}({fields})"


class Answer(Record):
    """A command's result. It prints, and shows in a notebook, as the command does."""

    #: What the command prints.
    text: str

    def __init__(self, fields: Mapping[str, Any], text: str = "") -> None:
        super().__init__(fields)
        self.text = text

    def __repr__(self) -> str:
        return self.text.rstrip() or self._in_short()

    def _in_short(self) -> str:
        return super().__repr__()

    def _repr_html_(self) -> str:
        # The classes keep Jupyter from typesetting what stands between two dollar signs.
        return f'<pre class="tex2jax_ignore mathjax_ignore">{html.escape(repr(self))}</pre>'


@functools.cache
def _hints(record: type) -> dict[str, Any]:
    return typing.get_type_hints(record)


def _converted(value: Any, hint: Any) -> Any:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        return _converted(value, arguments[0])
    if isinstance(value, list):
        return [_converted(item, arguments[0] if origin is list else Any) for item in value]
    if not isinstance(value, dict):
        return value
    if origin is dict:
        return {key: _converted(item, arguments[1]) for key, item in value.items()}
    return Record(value) if hint is Any else hint(value)
