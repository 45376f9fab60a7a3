"""Runs graft."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any


def run_json(graft: Path, arguments: Sequence[str | Path], timeout: float) -> dict[str, Any]:
    """What graft prints, with its exit code under `exit_code`: None if it took too long."""
    try:
        done = subprocess.run(
            [graft, *arguments, "--json"], capture_output=True, timeout=timeout, check=False
        )
    except subprocess.TimeoutExpired:
        return {"exit_code": None}
    try:
        return {**json.loads(done.stdout.decode(errors="replace")), "exit_code": done.returncode}
    except json.JSONDecodeError:
        return {"exit_code": done.returncode}


def has_firings(summary: dict[str, Any]) -> bool:
    """graft's own steps, such as pruning, are listed as rules without a source."""
    return any(rule["firings"] and rule["source"] for rule in summary["rules"])
