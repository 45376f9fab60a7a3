"""What the keywords take, for annotations."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any, Protocol, TypeAlias

from graft.results import Rewrite

StrPath: TypeAlias = str | os.PathLike[str]
#: The values of a repeatable flag. One needs no list.
Texts: TypeAlias = StrPath | Iterable[StrPath]
#: The values of a NAME=VALUE flag: a dict, or texts as on the command line.
Pairs: TypeAlias = Mapping[str, Any] | Texts
#: Arrays by name, or the path of a .npz file.
Arrays: TypeAlias = Mapping[str, Any] | StrPath
#: The path of an audit, or a result of `rewrite`.
Audit: TypeAlias = StrPath | Rewrite


class Message(Protocol):
    """A GraphDef or a MetaGraphDef."""

    def SerializeToString(self) -> bytes: ...


class Computation(Protocol):
    """A concrete function or a Keras model."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...


Model: TypeAlias = StrPath | bytes | Message | Computation
