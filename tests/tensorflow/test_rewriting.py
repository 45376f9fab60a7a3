"""The built-in packs on the reference models and the traps, judged by TensorFlow."""

import json
from collections import Counter

import numpy as np
import pytest
import tensorflow as tf
import tf_check
from conftest import ROOT

TRAPS = sorted((ROOT / "tests" / "data" / "traps").iterdir())
MEANING_PRESERVING = [
    ["default"],
    ["cleanup"],
    ["constfold"],
    ["inference"],
    ["strip-debug"],
    ["strip-devices"],
    ["fuse-cpu"],
    ["compat"],
    ["inference", "strip-debug", "fuse-cpu", "compat"],
]
MOST_COMPUTING_NODES = {"deepfm": 208, "resnet50": 177, "mobilenet_v2": 156, "transformer": 220}


def with_rules(*packs):
    return [word for pack in packs for word in ("--rules", pack)]


def op_counts(path):
    return Counter(node.op for node in tf_check.read_graph(path).node)


def differences_as_served(folder, path):
    """With TensorFlow's own optimizer on, whose fused kernels take less than the plain ones do."""
    [(feeds, expected)], outputs, _ = tf_check.read_trials(folder)
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(tf_check.read_graph(path), name="")
        got = session.run({n: f"{n}:0" for n in outputs}, {f"{n}:0": value for n, value in feeds.items()})
    return list(filter(None, (tf_check.difference(n, got[n], want) for n, want in expected.items())))


@pytest.mark.parametrize("name", MOST_COMPUTING_NODES)
def test_default_leaves_a_plain_graph(graft, models, tmp_path, name):
    out, again = tmp_path / "out.pb", tmp_path / "again.pb"
    graft("rewrite", models / name / "model", "-o", out, "--verify", "require")
    assert tf_check.check(models / name, out) == []

    graph = tf_check.read_graph(out)
    assert not graph.library.function
    assert not {"VarHandleOp", "ReadVariableOp", "NoOp", "Identity", "IdentityN"} & set(op_counts(out))
    assert not [source for node in graph.node for source in node.input if source.startswith("^")]

    graft("rewrite", models / name / "model", "-o", again, "--verify", "off")
    assert again.read_bytes() == out.read_bytes()
    assert "No rule fired" in graft("rewrite", out, "-o", again, "--verify", "off").stdout


@pytest.mark.parametrize(("name", "most"), MOST_COMPUTING_NODES.items())
def test_inference_beats_the_peers(graft, models, tmp_path, name, most):
    out = tmp_path / "out.pb"
    graft("rewrite", models / name / "model", "-o", out, "--rules", "inference", "--verify", "require")
    assert tf_check.check(models / name, out) == []
    assert differences_as_served(models / name, out) == []
    counts = op_counts(out)
    assert counts.total() - counts["Const"] - counts["Placeholder"] <= most


@pytest.mark.parametrize(
    ("name", "packs", "wanted", "unwanted"),
    [
        ("mobilenet_v2", ["inference", "fuse-cpu"], "_FusedConv2D", "Conv2D"),
        ("resnet50", ["inference", "fuse-cpu"], "_FusedConv2D", "Conv2D"),
        ("deepfm", ["inference", "fuse-cpu"], "_FusedMatMul", "MatMul"),
        ("transformer", ["default", "fast-gelu"], "Tanh", "Erfc"),
        ("transformer", ["inference", "fast-gelu"], "Tanh", "Erfc"),
        ("transformer", ["default", "compat"], "Add", "AddV2"),
        ("deepfm", ["inference", "compress-weights"], "Cast", "Identity"),
        ("lstm", ["inference", "strip-debug", "strip-devices"], "Const", "Assert"),
    ],
)
def test_opt_in_packs(graft, models, tmp_path, name, packs, wanted, unwanted):
    out = tmp_path / "out.pb"
    graft("rewrite", models / name / "model", "-o", out, *with_rules(*packs), "--verify", "require")
    assert tf_check.check(models / name, out) == []
    assert differences_as_served(models / name, out) == []
    counts = op_counts(out)
    assert counts[wanted] > 0 and counts[unwanted] == 0


def test_eight_bit_weights_stay_close(graft, models, tmp_path):
    plain, small = tmp_path / "plain.pb", tmp_path / "small.pb"
    graft("rewrite", models / "deepfm" / "model", "-o", plain, "--verify", "off")
    graft("rewrite", plain, "-o", small, "--rules", "compress-weights", "--set", "bits=8")
    assert small.stat().st_size < 0.3 * plain.stat().st_size
    [(feeds, expected)], outputs, _ = tf_check.read_trials(models / "deepfm")
    got = tf_check.run_graph(tf_check.read_graph(small), feeds, outputs, [])
    for name, want in expected.items():
        np.testing.assert_allclose(got[name], want, atol=0.05 * np.abs(want).max())


def test_a_users_rule_fuses_the_towers(graft, models, tmp_path):
    pack, out = tmp_path / "fuse.yaml", tmp_path / "out.pb"
    pack.write_text("""
pack: acme/fuse
version: 1.0.0
imports: [default]
rules:
  - id: fuse
    match: y = Relu(BiasAdd(MatMul(a, w, transpose_a=ta, transpose_b=tb), b))
    replace: y = _FusedMatMul(a, w, [b], fused_ops=['BiasAdd', 'Relu'], transpose_a=ta, transpose_b=tb)
""")
    graft("rewrite", models / "deepfm" / "model", "-o", out, "--rules", pack, "--verify", "require")
    assert op_counts(out)["_FusedMatMul"] == 4
    assert tf_check.check(models / "deepfm", out) == []


@pytest.mark.parametrize("flags", [["--disable", "constfold"], ["--keep", "batchnorm/Rsqrt$"]])
def test_inner_nodes_can_be_fetched(graft, models, tmp_path, flags):
    out = tmp_path / "out.pb"
    graft("rewrite", models / "deepfm" / "model", "-o", out, *flags)
    graph = tf_check.read_graph(out)
    inner = [node.name for node in graph.node if node.name.endswith("batchnorm/Rsqrt")]
    values = tf_check.run_graph(graph, {}, inner, [])
    assert sorted(value.shape for value in values.values()) == [(128,), (256,)]


def test_strip_training_removes_dropout_from_a_public_model(graft, public, tmp_path):
    out = tmp_path / "out.pb"
    model = public / "lstm_frozen.pb"
    graft("rewrite", model, "-o", out, "--outputs", "output", *with_rules("default", "strip-training"))
    assert op_counts(out)["RandomUniform"] == 0
    pixels = np.random.default_rng(0).random((3, 784), np.float32)
    want = tf_check.run_graph(tf_check.read_graph(model), {"X": pixels, "keep_prob": 1.0}, ["output"], [])
    got = tf_check.run_graph(tf_check.read_graph(out), {"X": pixels}, ["output"], [])
    np.testing.assert_allclose(got["output"], want["output"], rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("trap", TRAPS, ids=lambda path: path.name)
def test_traps(graft, tmp_path, trap):
    case = json.loads((trap / "case.json").read_text())
    flags = ["--inputs", ",".join(case["inputs"]), "--outputs", ",".join(case["outputs"])]
    flags += [word for name in case.get("init", []) for word in ("--init", name)]
    out = tmp_path / "out.pb"
    for packs in MEANING_PRESERVING:
        # Only cleaning up unties this trap's inputs; as given, it fails in TensorFlow.
        if trap.name == "control-node-ties-inputs":
            packs = [*packs, "cleanup"]
        graft("rewrite", trap / "graph.pbtxt", "-o", out, *flags, *with_rules(*packs))
        assert tf_check.check(trap, out) == [], packs
