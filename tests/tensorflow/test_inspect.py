"""`graft show` against saved_model_cli, and `graft inspect` against what TensorFlow reads."""

import collections
import json
import re

import pytest
import tensorflow as tf
from tensorflow.python.tools import saved_model_cli as cli
from tensorflow.python.tools import saved_model_utils


def with_sorted_ops(text):
    """Python prints a set in any order."""
    return re.sub(r"(?<=ops: \{).*(?=\})", lambda ops: ", ".join(sorted(ops[0].split(", "))), text)


@pytest.fixture
def agree_on(graft, capsys, monkeypatch):
    # Listing Python functions takes seconds, and graft leaves it out.
    monkeypatch.setattr(cli, "_show_defined_functions", lambda *_: None)

    def check(folder):
        def same(show, arguments, *flags):
            capsys.readouterr()
            show(str(folder), *arguments)
            assert graft("show", "--dir", folder, *flags).stdout == with_sorted_ops(capsys.readouterr().out)

        same(cli._show_all, [], "--all")
        same(cli._show_tag_sets, [])
        for meta_graph in saved_model_utils.read_saved_model(str(folder)).meta_graphs:
            tags = ",".join(meta_graph.meta_info_def.tags)
            same(cli._show_signature_def_map_keys, [tags], "--tag_set", tags)
            for key in meta_graph.signature_def:
                same(cli._show_inputs_outputs, [tags, key], "--tag_set", tags, f"--signature_def={key}")

    return check


def saved_models_in(folder):
    found = sorted(path.parent for path in folder.rglob("saved_model.pb"))
    assert found
    return found


def test_show_agrees_on_the_reference_models(agree_on, models):
    for folder in saved_models_in(models):
        agree_on(folder)


def test_show_agrees_on_the_public_models(agree_on, public):
    for folder in saved_models_in(public):
        agree_on(folder)


def test_show_agrees_on_several_tag_sets_and_unusual_tensors(agree_on, tmp_path):
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        tensors = {
            "sparse": v1.sparse_placeholder(tf.float32, [None, 4]),
            "ragged": v1.ragged.placeholder(tf.int32, 1, []),
            "any_rank": v1.placeholder(tf.string),
            "scalar": v1.placeholder(tf.bfloat16, []),
            "reference": v1.Variable([1.0], use_resource=False),
        }
        session.run(v1.global_variables_initializer())
        infos = {key: v1.saved_model.build_tensor_info(tensor) for key, tensor in tensors.items()}
        signatures = {"odd": v1.saved_model.build_signature_def(infos, infos, "")}
        builder = v1.saved_model.Builder(str(tmp_path / "model"))
        builder.add_meta_graph_and_variables(session, ["train"])
        builder.add_meta_graph(["serve", "gpu"], signatures)
        builder.add_meta_graph(["hub"], signatures)
        builder.add_meta_graph([], signatures)
        builder.save()
    agree_on(tmp_path / "model")


def test_inspect_counts_the_ops_that_tensorflow_reads(graft, models):
    for folder in saved_models_in(models):
        graph = saved_model_utils.get_meta_graph_def(str(folder), "serve").graph_def
        found = json.loads(graft("inspect", folder, "--all-functions", "--json").stdout)
        bodies = [node for function in graph.library.function for node in function.node_def]
        for place, nodes in [("in_graph", graph.node), ("in_functions", bodies)]:
            counted = {op["op"]: op[place] for op in found["ops"] if op[place]}
            assert counted == collections.Counter(node.op for node in nodes), folder


def test_inspect_counts_the_parameters_that_the_signature_reads(graft, models):
    loaded = tf.saved_model.load(str(models / "lstm/model"))
    variables = loaded.signatures["serving_default"].variables
    found = json.loads(graft("inspect", models / "lstm/model", "--json").stdout)["variables"]
    assert found["tensors"] == len(variables)
    assert found["elements"] == sum(variable.shape.num_elements() for variable in variables)
