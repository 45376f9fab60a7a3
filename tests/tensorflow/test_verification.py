"""Verdicts on the reference models: sound rules raise no alarm, and a wrong one is named."""

import json
import os
from pathlib import Path

import pytest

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
