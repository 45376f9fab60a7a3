"""Reads a directory that `--save-feeds` wrote. schemas/feeds.schema.json describes its index."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = dict[str, Array]
Record = Mapping[str, Any]

FORMAT_VERSION = 1
LENGTHS = ":lengths"


class CannotCompare(Exception):
    """The second opinion cannot be had. The message is a sentence that says why."""


def read_index(directory: Path) -> Record:
    try:
        index: Record = json.loads((directory / "index.json").read_text(encoding="utf-8"))
        version = index["format_version"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise CannotCompare(f"{directory} holds no saved feeds: {error}.") from error
    if version != FORMAT_VERSION:
        raise CannotCompare(f"The saved feeds have format_version {version}, and not {FORMAT_VERSION}.")
    return index


def read_arrays(path: Path) -> Arrays:
    """Texts become arrays of objects, since only those keep a zero byte at the end."""
    with np.load(path) as archive:
        arrays: Arrays = dict(archive)
    for name in [name for name, array in arrays.items() if array.dtype.kind == "S"]:
        texts = arrays[name] = arrays[name].astype(object)
        if name + LENGTHS in arrays:
            for place, length in np.ndenumerate(arrays.pop(name + LENGTHS)):
                texts[place] = bytes(texts[place]).ljust(length, b"\0")
    return arrays
