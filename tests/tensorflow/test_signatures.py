"""A result has the signatures and keys that were asked for, and TensorFlow serves each."""

import json

import numpy as np
import pytest
import tensorflow as tf
from saved_models import normal, output_of, v1

USERS, ITEMS = np.array([0, 3], np.int32), np.array([4, 1], np.int32)


@pytest.fixture(scope="module")
def towers(tmp_path_factory):
    """The folder of a model with two signatures, and what its tensors are for USERS and ITEMS."""
    module = tf.Module()
    module.users, module.items = tf.Variable(normal(5, 3)), tf.Variable(normal(6, 3))

    def tensors(user, item):
        taste = tf.tanh(tf.gather(module.users, user), name="taste")
        look = tf.sigmoid(tf.gather(module.items, item), name="look")
        return tf.reduce_sum(taste * look, 1), taste, look

    ids = [tf.TensorSpec([None], tf.int32, name) for name in ("user", "item")]
    signatures = {
        "serving_default": tf.function(lambda user, item: tensors(user, item)[:2], input_signature=ids),
        "rows": tf.function(lambda user: {"row": tf.gather(module.users, user)}, input_signature=ids[:1]),
    }
    folder = tmp_path_factory.mktemp("towers") / "model"
    tf.saved_model.save(module, str(folder), signatures)
    return folder, *(each.numpy() for each in tensors(USERS, ITEMS))


LOOK = "StatefulPartitionedCall_1/StatefulPartitionedCall/look"


def rewritten(graft, model, out, *flags):
    graft("rewrite", model, "-o", out, "--verify", "require", *flags)
    return tf.saved_model.load(str(out)).signatures


def check_serves(signature, feeds, expected):
    got = signature(**{key: tf.constant(value) for key, value in feeds.items()})
    assert got.keys() == expected.keys()
    for key, value in expected.items():
        np.testing.assert_allclose(got[key], value, atol=1e-5)


def test_keys_are_renamed_and_an_output_is_added(graft, tmp_path, towers):
    model, score, taste, look = towers
    flags = ["--rename-key", "output_0=score,output_1=taste", "--rename-key", "user=who"]
    audit = tmp_path / "audit.json"
    served = rewritten(
        graft, model, tmp_path / "out", *flags, "--add-output", f"look={LOOK}", "--audit", audit
    )
    expected = {"score": score, "taste": taste, "look": look}
    check_serves(served["serving_default"], {"who": USERS, "item": ITEMS}, expected)
    check_serves(served["rows"], {"who": USERS}, {"row": np.arctanh(taste)})
    for key in ("score", "look", "who"):
        assert "graft/signature" in graft("why", audit, key).stdout
    assert "--rename-key output_0=score" in graft("why", audit, "output_0").stdout


def test_find_sees_the_keys_that_rewrite_would(graft, towers):
    search = ["find", towers[0], "n = Placeholder()", "--where", "n.name == 'who'"]
    graft(*search, expect=1)
    graft(*search, "--rename-key", "user=who")


def test_outputs_of_a_graph_are_named_by_their_keys(graft, tmp_path, towers):
    model, _, _, look = towers
    graft("rewrite", model, "-o", tmp_path / "out.pb", "--outputs", f"vector={LOOK}", "--verify", "require")
    np.testing.assert_allclose(output_of(tmp_path / "out.pb", {"item": ITEMS}, "vector"), look, atol=1e-6)


@pytest.mark.parametrize("flags", [["--rules", "inference"], ["--no-freeze"]], ids=["frozen", "variables"])
def test_each_tower_gets_a_signature(graft, tmp_path, towers, flags):
    model, score, taste, look = towers
    (tmp_path / "pipeline.yaml").write_text(f"""
        signatures:
          user:
            inputs: {{id: user}}
            outputs: {{vector: output_1}}
          item:
            outputs: {{vector: {LOOK}}}
          head:
            inputs: {{taste: output_1, look: {LOOK}}}
            outputs: {{score: output_0}}
            method: tensorflow/serving/regress
          rows:
        """)
    out, audit = tmp_path / "out", tmp_path / "audit.json"
    served = rewritten(graft, model, out, "--config", tmp_path / "pipeline.yaml", "--audit", audit, *flags)
    assert set(served) == {"user", "item", "head", "rows"}
    assert len(json.loads(audit.read_text())["options"]["signatures"]) == 4
    check_serves(served["user"], {"id": USERS}, {"vector": taste})
    check_serves(served["item"], {"item": ITEMS}, {"vector": look})
    check_serves(served["head"], {"taste": 2 * taste, "look": look}, {"score": 2 * score})
    with tf.Graph().as_default(), v1.Session() as session:
        head = v1.saved_model.load(session, ["serve"], str(out)).signature_def["head"]
        assert head.method_name == "tensorflow/serving/regress"
        feeds = {head.inputs["taste"].name: taste, head.inputs["look"].name: -look}
        np.testing.assert_allclose(session.run(head.outputs["score"].name, feeds), -score, atol=1e-5)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("{a: {output: {y: output_0}}}", "did you mean 'outputs'"),
        ("{a: {outputs: {y: output_0, y: output_1}}}", "'y' is given twice"),
        ("{a: {outputs: [output_0]}}", "a mapping"),
        ("{a: {outputs: {y: look}}}", LOOK),
        ("{a: {inputs: {id: user}, outputs: {y: output_0}}}", "needs serving_default_item"),
    ],
)
def test_a_wrong_signature_is_refused(graft, tmp_path, towers, text, said):
    (tmp_path / "pipeline.yaml").write_text(f"signatures: {text}")
    flags = ["-o", tmp_path / "out", "--config", tmp_path / "pipeline.yaml"]
    assert said in graft("rewrite", towers[0], *flags, expect=2).stderr


@pytest.mark.parametrize(
    "flags",
    [
        ["--rename-key", "ids=words,doubled=twice,rows=lines"],
        ["--outputs", "twice=doubled,lines=rows", "--rename-key", "ids=words"],
        ["--signatures", "serving_default={inputs: {words: ids}, outputs: {twice: doubled, lines: rows}}"],
    ],
    ids=lambda flags: flags[0],
)
def test_sparse_and_ragged_tensors_take_other_keys(graft, tmp_path, flags):
    with tf.Graph().as_default(), v1.Session() as session:
        ids = v1.sparse_placeholder(tf.float32, [None, 3])
        outputs = {
            "doubled": ids * 2,
            "rows": tf.RaggedTensor.from_row_splits(-ids.values, [0, 0, 2], validate=False),
        }
        v1.saved_model.simple_save(session, str(tmp_path / "model"), {"ids": ids}, outputs)
    graft("rewrite", tmp_path / "model", "-o", tmp_path / "out", *flags)
    with tf.Graph().as_default(), v1.Session() as session:
        signature = v1.saved_model.load(session, ["serve"], str(tmp_path / "out")).signature_def[
            "serving_default"
        ]
        tensor = v1.saved_model.get_tensor_from_tensor_info
        got = session.run(
            {key: tensor(info) for key, info in signature.outputs.items()},
            {tensor(signature.inputs["words"]): ([[0, 1], [1, 2]], [3, 4], [2, 3])},
        )
    assert got.keys() == {"twice", "lines"}
    assert got["twice"].values.tolist() == [6, 8]
    assert got["lines"].to_list() == [[], [-3, -4]]


def save_user_tower_beside(folder, item_tower):
    def serve(user, item):
        return {"taste": tf.tanh(user, name="inner"), "look": item_tower(item)}

    specs = [tf.TensorSpec([2], tf.float32, name) for name in ("user", "item")]
    tf.saved_model.save(tf.Module(), str(folder), tf.function(serve, input_signature=specs))
    return ["--signatures", "user={inputs: {user: user}, outputs: {taste: taste}}"]


def test_a_tower_does_not_wait_for_the_dropout_of_another(graft, tmp_path):
    flags = save_user_tower_beside(
        tmp_path / "model", lambda x: tf.cond(x[0] > 0, lambda: tf.nn.dropout(x, 0.5), lambda: x)
    )
    user = normal(2)
    served = rewritten(graft, tmp_path / "model", tmp_path / "out", *flags)
    check_serves(served["user"], {"user": user}, {"taste": np.tanh(user)})


def test_a_tower_that_waits_for_an_assert_is_told_what_to_name(graft, tmp_path):
    flags = save_user_tower_beside(tmp_path / "model", lambda x: (tf.Assert(x[0] > 0, [x]), x)[1])
    refusal = graft("rewrite", tmp_path / "model", "-o", tmp_path / "out", *flags, expect=2).stderr
    assert "/inner', which has the same value" in refusal
