"""What the built-in rules assume: kernels, the range of a type, quantization and dropout."""

import os
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
from saved_models import graph_written_to, normal, ops_in, output_of, save_function, saved_model_answers, v1

ops = tf.raw_ops


def rewritten(graft, folder, build, shape, packs, dtype=tf.float32):
    """Returns the model, the result and what graft said."""
    folder.mkdir(exist_ok=True)
    model, result = folder / "model.pb", folder / "out.pb"
    with graph_written_to(model):
        tf.identity(build(v1.placeholder(dtype, shape, "x")), "y")
    said = graft(
        "rewrite",
        model,
        "-o",
        result,
        "--outputs",
        "y",
        *(word for pack in packs for word in ("--rules", pack)),
    )
    return model, result, " ".join(said.stdout.split())


def grouped(x):
    return ops.Conv2D(input=x, filter=normal(2, 2, 2, 2), strides=[1] * 4, padding="VALID")


def padded_depthwise(x):
    pads = [0, 0, 1, 1, 1, 0, 0, 0]
    return ops.DepthwiseConv2dNative(
        input=x, filter=normal(2, 2, 4, 1), strides=[1] * 4, padding="EXPLICIT", explicit_paddings=pads
    )


def padded(x):
    return tf.nn.conv2d(tf.pad(x, [[0, 0], [2, 2], [0, 0], [0, 0]]), normal(2, 2, 4, 2), 1, "VALID")


# Each has its declared shape and the shape that is fed.
FUSED_WRONGLY = {
    "groups, scaled and shifted": (lambda x: grouped(x) * normal(2) - normal(2), [1, 3, 3, 4], [1, 3, 3, 4]),
    "groups that only a run shows": (lambda x: grouped(x) - normal(2), [1, 3, 3, None], [1, 3, 3, 4]),
    "groups, shifted": (lambda x: grouped(x) - normal(1, 2), [1, 3, 3, 4], [1, 3, 3, 4]),
    "explicit padding": (lambda x: padded_depthwise(x) * normal(4) - normal(4), [1, 3, 3, 4], [1, 3, 3, 4]),
    "no columns": (lambda x: x @ normal(0, 2) - normal(2), [1, 0], [1, 0]),
    "an empty image": (padded, [1, None, 3, 4], [1, 0, 3, 4]),
}
COMPARE_IN_DEFAULT_SESSIONS = """
import sys, pathlib, numpy as np, tensorflow as tf
for folder in pathlib.Path(sys.argv[1]).iterdir():
    print(folder.name, flush=True)
    answers = []
    for name in ("model.pb", "out.pb"):
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            tf.import_graph_def(tf.compat.v1.GraphDef.FromString((folder / name).read_bytes()), name="")
            answers.append(session.run("y:0", {"x:0": np.load(folder / "x.npy")}))
    np.testing.assert_allclose(*answers, atol=1e-4)
"""


def test_results_survive_the_fusions_of_tensorflow_with_and_without_onednn(graft, tmp_path):
    for name, (build, declared, fed) in FUSED_WRONGLY.items():
        rewritten(graft, tmp_path / name, build, declared, ["inference", "fuse-cpu"])
        np.save(tmp_path / name / "x.npy", normal(*fed))
    for onednn in "01":
        environment = {**os.environ, "TF_ENABLE_ONEDNN_OPTS": onednn}
        subprocess.run(
            [sys.executable, "-c", COMPARE_IN_DEFAULT_SESSIONS, tmp_path], env=environment, check=True
        )


@pytest.mark.parametrize("width", [0, None])
def test_a_dense_layer_that_may_have_no_columns_is_not_fused(graft, tmp_path, width):
    def build(x):
        return tf.nn.bias_add(tf.matmul(x, x, transpose_b=True), [1.0, -1.0])

    _, result, _ = rewritten(graft, tmp_path, build, [2, width], ["fuse-cpu"])
    assert output_of(result, {"x": normal(2, 0)}).tolist() == [[1, -1], [1, -1]]


def cast_through(*types):
    def build(x):
        for each in types:
            x = ops.Cast(x=x, DstT=each)
        return x

    return build


@pytest.mark.parametrize(
    ("dtype", "build", "pack"),
    [
        (tf.bool, cast_through(tf.float32, tf.dtypes.experimental.float8_e4m3fn, tf.float32), "inference"),
        (tf.bool, cast_through(tf.int32, tf.dtypes.experimental.int4, tf.int32), "inference"),
    ],
)
def test_no_node_is_made_for_types_that_have_no_kernel(graft, tmp_path, dtype, build, pack):
    model, result, _ = rewritten(graft, tmp_path, build, [2], [pack], dtype)
    assert output_of(result, {"x": [1, 0]}).tolist() == output_of(model, {"x": [1, 0]}).tolist()


def test_the_table_of_kernels_is_this_tensorflows(tmp_path):
    root = Path(__file__).resolve().parents[2]
    subprocess.run(
        [sys.executable, root / "scripts/make_op_kernels.py", tmp_path / "kernels.txt"], check=True
    )
    assert (tmp_path / "kernels.txt").read_text() == (root / "proto/op_kernels.txt").read_text()


def half(*values):
    return tf.constant([values] * 4, tf.float16)


@pytest.mark.parametrize(
    ("build", "fed"),
    [
        (lambda x: x @ half(0.0005) / 32768, 30000),
        (lambda x: x @ half(0.0005, 0.25) * 0.0003, 30000),
        (lambda x: tf.nn.conv1d(x[None], half(0.0005)[None], 1, "VALID") / 32768, 30000),
        (lambda x: x @ half(300) * 300, 0.001),
        (lambda x: tf.nn.bias_add(x @ half(0.25), tf.constant([-600], tf.float16)) * 100, 700),
        (lambda x: x @ tf.stack([half(0.0005), half(0.25)]) / 32768, 30000),
    ],
)
def test_folding_stays_within_the_range_of_float16(graft, tmp_path, build, fed):
    model, result, _ = rewritten(graft, tmp_path, build, [1, 4], ["inference"], tf.float16)
    feeds = {"x": np.full((1, 4), fed)}
    np.testing.assert_allclose(output_of(result, feeds), output_of(model, feeds), rtol=0.005)


QUANTIZED = {
    "FakeQuantWithMinMaxVars": lambda: tf.quantization.fake_quant_with_min_max_vars(normal(4, 4), -1.0, 1.0),
    "QuantizeAndDequantizeV4": lambda: tf.quantization.quantize_and_dequantize_v2(normal(4, 4), -1.0, 1.0),
    "Dequantize": lambda: ops.Dequantize(
        input=tf.constant(np.eye(4, dtype=np.uint8), tf.quint8), min_range=-1, max_range=1
    ),
    "Cast": lambda: tf.cast(tf.constant(np.eye(4, dtype=np.int8)), tf.float32) * 0.1,
}


@pytest.mark.parametrize("op", QUANTIZED)
def test_folding_undoes_no_quantization(graft, tmp_path, op):
    _, result, _ = rewritten(graft, tmp_path, lambda x: x @ QUANTIZED[op]() * 2.0, [1, 4], ["inference"])
    assert op in ops_in(result)


def test_many_folds_together_do_not_inflate_a_model(graft, tmp_path):
    def build(x):
        return tf.add_n([x * ops.Range(start=float(i), limit=i + 100_000.0, delta=1.0) for i in range(12)])

    model, result, _ = rewritten(graft, tmp_path, build, [], ["default"])
    assert result.stat().st_size < model.stat().st_size + 2**20


def test_shared_weights_are_not_copied_for_every_scale(graft, tmp_path):
    def build(x):
        weights = tf.constant(normal(512, 512))
        return tf.add_n([tf.tanh((x + i) @ weights * normal(512)) for i in range(5)])

    model, result, _ = rewritten(graft, tmp_path, build, [1, 512], ["inference"])
    assert result.stat().st_size < model.stat().st_size + 2**20


WEIGHTS = normal(3, 3)
ORDERS = [["strip-training"], ["inference", "strip-training"], ["strip-training", "inference"]]


def old_dropout(x, keep):
    return x / keep * tf.floor(keep + tf.random.uniform(tf.shape(x), 0.0, 2.0 - 1.0))


DROPOUTS = {
    "a rate": lambda x: tf.nn.dropout(x, 0.5),
    "a rate that is a tensor": lambda x: tf.nn.dropout(x, tf.constant(0.25)),
    "a rate that is fed": lambda x: tf.nn.dropout(x, v1.placeholder_with_default(0.25, [])),
    "a share to keep that is fed": lambda x: v1.nn.dropout(
        x, keep_prob=v1.placeholder_with_default(0.75, [])
    ),
    "everything kept": lambda x: v1.nn.dropout(x, keep_prob=tf.identity(tf.constant(1.0))),
    "stateless": lambda x: tf.nn.experimental.stateless_dropout(x, 0.3, [1, 2]),
    "whole rows": lambda x: tf.nn.dropout(x, 0.5, noise_shape=[2, 1]),
    "TensorFlow 1": lambda x: old_dropout(x, 0.8),
}


@pytest.mark.parametrize("packs", ORDERS, ids=" ".join)
@pytest.mark.parametrize("name", DROPOUTS)
def test_dropout_goes_in_any_order_of_packs(graft, tmp_path, name, packs):
    def network(x, dropout):
        x = (
            dropout(tf.nn.bias_add(x @ dropout(tf.constant(WEIGHTS)), WEIGHTS[0]))
            if name != "whole rows"
            else x
        )
        return tf.tanh(dropout(-dropout(dropout(x @ WEIGHTS) * 4.0)) / 9)

    _, result, said = rewritten(graft, tmp_path, lambda x: network(x, DROPOUTS[name]), [2, 3], packs)
    x = normal(2, 3)
    np.testing.assert_allclose(output_of(result, {"x": x}), network(tf.constant(x), tf.identity), atol=1e-5)
    assert "random numbers" not in said


def test_the_dropout_of_keras_goes(graft, tmp_path):
    layer = keras.layers.Dropout(0.3)
    save_function(
        str(tmp_path / "model"),
        lambda x: {"y": layer(x @ WEIGHTS, training=True)},
        layer=layer.variables[0].value,
    )
    graft(
        "rewrite",
        tmp_path / "model",
        "-o",
        tmp_path / "out",
        "--rules",
        "inference",
        "--rules",
        "strip-training",
    )
    np.testing.assert_allclose(
        saved_model_answers(tmp_path / "out")[0][0], np.float32([1, 1, 0]) @ WEIGHTS, atol=1e-5
    )


@pytest.mark.parametrize("packs", ORDERS, ids=" ".join)
@pytest.mark.parametrize("factor", [4.0, 1.0])
def test_a_mask_without_the_scale_of_a_dropout_stays_and_is_named(graft, tmp_path, packs, factor):
    def build(x):
        return tf.tanh(x * factor * tf.cast(tf.random.uniform(tf.shape(x), name="mask") >= 0.1, tf.float32))

    _, result, said = rewritten(graft, tmp_path, build, [None, 3], packs)
    assert "RandomUniform" in ops_in(result)
    assert "random numbers are drawn at mask/RandomUniform" in said


def test_a_batch_norm_that_is_left_in_training_mode_is_named(graft, tmp_path):
    def build(x):
        return v1.nn.fused_batch_norm(x, [1.0], [0.0], name="norm")[0]

    assert "training mode at y;" in rewritten(graft, tmp_path, build, [2, 2, 2, 1], ["strip-training"])[2]
