"""Models exported in training mode. One run must give what TensorFlow computes with training off."""

from contextlib import contextmanager

import keras
import numpy as np
import pytest
import tensorflow as tf
import tf_keras
from saved_models import normal, ops_in, output_of
from tf_keras.src.legacy_tf_layers import normalization

v1 = tf.compat.v1
ORDERS = [["strip-training"], ["inference", "strip-training"]]
SHAPE = [None, 2, 2, 3]
PICTURES = normal(4, 2, 2, 3)
# The first is fused where the library fuses, and the others are not.
NORMS = [{}, {"axis": 2, "scale": False}]


def rules(packs):
    return [word for pack in packs for word in ("--rules", pack)]


def positive(shape):
    return np.abs(normal(*shape)) + 0.5


def check_serves(graft, folder, expected, *arguments):
    for packs, checking in zip(ORDERS, [["--verify", "off"], []], strict=True):
        done = graft("rewrite", *arguments, *rules(packs), *checking, "-o", folder / "out.pb")
        assert "training mode" not in done.stdout + done.stderr
        assert not [op for op in ops_in(folder / "out.pb") if "Variable" in op or "Random" in op], packs
        got = output_of(folder / "out.pb", {"x": PICTURES})
        np.testing.assert_allclose(got, expected, rtol=1e-4, atol=1e-5, err_msg=str(packs))


def export_layers(folder, layers, has_switch):
    """Gives the results with training off."""

    def apply(x, training):
        for layer in layers:
            x = layer(x, training=training)
        return {"y": x}

    apply(PICTURES, False)
    module = tf.Module()
    for layer in layers:
        layer.set_weights([positive(weight.shape) for weight in layer.weights])
    variables = [variable for layer in layers for variable in layer.variables]
    module.tracked = [each if isinstance(each, tf.Variable) else each.value for each in variables]
    specs = [tf.TensorSpec(SHAPE, name="x"), tf.TensorSpec([], tf.bool, name="training")]
    serve = tf.function(apply, specs) if has_switch else tf.function(lambda x: apply(x, True), specs[:1])
    tf.saved_model.save(module, folder / "model", serve.get_concrete_function())
    return apply(PICTURES, False)["y"]


@pytest.mark.parametrize(("library", "has_switch"), [(tf_keras, False), (tf_keras, True), (keras, False)])
def test_keras_layers(graft, tmp_path, library, has_switch):
    layers = [library.layers.BatchNormalization(**options) for options in NORMS]
    layers += [library.layers.Dropout(0.3), library.layers.Dense(2), library.layers.BatchNormalization()]
    check_serves(graft, tmp_path, export_layers(tmp_path, layers, has_switch), tmp_path / "model")


@contextmanager
def session_of_version(version):
    if version == 1:
        v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default(), v1.Session() as session:
            v1.get_variable_scope().set_use_resource(version == 2)
            yield session
    finally:
        v1.enable_control_flow_v2()


def save_checkpoint(session, folder):
    session.run([each.assign(positive(each.shape)) for each in v1.global_variables()])
    v1.train.Saver().save(session, str(folder / "model"))
    return folder / "model.meta"


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("has_switch", [False, True])
@pytest.mark.parametrize("runs_updates", [False, True])
def test_tensorflow_1_layers(graft, tmp_path, version, has_switch, runs_updates):
    with session_of_version(version) as session:
        trained = served = x = v1.placeholder(tf.float32, SHAPE, "x")
        training = v1.placeholder(tf.bool, [], "is_training") if has_switch else True
        for options in [*NORMS, {"axis": [1, 3]}, {}]:
            layer = normalization.BatchNormalization(**options)
            trained, served = layer(trained, training=training), layer(served, training=False)
        with tf.control_dependencies(v1.get_collection("update_ops") if runs_updates else []):
            tf.identity(trained, name="y")
        model = save_checkpoint(session, tmp_path)
        expected = session.run(served, {x: PICTURES})
    check_serves(graft, tmp_path, expected, model, "--outputs", "y")


def test_a_batch_norm_without_moving_statistics_is_named(graft, tmp_path):
    with session_of_version(1) as session:
        x = v1.placeholder(tf.float32, SHAPE, "x")
        offset = v1.get_variable("offset", [3])
        by_row = tf.nn.batch_normalization(
            x, *tf.nn.moments(x, [3], keepdims=True, name="row"), None, None, 1
        )
        y = tf.nn.batch_normalization(
            by_row, *tf.nn.moments(by_row, [0, 1, 2], name="batch"), offset, None, 1
        )
        tf.identity(y, name="y")
        model = save_checkpoint(session, tmp_path)
        expected = session.run(y, {x: PICTURES})
    done = graft("rewrite", model, "--outputs", "y", "--rules", "strip-training", "-o", tmp_path / "out.pb")
    assert "still in training mode" in done.stderr
    assert "batch/variance" in done.stderr
    assert "row/variance" not in done.stderr
    np.testing.assert_allclose(
        output_of(tmp_path / "out.pb", {"x": PICTURES}), expected, rtol=1e-4, atol=1e-5
    )


@pytest.mark.parametrize("result", ["out.pb", "out"])
def test_a_cut_leaves_the_training_data_behind(graft, tmp_path, result):
    with session_of_version(1) as session:
        iterator = v1.data.make_initializable_iterator(tf.data.Dataset.from_tensor_slices(PICTURES).batch(2))
        v1.add_to_collection(v1.GraphKeys.TABLE_INITIALIZERS, iterator.initializer)
        batch = iterator.get_next()
        y = tf.matmul(batch, v1.get_variable("w", [3, 2]), name="y")
        model = save_checkpoint(session, tmp_path)
        expected = session.run(y, {batch: PICTURES})
    done = graft("rewrite", model, "--inputs", "IteratorGetNext", "--outputs", "y", "-o", tmp_path / result)
    assert "once in each session" not in done.stdout + done.stderr
    if result == "out":
        assert b"MakeIterator" not in (tmp_path / "out" / "saved_model.pb").read_bytes()
        serve = tf.saved_model.load(str(tmp_path / "out")).signatures["serving_default"]
        got = serve(IteratorGetNext=tf.constant(PICTURES))["y"]
    else:
        assert not [op for op in ops_in(tmp_path / result) if "Dataset" in op or "Iterator" in op]
        got = output_of(tmp_path / result, {"IteratorGetNext": PICTURES})
    np.testing.assert_allclose(got, expected, rtol=1e-4, atol=1e-5)
