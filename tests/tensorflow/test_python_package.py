"""The Python package on models that are in TensorFlow's memory, with `tensorflow=True`, and its example."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
import tf_keras
import yaml
from conftest import PROGRAM, ROOT

import graft

X = np.float32([[1, -2, 3, 0.5], [0, 4, -1, 2]])


@pytest.fixture(autouse=True)
def in_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def in_tensorflow(result, **feeds):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(result.graph_def(), name="")
        (output,) = result.boundary.outputs
        return session.run(output.split(":")[0] + ":0", {f"{name}:0": v for name, v in feeds.items()})


def test_the_first_example_on_a_keras_model():
    layers = tf_keras.layers
    x = tf_keras.Input([4], name="x")
    is_training = tf_keras.Input(batch_shape=[], dtype=tf.bool, name="is_training")
    hidden = layers.Dropout(0.5, name="dropout")(layers.Dense(8)(x))
    hidden = layers.Dropout(0.5, name="switched")(hidden, training=is_training)
    model = tf_keras.Model([x, is_training], layers.Dense(2, name="y")(hidden))
    expected = model([X, tf.constant(False)])
    graft.packs_new("serving.yaml")

    result = graft.rewrite(
        model, out="graph.pb", rules=["inference", "serving.yaml"], bind={"is_training": False}
    )
    assert result.verdict.status == "equivalent"
    assert "graft/bind" in {firing.rule for firing in result.firings}
    assert [history.fate for history in result.why("dropout/Identity").histories] == ["removed"]
    np.testing.assert_allclose(in_tensorflow(result, x=X), expected, atol=1e-5)
    np.testing.assert_allclose(graft.run("graph.pb", {"x": X})["y"], expected, atol=1e-5)

    checked = graft.rewrite(model, out="served", tensorflow=True).tensorflow
    assert checked.status == "partial" and "y could not be compared" in checked.message
    served = tf.saved_model.load("served").signatures["serving_default"]
    np.testing.assert_allclose(served(x=X, is_training=False)["y"], expected, atol=1e-5)
    with pytest.raises(graft.NotVerified, match="TensorFlow .* says partial"):
        graft.rewrite(model, out="required", tensorflow=True, verify="require")
    assert not Path("required").exists()


def test_a_keras_3_model(capsys):
    layers = [keras.layers.Dense(8), keras.layers.BatchNormalization(), keras.layers.Dropout(0.5)]
    model = keras.Sequential([keras.Input([4], name="x"), *layers])
    result = graft.rewrite(model, rules="inference", tensorflow=True)
    assert result.verdict.status == result.tensorflow.status == "equivalent"
    np.testing.assert_allclose(in_tensorflow(result, x=X), model(X), atol=1e-5)
    assert capsys.readouterr().out == ""


def test_the_first_example_on_a_keras_3_model():
    class SwitchedDropout(keras.layers.Layer):
        def call(self, x, is_training):
            return tf.identity(tf.cond(is_training, lambda: tf.nn.dropout(x, 0.5), lambda: x))

        def compute_output_spec(self, x, is_training):
            return keras.KerasTensor(x.shape)

    x = keras.Input([4], name="x")
    is_training = keras.Input(batch_shape=[], dtype="bool", name="is_training")
    hidden = SwitchedDropout(name="dropout")(keras.layers.Dense(8)(x), is_training)
    model = keras.Model([x, is_training], keras.layers.Dense(2)(hidden))
    result = graft.rewrite(model, "graph.pb", rules="inference", bind={"is_training": False}, tensorflow=True)
    assert result.verdict.status == result.tensorflow.status == "equivalent"
    assert result.why("dropout_1/Identity").histories[0].fate == "removed"
    np.testing.assert_allclose(
        in_tensorflow(result, x=X), model([tf.constant(X), tf.constant(False)]), atol=1e-5
    )
    assert graft.rewrite(model, out="served", tensorflow=True).tensorflow.status == "partial"


def test_the_originals_own_rounding_is_not_blamed_on_a_rule():
    keras.utils.set_random_seed(6)
    x = keras.Input([8], name="features")
    score = keras.layers.Dense(1)(keras.layers.Dense(16, activation="relu")(x))
    model = keras.Model(x, keras.ops.log(keras.ops.exp(score) + 1))
    result = graft.rewrite(model, rules=ROOT / "examples/pipeline/packs/serving.yaml", tensorflow=True)
    assert "Softplus" in result.output.ops and result.tensorflow.status == "equivalent"


@pytest.fixture
def function():
    weights = tf.Variable(np.arange(8, dtype=np.float32).reshape(4, 2))
    traced = tf.function(lambda x: tf.negative(x @ weights))
    yield traced.get_concrete_function(tf.TensorSpec([None, 4], name="x"))


def test_a_concrete_function(function):
    np.testing.assert_allclose(in_tensorflow(graft.rewrite(function), x=X), function(X))
    np.testing.assert_allclose(graft.run(function, {"x": tf.constant(X)})["output_0"], function(X))


def looking_up(table):
    return tf.function(table.lookup).get_concrete_function(tf.TensorSpec([None], tf.string, name="words"))


def test_a_concrete_function_with_a_table():
    pairs = tf.lookup.KeyValueTensorInitializer(["a", "b"], tf.constant([0, 1], tf.int64))
    mutable = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, -1)
    mutable.insert(["b"], [7])
    words = tf.constant(["b", "z"])
    for table in (tf.lookup.StaticHashTable(pairs, -1), tf.lookup.StaticVocabularyTable(pairs, 5), mutable):
        graft.rewrite(looking_up(table), "served")
        np.testing.assert_array_equal(graft.run("served", {"words": words})["output_0"], table.lookup(words))


def test_a_result_never_reads_a_file_of_the_scratch_directory():
    Path("words.txt").write_text("a\nb\n")
    lines = tf.lookup.TextFileInitializer("words.txt", tf.string, -2, tf.int64, -1)
    table = tf.lookup.StaticHashTable(lines, -1)
    for out in ("graph.pb", None):
        with pytest.raises(graft.BadInput, match="cannot carry the file assets/words.txt"):
            graft.rewrite(looking_up(table), out)
    assert os.listdir() == ["words.txt"]
    graft.rewrite(looking_up(table), "served")
    assert graft.run("served", {"words": ["b", "z"]})["output_0"].tolist() == [1, -1]
    assert graft.rewrite("served", "graph.pb").verdict.status == "equivalent"


def test_a_tensor_shape_is_a_shape(function):
    result = graft.rewrite(function, inputs={"x": tf.TensorShape([3, 4])})
    assert result.signatures["serving_default"].inputs["x"].shape == [3, 4]


def test_a_graph_def_and_a_loaded_signature(function):
    again = graft.rewrite(graft.rewrite(function).graph_def(), "served")
    np.testing.assert_allclose(in_tensorflow(again, x=X), function(X))
    loaded = tf.saved_model.load(str(ROOT / "examples" / "ranking" / "model"))
    signature = loaded.signatures["serving_default"]
    assert graft.verify(ROOT / "examples" / "ranking" / "model", signature).status == "equivalent"


def test_what_cannot_be_exported_is_bad_input():
    with pytest.raises(graft.BadInput, match="get_concrete_function"):
        graft.rewrite(tf.function(tf.negative))
    with pytest.raises(graft.BadInput, match="TensorFlow cannot export it"):
        graft.rewrite(keras.Sequential([keras.layers.Dense(1)]))
    with pytest.raises(graft.BadInput, match="call it once"):
        graft.rewrite(tf_keras.Sequential([tf_keras.layers.Dense(1)]))


def test_tensorflow_needs_grafts_inputs(function):
    with pytest.raises(graft.BadInput, match='leave out verify="off"'):
        graft.rewrite(function, tensorflow=True, verify="off")


def test_tensorflows_strings_are_feeds():
    lengths = tf.function(lambda s: tf.strings.length(s)).get_concrete_function(tf.TensorSpec([2], tf.string))
    assert graft.run(lengths, {"s": tf.constant(["a, b", "é"])})["output_0"].tolist() == [4, 2]


def test_a_checked_result_is_written_as_usual(function):
    graft.rewrite(function, "served", rules="cleanup")
    Path("served/notes.txt").write_text("kept")
    result = graft.rewrite("served", "served", tensorflow=True, audit="audit.json", save_feeds="feeds")
    audit = json.loads(Path("audit.json").read_text())
    assert result.tensorflow.trials > 0 and result.tensorflow.version == tf.__version__
    assert (audit["output"]["path"], audit["output"]["written"]) == ("served", True)
    assert "TensorFlow" in audit["notes"][0] and result.text.endswith("Wrote served\n")
    assert Path("served/notes.txt").read_text() == "kept"
    assert sorted(os.listdir()) == ["audit.json", "feeds", "served"] and os.listdir("feeds")
    with pytest.raises(graft.BadInput, match="not a SavedModel, so graft will not replace it"):
        graft.rewrite("served", "feeds", tensorflow=True)


# graft's interpreter has no kernel for Dawsn, and so cannot tell that this is wrong.
WRONG_RULE = """
rules:
  - id: wrong
    match: y = Dawsn(x)
    replace: y = Exp(x)
"""


def test_tensorflow_stops_what_graft_cannot_see():
    dawson = tf.function(lambda x: tf.raw_ops.Dawsn(x=x)).get_concrete_function(tf.TensorSpec([8]))
    Path("pack.yaml").write_text(WRONG_RULE)
    Path("graph.pb").write_text("earlier")
    with pytest.raises(graft.Rejected, match="TensorFlow") as raised:
        graft.rewrite(dawson, "graph.pb", rules="pack.yaml", tensorflow=True, audit="audit.json")
    result = raised.value.result
    assert (result.verdict.status, result.tensorflow.status) == ("unverified", "different")
    assert result.text.endswith("Did not write graph.pb\n")
    assert not json.loads(Path("audit.json").read_text())["output"]["written"]
    assert Path("graph.pb").read_text() == "earlier"


def test_an_op_that_tensorflow_lacks_is_not_verified(function):
    graph = graft.rewrite(function).graph_def()
    next(node for node in graph.node if node.op == "Neg").op = "Mystery"
    with pytest.raises(graft.NotVerified, match="Mystery") as raised:
        graft.rewrite(graph, "graph.pb", tensorflow=True)
    assert raised.value.result.tensorflow.status == "unverified" and not os.listdir()


def test_the_example_pipeline(monkeypatch, capsys):
    shutil.copytree(ROOT / "examples" / "pipeline", "pipeline")
    monkeypatch.syspath_prepend(os.path.abspath("pipeline"))
    monkeypatch.delitem(sys.modules, "models", raising=False)
    import pipeline

    def exit_code(*arguments):
        monkeypatch.setattr(sys, "argv", ["pipeline.py", *arguments])
        return pipeline.main()

    assert exit_code("first", "--accept") == 0
    assert "Softplus" in json.loads(Path("first/watch_time.json").read_text())["output"]["ops"]
    changed = keras.Sequential([keras.Input([8], name="features"), keras.layers.Dense(1, activation="tanh")])
    monkeypatch.setitem(pipeline.MODELS, "clicks", lambda: changed)
    capsys.readouterr()
    assert exit_code("second") == 1
    printed = capsys.readouterr().out
    assert "clicks: stopped" in printed and "Tanh" in printed
    assert not Path("second/clicks").exists() and Path("second/watch_time").exists()
    monkeypatch.delitem(sys.modules, "models")


def test_the_pre_commit_hooks():
    pack = ROOT / "examples" / "pipeline" / "packs" / "serving.yaml"
    Path("broken.yaml").write_text(pack.read_text().replace("replace: y = Softplus", "replace: y = Softpls"))
    for hook in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text()):
        assert re.search(hook["files"], str(pack.relative_to(ROOT)))
        command = [PROGRAM, *hook["entry"].split()[1:]]
        assert subprocess.run([*command, pack], capture_output=True).returncode == 0
        assert subprocess.run([*command, "broken.yaml"], capture_output=True).returncode != 0
