"""The packs openvino and onnx. Where tf2onnx is absent, TensorFlow and the graph's form judge the second."""

import json

import numpy as np
import pytest
import tensorflow as tf
import tf_check
from saved_models import save_reference

random = np.random.default_rng(0)


def normal(*shape):
    return random.standard_normal(shape).astype(np.float32)


def rewritten(graft, folder, target):
    """The result, once graft and TensorFlow have both found it right."""
    result = folder / f"{target}.pb"
    graft("rewrite", folder / "model", "-o", result, "--rules", target, "--verify", "require")
    assert tf_check.check(folder, result) == []
    return tf_check.read_graph(result)


def failed_checks(graft, folder, target):
    done = graft("rewrite", folder / "model", "--dry-run", "--rules", target, "--json", expect=1)
    return [each["check"] for each in json.loads(done.stdout)["checks"] if not each["passed"]]


def readers(graph, name):
    return [node for node in graph.node if name in (source.split(":")[0] for source in node.input)]


def scan(x, step, start=0, stop=3, place=lambda i: i):
    def body(i, state, seen):
        state = step(state + x[i])
        return i + 1, state, seen.write(place(i), state)

    empty = tf.TensorArray(tf.float32, 3, element_shape=[4])
    return tf.while_loop(lambda i, *_: i < stop, body, (start, x[0], empty))[2].stack()


def misread(x):
    """Forms that one of the two consumers accepts, and then computes otherwise than TensorFlow."""
    image = tf.nn.conv2d(x, normal(1, 1, 2, 6), 1, "SAME")
    whole = tf.cast(x[..., 0] * 4, tf.int32)
    results = {
        "tiled": tf.tile(image, [1, 2, 1, 1]),
        "logs": tf.nn.conv2d(tf.nn.log_softmax(image), normal(1, 1, 6, 2), 1, "SAME"),
        "normalized": tf.nn.lrn(image, 1),
        "offset": image + normal(6, 1),
        "nearest": tf.image.resize(x, [25, 9], "nearest"),
        "bilinear": tf.image.resize(x, [13, 6]),
        "selected": tf.where(x > 0, tf.sqrt(x), 0.0),
        "scattered": tf.scatter_nd([[0], [1], [0]], x[0, :3], [2, 6, 2]),
        "floored": whole // 3,
        "truncated": tf.raw_ops.Div(x=whole, y=3),
        "marked": tf.one_hot(whole, 3),
    }
    return {key: tf.cast(value, tf.float32) for key, value in results.items()}


@pytest.fixture(scope="module")
def misread_model(tmp_path_factory):
    return save_reference(tmp_path_factory.mktemp("misread"), misread, normal(1, 22, 6, 2))


@pytest.mark.parametrize("name", ["history_ranker_2", "dilated_2", "gru_3"])
@pytest.mark.parametrize("target", ["openvino", "onnx"])
def test_a_model_runs_rightly(fate, target_model, target, name):
    result = fate(target, target_model(name))
    assert result.kind == "right", result.detail


@pytest.mark.parametrize("target", ["openvino", "onnx"])
def test_misread_forms_run_rightly(fate, misread_model, target):
    result = fate(target, misread_model)
    assert result.kind == "right", result.detail


def test_forms_that_tf2onnx_misreads_are_respelt(graft, misread_model):
    ops = {node.op for node in rewritten(graft, misread_model, "onnx").node}
    assert not ops & {"ResizeNearestNeighbor", "ResizeBilinear", "ScatterNd", "FloorDiv", "OneHot"}


@pytest.mark.parametrize("computed", [False, True])
def test_a_tile_along_every_axis_still_runs_in_tensorflow(graft, fate, tmp_path, computed):
    def serve(x):
        counts = tf.cast(x[0, 0] > -9, tf.int32) + 1 if computed else [2, 3, 2, 2]
        return {"y": tf.tile(x[..., None] + normal(2), counts)}

    rewritten(graft, save_reference(tmp_path, serve, normal(2, 3, 4)), "openvino")
    assert fate("openvino", tmp_path).kind == "right"


def test_an_output_that_another_reads_becomes_a_sink(graft, fate, tmp_path):
    def serve(x):
        logit = x @ normal(4, 2)
        return {"logit": logit, "score": tf.sigmoid(logit)}

    graph = rewritten(graft, save_reference(tmp_path, serve, normal(1, 4)), "openvino")
    assert not readers(graph, "logit") + readers(graph, "score")
    assert fate("openvino", tmp_path).kind == "right"


def test_each_loop_stays_a_while_and_keeps_its_own_list(graft, tmp_path):
    folder = save_reference(tmp_path, lambda x: {"y": scan(x, tf.tanh) + scan(x, tf.sigmoid)}, normal(3, 4))
    graph = rewritten(graft, folder, "onnx")
    loops = [node for node in graph.node if node.op.endswith("While")]
    assert [loop.attr["_lower_using_switch_merge"].b for loop in loops] == [False, False]
    assert [len(readers(graph, node.name)) for node in graph.node if node.op == "TensorListReserve"] == [1, 1]


def test_a_keras_rnn_passes_the_checks_on_lists(graft, target_model):
    rewritten(graft, target_model("gru_3"), "onnx")


@pytest.mark.parametrize(
    "how", [{"start": 1}, {"stop": 2}, {"place": lambda i: 2 - i}], ids=["late", "short", "backwards"]
)
def test_a_list_that_tf2onnx_would_stack_wrongly_is_refused(graft, tmp_path, how):
    folder = save_reference(tmp_path, lambda x: {"y": scan(x, tf.tanh, **how)}, normal(3, 4))
    assert failed_checks(graft, folder, "onnx") == ["onnx/lists-filled-in-order"]


def test_ids_that_openvino_would_round_are_refused(graft, tmp_path):
    folder = save_reference(
        tmp_path, lambda x: {"y": tf.gather(normal(7), x % 7)}, np.array([2**30 + 1], np.int32)
    )
    assert failed_checks(graft, folder, "openvino") == ["openvino/small-integers"]
