#!/usr/bin/env python3
"""Measure what the built-in packs do for a model, and print Markdown tables.

Usage: packs.py BUILD_DIR MODELS [latency|tflite|openvino|tf1|opencv|onnx ...]

Latency is CPU time on one thread in real TensorFlow, against the exported model. A target is judged by its
consumer. Exits 1 if a goal is missed.
"""

import json
import sys
import tempfile
from pathlib import Path

from measuring import REFERENCE, output_of
from targets import consumer_python, fate_in

# The least share of the models that must run rightly.
TARGET_GOALS = {"tflite": 1.0, "openvino": 1.0, "tf1": 0.9, "opencv": 0.6, "onnx": 1.0}
LEAST_RANKING_SPEEDUP = 2


def speedups(graft: Path, folder: Path, packs: list[str], batch: int, scratch: Path) -> list[float]:
    results = [scratch / f"{pack}.pb" for pack in packs]
    for pack, result in zip(packs, results, strict=True):
        output_of(graft, "rewrite", folder / "model", "-o", result, "--rules", pack, "--verify", "require")
    timer = (sys.executable, REFERENCE / "latency.py", "--cpu-time", "--json", "--loads", "1")
    original, *rows = map(json.loads, output_of(*timer, "--batch", batch, folder, *results).splitlines())
    for pack, row in zip(packs, rows, strict=True):
        times = f"{original['steady_ms']:.3g} ms | {row['steady_ms']:.3g} ms"
        print(f"| {folder.name} | {batch} | `{pack}` | {times} | {row['speedup']:.2f}× |", flush=True)
    return [row["speedup"] for row in rows]


def latency(graft: Path, models: Path, scratch: Path) -> bool:
    ranker = models / "wide_ranker"
    if not (ranker / "expected.npz").exists():
        output_of(sys.executable, REFERENCE / "make_wide_ranker.py", models)
    print("| Model | Batch | Pack | Exported | Rewritten | Speed |\n|---|---|---|---|---|---|")
    _, of_one = speedups(graft, ranker, ["inference", "ranking"], 1, scratch)
    plain, of_many = speedups(graft, ranker, ["inference", "ranking"], 128, scratch)
    speedups(graft, models / "deepfm", ["inference", "ranking"], 1, scratch)
    for name in ("transformer", "mobilenet_v2"):
        speedups(graft, models / name, ["inference"], 1, scratch)
    return of_one >= LEAST_RANKING_SPEEDUP and of_many >= plain


def target(name: str, graft: Path, models: Path, scratch: Path) -> bool:
    if consumer_python(name) is None:
        print(f"| `{name}` | Not installed | | |")
        return True
    output_of(sys.executable, REFERENCE / "make_target_models.py", models / "targets")
    folders = sorted((models / "targets").iterdir())
    fates = {folder.name: fate_in(name, graft, folder, scratch / "out.pb").kind for folder in folders}
    right, refused, wrong = (
        [model for model in fates if fates[model] == kind] for kind in ("right", "announced", "unannounced")
    )
    lists = " | ".join(", ".join(some) or "None" for some in (refused, wrong))
    print(f"| `{name}` | {len(right)} of {len(fates)} | {lists} |", flush=True)
    return len(right) >= TARGET_GOALS[name] * len(fates) and not wrong


def main(build: str, models: str, *chosen: str) -> int:
    names = chosen or ("latency", *TARGET_GOALS)
    with tempfile.TemporaryDirectory() as scratch:
        places = (Path(build) / "graft", Path(models), Path(scratch))
        holds = {"latency": latency(*places)} if "latency" in names else {}
        if targets := [name for name in names if name != "latency"]:
            print("\n| Target | Run rightly | Refused by graft | Failed unannounced |\n|---|---|---|---|")
            holds |= {name: target(name, *places) for name in targets}
    if missed := [name for name in holds if not holds[name]]:
        print("\nMissed:", ", ".join(missed))
    return 1 if missed else 0


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    sys.exit(main(*sys.argv[1:]))
