#!/usr/bin/env python3
"""Check that a model too large to freeze goes through --no-freeze in little memory.

Usage: check_large_model.py GRAFT [DIRECTORY]

Builds a SavedModel with 2.5 GiB of embeddings, in a temporary directory under DIRECTORY. It needs
TensorFlow, Linux, 5 GiB of disk and 6 GiB of memory. Private memory is the peak of RssAnon, sampled
every millisecond: it leaves out the mapped checkpoint, whose pages the kernel may drop at any time.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import numpy as np
import tensorflow as tf

MIB = 1 << 20
TABLES, ROWS, WIDTH = 2, 5 << 20, 64
IDS = np.array([0, 1, 123_456, ROWS - 1])
LIMIT = 1024 * MIB


def build(folder: Path) -> None:
    module = tf.Module()
    module.tables = [tf.Variable(tf.random.stateless_uniform([ROWS, WIDTH], [i, 0])) for i in range(TABLES)]

    @tf.function(input_signature=[tf.TensorSpec([None], tf.int64, name="ids")])
    def serve(ids: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"vectors": tf.concat([tf.gather(table, ids) for table in module.tables], 1)}

    tf.saved_model.save(module, str(folder), signatures=serve)


def answer(folder: Path) -> np.ndarray:
    loaded = tf.saved_model.load(str(folder))
    return np.asarray(loaded.signatures["serving_default"](ids=tf.constant(IDS))["vectors"])


def peak_private_bytes(command: list[str | Path]) -> int:
    """Runs the command, which must succeed."""
    peak = 0
    with subprocess.Popen(command) as process:
        while process.poll() is None:
            if found := re.search(r"RssAnon:\s*(\d+) kB", Path(f"/proc/{process.pid}/status").read_text()):
                peak = max(peak, int(found[1]) * 1024)
            time.sleep(0.001)
    if process.returncode != 0:
        sys.exit(f"graft exited with {process.returncode}")
    return peak


def check(graft: str, work: Path) -> None:
    model, out = work / "model", work / "out"
    build(model)
    start = time.monotonic()
    frozen = subprocess.run([graft, "rewrite", model, "-o", work / "out.pb"], capture_output=True, check=False)
    if frozen.returncode != 2 or b"--no-freeze" not in frozen.stderr:
        sys.exit("freezing was not refused with a pointer to --no-freeze")
    print(f"freezing is refused in {time.monotonic() - start:.2f} s")

    start = time.monotonic()
    peak = peak_private_bytes([graft, "rewrite", model, "--no-freeze", "-o", out])
    print(f"--no-freeze takes {time.monotonic() - start:.1f} s and {peak / MIB:.0f} MiB of private memory")
    if peak >= LIMIT:
        sys.exit(f"that is over {LIMIT // MIB} MiB")
    if not np.array_equal(answer(out), answer(model)):
        sys.exit("TensorFlow gets other vectors from the result")
    print("TensorFlow gets the same vectors from the result")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory(dir=sys.argv[2] if len(sys.argv) == 3 else None) as scratch:
        check(sys.argv[1], Path(scratch))
