"""Reads a directory that `--save-feeds` wrote. schemas/feeds.schema.json describes its index."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = dict[str, Array]
Record = Mapping[str, Any]

FORMAT_VERSION = 1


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
