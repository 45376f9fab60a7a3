"""The tool that measures the verifier: its mutants are truly wrong, and its score follows graft's answers."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf
from conftest import ROOT

PROGRAM = os.environ.get("GRAFT", ROOT / "build" / "graft")


def measure(*arguments):
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "benchmarks"), "TF_ENABLE_ONEDNN_OPTS": "0"}
    command = [sys.executable, "-m", "mutation", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=environment, check=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mutants")
    done = measure("make", folder, "--graft", PROGRAM, "--only", "calendar_casts|drop-double-negation")
    assert done.returncode == 0, done.stderr
    return folder


def answers(path, mutant, feeds):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(tf.compat.v1.GraphDef.FromString(path.read_bytes()), name="")
        outputs = [f"{name}:0" for name in mutant["flags"][1].split(",")]
        return session.run(outputs, {f"{name}:0": value for name, value in feeds.items()})


def answering(tmp_path, verdict):
    """A program that gives one verdict whatever it is asked."""
    program = tmp_path / verdict
    program.write_text(f"#!/bin/sh\necho '{json.dumps({'status': verdict})}'\n")
    program.chmod(0o755)
    return program


def test_the_graph_of_every_built_in_rules_test_can_be_built(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    from mutation.given_graphs import build_graph
    from mutation.rules import built_in_rules

    for rule in built_in_rules():
        for test in rule.fields["tests"]:
            assert build_graph(test["given"], test.get("functions", {})).node, rule.name


def test_each_mutant_differs_on_its_witness(folder):
    mutants = json.loads((folder / "manifest.json").read_text())["mutants"]
    assert {"model/delete-guard", "model/alter-entry", "rule/add-op"} <= {m["kind"] for m in mutants}
    for mutant in mutants:
        feeds = np.load(folder / mutant["witness_file"])
        expected = answers(folder / mutant["original"], mutant, feeds)
        with pytest.raises(tf.errors.OpError if mutant["fails"] else AssertionError):
            np.testing.assert_equal(answers(folder / mutant["mutated"], mutant, feeds), expected)


def test_graft_is_credited_with_the_wrong_rules_that_it_catches(folder):
    done = measure("judge", folder, "--graft", PROGRAM, "--only", "drop-double-negation/(add-op|test|graph)")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Mutants: 1 different\n" in done.stdout
    assert "Controls: 0 false alarms in 4" in done.stdout


def test_a_verifier_that_always_agrees_leaves_survivors(folder, tmp_path):
    program = answering(tmp_path, "equivalent")
    done = measure("judge", folder, "--graft", program, "--only", "calendar_casts/delete-guard-0")
    assert done.returncode == 1
    assert "survivor: equivalent | models/calendar_casts/delete-guard-0 | model/delete-guard" in done.stdout
    assert f"{program} verify {folder}/models/calendar_casts/original.pb" in done.stdout


def test_a_verifier_that_never_agrees_raises_false_alarms(folder, tmp_path):
    done = measure("judge", folder, "--graft", answering(tmp_path, "different"), "--only", "calendar_casts")
    assert done.returncode == 1
    assert done.stdout.endswith("Missed: there are false alarms\n")
