"""Random TensorFlow programs with state, rewritten by graft and judged by TensorFlow.

graft's interpreter shares the engine's idea of the order of effects, so it cannot see where that idea is
wrong. Here TensorFlow alone says what a model computes.

    program.py    A program as plain data, and its text
    drawing.py    The program and the rewrites that a seed stands for
    building.py   A program as a SavedModel
    running.py    A SavedModel's answers to a series of calls
    worker.py     The process in which those two use TensorFlow
    judging.py    The answers of graft's results against the original's
    shrinking.py  A smaller program that fails in the same way
    __main__.py   The command line, which scripts/random_programs starts

Every program must have one right answer to each call: its effects are ordered, and its values are small
integers, which float32 holds exactly.
"""

import os

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
