"""The way from a rewrite's result to its graph."""

from __future__ import annotations

import os
from pathlib import Path

from graft._program import scratch_directory
from graft.errors import BadInput


class ResultGraph:
    """Held in memory, or else read from `out` for as long as that is what the rewrite wrote."""

    def __init__(self, in_memory: bytes | None, out: Path | None) -> None:
        self._in_memory = in_memory
        self._out = out
        self._stamp = _stamp(out)

    def read(self) -> bytes:
        from graft.commands import convert  # That module imports this one, through results.py.

        if self._in_memory is not None:
            return self._in_memory
        if self._out is None:
            raise BadInput("there is no result: it was a dry run, or the result was not accepted")
        if _stamp(self._out) != self._stamp:
            raise BadInput(f"{self._out} has changed since this rewrite wrote it")
        with scratch_directory() as scratch:
            convert(self._out, scratch.path / "graph.pb", quiet=True)
            return scratch.read("graph.pb")


def _stamp(model: Path | None) -> tuple[int, int, int] | None:
    """Differs once the model has been replaced or removed."""
    if model is None or not model.exists():
        return None
    status = os.stat(next(model.glob("saved_model.pb*"), model) if model.is_dir() else model)
    return status.st_ino, status.st_size, status.st_mtime_ns
