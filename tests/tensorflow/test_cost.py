"""The bytes and flops of real rewrites, against the written files and TensorFlow's profiler."""

import json

import pytest
import tensorflow as tf


def summary(graft, model, out, *flags):
    return json.loads(graft("rewrite", model, "-o", out, "--verify=off", "--json", *flags).stdout)


def profiled_flops(path):
    definition = tf.compat.v1.GraphDef.FromString(path.read_bytes())
    for node in definition.node:
        if node.op == "Placeholder":
            node.attr["shape"].shape.dim[0].size = 1
        node.attr.pop("_output_shapes", None)
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(definition)
    options = tf.compat.v1.profiler.ProfileOptionBuilder.float_operation() | {"output": "none"}
    return tf.compat.v1.profiler.profile(graph, options=options).total_float_ops


@pytest.mark.parametrize("name", ["resnet50", "mobilenet_v2", "deepfm"])
def test_flops_are_the_profilers_and_bytes_the_files(graft, models, tmp_path, name):
    out = tmp_path / "out.pb"
    cost = summary(graft, models / name / "model", out)["output"]
    assert cost["flops"] == pytest.approx(profiled_flops(out), rel=0.05)
    assert cost["bytes"] == pytest.approx(out.stat().st_size, rel=0.01)


def test_kept_variables_count_as_bytes(graft, models, tmp_path):
    cost = summary(graft, models / "deepfm/model", tmp_path / "out", "--no-freeze")["output"]
    stored = sum(path.stat().st_size for path in (tmp_path / "out").rglob("*") if path.is_file())
    assert cost["bytes"] == pytest.approx(stored, rel=0.01)


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("deepfm", "ranking"),
        ("lstm", "inference"),
        ("branches", "inference"),
        ("transformer", "compress-weights"),
    ],
)
def test_the_changes_of_the_rules_add_up(graft, models, tmp_path, name, pack):
    audit = summary(graft, models / name / "model", tmp_path / "out", "--rules", pack)
    for key in ("bytes", "flops"):
        changes = sum(rule[f"{key}_change"] for rule in audit["rules"])
        assert audit["frozen"][key] + changes == audit["output"][key]
