"""Runs programs, and tells what they cost."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
REFERENCE = HERE.parent / "scripts" / "reference"
ROUNDS = 9
Word = str | Path | int


@dataclass
class Cost:
    seconds: float
    peak_mib: float
    cpu_seconds: float


@dataclass
class Row:
    work: str
    peer: str
    graft: str
    result: str
    goal: str = ""
    holds: bool = True


def cost_of(*command: Word) -> Cost:
    start = time.perf_counter()
    child = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)


def output_of(*command: Word) -> str:
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout


@dataclass
class Bench:
    build: Path
    models: Path
    scratch: Path

    def in_turns(self, *commands: Sequence[Word], rounds: int = ROUNDS) -> list[Cost]:
        """Of each of graft's commands. They take turns, so that a slow spell of the machine falls on all."""
        runs = [[cost_of(self.build / "graft", *command) for command in commands] for _ in range(rounds)]
        return [
            Cost(
                statistics.median(cost.seconds for cost in costs),
                max(cost.peak_mib for cost in costs),
                statistics.median(cost.cpu_seconds for cost in costs),
            )
            for costs in zip(*runs, strict=True)
        ]

    def cost(self, command: Sequence[Word]) -> Cost:
        return self.in_turns(command)[0]

    def rewriting(self, model: Path, *flags: Word) -> list[Word]:
        # Replacing another model's result would cost the time to delete it.
        return ["rewrite", model, "-o", self.scratch / f"{model.parent.name}-{model.stem}.out.pb", *flags]

    def large_graph(self, kind: str, nodes: int) -> Path:
        path = self.scratch / f"{kind}-{nodes}.pb"
        if not path.exists():
            output_of(sys.executable, REFERENCE / "make_large_graph.py", kind, nodes, path)
        return path
