#!/usr/bin/env python3
"""Passes 2.5 GiB of embeddings through `graft rewrite --no-freeze`, with private memory capped at 1 GiB.

    python scripts/check_large_model.py GRAFT

Needs TensorFlow, 8 GiB of memory for it, and 12 GiB in the temporary directory.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import tensorflow as tf

ROWS, WIDTH = 10 * 2**20, 64
IDS = [0, 12_345, ROWS - 1]
CAP_KIB = 2**20


def make_model(folder: Path) -> Any:
    """Returns the right answer for IDS."""
    module = tf.Module()
    # One byte ahead of the table leaves it misaligned in the checkpoint, which is the hard case.
    module.flag = tf.Variable(True)
    module.table = tf.Variable(tf.random.stateless_uniform([ROWS, WIDTH], [1, 2]), name="table")
    serve = tf.function(lambda ids: {"rows": tf.gather(module.table, ids)}, autograph=False)
    tf.saved_model.save(
        module, str(folder), serve.get_concrete_function(tf.TensorSpec([None], tf.int32, "ids"))
    )
    return serve(tf.constant(IDS))["rows"]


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


def main(graft: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        expected = make_model(folder / "model")
        if run_capped(graft, "rewrite", folder / "model", "-o", folder / "frozen.pb") != 2:
            sys.exit("freezing was not refused")
        if run_capped(graft, "rewrite", folder / "model", "--no-freeze", "-o", folder / "out") != 0:
            sys.exit("--no-freeze failed")
        loaded = tf.saved_model.load(str(folder / "out"))
        tf.debugging.assert_equal(
            loaded.signatures["serving_default"](ids=tf.constant(IDS))["rows"], expected
        )
        print("TensorFlow gets the same rows from the result")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
