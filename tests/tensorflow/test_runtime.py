"""The executor, its stateful kernels and shape inference, against real TensorFlow."""

import contextlib
import json
import os

import numpy as np
import pytest
import tensorflow as tf
import tf_check
from control_flow_programs import RandomProgram
from stateful_programs import PROGRAMS, VOCABULARY

v1 = tf.compat.v1
SEEDS = int(os.environ.get("GRAFT_SEEDS", "12"))


@contextlib.contextmanager
def control_flow(version):
    was_v2 = v1.control_flow_v2_enabled()
    (v1.enable_control_flow_v2 if version == 2 else v1.disable_control_flow_v2)()
    try:
        yield
    finally:
        (v1.enable_control_flow_v2 if was_v2 else v1.disable_control_flow_v2)()


def plain_session():
    config = v1.ConfigProto(operation_timeout_in_ms=60_000)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0
    return v1.Session(config=config)


def run_in_graft(graft, folder, graph_def, fetches, *flags):
    """The computed tensors, and the report of each fetch."""
    (folder / "graph.pb").write_bytes(graph_def.SerializeToString())
    flags = [*flags, "--keep-going", "--check-shapes", "--json", "-o", folder / "out.npz"]
    done = graft("run", folder / "graph.pb", "--fetch", ",".join(fetches), *flags, expect=None)
    assert done.returncode in (0, 1), done.stderr
    report = json.loads(done.stdout)
    assert report["shape_check"]["contradictions"] == []
    return dict(np.load(folder / "out.npz")), {output["name"]: output for output in report["outputs"]}


def assert_same(actual, expected, tolerance=None):
    expected = np.asarray(expected)
    assert actual.shape == expected.shape
    if expected.dtype.kind in "SO":
        assert actual.tolist() == expected.tolist()
        return
    assert actual.dtype == expected.dtype
    if expected.dtype.kind != "f":
        np.testing.assert_array_equal(actual, expected)
        return
    tolerance = tolerance or 16 * np.finfo(expected.dtype).eps
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


@pytest.fixture(scope="module")
def stateful_results(graft, tmp_path_factory):
    """By program: its fetches, and TensorFlow's values or error. Then graft's values and reports."""
    folder = tmp_path_factory.mktemp("stateful")
    (folder / "vocabulary.txt").write_bytes(VOCABULARY.encode())
    together, expected = v1.GraphDef(), {}
    for name, build in PROGRAMS.items():
        with tf.Graph().as_default() as graph, control_flow(1), contextlib.chdir(folder):
            with tf.name_scope(name):
                fetches = [tensor.name for tensor in tf.nest.flatten(build())]
            together.MergeFrom(graph.as_graph_def())
            try:
                with plain_session() as session:
                    expected[name] = fetches, session.run(fetches)
            except tf.errors.OpError as error:
                expected[name] = fetches, error
    everything = [fetch for fetches, _ in expected.values() for fetch in fetches]
    return expected, *run_in_graft(graft, folder, together, everything)


@pytest.mark.parametrize("name", PROGRAMS)
def test_stateful_program(stateful_results, name):
    expected, computed, reports = stateful_results
    fetches, values = expected[name]
    assert isinstance(values, Exception) == name.startswith("refused_"), values
    if isinstance(values, Exception):
        assert reports[fetches[0]]["outcome"] == "failed"
        return
    for fetch, value in zip(fetches, values, strict=True):
        assert fetch in computed, reports[fetch]
        assert_same(computed[fetch], value)


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("version", [1, 2])
def test_random_control_flow(graft, tmp_path, version, seed):
    with tf.Graph().as_default() as graph, control_flow(version), plain_session() as session:
        x = v1.placeholder(tf.float32, [3], name="x")
        fetches = [tensor.name for tensor in RandomProgram(seed).build(x)]
        graph_def = graph.as_graph_def()
        for value in np.random.default_rng(seed).normal(size=(2, 3)).astype(np.float32):
            computed, reports = run_in_graft(
                graft, tmp_path, graph_def, fetches, "--feed", f"x={value.tolist()}"
            )
            for fetch, expected in zip(fetches, session.run(fetches, {x: value}), strict=True):
                assert fetch in computed, reports[fetch]
                assert_same(computed[fetch], expected, 1e-3)


@pytest.mark.parametrize("version", [1, 2])
def test_tensorflow_imports_added_shapes(graft, tmp_path, version):
    with tf.Graph().as_default() as graph, control_flow(version):
        x = v1.placeholder(tf.float32, [3], name="x")
        results = [RandomProgram(seed).build(x) for seed in range(4)]
        results += [
            PROGRAMS[name]()
            for name in ("array_of_rows", "list_from_rows", "stack", "vocabulary_by_reference")
        ]
    (tmp_path / "in.pb").write_bytes(graph.as_graph_def().SerializeToString())
    outputs = ",".join(tensor.name for tensor in tf.nest.flatten(results))
    graft(
        "rewrite",
        tmp_path / "in.pb",
        "--outputs",
        outputs,
        "--add-shapes",
        "--verify",
        "off",
        "-o",
        tmp_path / "out.pb",
    )
    annotated = tf_check.read_graph(tmp_path / "out.pb")
    shapes = {node.name: node.attr["_output_shapes"].list.shape for node in annotated.node}
    assert tf.TensorShape(shapes["x"][0]).as_list() == [3]
    with tf.Graph().as_default():
        tf.import_graph_def(annotated, name="")


@pytest.mark.parametrize(
    ("op", "producer"), [("Placeholder", 21), ("Placeholder", 22), ("PlaceholderV2", 21)]
)
def test_an_empty_placeholder_shape_depends_on_the_producer(graft, tmp_path, op, producer):
    graph_def = v1.GraphDef(versions={"producer": producer})
    graph_def.node.add(name="x", op=op, attr={"dtype": {"type": "DT_FLOAT"}, "shape": {"shape": {}}})
    with tf.Graph().as_default():
        (x,) = tf.import_graph_def(graph_def, return_elements=["x:0"])
    computed, _ = run_in_graft(graft, tmp_path, graph_def, ["x"], "--feed", "x=[1, 2]")
    assert ("x" in computed) == x.shape.is_compatible_with([2])


def assert_model_gives(graft, folder, model, feeds, expected, *flags):
    np.savez(folder / "feeds.npz", **feeds)
    flags = [*flags, "--feeds", folder / "feeds.npz", "--fetch", ",".join(expected), "--check-shapes"]
    graft("run", model, *flags, "-o", folder / "out.npz")
    computed = np.load(folder / "out.npz")
    for name, value in expected.items():
        assert tf_check.difference(name, computed[name], value) is None


REFERENCE_MODELS = {
    "branches": "model",
    "deepfm": "model",
    "detector_checkpoint": "model.meta",
    "lstm": "model",
    "mobilenet_v2": "model",
    "resnet50": "model",
    "transformer": "model",
    "vocabulary": "model",
    "no_placeholder": "model.pb",
}


@pytest.mark.parametrize("name", REFERENCE_MODELS)
def test_reference_model(graft, models, tmp_path, name):
    ((feeds, expected),), _, _ = tf_check.read_trials(models / name)
    assert_model_gives(graft, tmp_path, models / name / REFERENCE_MODELS[name], feeds, expected)


@pytest.mark.parametrize("name", ["half_plus_two_tf1", "half_plus_two_tf2"])
def test_half_plus_two(graft, public, tmp_path, name):
    x = np.float32([[4.0]] if name.endswith("1") else [4.0])
    assert_model_gives(graft, tmp_path, public / name, {"x": x}, {"y": x / 2 + 2})
    example = tf.train.Example()
    example.features.feature["x"].float_list.value.append(6)
    feeds, expected = {"inputs": np.array([example.SerializeToString()])}, {"outputs": np.float32([[5]])}
    assert_model_gives(graft, tmp_path, public / name, feeds, expected, "--signature", "regress_x_to_y")


def test_counter(graft, public, tmp_path):
    feeds, expected = {"delta": np.float32(3)}, {"output": np.float32(3)}
    assert_model_gives(graft, tmp_path, public / "counter", feeds, expected, "--signature", "incr_counter_by")


def test_frozen_lstm(graft, public, tmp_path):
    feeds = {"X": np.random.default_rng(0).random((2, 784), np.float32), "keep_prob": np.float32(1)}
    expected = tf_check.run_graph(tf_check.read_graph(public / "lstm_frozen.pb"), feeds, ["output"], [])
    assert_model_gives(graft, tmp_path, public / "lstm_frozen.pb", feeds, expected)


def test_regression_checkpoint(graft, public, tmp_path):
    folder, feeds = public / "regression_checkpoint", {"X": np.float32([1, 2, 3])}
    with tf.Graph().as_default(), plain_session() as session:
        v1.train.import_meta_graph(str(folder / "model.meta")).restore(session, str(folder / "model"))
        expected = session.run({"pred": "pred:0"}, {"X:0": feeds["X"]})
    assert_model_gives(graft, tmp_path, folder / "model.meta", feeds, expected)
