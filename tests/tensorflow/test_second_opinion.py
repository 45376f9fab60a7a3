"""The user's TensorFlow as the judge of a rewrite, on the feeds that graft saved."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import numpy as np
import pytest
import tensorflow as tf
import tf_check
from saved_models import graph_written_to, normal, save_function

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "python"))

from graft.second_opinion import compare_in_tensorflow

v1 = tf.compat.v1
MODELS = ROOT / "tests" / "data" / "models"
RANKING = ROOT / "examples" / "ranking" / "model"
CHECKPOINT = MODELS / "checkpoint" / "model.meta"
HEAD = "StatefulPartitionedCall/StatefulPartitionedCall/StatefulPartitionedCall_1/head_like/MatMul"
SCHEMA = json.loads((ROOT / "schemas" / "feeds.schema.json").read_text())


class Rewrite:
    def __init__(self, graft, folder, model, flags, out):
        self.model, self.out, self.feeds = model, folder / out, folder / "feeds"
        graft(
            "rewrite",
            model,
            "-o",
            self.out,
            "--audit",
            folder / "audit.json",
            "--save-feeds",
            self.feeds,
            *flags,
        )
        self.audit = json.loads((folder / "audit.json").read_text())
        self.verdict = self.audit["verification"]["status"]
        jsonschema.validate(json.loads((self.feeds / "index.json").read_text()), SCHEMA)

    def check(self, result=None):
        return compare_in_tensorflow(self.model, result or self.out, self.feeds, self.audit)


@pytest.fixture
def rewrite(graft, tmp_path):
    return lambda model, *flags, out="out.pb": Rewrite(graft, tmp_path, model, flags, out)


@pytest.fixture
def graph(tmp_path):
    """Writes a GraphDef whose output y is `build` of the input x."""

    def write(build, name="model.pb"):
        with graph_written_to(tmp_path / name):
            tf.identity(build(v1.placeholder(tf.float32, [None, 3], "x")), "y")
        return tmp_path / name

    return write


def clip_pack(folder, meaning, op="AcmeClip"):
    """graft finds it sound, whatever the real kernel does."""
    rule = {"id": "fuse", "match": f"y = {meaning}(x)", "replace": f"y = {op}(x)"}
    (folder / "acme.yaml").write_text(
        json.dumps({"definitions": {f"{op}(x)": f"{meaning}(x)"}, "rules": [rule]})
    )
    return folder / "acme.yaml"


@pytest.fixture(scope="session")
def acme_clip(tmp_path_factory):
    library = tmp_path_factory.mktemp("op") / "acme_clip.so"
    source = Path(__file__).with_name("acme_clip.cc")
    flags = [*tf.sysconfig.get_compile_flags(), *tf.sysconfig.get_link_flags()]
    subprocess.run(["c++", "-shared", "-fPIC", source, "-o", library, *flags], check=True)
    return tf.load_op_library(str(library))


def test_the_real_kernel_refutes_a_wrong_definition(acme_clip, rewrite, graph, tmp_path):
    done = rewrite(graph(tf.nn.relu), "--rules", clip_pack(tmp_path, "Relu"))
    check = done.check()
    assert (done.verdict, check.status, check.version) == ("equivalent", "different", tf.__version__)
    assert "is 6.0 in the result" in check.message and ".npz (x" in check.message
    assert check.max_error > 0


def test_the_real_kernel_confirms_a_right_definition(acme_clip, rewrite, graph, tmp_path):
    check = rewrite(graph(tf.nn.relu6), "--rules", clip_pack(tmp_path, "Relu6")).check()
    assert (check.status, check.max_error) == ("equivalent", 0)
    assert check.trials > 8


def test_a_custom_op_without_a_definition_is_run(acme_clip, rewrite, graph):
    done = rewrite(graph(lambda x: acme_clip.acme_clip(x * 2 * 3)), "--rules", "inference")
    assert done.check().status == "equivalent"
    assert done.check(graph(lambda x: acme_clip.acme_clip(x * 5), "wrong.pb")).status == "different"


def test_an_op_that_is_not_loaded_is_named(rewrite, graph, tmp_path):
    check = rewrite(graph(tf.nn.relu), "--rules", clip_pack(tmp_path, "Relu", "AcmeAbsent")).check()
    assert check.status == "unverified"
    assert "'AcmeAbsent'" in check.message and "tf.load_op_library" in check.message


@pytest.mark.parametrize(
    ("model", "flags", "out"),
    [
        (RANKING, ["--rules", "inference"], "out.pbtxt"),
        (RANKING, ["--rules", "inference", "--rules", "float16"], "out.pb"),
        (RANKING, ["--rename-key", "logit_like=like", "--rename", "like=z"], "out"),
        (RANKING, ["--keep-variables", "kernel"], "out"),
        (RANKING, ["--outputs", HEAD], "out.pb"),
        (RANKING, ["--inputs", HEAD, "--outputs", "logit_like"], "out.pb"),
        (RANKING, ["--signatures", "like={outputs: {score: logit_like}}"], "out"),
        (RANKING, ["--signatures", f"head={{inputs: {{h: {HEAD}}}, outputs: {{y: logit_like}}}}"], "out"),
        (RANKING, ["--same-rows", "^user", "--rules", "ranking"], "out.pb"),
        (CHECKPOINT, ["--outputs", "y", "--restore", r"(.*)=\1/Momentum"], "out.pb"),
        (
            CHECKPOINT,
            ["--outputs", "y", "--bind", "bias=[1, 2]", "--bind", "kernel=[[1,2],[3,4],[5,6]]"],
            "out.pb",
        ),
        (CHECKPOINT.parent, ["--outputs", "y", "--inputs", "MatMul"], "out.pb"),
        (MODELS / "vocabulary" / "model", [], "out.pb"),
        (MODELS / "vocabulary" / "model", [], "out"),
        (MODELS / "mutable_table" / "model", [], "out.pb"),
        (MODELS / "counter" / "model", [], "out"),
        (MODELS / "control_flow" / "model", ["--rules", "inference"], "out.pb"),
    ],
)
def test_sound_rewrites_agree(rewrite, model, flags, out):
    check = rewrite(model, *flags, out=out).check()
    assert check.status == "equivalent", check.message
    assert check.trials > 1


def test_each_meta_graph_is_held_against_its_own_result(rewrite, tmp_path):
    builder = v1.saved_model.Builder(str(tmp_path / "model"))
    for tag, factor in [("serve", 2.0), ("other", 3.0)]:
        with tf.Graph().as_default(), v1.Session() as session:
            x = v1.placeholder(tf.float32, [None], "x")
            signatures = {
                "serving_default": v1.saved_model.predict_signature_def({"x": x}, {"y": x * factor})
            }
            if tag == "serve":
                builder.add_meta_graph_and_variables(session, [tag], signatures)
            else:
                builder.add_meta_graph([tag], signatures)
    builder.save()
    done = rewrite(tmp_path / "model", "--tags", "other")
    assert done.check().status == "equivalent"
    del done.audit["options"]["tags"]
    assert done.check().status == "different"


def test_the_original_is_read_from_its_files(rewrite, tmp_path):
    """As if graft's loader had misread the weights, which its own verifier could not see."""

    def save(values):
        weights = tf.Variable(values, name="weights")
        save_function(tmp_path / "model", lambda x: {"y": x * weights}, weights=weights)

    save([1.0, 2.0, 3.0])
    np.savez(tmp_path / "new.npz", weights=[4.0, 5.0, 6.0])
    done = rewrite(tmp_path / "model")
    save([1.0, 2.0, 3.01])
    assert done.check().status == "different"
    assert rewrite(tmp_path / "model", "--weights", tmp_path / "new.npz").check().status == "equivalent"


def test_every_signature_is_compared_in_order(rewrite, tmp_path):
    def save(name, step):
        module = tf.Module()
        module.count = tf.Variable(0.0)
        spec = [tf.TensorSpec([], tf.float32, "x")]

        def add(x):
            module.count.assign_add(step)
            return {"y": x + 1}

        functions = {"add": add, "get": lambda x: {"y": module.count + x}}
        signatures = {key: tf.function(each, input_signature=spec) for key, each in functions.items()}
        tf.saved_model.save(module, tmp_path / name, signatures)
        return tmp_path / name

    done = rewrite(save("model", 1.0), out="out")
    assert done.check().status == "equivalent"
    other = rewrite(save("other", 2.0), out="out")
    other.model = done.model
    message = other.check().message
    assert message.startswith("get's y is") and "earlier call" in message


def test_the_original_is_tried_at_a_new_size(rewrite, graph):
    done = rewrite(graph(tf.tanh), "--inputs", "x=[2,5]")
    assert done.check().status == "equivalent"


def test_examples_keep_the_zero_byte_at_their_end(rewrite, tmp_path):
    with graph_written_to(tmp_path / "model.pb"):
        features = {"id": tf.io.FixedLenFeature([], tf.int64)}
        tf.identity(tf.io.parse_example(v1.placeholder(tf.string, [None], "x"), features)["id"], "y")
    done = rewrite(tmp_path / "model.pb", "--outputs", "y")
    files = list(done.feeds.glob("[0-9]*.npz"))
    assert any("x:lengths" in np.load(file) for file in files)
    check = done.check()
    assert (check.status, check.trials) == ("equivalent", len(files))


SCALES = np.float32([1e4, 1e4, 1e-3])
MASK = np.float32([-1e9, -1e9, 0])


@pytest.mark.parametrize(
    ("original", "wrong", "said"),
    [
        (lambda x: x, lambda x: x * 1.001, "in the result and"),
        (tf.nn.gelu, lambda x: tf.nn.gelu(x, approximate=True), "in the result and"),
        (lambda x: x * SCALES, lambda x: x * SCALES * [1, 1, 2], ", 2] is"),
        (lambda x: x + MASK, lambda x: x * 2 + MASK, ", 2] is"),
        (lambda x: x > 0, lambda x: x >= 0, "is True in the result and False"),
        (tf.sqrt, lambda x: tf.sqrt(tf.abs(x)), "nan in the original"),
        (lambda x: x, lambda x: tf.cast(x, tf.float64), "is float64["),
        (lambda x: x, lambda x: x[:1], "is float32[1, 3]"),
        (lambda x: x, lambda x: tf.reshape(x, [1, 3]), "Only the result fails"),
        (lambda x: x, lambda x: x + tf.random.normal([]), "in the result and"),
    ],
)
def test_faults_are_found(rewrite, graph, original, wrong, said):
    check = rewrite(graph(original)).check(graph(wrong, "wrong.pb"))
    assert check.status == "different"
    assert said in check.message


def test_rounding_is_no_fault(rewrite, graph):
    a, b = normal(3, 500), normal(500, 400)
    done = rewrite(graph(lambda x: x @ a @ b))
    check = done.check(graph(lambda x: x @ (a @ b), "regrouped.pb"))
    assert check.status == "equivalent"
    assert 0 < check.max_error < 1e-3


def test_the_stated_tolerance_holds(rewrite, graph):
    model, off = graph(tf.tanh), graph(lambda x: tf.tanh(x) + 0.01, "off.pb")
    assert rewrite(model, "--atol", "0.005").check(off).status == "different"
    done = rewrite(model, "--atol", "0.02")
    assert done.check().status == "equivalent"
    check = done.check(off)
    assert (check.status, check.max_error) == ("partial", pytest.approx(0.01, rel=1e-3))
    assert "within the tolerance that was asked for" in check.message


def rule_pack(folder, match, replace, **more):
    rule = {"id": "r", "match": f"y = {match}", "replace": f"y = {replace}", **more}
    (folder / "mine.yaml").write_text(json.dumps({"rules": [rule]}))
    return folder / "mine.yaml"


def test_a_rule_cannot_declare_itself_equivalent(rewrite, graph, tmp_path):
    pack = rule_pack(tmp_path, "Tanh(x)", "ZerosLike(x)", numerics="approximate", tolerance=10)
    assert rewrite(graph(tf.tanh), "--rules", pack).check().status == "partial"


def soft(x):
    return tf.math.log(tf.exp(x * 1.7 - 9.3) + 1)


# graft has no kernel for Dawsn, and so never sees the values that TensorFlow does.
@pytest.mark.parametrize("first", [tf.identity, lambda x: tf.raw_ops.Dawsn(x=x) + x])
def test_lost_digits_excuse_only_the_elements_that_lose_them(rewrite, graph, tmp_path, first):
    def model(factor, name):
        return graph(lambda x: tf.concat([soft(first(x)), factor * tf.tanh(x)], 1), name)

    pack = rule_pack(tmp_path, "Log(Exp(x) + 1)", "Softplus(x)", numerics="rounding")
    done = rewrite(graph(lambda x: soft(first(x))), "--rules", pack)
    assert done.audit["output"]["ops"]["Softplus"] == 1
    check = done.check()
    assert check.status in ("equivalent", "partial"), check.message

    done = rewrite(model(1.0, "model.pb"), "--rules", pack)
    assert done.check().status == "equivalent"
    assert done.check(model(1.002, "wrong.pb")).status == "different"


def test_a_call_with_rounding_in_it_can_still_differ(rewrite, graph, tmp_path):
    def model(softplus, factor, name):
        return graph(lambda x: tf.concat([softplus(x * 0 + 1000.3), x * factor], 1), name)

    pack = rule_pack(tmp_path, "Log(Exp(x) + 1)", "Softplus(x)", numerics="rounding")
    done = rewrite(model(lambda x: tf.math.log(tf.exp(x) + 1), 1.5, "model.pb"), "--rules", pack)
    assert done.check(model(tf.nn.softplus, 2.5, "wrong.pb")).status == "different"


def test_what_is_left_beside_an_agreement_is_partial(rewrite, graph):
    def model(factor, name):
        def build(x):
            tf.identity(tf.nn.dropout(x, 0.5), "noisy")
            return x * factor

        return graph(build, name)

    done = rewrite(model(2.0, "model.pb"), "--outputs", "noisy,y")
    check = done.check()
    assert check.status == "partial" and "noisy could not be compared" in check.message
    assert done.check(model(3.0, "wrong.pb")).status == "different"


@pytest.mark.parametrize("seed", range(4))
def test_a_switch_for_training_is_tried_both_ways(rewrite, graph, seed):
    def build(x):
        return tf.cond(v1.placeholder(tf.bool, [], "training"), lambda: tf.nn.dropout(x, 0.5), lambda: x)

    assert rewrite(graph(build), "--outputs", "y", "--seed", seed).check().status == "partial"


def drawn_once(x):
    return x * v1.Variable(tf.random.normal([3]), name="w", use_resource=False)


@pytest.mark.parametrize(
    ("build", "flags", "said"),
    [
        (lambda x: tf.nn.dropout(x, 0.1), [], "other values on each run"),
        (drawn_once, ["--init", "w/Assign"], "other values on each run"),
        (lambda x: x * np.nan, [], "not finite"),
        (lambda x: tf.debugging.check_numerics(x * np.nan, "m"), [], "no input"),
        (lambda x: tf.io.decode_png(tf.strings.as_string(x[0, 0])), [], "the original rejects every input"),
    ],
)
def test_what_proves_nothing_is_unverified(rewrite, graph, build, flags, said):
    check = rewrite(graph(build), "--outputs", "y", *flags).check()
    assert check.status == "unverified"
    assert said in check.message


def test_an_output_that_writes_files_is_not_run(rewrite, graph, tmp_path):
    def build(x):
        with tf.control_dependencies([tf.io.write_file(str(tmp_path / "log"), "text")]):
            return x + 1

    assert "would write files" in rewrite(graph(build)).check().message
    assert not (tmp_path / "log").exists()


def test_a_change_on_purpose_is_unverified(rewrite, graph, tmp_path):
    pack = rule_pack(tmp_path, "Relu(x)", "Abs(x)", numerics="changes")
    check = rewrite(graph(tf.nn.relu), "--rules", pack).check()
    assert check.status == "unverified"
    assert "on purpose, under mine/r" in check.message


def test_a_race_in_the_original_is_not_blamed_on_the_result(rewrite, graph):
    def racing(x, read_waits):
        total = v1.Variable(0.0, name="w", use_resource=True)
        write = tf.raw_ops.AssignAddVariableOp(resource=total.handle, value=1.0)
        with tf.control_dependencies([write] if read_waits else []):
            read = total.read_value()
        with tf.control_dependencies([write]):
            return x + read

    done = rewrite(graph(lambda x: racing(x, False)), "--outputs", "y", "--init", "w/Assign")
    assert json.loads((done.feeds / "index.json").read_text())["has_race"]
    assert done.check(graph(lambda x: racing(x, True), "ordered.pb")).status != "different"


def test_a_join_is_unverified(rewrite, graph):
    flags = ["--import", f"post={graph(tf.tanh, 'post.pb')}", "--input-map", "post/x=y"]
    check = rewrite(graph(tf.nn.relu), *flags).check()
    assert (check.status, check.trials) == ("unverified", 0)
    assert "--import" in check.message


def test_a_result_that_does_not_load_is_different(rewrite, graph, tmp_path):
    done = rewrite(graph(tf.nn.relu))
    broken = tf_check.read_graph(done.out)
    broken.node[-1].input.append("^absent")
    done.out.write_bytes(broken.SerializeToString())
    assert done.check().status == "different"
    shutil.rmtree(done.feeds)
    assert done.check().status == "unverified"


UNDISTURBED = """
import json, sys
from pathlib import Path
from graft.second_opinion import compare_in_tensorflow
assert "tensorflow" not in sys.modules
model, folder = map(Path, sys.argv[1:])
audit = json.loads((folder / "audit.json").read_text())
assert compare_in_tensorflow(model, folder / "out.pb", folder / "feeds", audit).status == "equivalent"
import tensorflow as tf
tf.config.threading.set_inter_op_parallelism_threads(3)  # Refused once the runtime has started.
assert tf.executing_eagerly() and not tf.compat.v1.get_default_graph().get_operations()
"""


def test_tensorflow_is_imported_late_and_left_as_it_was(rewrite, tmp_path):
    rewrite(RANKING, "--outputs", HEAD)
    subprocess.run([sys.executable, "-c", UNDISTURBED, RANKING, tmp_path], check=True, cwd=ROOT / "python")
