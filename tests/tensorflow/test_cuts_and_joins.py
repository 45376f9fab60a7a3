"""Cuts and joins take every size that the graph can run and no other, and names that both models have."""

import numpy as np
import pytest
import tensorflow as tf
import tf_check
from saved_models import graph_written_to, normal, ops_in, output_of, v1

FILTER, DENSE = normal(3, 3, 2, 2), normal(8, 3)


def convolved(x):
    return tf.nn.relu(tf.nn.conv2d(x, FILTER, 1, "SAME"))


def classified(x):
    return tf.reshape(tf.nn.max_pool2d(convolved(x), 2, 2, "VALID"), [-1, 8], "culprit") @ DENSE


def write_for_one_image(path, serve):
    with graph_written_to(path):
        tf.identity(serve(tf.negative(v1.placeholder(tf.float32, [1, 4, 4, 2], "x"), "inner")), "y")


@pytest.mark.parametrize(
    ("serve", "tensor", "shape"),
    [
        (convolved, "x", [3, 6, 6, 2]),
        (convolved, "x", [1, 2, 7, 2]),
        (convolved, "x", [None, 6, 6, 2]),
        (convolved, "inner", [3, 6, 6, 2]),
        (classified, "x", [3, 5, 5, 2]),
        (lambda x: tf.cond(tf.reduce_max(x) > 0, lambda: convolved(x), lambda: x), "x", [2, 3, 3, 2]),
    ],
)
def test_an_input_takes_another_size(graft, tmp_path, serve, tensor, shape):
    write_for_one_image(tmp_path / "model.pb", serve)
    flags = ["--inputs", f"{tensor}={shape}", "--rules", "inference", "--verify", "require"]
    graft("rewrite", tmp_path / "model.pb", "-o", tmp_path / "out.pb", *flags)
    x = normal(*(size or 2 for size in shape))
    expected = serve(-x if tensor == "x" else x)
    np.testing.assert_allclose(output_of(tmp_path / "out.pb", {tensor: x}), expected, atol=1e-4)


TIED_TO_ITS_SIZE = {
    "channels": (lambda x: tf.nn.bias_add(x, [1.0, 2.0], name="culprit"), [1, 4, 4, 3]),
    "an image that spills into rows": (classified, [1, 8, 8, 2]),
    "rows run together": (lambda x: tf.reshape(x, [1, -1], "culprit"), [3, 4, 4, 2]),
    "a crop": (lambda x: tf.slice(x, [0, 0, 0, 0], [1, 4, 4, 2], "culprit"), [1, 6, 6, 2]),
    "a crop after padding": (
        lambda x: tf.slice(convolved(x), [0] * 4, [1, 4, 4, 2], "culprit"),
        [1, 6, 6, 2],
    ),
    "inside a branch": (
        lambda x: tf.cond(tf.size(x) > 0, lambda: tf.reshape(x, [32], "culprit"), lambda: tf.zeros(32)),
        [1, 3, 3, 2],
    ),
}


@pytest.mark.parametrize("name", TIED_TO_ITS_SIZE)
def test_a_size_that_the_graph_cannot_run_is_refused(graft, tmp_path, name):
    serve, shape = TIED_TO_ITS_SIZE[name]
    write_for_one_image(tmp_path / "model.pb", serve)
    flags = ["-o", tmp_path / "out.pb", "--inputs", f"x={shape}", "--verify", "off"]
    assert "culprit" in graft("rewrite", tmp_path / "model.pb", *flags, expect=2).stderr


def test_two_inputs_change_their_size_together(graft, tmp_path):
    with graph_written_to(tmp_path / "model.pb"):
        tf.add(v1.placeholder(tf.float32, [2, 3], "a"), v1.placeholder(tf.float32, [2, 3], "b"), "y")
    command = ["rewrite", tmp_path / "model.pb", "-o", tmp_path / "out.pb", "--inputs"]
    assert "does not fit 'y'" in graft(*command, "a=[5,3]", expect=2).stderr
    graft(*command, "a=[5,3],b=[5,3]", "--verify", "require")
    a, b = normal(5, 3), normal(5, 3)
    np.testing.assert_allclose(output_of(tmp_path / "out.pb", {"a": a, "b": b}), a + b)


def join_larger_images(graft, folder, serve, shape, expect, *more):
    write_for_one_image(folder / "model.pb", serve)
    with graph_written_to(folder / "front.pb"):
        tf.abs(v1.placeholder(tf.float32, shape, "raw"), "image")
    flags = ["--import", f"pre={folder / 'front.pb'}", "--input-map", "x=pre/image", "-o", folder / "out.pb"]
    return graft("rewrite", folder / "model.pb", *flags, *more, expect=expect)


def test_a_join_takes_another_size(graft, tmp_path):
    join_larger_images(graft, tmp_path, convolved, [3, 6, 6, 2], 0)
    x = normal(3, 6, 6, 2)
    np.testing.assert_allclose(output_of(tmp_path / "out.pb", {"pre/raw": x}), convolved(-abs(x)), atol=1e-4)


@pytest.mark.parametrize("name", TIED_TO_ITS_SIZE)
def test_a_join_refuses_a_size_that_the_graph_cannot_run(graft, tmp_path, name):
    assert "culprit" in join_larger_images(graft, tmp_path, *TIED_TO_ITS_SIZE[name], 2).stderr


def test_a_join_is_tried_only_as_far_as_the_outputs(graft, tmp_path):
    join_larger_images(graft, tmp_path, classified, [1, 8, 8, 2], 0, "--outputs", "y=Relu")


def test_a_join_is_tried_in_every_signature_and_without_the_feeding_model(graft, tmp_path):
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [1, 4, 4, 2], "x")
        ends = {"serving_default": convolved(x), "other": classified(x)}
        signatures = {
            key: v1.saved_model.predict_signature_def({"x": x}, {key: y}) for key, y in ends.items()
        }
        builder = v1.saved_model.Builder(str(tmp_path / "model"))
        builder.add_meta_graph_and_variables(session, ["serve"], signatures)
        builder.save()
    with graph_written_to(tmp_path / "front.pb"):
        pixels = tf.io.decode_raw(v1.placeholder(tf.string, [], "raw"), tf.float32)
        tf.reshape(pixels, [1, 8, 8, 2], "image")
    flags = ["--import", f"pre={tmp_path / 'front.pb'}", "--input-map", "x=pre/image", "--verify", "off"]
    assert "culprit" in graft("rewrite", tmp_path / "model", *flags, "-o", tmp_path / "out", expect=2).stderr
    assert "Note" not in graft("rewrite", tmp_path / "model", *flags, "-o", tmp_path / "out.pb").stdout


@pytest.mark.parametrize(("takes", "gives"), [("raw", "image"), ("image", "y"), ("image", "image")])
def test_models_are_joined_by_names_that_both_have(graft, tmp_path, takes, gives):
    with graph_written_to(tmp_path / "model.pb"):
        tf.negative(v1.placeholder(tf.float32, [1], "image"), "y")
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [1], takes)
        v1.saved_model.simple_save(session, str(tmp_path / "front"), {takes: x}, {gives: tf.abs(x, gives)})
    flags = ["--import", f"pre={tmp_path / 'front'}", "--input-map", f"image=pre/{gives}"]
    graft("rewrite", tmp_path / "model.pb", *flags, "-o", tmp_path / "out.pb", "--verify", "require")
    assert output_of(tmp_path / "out.pb", {f"pre/{takes}": [-3]}).tolist() == [-3]


def test_a_default_that_is_not_among_the_inputs_may_be_replaced(graft, tmp_path):
    with graph_written_to(tmp_path / "model.pb"):
        hidden = tf.tanh(v1.placeholder(tf.float32, [None, 8], "x"))
        tf.matmul(v1.placeholder_with_default(hidden, [None, 8], "bottleneck"), DENSE, name="y")
    rule = "rules: [{id: use-default, match: n = PlaceholderWithDefault(x), replace: n = x}]"
    (tmp_path / "rule.yaml").write_text(rule)
    command = ["rewrite", tmp_path / "model.pb", "-o", tmp_path / "out.pb", "--rules", tmp_path / "rule.yaml"]
    for flags in ([], ["--inputs", "x", "--keep", "bottleneck"]):
        graft(*command, *flags)
        assert "bottleneck" in [node.name for node in tf_check.read_graph(tmp_path / "out.pb").node]
    graft(*command, "--inputs", "x", "--verify", "require")
    assert "PlaceholderWithDefault" not in ops_in(tmp_path / "out.pb")
    x = normal(2, 8)
    np.testing.assert_allclose(output_of(tmp_path / "out.pb", {"x": x}), np.tanh(x) @ DENSE, atol=1e-5)


def test_settings_with_defaults_can_still_be_fed_after_a_cut(graft, tmp_path):
    with graph_written_to(tmp_path / "model.pb"):
        x = v1.placeholder(tf.float32, [None, 2], "x")
        keep_prob = v1.placeholder_with_default(1.0, [], "keep_prob")
        training = v1.placeholder_with_default(False, [], "is_training")
        state = v1.placeholder_with_default(tf.zeros_like(x), [None, 2], "state")
        hidden = v1.placeholder_with_default(tf.tanh(x), [None, 2], "bottleneck")
        tf.add(tf.where(training, -hidden, v1.nn.dropout(hidden, keep_prob)), state, "y")
    flags = ["--inputs", "x", "--rules", "strip-training", "--rules", "inference", "-o", tmp_path / "out.pb"]
    assert "leaves out bottleneck, so" in graft("rewrite", tmp_path / "model.pb", *flags).stdout
    feeds = {"keep_prob": 1.0, "is_training": False, "state": [[1, 2]], "bottleneck": [[3, 4]]}
    assert output_of(tmp_path / "out.pb", feeds).tolist() == [[4, 6]]
