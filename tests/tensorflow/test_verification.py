"""Verdicts on the reference models: sound rules raise no alarm, and a wrong one is named."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

TRAPS = sorted((Path(__file__).resolve().parents[1] / "data" / "traps").iterdir())
SMALL = ["deepfm", "lstm", "branches", "vocabulary", "detector_checkpoint"]
LARGE = ["transformer", "mobilenet_v2", "resnet50"]
# Ten seeds of the large models take minutes, so they run on request.
LARGE_SEEDS = int(os.environ.get("GRAFT_LARGE_SEEDS", "1"))

WRONG = """
pack: wrong
version: 1.0.0
description: One layer is off by one percent.
imports: [default]
rules:
  - id: drift
    description: Wrong on purpose.
    numerics: rounding
    match: y = {op}(x, const w)
    where: matches(y.name, '{layer}')
    once: true
    replace: y = {op}(x, w * 1.01, **y.attrs)
    fires: {{min: 1, max: 1}}
"""


def model_path(models, name):
    return models / name / ("model.meta" if name == "detector_checkpoint" else "model")


def verdict_of(graft, tmp_path, model, *flags, expect=0):
    audit = tmp_path / "audit.json"
    graft("rewrite", model, "-o", tmp_path / "out.pb", "--dry-run", "--audit", audit, *flags, expect=expect)
    return json.loads(audit.read_text())["verification"]


@pytest.mark.parametrize("pack", ["default", "inference"])
@pytest.mark.parametrize("name", SMALL + LARGE)
def test_sound_rules_raise_no_alarm(graft, models, tmp_path, name, pack):
    for seed in range(LARGE_SEEDS if name in LARGE else 10 if pack == "inference" else 1):
        verdict = verdict_of(graft, tmp_path, model_path(models, name), "--rules", pack, "--seed", seed)
        assert verdict["status"] == "equivalent", verdict


@pytest.mark.parametrize("trap", TRAPS, ids=lambda trap: trap.name)
def test_traps_raise_no_alarm(graft, tmp_path, trap):
    case = json.loads((trap / "case.json").read_text())
    flags = ["--rules", "inference", "--outputs", ",".join(case["outputs"])]
    flags += [word for name in case.get("init", []) for word in ("--init", name)]
    assert verdict_of(graft, tmp_path, trap / "graph.pbtxt", *flags)["status"] == "equivalent"


@pytest.mark.parametrize(
    ("name", "op", "layer"),
    [("deepfm", "MatMul", "dense_1/MatMul$"), ("resnet50", "Conv2D", "conv4_block3_2_conv/Conv2D$")],
)
def test_one_percent_in_one_layer_is_named(graft, models, tmp_path, name, op, layer):
    (tmp_path / "wrong.yaml").write_text(WRONG.format(op=op, layer=layer))
    verdict = verdict_of(
        graft, tmp_path, model_path(models, name), "--rules", tmp_path / "wrong.yaml", expect=1
    )
    assert verdict["culprit"]["rule"] == "wrong/drift"
    assert verdict["culprit"]["nodes"][0].endswith(layer.rstrip("$"))
    assert len(verdict["culprit"]["reproducer"]) < 1000


def test_verify_accepts_what_tensorflow_froze(graft, models, tmp_path):
    import tensorflow as tf
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    model = model_path(models, "deepfm")
    loaded = tf.saved_model.load(str(model))
    graph = convert_variables_to_constants_v2(loaded.signatures["serving_default"]).graph.as_graph_def()
    (tmp_path / "frozen.pb").write_bytes(graph.SerializeToString())
    assert graft("verify", model, tmp_path / "frozen.pb").stdout.startswith("equivalent: 8 outputs")

    relu = next(node for node in graph.node if node.op == "Relu")
    relu.op = "Elu"
    (tmp_path / "changed.pb").write_bytes(graph.SerializeToString())
    verdict = json.loads(
        graft("verify", tmp_path / "frozen.pb", tmp_path / "changed.pb", "--json", expect=1).stdout
    )
    assert verdict["first_divergence"]["output"] == relu.name


@pytest.mark.parametrize("name", ["half_plus_two_tf1", "half_plus_two_tf2"])
def test_every_signature_of_a_public_model_is_checked(graft, public, tmp_path, name):
    graft("rewrite", public / name, "-o", tmp_path / "out", "--verify", "require")
    assert len(json.loads(graft("verify", public / name, tmp_path / "out", "--json").stdout)["outputs"]) >= 5


def save_with_rare_branch(path, swapped=False, limit=1e6, shift=0.0):
    """Gives what TensorFlow computes on an input that takes the branch."""
    draw = np.random.default_rng(0)
    module = tf.Module()
    module.kernel, module.scale, module.usual, module.rare = (
        tf.Variable(draw.normal(size=shape).astype(np.float32)) for shape in ([3, 4], [4], [4, 4], [4])
    )
    module.rare.assign_add([shift] * 4)

    @tf.function(input_signature=[tf.TensorSpec([None, 3])])
    def serve(x):
        hidden = tf.abs(x @ module.kernel * module.scale)
        a, b = (tf.tanh(hidden), hidden) if swapped else (hidden, tf.tanh(hidden))
        is_rare = tf.reduce_max(hidden) > limit
        return {"y": tf.cond(is_rare, lambda: a * module.rare - b, lambda: hidden @ module.usual) * 0.5}

    tf.saved_model.save(module, str(path), signatures=serve)
    return serve(tf.fill([1, 3], 1e8))["y"].numpy()


@pytest.mark.parametrize("change", [{"swapped": True}, {"limit": 1e12}, {"shift": 1.0}], ids=str)
def test_a_difference_on_a_rare_branch_is_found(graft, tmp_path, change):
    original = save_with_rare_branch(tmp_path / "a")
    assert not np.allclose(original, save_with_rare_branch(tmp_path / "b", **change))
    assert graft("verify", tmp_path / "a", tmp_path / "b", expect=1).stdout.startswith("different")


@pytest.mark.parametrize("pack", ["default", "inference"])
def test_a_model_with_a_rare_branch_is_equivalent_to_its_rewrite(graft, tmp_path, pack):
    save_with_rare_branch(tmp_path / "model")
    graft("rewrite", tmp_path / "model", "-o", tmp_path / "out.pb", "--rules", pack)
    assert graft("verify", tmp_path / "model", tmp_path / "out.pb").stdout.startswith("equivalent")
