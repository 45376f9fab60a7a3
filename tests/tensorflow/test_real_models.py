"""The reference and public models, frozen and not, judged by TensorFlow and each of its loaders."""

import numpy as np
import pytest
import tensorflow as tf
import tf_check
from tensorflow.python.tools import saved_model_cli as cli
from test_formats import run_in_cpp_loader

v1 = tf.compat.v1
DETECTOR_OUTPUTS = ",".join(f"pred_{head}/concat_2" for head in ("lbbox", "mbbox", "sbbox"))


def rewrite(graft, model, out, *flags):
    return graft("rewrite", model, "-o", out, "--verify", "require", *flags)


def ops_in(graph_def):
    nodes = [
        *graph_def.node,
        *(node for function in graph_def.library.function for node in function.node_def),
    ]
    return {node.op for node in nodes}


def run_with_cli(folder, feeds, scratch):
    cli.run_saved_model_with_feed_dict(str(folder), "serve", "serving_default", feeds, str(scratch), True)
    return {path.stem: np.load(path) for path in scratch.glob("*.npy")}


@pytest.mark.parametrize("name", ["lstm", "branches"])
def test_control_flow_freezes_into_a_graph(graft, models, tmp_path, name):
    out = tmp_path / "out.pb"
    rewrite(graft, models / name / "model", out)
    assert tf_check.check(models / name, out) == []
    assert not ops_in(tf_check.read_graph(out)) & {"VarHandleOp", "ReadVariableOp", "StatefulPartitionedCall"}


@pytest.mark.parametrize("flags", [["--outputs", DETECTOR_OUTPUTS], []], ids=["named outputs", "sinks"])
def test_a_training_checkpoint_loses_its_optimizer(graft, models, tmp_path, flags):
    folder, out = models / "detector_checkpoint", tmp_path / "out.pb"
    rewrite(graft, folder / "model.meta", out, *flags)
    assert tf_check.check(folder, out) == []
    assert not ops_in(tf_check.read_graph(out)) & {"VariableV2", "ApplyAdam", "SaveV2", "Assign"}


@pytest.mark.parametrize("flags", [[], ["--no-freeze"]], ids=["frozen", "not frozen"])
@pytest.mark.parametrize("name", ["vocabulary", "deepfm", "branches"])
def test_every_loader_takes_a_saved_model(graft, models, tmp_path, name, flags):
    out = tmp_path / "out"
    rewrite(graft, models / name / "model", out, *flags)
    assert tf_check.check(models / name, out) == []
    assert (out / "variables" / "variables.index").exists() == bool(flags)
    feeds, expected = (dict(np.load(models / name / file)) for file in ("feeds.npz", "expected.npz"))
    for got in (run_in_cpp_loader(out, feeds), run_with_cli(out, feeds, tmp_path)):
        assert [
            tf_check.difference(key, got[key].reshape(want.shape), want) for key, want in expected.items()
        ] == [None] * len(expected)


def test_a_checkpoint_becomes_a_saved_model_with_its_variables(graft, models, tmp_path):
    folder, out = models / "detector_checkpoint", tmp_path / "out"
    rewrite(graft, folder / "model.meta", out, "--outputs", DETECTOR_OUTPUTS, "--no-freeze")
    assert tf_check.check(folder, out) == []


def test_a_graph_names_the_node_that_fills_its_table(graft, models, tmp_path):
    folder, out = models / "vocabulary", tmp_path / "out.pb"
    done = rewrite(graft, folder / "model", out)
    assert "run 'NoOp' once" in done.stdout + done.stderr
    got = tf_check.run_graph(
        tf_check.read_graph(out), dict(np.load(folder / "feeds.npz")), ["vectors"], ["NoOp"]
    )
    np.testing.assert_array_equal(got["vectors"], np.load(folder / "expected.npz")["vectors"])


def test_a_graph_gets_its_missing_input(graft, models, tmp_path):
    folder, out = models / "no_placeholder", tmp_path / "out.pb"
    rewrite(
        graft, folder / "model.pb", out, "--inputs", "Mul=float32[1,299,299,3]", "--outputs", "final_result"
    )
    assert tf_check.check(folder, out) == []
    assert not [node.name for node in tf_check.read_graph(out).node if "Jpeg" in node.name]


def example(x):
    feature = {name: tf.train.Feature(float_list=tf.train.FloatList(value=[x])) for name in ("x", "x2")}
    return tf.train.Example(features=tf.train.Features(feature=feature)).SerializeToString()


@pytest.mark.parametrize("name", ["half_plus_two_tf1", "half_plus_two_tf2"])
def test_half_plus_two_keeps_all_its_signatures(graft, public, tmp_path, name):
    graft("rewrite", public / name, "-o", tmp_path / "out")
    before, after = (tf.saved_model.load(str(path)) for path in (public / name, tmp_path / "out"))
    assert set(after.signatures) == set(before.signatures)
    assert (tmp_path / "out" / "assets" / "foo.txt").exists()
    for key, original in before.signatures.items():
        ((argument, spec),) = original.structured_input_signature[1].items()
        value = [example(3.0)] if spec.dtype == tf.string else np.full([1] * spec.shape.rank, 3.0, np.float32)
        want, got = (model.signatures[key](**{argument: tf.constant(value)}) for model in (before, after))
        assert {k: v.numpy().tolist() for k, v in got.items()} == {
            k: v.numpy().tolist() for k, v in want.items()
        }

    rewrite(graft, public / name, tmp_path / "out.pb")
    x = np.full([1] * (2 if name.endswith("1") else 1), 3.0, np.float32)
    assert (
        tf_check.run_graph(tf_check.read_graph(tmp_path / "out.pb"), {"x": x}, ["y"], [])["y"].item() == 3.5
    )


def test_the_counter_keeps_counting(graft, public, tmp_path):
    refusal = graft(
        "rewrite", public / "counter", "-o", tmp_path / "out.pb", "--signature", "incr_counter", expect=2
    )
    assert "'counter'" in refusal.stderr and "incr_counter_op/AssignAdd" in refusal.stderr
    rewrite(graft, public / "counter", tmp_path / "out")
    with tf.Graph().as_default(), v1.Session() as session:
        signatures = v1.saved_model.load(session, ["serve"], str(tmp_path / "out")).signature_def

        def call(name, **feeds):
            fed = {signatures[name].inputs[key].name: value for key, value in feeds.items()}
            return session.run(signatures[name].outputs["output"].name, fed)

        counts = [call("incr_counter"), call("incr_counter_by", delta=4.0), call("get_counter")]
        assert [*counts, call("reset_counter"), call("get_counter")] == [1, 5, 5, 0, 0]


def test_an_old_frozen_graph_keeps_its_result(graft, public, tmp_path):
    graft("rewrite", public / "lstm_frozen.pb", "-o", tmp_path / "out.pb")
    feeds = {"X": np.random.default_rng(0).random((3, 784), np.float32), "keep_prob": np.float32(1)}
    want, got = (
        tf_check.run_graph(tf_check.read_graph(path), feeds, ["output"], [])["output"]
        for path in (public / "lstm_frozen.pb", tmp_path / "out.pb")
    )
    np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-6)


def test_an_old_checkpoint_keeps_its_weights(graft, public, tmp_path):
    prefix = public / "regression_checkpoint" / "model"
    rewrite(graft, f"{prefix}.meta", tmp_path / "out.pb", "--outputs", "pred")
    x = np.array([1.0, -2.5], np.float32)
    with tf.Graph().as_default(), v1.Session() as session:
        v1.train.import_meta_graph(f"{prefix}.meta").restore(session, str(prefix))
        want = session.run("pred:0", {"X:0": x})
    np.testing.assert_array_equal(
        tf_check.run_graph(tf_check.read_graph(tmp_path / "out.pb"), {"X": x}, ["pred"], [])["pred"], want
    )
