"""How Python values reach the program."""

import enum
import json
from pathlib import Path

import numpy as np
import pytest
from package_support import GRAPH, isolated, node  # noqa: F401

import graft


def echo(dtype):
    return (node("s", "Placeholder", dtype=dtype) + node("t", "Identity", "s", dtype=dtype)).encode()


ECHO = echo("DT_STRING")


@pytest.mark.parametrize(
    "scale",
    [-2, -0.1, float("inf"), [1, -2], [0.25] * 50_000, np.float32(-3), np.array([[0.5], [2]]), Path("s.npy")],
)
def test_a_bound_number(scale):
    np.save("s.npy", [7.0, 8.0])
    graph = graft.rewrite(GRAPH, bind={"scale": scale}).graph_bytes()
    expected = np.load(scale) if isinstance(scale, Path) else np.float32(scale)
    np.testing.assert_array_equal(graft.run(graph, {"x": -1})["y"], expected)


@pytest.mark.parametrize(
    "text",
    ["", "-x", "a, b", "[a]", "a.npy", "'q' \"q\" \\ = #", "two\nlines", "é😀", b"\xff\0a", ["a,b", ""]],
)
def test_a_string_stays_that_string(text):
    expected = np.char.encode(text, "utf-8") if not isinstance(text, bytes) else np.array(text)
    assert graft.run(graft.rewrite(ECHO, bind={"s": text}).graph_bytes())["t"].tolist() == expected.tolist()
    assert graft.run(ECHO, feed={"s": text})["t"].tolist() == expected.tolist()
    assert graft.run(ECHO, {"s": np.array(text, dtype=object)})["t"].tolist() == expected.tolist()


@pytest.mark.parametrize("out", [None, "t.npy", "t.npz"])
@pytest.mark.parametrize("strings", [b"\0", [[b"a\0\0", b"b"], [b"", b"\xff\0"]]])
def test_a_string_keeps_the_zero_bytes_that_end_it(strings, out):
    assert graft.run(ECHO, {"s": strings}, out=out)["t"].tolist() == strings


def test_a_list_of_hashed_ids_is_not_rounded():
    ids = [2**63 + 1, 1]
    assert graft.run(echo("DT_UINT64"), {"s": ids})["t"].tolist() == ids
    assert graft.run(echo("DT_DOUBLE"), {"s": [1e300, 1]})["t"].tolist() == [1e300, 1]


@pytest.mark.parametrize("value", [np.zeros((0, 3)), np.arange(90_000.0).reshape(300, 300).T, [[1.5]]])
def test_one_feed_keeps_its_shape_and_values(value):
    np.testing.assert_array_equal(graft.run(echo("DT_DOUBLE"), feed={"s": value})["t"], value, strict=True)


@pytest.mark.parametrize("name", ["-", "--help", "-o x", "a, b", "[a,b]", "x=y", "new", "caf\udce9"])
@pytest.mark.parametrize("kind", [str, Path])
def test_an_odd_path_stays_one_path(name, kind):
    Path(name).write_bytes(GRAPH)
    Path(f"{name}.yaml").write_text("pack: odd\nimports: [cleanup]")
    result = graft.rewrite(kind(name), kind(f"{name}.pb"), rules=kind(f"{name}.yaml"))
    assert Path(f"{name}.pb").read_bytes() == result.graph_bytes()
    assert graft.lint(kind(f"{name}.yaml")).ok


def test_expressions_stay_whole():
    assert len(graft.find(GRAPH, "-a", where=["-1 < max(0, 1)"])) == 1
    assert graft.rewrite(GRAPH, keep="[c,x]op{1,2}y").boundary.kept == ["copy"]


def test_a_path_is_never_a_built_in_pack():
    graft.packs_new("cleanup", name="acme/mine")
    assert graft.packs(Path("cleanup")).packs[0].name == "acme/mine"
    assert graft.packs("cleanup").packs[0].name == "cleanup"


def test_dicts_are_pairs():
    graft.rewrite(
        GRAPH,
        "served",
        inputs={"x": [None, 3], "scale": "float32[]"},
        signatures={"twice, or so": {"inputs": {"a": "x", "b": "scale"}, "outputs": {"c": "y"}}},
    )
    signature = graft.inspect("served").signatures["twice, or so"]
    assert (signature.inputs["a"].shape, list(signature.outputs)) == ([-1, 3], ["c"])
    assert graft.rewrite(GRAPH, rename={"y": "z"}).boundary.outputs == ["z"]


def test_parameters_keep_their_types():
    Path("p.yaml").write_text(
        "params: {on: false, sizes: [1], word: a}\n"
        "checks: [{id: c, forbid: 'n = Neg(_)', where: [on, 'sizes == [2, 3]', \"word == 'x, y'\"]}]"
    )
    graft.rewrite(GRAPH, rules="p.yaml")
    with pytest.raises(graft.Rejected):
        graft.rewrite(GRAPH, rules="p.yaml", set={"on": True, "sizes": (2, 3), "word": "x, y"})


@pytest.mark.parametrize("word", ["'q'", '"q"', "5", "[1]", " a # b"])
def test_a_parameter_keeps_its_text(word):
    condition = json.dumps(f"word == {word!r}")
    Path("p.yaml").write_text(
        f"params: {{word: a}}\nchecks: [{{id: c, forbid: 'n = Neg(_)', where: [{condition}]}}]"
    )
    with pytest.raises(graft.Rejected):
        graft.rewrite(GRAPH, rules="p.yaml", set={"word": word})


def test_an_enum_is_its_value():
    name = enum.Enum("Name", {"SCALE": "scale", "X": "x", "Y": "y", "NEW": "z"}, type=str)
    result = graft.rewrite(GRAPH, bind={name.SCALE: 2}, rename={name.Y: name.NEW})
    assert graft.run(result.graph_bytes(), {name.X: 1}, fetch=name.NEW) == {"z": -2}


def test_a_result_is_not_taken_for_its_model():
    with pytest.raises(graft.BadInput, match="give its `out` or its graph_bytes"):
        graft.run(graft.rewrite(GRAPH))


def test_arrays_are_weights_and_feeds():
    graph = graft.rewrite(GRAPH, bind={"scale": 2}).graph_bytes()
    result = graft.rewrite(graph, weights={"scale": np.array(5.0)}, feeds={"x": np.ones(3)})
    assert graft.run(result.graph_bytes(), {"x": 1}) == {"y": -5}
    assert graft.run(GRAPH.replace(b'"x"', b'"file"'), {"file": 1, "scale": 2}) == {"y": -2}


def test_a_model_in_memory_is_imported():
    other = (node("a", "Placeholder") + node("b", "Square", "a")).encode()
    result = graft.rewrite(GRAPH, imports={"more": other}, input_map={"more/a": "y"}, outputs="more/b")
    assert graft.run(result.graph_bytes(), {"x": 2, "scale": 3}) == {"more/b": 36}


def test_an_empty_text_is_a_value():
    assert graft.rewrite(GRAPH, signature="", outputs="minus").boundary.outputs == ["minus"]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"model": 3}, "model: expected a path, bytes, a GraphDef, a concrete function or a Keras model"),
        ({"out": b"x.pb"}, "out: expected a path, not bytes"),
        ({"out": ""}, "out: the path is empty"),
        ({"audit": GRAPH}, "audit: expected a path, not bytes"),
        ({"rules": {}}, "rules: expected a text or a number, not dict"),
        ({"rename": {"y": None}}, "rename: 'y' has no value"),
        ({"bind": {"scale=2": 3}}, "bind: a name cannot hold '='"),
        ({"dry_run": np.array([1, 0])}, "dry_run: expected True or False"),
        ({"rules": []}, "rules: the list of packs is empty"),
        ({"dry_run": "false"}, "dry_run: expected True or False"),
        ({"tensorflow": "no"}, "tensorflow: expected True or False"),
        ({"keep": [None]}, "keep: expected a text or a number"),
        ({"keep": "a\0"}, "NUL"),
        ({"trials": 1.5}, "--trials"),
        ({"verify": "always"}, "always"),
        ({"bind": {"scale": None}}, "bind: expected an array of numbers or of strings"),
        ({"bind": {"scale": Path("s.txt")}}, "no .npy file"),
        ({"feeds": {"x": [[1], [2, 3]]}}, "feeds: 'x': not an array"),
        ({"bind": {"scale": b"a\0"}}, "ends in a NUL"),
        ({"feeds": {"x": [2**53 + 1, 1.0]}}, "would round 9007199254740993"),
        ({"feeds": {"x": np.ma.array([1, 2], mask=[0, 1])}}, "no mask"),
        ({"feeds": {0: 1}}, "expected a name as the key"),
    ],
)
def test_a_bad_value_is_named(keywords, message):
    with pytest.raises(graft.BadInput, match=message):
        graft.rewrite(**{"model": GRAPH, **keywords})
