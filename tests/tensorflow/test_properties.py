"""TensorFlow must give the results that tests/properties got from its rewritten random models."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
import tf_check
from conftest import ROOT
from test_runtime import plain_session

SEEDS = int(os.environ.get("GRAFT_SEEDS", "100"))


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    build = Path(os.environ.get("GRAFT", ROOT / "build" / "graft")).resolve().parent
    settings = {"GRAFT_SAMPLES": str(folder), "GRAFT_SEEDS": str(SEEDS)}
    subprocess.run(
        [build / "tests" / "test_properties", "-tc=*built-in*"], env=os.environ | settings, check=True
    )
    return folder


def tensor(name):
    return name if ":" in name else f"{name}:0"


@pytest.mark.parametrize("seed", range(1, SEEDS + 1))
def test_rewritten_random_model(samples, seed):
    folder = samples / str(seed)
    names = {key: [name.decode() for name in listed] for key, listed in np.load(folder / "names.npz").items()}
    with tf.Graph().as_default() as graph, plain_session() as session:
        tf.import_graph_def(tf_check.read_graph(folder / "graph.pb"), name="")
        # A dead tensor cannot be fetched, but a Merge tells whether it came before a value that waits for it.
        probes = {}
        for name in names["outputs"]:
            output = graph.get_tensor_by_name(tensor(name))
            with tf.control_dependencies([output]):
                trigger = tf.raw_ops.ControlTrigger()
            with tf.control_dependencies([trigger]):
                probes[name] = tf.raw_ops.Merge(inputs=[output, tf.constant(np.nan)]).output
        for name in names["init"]:
            session.run(graph.get_operation_by_name(name))
        for trial in range(4):
            feeds = {tensor(name): value for name, value in np.load(folder / f"feeds{trial}.npz").items()}
            if not (folder / f"expected{trial}.npz").exists():
                with pytest.raises(tf.errors.InvalidArgumentError, match="assertion failed"):
                    session.run(probes, feeds)
                continue
            expected = np.load(folder / f"expected{trial}.npz")
            for name, actual in session.run(probes, feeds).items():
                if name in expected:
                    np.testing.assert_allclose(actual, expected[name], rtol=2e-3, atol=2e-3, err_msg=name)
                else:
                    assert np.shape(actual) == (), f"{name} should be dead"
