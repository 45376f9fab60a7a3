#!/usr/bin/env python3
"""Print the median seconds of one warmed-up inference in TensorFlow.

Usage: tensorflow_inference.py SAVED_MODEL FEEDS.npz
"""

import os
import statistics
import sys
import timeit

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import numpy as np
import tensorflow as tf


def main(model: str, feeds_path: str) -> None:
    loaded = tf.saved_model.load(model)
    serve = loaded.signatures["serving_default"]
    feeds = {key: tf.constant(value) for key, value in np.load(feeds_path).items()}
    print(statistics.median(timeit.repeat(lambda: serve(**feeds), number=1, repeat=21)))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
