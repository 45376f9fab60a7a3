"""Without --outputs, a graph gives its predictions, and nothing that training or control flow left behind."""

import json

import numpy as np
import pytest
import tensorflow as tf
import tf_check
from saved_models import graph_written_to, normal, v1
from tf_keras.src.layers.rnn import legacy_cells
from training_graphs import GRAPHS, save_checkpoint


def likely(graft, model, side):
    return sorted(
        end["name"] for end in json.loads(graft("inspect", model, "--json").stdout)[f"likely_{side}"]
    )


@pytest.mark.parametrize(
    ("name", "control_flow_v2"), [*((name, False) for name in GRAPHS), ("recurrent", True)]
)
def test_a_graph_for_training_gives_its_predictions(graft, tmp_path, name, control_flow_v2):
    x = normal(2, 3)
    expected = save_checkpoint(name, tmp_path, x, control_flow_v2)
    assert likely(graft, tmp_path / "model.meta", "outputs") == sorted(expected)
    assert "labels" not in likely(graft, tmp_path / "model.meta", "inputs")
    flags = ["-o", tmp_path / "out.pb", "--inputs", "x", "--verify", "off"]
    graft("rewrite", tmp_path / "model.meta", *flags)
    graph = tf_check.read_graph(tmp_path / "out.pb")
    assert [node.name for node in graph.node if node.op == "Placeholder"] == ["x"]
    for output, got in tf_check.run_graph(graph, {"x": x}, list(expected), []).items():
        np.testing.assert_allclose(got, expected[output], atol=1e-4)


@pytest.mark.parametrize("control_flow_v2", [False, True])
def test_a_loop_leaves_no_outputs_behind(graft, tmp_path, control_flow_v2):
    if not control_flow_v2:
        v1.disable_control_flow_v2()
    try:
        with graph_written_to(tmp_path / "model.pb"):
            steps = v1.placeholder(tf.float32, [None, None, 3], "x")
            outputs, _ = v1.nn.dynamic_rnn(legacy_cells.BasicRNNCell(4), steps, dtype=tf.float32)
            tf.nn.softmax(tf.cond(tf.size(steps) > 3, lambda: -outputs, lambda: outputs), name="y")
    finally:
        v1.enable_control_flow_v2()
    assert likely(graft, tmp_path / "model.pb", "outputs") == ["y"]
