"""--restore gives variables the values that a TensorFlow saver with the same mapping gives them."""

import re
import shlex

import numpy as np
import pytest
import tensorflow as tf
from saved_models import normal, output_of, save_function, saved_model_answers, v1

FEEDS = {"x": normal(4, 3)}
AVERAGES = r"(.*)=\1/ExponentialMovingAverage"


def network(scope):
    with v1.variable_scope(scope):
        x = v1.get_default_graph().get_tensor_by_name("x:0")
        w = v1.get_variable("w", [3, 2], partitioner=v1.fixed_size_partitioner(2), use_resource=True)
        b = v1.get_variable("b", [2], use_resource=True)
        shift = v1.get_variable("shift", [], trainable=False, use_resource=False)
    return tf.add(x @ tf.convert_to_tensor(w), b + shift, name="y")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A training checkpoint, and what the model gives with its weights and with their moving averages."""
    folder = tmp_path_factory.mktemp("trained")
    with tf.Graph().as_default(), v1.Session() as session:
        feeds = {v1.placeholder(tf.float32, [None, 3], "x"): FEEDS["x"]}
        y = network("net")
        averages = tf.train.ExponentialMovingAverage(0.9)
        with tf.control_dependencies([v1.train.MomentumOptimizer(0.1, 0.5).minimize(tf.reduce_mean(y * y))]):
            step = averages.apply(v1.trainable_variables())
        session.run(v1.global_variables_initializer())
        for _ in range(3):
            session.run(step, feeds)
        prefix = v1.train.Saver().save(session, str(folder / "model"))
        raw = session.run(y, feeds)
        mapping = {"net/w/ExponentialMovingAverage": v1.trainable_variables("net/w")}
        mapping["net/b/ExponentialMovingAverage"] = v1.trainable_variables("net/b")[0]
        v1.train.Saver(mapping).restore(session, prefix)
        return folder, raw, session.run(y, feeds)


def suggested_in(text):
    return shlex.split(re.search(r"--restore '[^']*'", text).group())


def test_moving_averages_are_noted_and_the_suggested_flag_takes_them(graft, tmp_path, trained):
    folder, raw, averaged = trained
    assert not np.allclose(raw, averaged, atol=1e-3)
    rewrite = ["rewrite", folder, "--outputs", "y", "--verify", "require"]
    said = graft(*rewrite, "-o", tmp_path / "out.pb").stdout
    assert "moving averages of net/b, net/w" in said
    np.testing.assert_allclose(output_of(tmp_path / "out.pb", FEEDS), raw, rtol=1e-5)
    for flags in (suggested_in(said), ["--restore", r".*shift=\0", "--restore", AVERAGES]):
        done = graft(*rewrite, *flags, "-o", tmp_path / "out.pb", "--audit", tmp_path / "audit.json")
        assert "moving averages" not in done.stdout
        np.testing.assert_allclose(output_of(tmp_path / "out.pb", FEEDS), averaged, rtol=1e-5)
    assert "graft/restore" in graft("why", tmp_path / "audit.json", "net/b").stdout
    graft(*rewrite, *flags, "--no-freeze", "-o", tmp_path / "out")
    serve = tf.saved_model.load(str(tmp_path / "out"))
    np.testing.assert_allclose(
        serve.signatures["serving_default"](tf.constant(FEEDS["x"]))["y"], averaged, rtol=1e-5
    )


def test_a_restored_variable_is_still_known_by_its_own_key(graft, tmp_path, trained):
    folder = trained[0]
    stored = tf.train.load_checkpoint(str(folder)).get_tensor
    new = normal(3, 2)
    np.savez(tmp_path / "new.npz", **{"net/w": new})
    flags = ["--restore", r"net/[wb]=\0/ExponentialMovingAverage", "--weights", tmp_path / "new.npz"]
    flags += ["--keep-variables", "/b$", "--audit", tmp_path / "audit.json"]
    said = graft("rewrite", folder, "--outputs", "y", *flags, "-o", tmp_path / "out").stdout
    assert "restored 'net/b' from 'net/b/ExponentialMovingAverage'\n" in said
    assert "graft/restore" not in graft("why", tmp_path / "audit.json", "net/w/part_0").stdout
    assert tf.train.list_variables(str(tmp_path / "out/variables/variables")) == [("net/b", [2])]
    served = tf.saved_model.load(str(tmp_path / "out"))
    np.testing.assert_allclose(
        served.signatures["serving_default"](tf.constant(FEEDS["x"]))["y"],
        FEEDS["x"] @ new + stored("net/b/ExponentialMovingAverage") + stored("net/shift"),
        atol=1e-5,
    )


def test_an_initializer_may_not_undo_a_restore(graft, trained):
    rewrite = ["rewrite", trained[0], "--outputs", "y", "--dry-run", "--restore", "net/b=net/b/Momentum"]
    assert "would set 'net/b' again" in graft(*rewrite, "--init", "net/b/Assign", expect=2).stderr


@pytest.mark.parametrize("has_saver", [False, True])
def test_a_checkpoint_of_another_scope(graft, tmp_path, trained, has_saver):
    folder, raw, _ = trained
    with tf.Graph().as_default() as graph:
        v1.placeholder(tf.float32, [None, 3], "x")
        network("tower/copy")
        if has_saver:
            v1.train.Saver()
    (tmp_path / "model.pb").write_bytes(graph.as_graph_def().SerializeToString())
    rewrite = [
        "rewrite",
        tmp_path / "model.pb",
        "--checkpoint",
        folder,
        "--outputs",
        "y",
        "-o",
        tmp_path / "out.pb",
    ]
    flags = suggested_in(graft(*rewrite, expect=2).stderr)
    assert flags == ["--restore", r"tower/copy/(.*)=net/\1"]
    assert "no effect" not in graft(*rewrite, *flags, "--verify", "require").stdout
    np.testing.assert_allclose(output_of(tmp_path / "out.pb", FEEDS), raw, rtol=1e-5)


def test_a_tensorflow_2_key_may_be_short(graft, tmp_path):
    w, spare = tf.Variable(normal(3, 2), name="w"), tf.Variable(normal(3, 2), name="spare")
    save_function(str(tmp_path / "model"), lambda x: {"y": x @ w}, kernel=w, other=spare)
    save_function(str(tmp_path / "meant"), lambda x: {"y": x @ spare}, other=spare)
    graft(
        "rewrite", tmp_path / "model", "--restore", "w=other", "--verify", "require", "-o", tmp_path / "out"
    )
    np.testing.assert_array_equal(
        saved_model_answers(tmp_path / "out"), saved_model_answers(tmp_path / "meant")
    )


@pytest.mark.parametrize(
    ("patterns", "parts"),
    [
        (["net/shfit=net/shift"], ["no variable", "did you mean 'net/shift'"]),
        (["b=net/b"], ["whole name", "net/b"]),
        (["net/b/Momentum=net/b"], ["no variable"]),
        (["net/b=net/b/Momentun"], ["no key 'net/b/Momentun'", "'net/b/Momentum'"]),
        ([AVERAGES], ["no key 'net/shift/ExponentialMovingAverage'", "net/shift"]),
        (["net/b=net/w"], ["it is float32[2]", "float32[3, 2]", "net/b"]),
        (["net/w=net/b"], ["do not make up", "float32[2]", "net/w"]),
        ([r".*=\0", "net/b=net/b/Momentum"], ["an earlier --restore"]),
        (["(=net/b"], ["no regular expression"]),
        ([r"net/b=\1"], ["cannot fill in"]),
    ],
)
def test_what_does_not_fit_is_refused(graft, trained, patterns, parts):
    flags = [word for pattern in patterns for word in ("--restore", pattern)]
    said = graft("rewrite", trained[0], "--outputs", "y", "--dry-run", *flags, expect=2).stderr
    assert all(part in said for part in parts), said
