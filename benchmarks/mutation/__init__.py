"""Measures graft's verifier on wrong rules and models that are made mechanically.

`make` mutates the recipes of models/ (graph_mutations, model_mutants) and the built-in rules (rule_mutations,
rule_mutants). It keeps a mutant only if TensorFlow has a witness: an input that the original accepts, and on
which the mutant gives clearly other results or fails (inputs, oracle, criterion). graft's interpreter and
verifier have no say in that. `judge` reads the manifest, asks graft, and prints the scores (judge, report).
"""

import os

# TensorFlow's own kernels are the judge; oneDNN's differ from one processor to the next.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
