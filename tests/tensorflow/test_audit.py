"""Audits of real rewrites: their schema, their completeness and their repeatability."""

import json
import re
from pathlib import Path

import jsonschema
import pytest
from tensorflow.core.framework import graph_pb2
from tensorflow.core.protobuf import meta_graph_pb2, saved_model_pb2

SCHEMA = json.loads((Path(__file__).resolve().parents[2] / "schemas" / "audit.schema.json").read_text())

SAVED_MODELS = ["branches", "deepfm", "lstm", "mobilenet_v2", "resnet50", "transformer", "vocabulary"]
CASES = [
    *((f"{name}/model", "out.pb", []) for name in SAVED_MODELS),
    ("deepfm/model", "out", ["--no-freeze"]),
    ("vocabulary/model", "out", []),
    (
        "detector_checkpoint/model.meta",
        "out.pb",
        ["--outputs", ",".join(f"pred_{size}bbox/concat_2" for size in "sml")],
    ),
    (
        "no_placeholder/model.pb",
        "out.pb",
        ["--inputs", "Mul=float32[1,299,299,3]", "--outputs", "final_result"],
    ),
]


def read_graph(path):
    if path.is_dir():
        return (
            saved_model_pb2.SavedModel.FromString((path / "saved_model.pb").read_bytes())
            .meta_graphs[0]
            .graph_def
        )
    if path.suffix == ".meta":
        return meta_graph_pb2.MetaGraphDef.FromString(path.read_bytes()).graph_def
    return graph_pb2.GraphDef.FromString(path.read_bytes())


def node_names(graph):
    """By function; None is the main graph."""
    names = {
        function.signature.name: {node.name for node in function.node_def}
        for function in graph.library.function
    }
    return {None: {node.name for node in graph.node}, **names}


def closed(schema):
    """The schema lets later versions add keys. This one does not, so that no key goes undescribed."""
    if not isinstance(schema, dict):
        return schema
    result = {key: closed(value) for key, value in schema.items()}
    if "properties" in result and "type" in result and "ops" not in result["properties"]:
        result["additionalProperties"] = False
    return result


def check_schema(audit):
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    # Firings are all written alike, and validating thousands is slow.
    sample = audit["firings"][:: 1 + len(audit["firings"]) // 50]
    jsonschema.Draft202012Validator(closed(SCHEMA)).validate({**audit, "firings": sample})


@pytest.mark.parametrize(("model", "out", "flags"), CASES)
def test_replaying_the_audit_gives_the_names_of_the_output(graft, models, tmp_path, model, out, flags):
    graft(
        "rewrite",
        models / model,
        "-o",
        tmp_path / out,
        "--verify=off",
        "--audit",
        tmp_path / "audit.json",
        *flags,
    )
    audit = json.loads((tmp_path / "audit.json").read_text())
    check_schema(audit)

    names = node_names(read_graph(models / model))
    for firing in audit["firings"]:
        present = names.setdefault(firing["function"], set())
        assert present.issuperset(firing["removed"]), firing
        # In a function, an argument or a result can change too, and neither is a node.
        assert firing["function"] or present.issuperset(firing["changed"]), firing
        assert present.isdisjoint(firing["added"]), firing
        present.difference_update(firing["removed"])
        present.update(firing["added"])
    result = node_names(read_graph(tmp_path / out))
    assert {function: names[function] for function in result} == result
    assert audit["output"]["nodes"] == len(result[None])
    assert set(audit["untouched"]) <= result[None]


def test_an_audit_with_a_culprit_fits_the_schema(graft, models, tmp_path):
    (tmp_path / "wrong.yaml").write_text(
        "pack: wrong\nversion: 1.0.0\ndescription: Wrong.\n"
        "rules:\n  - {id: relu, description: Wrong., match: y = Relu(x), replace: y = Abs(x)}\n"
    )
    flags = ["--rules", "default", "--rules", tmp_path / "wrong.yaml", "--audit", tmp_path / "audit.json"]
    graft("rewrite", models / "deepfm/model", "-o", tmp_path / "out.pb", *flags, expect=1)
    audit = json.loads((tmp_path / "audit.json").read_text())
    check_schema(audit)
    assert audit["firings"][audit["verification"]["culprit"]["index"]]["rule"] == "wrong/relu"
    assert not audit["output"]["written"]


@pytest.mark.parametrize("name", ["branches", "deepfm", "lstm"])
def test_the_audit_and_the_report_are_repeatable(graft, models, tmp_path, name):
    def records():
        audit, report = tmp_path / "audit.json", tmp_path / "report.html"
        graft(
            "rewrite",
            models / name / "model",
            "-o",
            tmp_path / "out.pb",
            "--audit",
            audit,
            "--report",
            report,
        )
        return re.sub(r'(?ms)^  "timings": \{.*?^  \}', "", audit.read_text()), report.read_text()

    assert records() == records()
