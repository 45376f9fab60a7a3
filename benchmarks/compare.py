#!/usr/bin/env python3
"""Time graft and TensorFlow's own tools side by side, and print a Markdown table.

Usage: compare.py BUILD_DIR MODELS [freeze|large|checking|scaling|shapes|rules|inference|detector|inspect ...]

graft's time is its whole process, and the peer's leaves out starting Python and importing TensorFlow. Each is
the median of several runs. Exits 1 if a goal is missed.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from growth import checking, rules, scaling, shapes
from measuring import HERE, REFERENCE, Bench, Row, Word, cost_of, output_of

MODEL_NAMES = ("deepfm", "resnet50", "mobilenet_v2", "transformer")
TENSORFLOW_TIMER = (sys.executable, HERE / "tensorflow_inference.py")
PATIENCE = 300  # Seconds for one verified rewrite.
# The label, the flags, the goal for each model and for their mean, and the most memory for resnet50.
FREEZES = (
    ("Unverified", ("--verify", "off"), 10, 70, 300),
    ("Verified", ("--verify", "require"), None, 30, None),
    ("Verified `inference`", ("--verify", "require", "--rules", "inference"), None, 18, 300),
)


def faster(work: str, peer: float, graft: float, goal: float | None = None) -> Row:
    ratio = peer / graft
    wanted = f"{goal:g}×" if goal else ""
    return Row(work, f"{peer:.3g} s", f"{graft:.3g} s", f"{ratio:.1f}× faster", wanted, ratio >= (goal or 0))


def run_peer(bench: Bench, job: str, model: Path, *outputs: str) -> Any:
    script = REFERENCE / "tf_peer.py"
    command: list[Word] = [sys.executable, script, job, model, bench.scratch / "peer.pb", *outputs]
    runs = [json.loads(output_of(*command)) for _ in range(3)]
    return sorted(runs, key=lambda run: run["seconds"])[1]


def freeze(bench: Bench) -> Iterator[Row]:
    peers, all_costs = {}, {}
    # Each model's runs follow its peer's at once, since the machine's speed drifts.
    for name in MODEL_NAMES:
        model = bench.models / name / "model"
        peers[name] = run_peer(bench, "freeze", model)
        for label, flags, *_ in FREEZES:
            all_costs[label, name] = bench.cost(bench.rewriting(model, *flags))
    peer_mean = statistics.geometric_mean(each["seconds"] for each in peers.values())
    for label, _, least, mean_goal, most_mib in FREEZES:
        costs = {name: all_costs[label, name] for name in peers}
        for name, cost in costs.items():
            yield faster(f"{label}: {name}", peers[name]["seconds"], cost.seconds, least)
        mean = statistics.geometric_mean(cost.seconds for cost in costs.values())
        yield faster(f"{label}: geometric mean", peer_mean, mean, mean_goal)
        if most_mib:
            theirs, ours = peers["resnet50"]["peak_mib"], costs["resnet50"].peak_mib
            sizes = f"{theirs} MiB", f"{ours:.0f} MiB", f"{theirs / ours:.0f}× less"
            yield Row(f"{label}: peak memory of resnet50", *sizes, f"{most_mib} MiB", ours <= most_mib)


def large(bench: Bench) -> Iterator[Row]:
    graph = bench.large_graph("layers", 100_000)
    peer = run_peer(bench, "grappler", graph, "y")
    yield faster(
        "`layers`, 100,000 nodes",
        peer["seconds"],
        bench.cost(bench.rewriting(graph, "--verify", "off")).seconds,
        10,
    )
    summary = output_of(bench.build / "graft", "rewrite", graph, "--dry-run", "--verify", "off", "--json")
    left = json.loads(summary)["output"]["nodes"]
    yield Row("The nodes left of it", f"{peer['nodes']:,}", f"{left:,}", "", "No more", left <= peer["nodes"])


def one_inference(bench: Bench, name: str, *timer: Word) -> float:
    return float(output_of(*timer, bench.models / name / "model", bench.models / name / "feeds.npz"))


def inference(bench: Bench) -> Iterator[Row]:
    peer = one_inference(bench, "resnet50", *TENSORFLOW_TIMER)
    ours = one_inference(bench, "resnet50", bench.build / "time_inference")
    slower = f"{ours / peer:.1f}× the time"
    yield Row("One resnet50 inference", f"{peer:.3f} s", f"{ours:.3f} s", slower, "4×", ours <= 4 * peer)


def verified_rewrite(bench: Bench, model: Path, *flags: Word) -> tuple[float, str]:
    """The seconds and the verdict of one run."""
    command = [bench.build / "graft", "rewrite", model, "-o", bench.scratch / "out.pb", "--json", *flags]
    start = time.perf_counter()
    try:
        done = subprocess.run(list(map(str, command)), capture_output=True, timeout=PATIENCE, check=False)
    except subprocess.TimeoutExpired:
        return PATIENCE, "stopped"
    return time.perf_counter() - start, json.loads(done.stdout)["verification"]["status"]


def detector(bench: Bench) -> Iterator[Row]:
    folder = bench.models / "two_stage_detector"
    if not (folder / "expected.npz").exists():
        output_of(sys.executable, REFERENCE / "make_detector.py", folder)
    peer = one_inference(bench, folder.name, *TENSORFLOW_TIMER)
    for pack in ("default", "inference"):
        plain = bench.cost(bench.rewriting(folder / "model", "--rules", pack, "--verify", "off")).seconds
        seconds, verdict = verified_rewrite(bench, folder / "model", "--rules", pack)
        added = seconds - plain
        yield Row(
            f"Verifying a two-stage detector, `{pack}` (peer: one inference)",
            f"{peer:.3g} s",
            f"{added:.3g} s",
            f"{added / peer:.1f} inferences, {verdict}",
            "20, equivalent",
            added <= 20 * peer and verdict == "equivalent",
        )


def inspect(bench: Bench) -> Iterator[Row]:
    model = bench.models / "resnet50" / "model"
    cli = Path(sys.executable).with_name("saved_model_cli")
    peer = cost_of(cli, "show", "--dir", model, "--tag_set", "serve", "--signature_def", "serving_default")
    yield faster(
        "`inspect` resnet50 (peer with start-up)", peer.seconds, bench.cost(["inspect", model]).seconds, 30
    )


MEASURES = {
    measure.__name__: measure
    for measure in (freeze, large, checking, scaling, shapes, rules, inference, detector, inspect)
}


def main(build: str, models: str, *chosen: str) -> int:
    all_hold = True
    print("| Work | Peer | graft | Result | Goal |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(build), Path(models), Path(scratch))
        for name in chosen or MEASURES:
            for row in MEASURES[name](bench):
                goal = row.goal if row.holds else f"{row.goal}: **missed**"
                print(f"| {row.work} | {row.peer} | {row.graft} | {row.result} | {goal} |", flush=True)
                all_hold = all_hold and row.holds
    return 0 if all_hold else 1


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    sys.exit(main(*sys.argv[1:]))
