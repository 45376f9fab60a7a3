#!/usr/bin/env python3
"""Passes 2.5 GiB of embeddings through `graft rewrite`, with private memory capped at 1 GiB.

Once with --no-freeze, and once with --keep-variables, where the dense layers must be folded and verified.

    python scripts/check_large_model.py GRAFT

Needs TensorFlow, 8 GiB of memory for it, and 12 GiB in the temporary directory.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2

ROWS, WIDTH = 10 * 2**20, 64
IDS = [0, 12_345, ROWS - 1]
CAP_KIB = 2**20


def make_model(folder: Path) -> Any:
    """Returns the right answers for IDS."""
    module = tf.Module()
    # One byte ahead of the table leaves it misaligned in the checkpoint, which is the hard case.
    module.flag = tf.Variable(True)
    module.table = tf.Variable(tf.random.stateless_uniform([ROWS, WIDTH], [1, 2]), name="table")
    module.kernels = [tf.Variable(tf.random.stateless_normal([WIDTH, WIDTH], [3, i]) / 8) for i in range(2)]
    module.scales = [tf.Variable(tf.random.stateless_uniform([WIDTH], [4, i]) + 0.5) for i in range(2)]

    @tf.function(autograph=False)
    def serve(ids: tf.Tensor) -> dict[str, tf.Tensor]:
        rows = hidden = tf.gather(module.table, ids)
        for kernel, scale in zip(module.kernels, module.scales, strict=True):
            hidden = tf.tanh(hidden @ kernel * scale)
        return {"rows": rows, "scores": hidden}

    tf.saved_model.save(
        module, str(folder), serve.get_concrete_function(tf.TensorSpec([None], tf.int32, "ids"))
    )
    return serve(tf.constant(IDS))


def run_capped(*command: str | Path) -> int:
    """Prints the time and the largest private memory seen, and returns the exit code."""
    start, peak = time.monotonic(), 0
    process = subprocess.Popen(["sh", "-c", f'ulimit -d {CAP_KIB}; exec "$@"', "sh", *command])
    while process.poll() is None:
        if found := re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
            peak = max(peak, int(found[1]))
        time.sleep(0.01)
    print(
        f"exit {process.returncode} after {time.monotonic() - start:.1f} s, {peak // 1024} MiB private",
        flush=True,
    )
    return process.returncode


def check_serves(result: Path, expected: Any, variables: int) -> None:
    loaded = tf.saved_model.load(str(result))
    if len(loaded.variables) != variables:
        sys.exit(f"the result has {len(loaded.variables)} variables, not {variables}")
    answers = loaded.signatures["serving_default"](ids=tf.constant(IDS))
    tf.debugging.assert_equal(answers["rows"], expected["rows"])
    tf.debugging.assert_near(answers["scores"], expected["scores"], atol=1e-5)
    print("TensorFlow gets the same answers from the result", flush=True)


def ops_of(result: Path) -> set[str]:
    saved = saved_model_pb2.SavedModel.FromString((result / "saved_model.pb").read_bytes())
    return {node.op for node in saved.meta_graphs[0].graph_def.node}


def main(graft: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        expected = make_model(folder / "model")
        if run_capped(graft, "rewrite", folder / "model", "-o", folder / "frozen.pb") != 2:
            sys.exit("freezing was not refused")
        if run_capped(graft, "rewrite", folder / "model", "--no-freeze", "-o", folder / "out") != 0:
            sys.exit("--no-freeze failed")
        check_serves(folder / "out", expected, variables=5)
        shutil.rmtree(folder / "out")
        flags = ["--keep-variables", "^table$", "--rules", "inference", "--verify", "require"]
        if run_capped(graft, "rewrite", folder / "model", *flags, "-o", folder / "out") != 0:
            sys.exit("--keep-variables failed")
        if "Mul" in ops_of(folder / "out"):
            sys.exit("the scales were not folded into the kernels")
        check_serves(folder / "out", expected, variables=1)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
