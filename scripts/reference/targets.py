"""Rewrites a model for a target, and asks the real consumer what it makes of the result."""

import json
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

HERE = Path(__file__).resolve().parent
CANNOT_BE_INSTALLED = 3
NEED_FIXED_SHAPES = ("tflite", "opencv")


@dataclass
class Fate:
    kind: Literal["right", "announced", "unannounced"]
    detail: str = ""


@cache
def consumer_python(target: str) -> str | None:
    """Nothing if the consumer cannot be installed here."""
    done = subprocess.run([HERE.parent / "consumer_environment", target], stdout=subprocess.PIPE, text=True)
    if done.returncode == CANNOT_BE_INSTALLED:
        return None
    done.check_returncode()
    return done.stdout.strip()


def fixed_shapes(folder: Path) -> list[str]:
    feeds = np.load(folder / "feeds.npz")
    return [word for key in feeds for word in ("--inputs", f"{key}={list(feeds[key].shape)}")]


def fate_in(target: str, graft: Path, folder: Path, result: Path, source: str = "model") -> Fate:
    """`folder` holds `source`, feeds.npz and expected.npz. Only a failed check counts as an announcement."""
    flags = fixed_shapes(folder) if target in NEED_FIXED_SHAPES else []
    command = [str(graft), "rewrite", str(folder / source), "-o", str(result), "--rules", target, "--json"]
    done = subprocess.run([*command, *flags], capture_output=True, text=True)
    if done.returncode != 0:
        checks = json.loads(done.stdout).get("checks", [])
        failed = [each["check"] for each in checks if each["severity"] == "error" and not each["passed"]]
        return Fate("announced", ", ".join(failed)) if failed else Fate("unannounced", done.stdout[-2000:])
    judge = [str(consumer_python(target)), str(HERE / "consumer_check.py"), target, str(folder), str(result)]
    done = subprocess.run(judge, capture_output=True, text=True)
    return Fate("right") if done.returncode == 0 else Fate("unannounced", done.stderr[-2000:])
