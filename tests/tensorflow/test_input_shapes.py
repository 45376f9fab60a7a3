"""After --inputs and --import, the result loads, and works for all the shapes that it declares."""

import keras
import numpy as np
import pytest
import tensorflow as tf
import tf_check
from saved_models import graph_written_to, normal, output_of, v1

W = normal(4, 4)


def centred(x):
    return x - tf.reduce_mean(x, 0, keepdims=True)


def save_for_one_row(folder, serve):
    signature = tf.function(lambda x: {"y": serve(x)}, input_signature=[tf.TensorSpec([1, 2, 4], name="x")])
    tf.saved_model.save(tf.Module(), str(folder), signature)


WORKING = {
    "a function that stays a call": lambda x: tf.function(
        centred, experimental_attributes={"_noinline": True}
    )(x),
    "a compiled function": lambda x: tf.function(centred, jit_compile=True)(x),
    "a branch": lambda x: centred(tf.cond(tf.reduce_max(x) > -9, lambda: centred(x) + x * x, lambda: -x)),
    "a loop": lambda x: centred(
        tf.while_loop(lambda i, _: i < 2, lambda i, y: (i + 1, centred(y) + y @ W), (0, x))[1]
    ),
    "flattened and back": lambda x: tf.reshape(tf.reshape(x, [-1, 4]) @ W, [-1, 8]),
}


@pytest.mark.parametrize("name", WORKING)
def test_a_wider_batch_leaves_no_stale_shape(graft, tmp_path, name):
    save_for_one_row(tmp_path / "model", WORKING[name])
    said = graft(
        "rewrite", tmp_path / "model", "-o", tmp_path / "out", "--inputs", "x=[?,2,4]", "--rules", "inference"
    )
    assert ("other rows of its batch" in " ".join(said.stdout.split())) == (name != "flattened and back")
    x = normal(3, 2, 4)
    got = tf_check.run_saved_model(tmp_path / "out", {"x": x})["y"]
    np.testing.assert_allclose(got, WORKING[name](tf.constant(x)), atol=1e-4)
    with tf.Graph().as_default(), v1.Session() as session:
        signature = v1.saved_model.load(session, ["serve"], str(tmp_path / "out")).signature_def[
            "serving_default"
        ]
        assert tf.TensorShape(signature.outputs["y"].tensor_shape).is_compatible_with(got.shape)
        np.testing.assert_allclose(session.run(signature.outputs["y"].name, {"x:0": x}), got, atol=1e-4)


FIXED = {
    "a size": (lambda x: tf.reshape(x, [1, 8], "culprit"), "[?,2,4]"),
    "rows run together": (lambda x: tf.nn.softmax(tf.reshape(x, [1, -1], "culprit")), "[?,2,4]"),
    "rows left out": (lambda x: tf.exp(tf.slice(x, [0, 0, 0], [1, 2, 2], "culprit")), "[?,2,4]"),
    "a check": (lambda x: tf.ensure_shape(x, [1, 2, 4], "culprit"), "[?,2,4]"),
    "inside a branch": (
        lambda x: tf.cond(tf.size(x) > 0, lambda: tf.reshape(x, [8], "culprit"), lambda: tf.zeros(8)),
        "[?,2,4]",
    ),
    "only the last row": (lambda x: tf.exp(tf.strided_slice(x, [-1], [9], name="culprit")), "[?,2,4]"),
    "only the first row's class": (
        lambda x: tf.argmax(tf.strided_slice(x, [0], [1], name="culprit") * 0, 2),
        "[?,2,4]",
    ),
    "rows run together by a function": (
        lambda x: tf.function(lambda a: tf.reshape(a, [1, -1]), jit_compile=True)(x),
        "[?,2,4]",
    ),
    "a cropped length": (lambda x: tf.slice(x, [0, 0, 0], [1, 2, 4], "culprit"), "[1,?,4]"),
    "a width": (lambda x: tf.matmul(x, W, name="culprit"), "[1,2,?]"),
    "a length that spills into rows": (lambda x: tf.exp(tf.reshape(x, [-1, 8], "culprit")), "[1,?,4]"),
}


@pytest.mark.parametrize("name", FIXED)
def test_a_node_that_fixes_the_size_is_named(graft, tmp_path, name):
    serve, shape = FIXED[name]
    save_for_one_row(tmp_path / "model", lambda x: -serve(x))
    said = graft(
        "rewrite",
        tmp_path / "model",
        "-o",
        tmp_path / "out",
        "--inputs",
        f"x={shape}",
        "--verify",
        "off",
        expect=2,
    )
    assert ("PartitionedCall" if "function" in name else "culprit") in said.stderr
    assert not (tmp_path / "out").exists()


def test_a_recurrent_layer_with_a_fixed_length_is_refused(graft, tmp_path):
    x = keras.Input((5, 3), batch_size=1, name="x")
    keras.Model(x, keras.layers.GRU(2, return_sequences=True)(x)).export(
        tmp_path / "model", verbose=False, input_signature=[tf.TensorSpec([1, 5, 3], name="x")]
    )
    said = graft("rewrite", tmp_path / "model", "-o", tmp_path / "out", "--inputs", "x=[1,?,3]", expect=2)
    assert "gru" in said.stderr


def test_another_input_need_not_grow_with_the_batch(graft, tmp_path):
    with graph_written_to(tmp_path / "model.pb"):
        tf.add(v1.placeholder(tf.float32, [1, 4], "x") @ W, v1.placeholder(tf.float32, [None], "side"), "y")
    said = graft("rewrite", tmp_path / "model.pb", "-o", tmp_path / "out.pb", "--inputs", "x=[?,4]")
    assert "Note" not in said.stdout
    assert output_of(tmp_path / "out.pb", {"x": normal(3, 4), "side": normal(4)}).shape == (3, 4)


def test_a_rule_may_mend_the_node_that_fixes_the_size(graft, tmp_path):
    save_for_one_row(tmp_path / "model", FIXED["a size"][0])
    rule = """rules:
      - {id: open, numerics: changes, match: 'y = Reshape(x, [1, 8])', replace: 'y = Reshape(x, [-1, 8])'}"""
    (tmp_path / "open.yaml").write_text(rule)
    graft(
        "rewrite",
        tmp_path / "model",
        "-o",
        tmp_path / "out",
        "--inputs",
        "x=[?,2,4]",
        "--rules",
        tmp_path / "open.yaml",
    )
    assert tf_check.run_saved_model(tmp_path / "out", {"x": normal(3, 2, 4)})["y"].shape == (3, 8)


def test_a_wider_source_leaves_no_stale_shape_in_an_imported_model(graft, tmp_path):
    save_for_one_row(tmp_path / "head", WORKING["a branch"])
    with graph_written_to(tmp_path / "front.pb"):
        tf.negative(v1.placeholder(tf.float32, [None, 2, 4], "a"), "flipped")
    graft(
        "rewrite",
        tmp_path / "front.pb",
        "--import",
        f"head={tmp_path / 'head'}",
        "--input-map",
        "x=flipped",
        "-o",
        tmp_path / "out.pb",
    )
    a = normal(3, 2, 4)
    np.testing.assert_allclose(
        output_of(tmp_path / "out.pb", {"a": a}, "head/y"), WORKING["a branch"](tf.constant(-a)), atol=1e-4
    )


def set_version(path, producer):
    graph = tf_check.read_graph(path)
    graph.versions.producer = producer
    path.write_bytes(graph.SerializeToString())


def add_what_needs_a_scalar(scalar):
    tf.identity(tf.raw_ops.ParallelConcat(values=[tf.expand_dims(scalar, 0), [2.0]], shape=[2]), "y")


def test_a_scalar_that_is_cut_in_an_old_graph_stays_one(graft, tmp_path):
    with graph_written_to(tmp_path / "old.pb"):
        add_what_needs_a_scalar(tf.constant(1.5, name="k"))
    set_version(tmp_path / "old.pb", 0)
    graft(
        "rewrite",
        tmp_path / "old.pb",
        "--inputs",
        "k",
        "--outputs",
        "y",
        "--rules",
        "inference",
        "-o",
        tmp_path / "out.pb",
    )
    assert output_of(tmp_path / "out.pb", {"k": 4}).tolist() == [4, 2]


def test_a_scalar_that_is_imported_into_an_old_graph_stays_one(graft, tmp_path):
    with graph_written_to(tmp_path / "new.pb"):
        add_what_needs_a_scalar(v1.placeholder(tf.float32, [], "k"))
    with graph_written_to(tmp_path / "old.pb"):
        tf.negative(v1.placeholder(tf.float32, [2], "x"))
    set_version(tmp_path / "old.pb", 0)
    graft("rewrite", tmp_path / "old.pb", "--import", f"new={tmp_path / 'new.pb'}", "-o", tmp_path / "out.pb")
    assert output_of(tmp_path / "out.pb", {"new/k": 4}, "new/y").tolist() == [4, 2]


def test_an_op_that_the_joined_version_has_removed_must_be_replaced(graft, tmp_path):
    with graph_written_to(tmp_path / "new.pb"):
        tf.negative(v1.placeholder(tf.float32, [1, 1, 1, 2], "x"), "flipped")
    c = [1.0, 2.0]
    with graph_written_to(tmp_path / "old.pb"):
        tf.raw_ops.IdentityN(input=[v1.placeholder(tf.float32, [1, 1, 1, 2], "a"), c, c, c, c], name="y")
    old = tf_check.read_graph(tmp_path / "old.pb")
    old.versions.producer = 8
    norm = old.node[-1]
    norm.op = "BatchNormWithGlobalNormalization"
    norm.attr["T"].type, norm.attr["variance_epsilon"].f = tf.float32.as_datatype_enum, 0.001
    norm.attr["scale_after_normalization"].b = True
    (tmp_path / "old.pb").write_bytes(old.SerializeToString())
    command = [
        "rewrite",
        tmp_path / "new.pb",
        "--import",
        f"net={tmp_path / 'old.pb'}",
        "--input-map",
        "a=flipped",
        "-o",
        tmp_path / "out.pb",
    ]
    assert "BatchNormWithGlobalNormalization" in graft(*command, expect=2).stderr
    graft(*command, "--rules", "inference")
    x = normal(1, 1, 1, 2)
    np.testing.assert_allclose(
        output_of(tmp_path / "out.pb", {"x": x}, "net/y"),
        output_of(tmp_path / "old.pb", {"a": -x}),
        atol=1e-5,
    )
