"""Has graft apply rules without checking them."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tensorflow.core.framework.graph_pb2 import GraphDef

from .program import has_firings, run_json

TIMEOUT = 20


def rewritten(graft: Path, graph: Any, rules: str | Path, flags: Sequence[str]) -> Any | None:
    """The result, or None if no rule fired or graft refused."""
    with tempfile.TemporaryDirectory() as scratch:
        before, after = Path(scratch, "before.pb"), Path(scratch, "after.pb")
        before.write_bytes(graph.SerializeToString())
        summary = run_json(
            graft, ["rewrite", before, "-o", after, "--rules", rules, "--verify=off", *flags], TIMEOUT
        )
        if summary["exit_code"] != 0 or not has_firings(summary):
            return None
        return GraphDef.FromString(after.read_bytes())
