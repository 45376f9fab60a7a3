"""Rules with a group or on any op, taken from the cookbook and judged by TensorFlow."""

import re

import numpy as np
import pytest
import tensorflow as tf
from conftest import ROOT
from saved_models import X, graph_written_to, normal, ops_in, output_of, v1

RECIPES = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs" / "cookbook.md").read_text(), re.DOTALL)


def recipe(folder, rule):
    (text,) = (text for text in RECIPES if f"id: {rule}\n" in text)
    (folder / "recipe.yaml").write_text(text)
    return ["--rules", "default", "--rules", folder / "recipe.yaml", "--verify", "require"]


def dense(x, width):
    return tf.nn.bias_add(x @ normal(x.shape[1], width), normal(width))


def experts(x):
    first = [tf.tanh(dense(x, width)) for width in (1, 4, 2)]
    return tf.concat([*first, dense(first[1], 2), dense(first[1], 3)], 1)


def in_branches(x):
    return tf.cond(x[0, 0] > 0, lambda: dense(x, 2) * dense(x, 2), lambda: dense(x, 2) - dense(x, 1))


def in_a_loop(x):
    return tf.while_loop(
        lambda i, _: i < 3, lambda i, h: (i + 1, tf.tanh(dense(h, 3)) * dense(h, 3)), (0, x)
    )[1]


def lookups(x):
    table = tf.constant(normal(5, 2))
    ids = [tf.argmax(x, 1), tf.argmin(x, 0), tf.argmax(x[:1], 1)]
    return tf.concat([tf.gather(table, some) for some in ids], 0)


def transposed(x):
    return tf.cast(tf.nn.leaky_relu(tf.transpose(x), 0.3), tf.float64)


def activated(x):
    return tf.concat([tf.nn.leaky_relu(part, 0.3) for part in (x, -x, x * x)], 1)


@pytest.mark.parametrize("control_flow_v2", [False, True])
@pytest.mark.parametrize(
    ("build", "rule", "op", "left"),
    [
        (experts, "join-dense-layers", "MatMul", 2),
        (in_branches, "join-dense-layers", "MatMul", 2),
        (in_a_loop, "join-dense-layers", "MatMul", 1),
        (lookups, "merge-lookups", "GatherV2", 1),
        (transposed, "sink-transpose", "Transpose", 1),
        (activated, "activate-once", "LeakyRelu", 1),
    ],
)
def test_a_recipe_keeps_the_results(graft, tmp_path, build, rule, op, left, control_flow_v2):
    model, result = tmp_path / "model.pb", tmp_path / "out.pb"
    (v1.enable_control_flow_v2 if control_flow_v2 else v1.disable_control_flow_v2)()
    try:
        with graph_written_to(model):
            tf.identity(build(v1.placeholder(tf.float32, [None, 3], "x")), "y")
    finally:
        v1.enable_control_flow_v2()
    said = graft("rewrite", model, "-o", result, "--outputs", "y", *recipe(tmp_path, rule)).stdout
    assert re.search(rf"recipe/{rule} +\d", said)
    assert ops_in(result).count(op) == left
    for x in (np.abs(normal(4, 3)), -np.abs(normal(1, 3))):
        np.testing.assert_allclose(output_of(result, {"x": x}), output_of(model, {"x": x}), atol=1e-5)


def test_a_signature_needs_only_its_own_inputs_after_a_group_has_fired(graft, tmp_path):
    module = tf.Module()
    module.table = tf.Variable(normal(5, 2))

    def side(x):
        return {"y": tf.gather(module.table, tf.argmax(x, 1)) + tf.gather(module.table, tf.argmin(x, 1))}

    signatures = {name: tf.function(side, input_signature=[X]) for name in ("user", "item")}
    tf.saved_model.save(module, str(tmp_path / "model"), signatures=signatures)
    graft("rewrite", tmp_path / "model", "-o", tmp_path / "out", *recipe(tmp_path, "merge-lookups"))
    loaded, x = tf.saved_model.load(str(tmp_path / "out")), tf.constant(normal(2, 3))
    for name in signatures:
        np.testing.assert_array_equal(loaded.signatures[name](x=x)["y"], side(x)["y"])
