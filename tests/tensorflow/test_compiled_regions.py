"""Clusters and functions that XLA compiles, and functions that are differentiated."""

import numpy as np
import pytest
import tensorflow as tf
import tf_check
from saved_models import (
    graph_written_to,
    normal,
    ops_in,
    output_of,
    rewrite_graph,
    save_function,
    saved_model_answers,
    v1,
)
from tensorflow.python.framework import function

W, B = normal(3, 3), normal(3)
FEEDS = {"x": normal(2, 3)}
CLUSTERS = {
    "a dense layer": lambda a: tf.nn.relu(a @ W + B),
    "a result that is an input": lambda a: tf.identity(a) * 1.0,
    "a result that is a constant": lambda a: tf.exp(tf.constant(B)),
    "a scale": lambda a: tf.transpose(tf.transpose(tf.nn.bias_add(a @ W, B))) * B,
}


@pytest.mark.parametrize("name", CLUSTERS)
def test_a_cluster_still_compiles(graft, tmp_path, name):
    with graph_written_to(tmp_path / "model.pb"):
        x = v1.placeholder(tf.float32, [2, 3], "x")
        first, second = tf.xla.experimental.compile(lambda a: [CLUSTERS[name](a), CLUSTERS[name](a)], [x @ W])
        tf.add(first * B, second, "y")
    rewrite_graph(graft, tmp_path, "--rules", "fuse-cpu")
    np.testing.assert_allclose(
        output_of(tmp_path / "out.pb", FEEDS), output_of(tmp_path / "model.pb", FEEDS), atol=1e-4
    )


def test_a_tpu_cluster_keeps_its_nodes_and_its_edges(graft, tmp_path):
    with graph_written_to(tmp_path / "model.pb"):
        (result,) = v1.tpu.rewrite(CLUSTERS["a dense layer"], [v1.placeholder(tf.float32, [2, 3], "x")])
        tf.identity(result, "y")
    rewrite_graph(graft, tmp_path, "--rules", "fuse-cpu")
    nodes = {node.name: node for node in tf_check.read_graph(tmp_path / "out.pb").node}
    inside = {name for name, node in nodes.items() if "_tpu_replicate" in node.attr}
    assert {nodes[name].op for name in inside} >= {"MatMul", "BiasAdd", "Relu", "TPUReplicateMetadata"}
    for node in nodes.values():
        reads_inside = {name.split(":")[0] for name in node.input} & inside
        assert node.name in inside or node.op == "TPUReplicatedOutput" or not reads_inside
        if any(nodes[name].op == "TPUReplicatedInput" for name in node.input if name in nodes):
            assert "_tpu_input_identity" in node.attr


COMPILED = {
    "normal": lambda x: x + tf.random.stateless_normal([3], [1, 2]),
    "whole numbers": lambda x: (
        x + tf.cast(tf.random.stateless_uniform([3], [1, 2], 0, 99, tf.int32), tf.float32)
    ),
    "in a branch": lambda x: tf.cond(
        x[0, 0] > 0, lambda: x * tf.random.stateless_uniform([3], [1, 2]), lambda: x
    ),
    "no fused op": lambda x: tf.nn.relu(tf.nn.bias_add(x @ W, B)),
}
FOLD_ALL = """
rules: [{id: fold, match: 'n = _(const _xs...)', where: n.op != 'Const' and pure(n), replace: n = eval(n)}]
"""


@pytest.mark.parametrize("name", COMPILED)
def test_a_compiled_function_gives_the_same_numbers(graft, tmp_path, name):
    compiled = tf.function(COMPILED[name], jit_compile=True)
    save_function(str(tmp_path / "model"), lambda x: {"y": compiled(x)})
    (tmp_path / "fold.yaml").write_text(FOLD_ALL)
    packs = ["--rules", "inference", "--rules", "fuse-cpu", "--rules", tmp_path / "fold.yaml"]
    graft("rewrite", tmp_path / "model", "-o", tmp_path / "out", *packs)
    np.testing.assert_allclose(
        saved_model_answers(tmp_path / "out"), saved_model_answers(tmp_path / "model"), atol=1e-5
    )


def with_own_gradient():
    @function.Defun(tf.float32, tf.float32)
    def reversed_gradient(a, dy):
        return -dy

    return function.Defun(tf.float32, grad_func=reversed_gradient, func_name="Product")(lambda a: a * a)


def calling_one_with_its_own_gradient():
    inner = with_own_gradient()
    return function.Defun(tf.float32, func_name="Outer")(lambda a: inner(a) * a)


def with_a_barrier():
    return function.Defun(tf.float32, func_name="Stopped")(lambda a: tf.stop_gradient(a) * a)


@pytest.mark.parametrize("make", [with_own_gradient, calling_one_with_its_own_gradient, with_a_barrier])
@pytest.mark.parametrize("joined", [False, True])
def test_a_differentiated_function_keeps_its_gradient(graft, tmp_path, make, joined):
    with graph_written_to(tmp_path / "model.pb") as graph:
        x = v1.placeholder(tf.float32, [2, 3], "x")
        differentiated = make()
        differentiated.add_to_graph(graph)
        (slope,) = tf.raw_ops.SymbolicGradient(
            input=[x, tf.ones_like(x)], Tout=[tf.float32], f=differentiated
        )
        tf.identity(slope, "y")
    flags = ["--import", f"again={tmp_path / 'model.pb'}", "--input-map", "x=x"] if joined else []
    output = "again/y" if joined else "y"
    rewrite_graph(graft, tmp_path, *flags, output=output)
    assert "SymbolicGradient" in ops_in(tmp_path / "out.pb")
    np.testing.assert_allclose(
        output_of(tmp_path / "out.pb", FEEDS, output), output_of(tmp_path / "model.pb", FEEDS)
    )
