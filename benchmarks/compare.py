#!/usr/bin/env python3
"""Time graft and TensorFlow's own tools side by side, and print a Markdown table.

Usage: compare.py BUILD_DIR MODELS [freeze|large|scaling|rules|inference|detector|inspect ...]

graft's time is its whole process, the median of five runs. The peer's is one run, without starting Python and
importing TensorFlow. Exits 1 if a goal is missed.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
REFERENCE = HERE.parent / "scripts" / "reference"
MODEL_NAMES = ("deepfm", "resnet50", "mobilenet_v2", "transformer")
TENSORFLOW_TIMER = (sys.executable, HERE / "tensorflow_inference.py")
PATIENCE = 300  # Seconds for one verified rewrite.
Word = str | Path | int


@dataclass
class Cost:
    seconds: float
    peak_mib: float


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
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def output_of(*command: Word) -> str:
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout


def faster(work: str, peer: float, graft: float, goal: float | None = None) -> Row:
    ratio = peer / graft
    wanted = f"{goal:g}×" if goal else ""
    return Row(work, f"{peer:.3g} s", f"{graft:.3g} s", f"{ratio:.1f}× faster", wanted, ratio >= (goal or 0))


def idle_rules(count: int) -> str:
    """Rules rooted at the ops that `layers` has most of, which fail on an inner op or on a number."""
    roots = ("Mul", "Sub", "AddV2", "Maximum")
    others = (
        "Tanh",
        "Sin",
        "Cos",
        "Exp",
        "Log",
        "Abs",
        "Neg",
        "Relu",
        "Erf",
        "Sqrt",
        "Sigmoid",
        "Elu",
        "Softplus",
    )
    lines = ["pack: idle", "version: 1.0.0", "imports: [default]", "rules:"]
    for i in range(count):
        inner = others[i // len(roots) % len(others)]
        lines += [
            f"  - id: idle-{i}",
            f"    match: y = {roots[i % len(roots)]}({inner}(x), {i + 2.5})",
            f"    where: x.rank == {i % 5}",
            "    replace: y = x",
        ]
    return "\n".join(lines) + "\n"


@dataclass
class Bench:
    build: Path
    models: Path
    scratch: Path

    def graft(self, *arguments: Word, runs: int = 5) -> Cost:
        costs = [cost_of(self.build / "graft", *arguments) for _ in range(runs)]
        return Cost(statistics.median(cost.seconds for cost in costs), max(cost.peak_mib for cost in costs))

    def rewrite(self, model: Path, *flags: Word, runs: int = 5) -> Cost:
        return self.graft("rewrite", model, "-o", self.scratch / "out.pb", *flags, runs=runs)

    def peer(self, job: str, model: Path, *outputs: str) -> Any:
        script = REFERENCE / "tf_peer.py"
        return json.loads(output_of(sys.executable, script, job, model, self.scratch / "peer.pb", *outputs))

    def large_graph(self, kind: str, nodes: int) -> Path:
        path = self.scratch / f"{kind}-{nodes}.pb"
        if not path.exists():
            output_of(sys.executable, REFERENCE / "make_large_graph.py", kind, nodes, path)
        return path

    def freeze(self) -> Iterator[Row]:
        peers = {name: self.peer("freeze", self.models / name / "model") for name in MODEL_NAMES}
        for label, mode, least, mean_goal in (("Freeze", "off", 10, 20), ("Verified", "require", None, 4)):
            costs = {name: self.rewrite(self.models / name / "model", "--verify", mode) for name in peers}
            for name, cost in costs.items():
                yield faster(f"{label}: {name}", peers[name]["seconds"], cost.seconds, least)
            peer_mean = statistics.geometric_mean(peer["seconds"] for peer in peers.values())
            mean = statistics.geometric_mean(cost.seconds for cost in costs.values())
            yield faster(f"{label}: geometric mean", peer_mean, mean, mean_goal)
            if mode == "off":
                theirs, ours = peers["resnet50"]["peak_mib"], costs["resnet50"].peak_mib
                less = f"{theirs / ours:.0f}× less"
                yield Row(
                    "Peak memory: resnet50", f"{theirs} MiB", f"{ours:.0f} MiB", less, "300 MiB", ours <= 300
                )

    def large(self) -> Iterator[Row]:
        graph = self.large_graph("layers", 100_000)
        peer = self.peer("grappler", graph, "y")
        yield faster(
            "`layers`, 100,000 nodes", peer["seconds"], self.rewrite(graph, "--verify", "off").seconds, 10
        )
        summary = output_of(self.build / "graft", "rewrite", graph, "--dry-run", "--verify", "off", "--json")
        left = json.loads(summary)["output"]["nodes"]
        yield Row(
            "The nodes left of it", f"{peer['nodes']:,}", f"{left:,}", "", "No more", left <= peer["nodes"]
        )

    def scaling(self) -> Iterator[Row]:
        for kind in ("layers", "chain", "fan"):
            small = self.rewrite(self.large_graph(kind, 100_000), "--verify", "off")
            large = self.rewrite(self.large_graph(kind, 1_000_000), "--verify", "off", runs=3)
            ratio = large.seconds / small.seconds
            yield Row(
                f"`{kind}`, 100,000 to 1,000,000 nodes",
                "",
                f"{small.seconds:.2f} to {large.seconds:.2f} s",
                f"{ratio:.1f}× the time, {large.peak_mib:.0f} MiB",
                "15×, 2 GiB",
                ratio <= 15 and large.peak_mib <= 2048,
            )

    def rules(self) -> Iterator[Row]:
        graph, pack = self.large_graph("layers", 100_000), self.scratch / "idle.yaml"
        pack.write_text(idle_rules(500))
        plain = self.rewrite(graph, "--verify", "off").seconds
        burdened = self.rewrite(graph, "--verify", "off", "--rules", pack).seconds
        ratio = burdened / plain
        times = f"{plain:.2f} to {burdened:.2f} s"
        yield Row(
            "500 more rules that do not match", "", times, f"{ratio:.2f}× the time", "1.5×", ratio <= 1.5
        )

    def one_inference(self, name: str, *timer: Word) -> float:
        return float(output_of(*timer, self.models / name / "model", self.models / name / "feeds.npz"))

    def inference(self) -> Iterator[Row]:
        peer = self.one_inference("resnet50", *TENSORFLOW_TIMER)
        ours = self.one_inference("resnet50", self.build / "time_inference")
        slower = f"{ours / peer:.1f}× the time"
        yield Row("One resnet50 inference", f"{peer:.3f} s", f"{ours:.3f} s", slower, "4×", ours <= 4 * peer)

    def verified_rewrite(self, model: Path, *flags: Word) -> tuple[float, str]:
        """The seconds and the verdict of one run."""
        command = [self.build / "graft", "rewrite", model, "-o", self.scratch / "out.pb", "--json", *flags]
        start = time.perf_counter()
        try:
            done = subprocess.run(list(map(str, command)), capture_output=True, timeout=PATIENCE, check=False)
        except subprocess.TimeoutExpired:
            return PATIENCE, "stopped"
        return time.perf_counter() - start, json.loads(done.stdout)["verification"]["status"]

    def detector(self) -> Iterator[Row]:
        folder = self.models / "two_stage_detector"
        if not (folder / "expected.npz").exists():
            output_of(sys.executable, REFERENCE / "make_detector.py", folder)
        peer = self.one_inference(folder.name, *TENSORFLOW_TIMER)
        for pack in ("default", "inference"):
            plain = self.rewrite(folder / "model", "--rules", pack, "--verify", "off").seconds
            seconds, verdict = self.verified_rewrite(folder / "model", "--rules", pack)
            added = seconds - plain
            yield Row(
                f"Verifying a two-stage detector, `{pack}` (peer: one inference)",
                f"{peer:.3g} s",
                f"{added:.3g} s",
                f"{added / peer:.1f} inferences, {verdict}",
                "20, equivalent",
                added <= 20 * peer and verdict == "equivalent",
            )

    def inspect(self) -> Iterator[Row]:
        model = self.models / "resnet50" / "model"
        cli = Path(sys.executable).with_name("saved_model_cli")
        peer = cost_of(
            cli, "show", "--dir", model, "--tag_set", "serve", "--signature_def", "serving_default"
        )
        yield faster(
            "`inspect` resnet50 (peer with start-up)", peer.seconds, self.graft("inspect", model).seconds, 30
        )


def main(build: str, models: str, *chosen: str) -> int:
    all_hold = True
    print("| Work | Peer | graft | Result | Goal |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(build), Path(models), Path(scratch))
        for name in chosen or ("freeze", "large", "scaling", "rules", "inference", "detector", "inspect"):
            measure: Callable[[], Iterator[Row]] = getattr(bench, name)
            for row in measure():
                goal = row.goal if row.holds else f"{row.goal}: **missed**"
                print(f"| {row.work} | {row.peer} | {row.graft} | {row.result} | {goal} |", flush=True)
                all_hold = all_hold and row.holds
    return 0 if all_hold else 1


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    sys.exit(main(*sys.argv[1:]))
