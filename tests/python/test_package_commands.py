"""Each command's function: what it returns, and what it raises."""

import inspect
import json
import pickle
import re
import subprocess
import sys
import types
import typing
from pathlib import Path

import numpy as np
import pytest
from package_support import GRAPH, MODELS, RANKING, ROOT, WRONG_PACK, isolated, node  # noqa: F401

import graft
from graft._program import program
from graft._records import Record


def assert_as_declared(value, hint, place="result"):
    """Every key of the JSON is a declared attribute, and holds what its annotation says."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        closest = type(value) if type(value) in arguments else arguments[0]
        return value is None or assert_as_declared(value, closest, place)
    if origin is typing.Literal:
        assert value in arguments, place
        return
    assert hint is typing.Any or isinstance(value, origin or hint), place
    if origin in (list, dict):
        for item in value.values() if origin is dict else value:
            assert_as_declared(item, arguments[-1], place + "[]")
    elif isinstance(value, Record):
        hints = typing.get_type_hints(type(value))
        for name in value._fields.keys() - {"format_version"}:
            assert name in hints, f"{place}.{name} is not declared in results.py"
            assert_as_declared(getattr(value, name), hints[name], f"{place}.{name}")


def typed(result):
    assert_as_declared(result, type(result))
    return result


def test_the_generated_functions_are_current():
    subprocess.run([sys.executable, ROOT / "scripts" / "make_python_commands.py", "--check"], check=True)


def test_every_command_and_flag_of_the_manual_is_there():
    sections = graft.manual("markdown").split("\n## graft ")[1:]
    assert len(sections) > 15
    for section in sections:
        function = getattr(graft, section.splitlines()[0].replace(" ", "_"))
        flags = re.findall(r"--([\w-]+)", " ".join(re.findall(r"^\| `([^`]*)`", section, re.MULTILINE)))
        keywords = {"imports" if flag == "import" else flag.replace("-", "_") for flag in flags}
        assert keywords <= inspect.signature(function).parameters.keys()


def test_importing_loads_neither_tensorflow_nor_numpy():
    code = "import sys, graft; graft.ops(); assert not {'tensorflow', 'keras', 'numpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT / "python", check=True)


def test_the_version_is_the_programs():
    command = [sys.executable, "-m", "graft", "--version"]
    assert subprocess.check_output(command, cwd=ROOT / "python", text=True) == f"graft {graft.__version__}\n"


def test_a_rewrite_is_the_command_lines():
    result = typed(graft.rewrite(RANKING / "model", "graph.pb", rules=["inference"], audit="audit.json"))
    written = Path("graph.pb").read_bytes()
    command = [program(), "rewrite", RANKING / "model", "-o", "graph.pb", "--rules", "inference"]
    assert result.text == subprocess.check_output(command, text=True)
    assert Path("graph.pb").read_bytes() == written
    assert result.verdict.status == "equivalent"
    assert len(result.firings) == len(json.loads(Path("audit.json").read_text())["firings"]) > 100
    assert result.frozen.flops >= result.output.flops > 0
    assert result.output.bytes == pytest.approx(len(written), rel=0.02)
    assert result.out == Path("graph.pb").absolute()


def test_a_result_answers_without_an_audit_or_an_output():
    result = pickle.loads(pickle.dumps(graft.rewrite(GRAPH)))
    assert [(f.rule, f.removed) for f in result.firings] == [("cleanup/bypass-identity", ["copy"])]
    (history,) = typed(result.why("copy")).histories
    assert (history.fate, history.now) == ("removed", "minus")
    assert graft.run(result.graph_bytes(), {"x": 2, "scale": 3}) == {"y": -6}
    assert result.out is None and not list(Path().iterdir())
    with pytest.raises(graft.BadInput, match="cpoy"):
        result.why("cpoy")
    with pytest.raises(AttributeError, match="verdikt"):
        _ = result.verdikt


@pytest.mark.parametrize("out", ["graph.pb", "graph.pbtxt", "served"])
def test_the_graph_is_this_rewrites_or_none(out, monkeypatch):
    result = graft.rewrite(GRAPH, out)
    monkeypatch.chdir("..")
    assert graft.run(result.graph_bytes(), {"x": 2, "scale": 3}, fetch="y") == {"y": -6}
    graft.rewrite(GRAPH, result.out, bind={"scale": 5})
    with pytest.raises(graft.BadInput, match="has changed"):
        result.graph_bytes()


def test_a_dry_run_has_no_graph():
    with pytest.raises(graft.BadInput, match="dry run"):
        graft.rewrite(GRAPH, "graph.pb", dry_run=True).graph_bytes()


def test_a_config_file_keeps_its_say():
    Path("model.pbtxt").write_bytes(GRAPH)
    Path("graft.yaml").write_text("model: model.pbtxt\nout: graph.pb\naudit: audit.json\nquiet: true\n")
    result = graft.rewrite(config="graft.yaml")
    assert result.out.name == "graph.pb" and Path("audit.json").exists()
    assert "equivalent" in repr(result)


def test_a_notebook_shows_the_summary_as_text():
    page = graft.rewrite(GRAPH, "<img src=x>&.pb")._repr_html_()
    assert "Verdict: equivalent" in page and "Wrote &lt;img src=x&gt;&amp;.pb" in page


def test_a_wrong_rule_is_rejected_with_its_culprit():
    Path("wrong.yaml").write_text(WRONG_PACK)
    with pytest.raises(graft.Rejected, match="the first rule at fault is wrong/wrong") as raised:
        graft.rewrite(GRAPH, "graph.pb", rules="wrong.yaml")
    error = pickle.loads(pickle.dumps(raised.value))
    assert typed(error.result).verdict.culprit.rule == "wrong/wrong"
    assert [d.severity for d in error.diagnostics] == ["error"]
    assert not Path("graph.pb").exists()


def test_a_failed_check_is_rejected():
    Path("checks.yaml").write_text("checks: [{id: no-neg, forbid: 'n = Mul(Identity(_), _)'}]")
    with pytest.raises(graft.Rejected) as raised:
        graft.rewrite(GRAPH, rules="checks.yaml")
    (violation,) = typed(raised.value.result).checks[0].violations
    assert (violation.node, violation.with_) == ("y", ["copy"])
    assert typed(raised.value.result.why("y")).histories[0].failed_checks[0].check == "checks/no-neg"


def test_an_incomplete_check_is_not_verified():
    with pytest.raises(graft.NotVerified, match="Mystery") as raised:
        graft.verify(GRAPH, GRAPH.replace(b"Neg", b"Mystery"))
    assert typed(raised.value.result).status == "unverified"


def test_bad_input_has_its_place():
    Path("bad.yaml").write_text("rules:\n  - id: r\n    match: y = Rellu(a)\n    replace: y = a\n")
    for call in (lambda: graft.lint("bad.yaml"), lambda: graft.rewrite(GRAPH, rules="bad.yaml")):
        with pytest.raises(graft.BadInput, match="Rellu") as raised:
            call()
        diagnostic = typed(raised.value.diagnostics[0])
        assert (diagnostic.file, diagnostic.line) == ("bad.yaml", 3) and "Relu" in diagnostic.hint


def test_a_warning_points_at_the_call():
    with pytest.warns(graft.GraftWarning, match="--seed has no effect") as caught:
        graft.rewrite(GRAPH, verify="off", seed=1)
    assert caught[0].filename == __file__


def test_no_is_an_answer_from_diff_and_find():
    assert not typed(graft.diff(GRAPH, GRAPH))
    difference = typed(graft.diff(GRAPH, GRAPH.replace(b"Neg", b"Abs")))
    assert difference and [change.name for change in difference.differences] == ["minus"]
    assert not graft.find(GRAPH, "Relu(a)")
    assert [match.root for match in typed(graft.find(GRAPH, "Neg(a)"))] == ["minus"]


def test_a_result_serves_as_an_audit():
    earlier = graft.rewrite(GRAPH)
    assert graft.rewrite(GRAPH, baseline=earlier).baseline.same
    with pytest.raises(graft.Rejected, match="Abs") as raised:
        graft.rewrite(GRAPH.replace(b"Neg", b"Abs"), baseline=earlier, sarif="faults.sarif")
    later = typed(raised.value.result)
    assert later.baseline.fails_baseline and Path("faults.sarif").exists()
    changes = typed(graft.diff(earlier, later)).differences
    assert {change.name for change in changes if change.in_ == "ops"} == {"Abs", "Neg"}


def test_no_is_raised_by_verify_and_test():
    assert typed(graft.verify(GRAPH, GRAPH)).status == "equivalent"
    with pytest.raises(graft.Rejected, match="different"):
        graft.verify(GRAPH, GRAPH.replace(b"Neg", b"Abs"))
    Path("wrong.yaml").write_text(WRONG_PACK)
    with pytest.raises(graft.Rejected, match="FAIL wrong/wrong") as raised:
        graft.test("wrong.yaml")
    assert typed(raised.value.result).status == "failed"


def test_run_gives_tensorflows_numbers():
    outputs = graft.run(RANKING / "model", dict(np.load(RANKING / "feeds.npz")))
    expected = np.load(RANKING / "expected.npz")
    assert outputs.keys() == set(expected)
    for name, array in outputs.items():
        np.testing.assert_allclose(array, expected[name], atol=1e-5)


def test_run_gives_what_it_can_only_when_asked():
    with pytest.raises(graft.BadInput, match="scale"):
        graft.run(GRAPH, {"x": 1}, fetch=["minus", "y"])
    with pytest.warns(graft.GraftWarning, match="scale"):
        assert graft.run(GRAPH, {"x": 1}, fetch=["minus", "y"], keep_going=True) == {"minus": -1}


@pytest.mark.parametrize("out", ["y.npy", "y.npz"])
def test_run_also_writes_its_outputs(out):
    assert graft.run(GRAPH, feed={"x": 1, "scale": 2}, out=out) == {"y": -2}
    assert Path(out).exists()


def test_the_commands_that_look():
    model = MODELS / "vocabulary" / "model"
    assert typed(graft.inspect(model)).signatures["serving_default"].inputs["words"].dtype == "string"
    assert typed(graft.inspect(GRAPH)).likely_outputs[0].name == "y"
    assert typed(graft.inspect(GRAPH, node="copy")).op == "Identity"
    assert typed(graft.show(model, all=True)).meta_graphs[0].tags == ["serve"]
    assert typed(graft.explain(GRAPH, rule="bypass-identity", node="copy")).fired
    assert any(op.name == "Conv2D" and op.has_kernel for op in typed(graft.ops()).ops)
    assert "complete" in graft.completion("bash")
    graft.convert(node("x", "Placeholder").encode(), "x.dot")
    assert Path("x.dot").read_text().startswith("digraph")


def test_the_commands_on_packs():
    graft.packs_new("mine.yaml", name="acme/mine")
    assert typed(graft.lint("mine.yaml")).ok
    assert typed(graft.test("mine.yaml", no_search=True)).packs[0].passed == 2
    assert typed(graft.packs(["mine.yaml", "tflite", "opencv"])).packs[0].name == "acme/mine"
    assert typed(graft.packs_lock("mine.yaml")).path == "mine.lock"
