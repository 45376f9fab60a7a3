#!/usr/bin/env python3
"""Write a text graph that is shaped like one kind of large model.

Usage: make_large_shape.py SHAPE TIMES OUT.pbtxt

TIMES multiplies the shape's usual size. SHAPES lists the kinds.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

Lines = Iterator[str]
F, I32, I64, B, S = (f"type: DT_{t}" for t in ("FLOAT", "INT32", "INT64", "BOOL", "STRING"))


def node(name: str, op: str, *inputs: str, field: str = "node", **attrs: str) -> str:
    return (
        f'{field} {{ name: "{name}" op: "{op}" '
        + "".join(f'input: "{i}" ' for i in inputs)
        + "".join(f'attr {{ key: "{k}" value {{ {v} }} }} ' for k, v in attrs.items())
        + "}"
    )


def dims(*sizes: int) -> str:
    return " ".join(f"dim {{ size: {n} }}" for n in sizes)


def fed(name: str, kind: str, *sizes: int) -> str:
    return node(name, "Placeholder", dtype=kind, shape=f"shape {{ {dims(*sizes)} }}")


def const(name: str, kind: str, values: Sequence[object], *sizes: int, field: str = "node") -> str:
    key = {F: "float_val", I32: "int_val", I64: "int64_val", S: "string_val", B: "bool_val"}[kind]
    listed = ", ".join(f'"{v}"' if kind == S else str(v) for v in values)
    return node(
        name,
        "Const",
        field=field,
        dtype=kind,
        value=f"tensor {{ d{kind} tensor_shape {{ {dims(*sizes)} }} {key}: [{listed}] }}",
    )


def weights(name: str, seed: int, *sizes: int, field: str = "node") -> str:
    count = 1
    for size in sizes:
        count *= size
    return const(
        name,
        F,
        [round((seed * 7919 + i * 104729) % 100003 / 100003 - 0.5, 6) for i in range(count)],
        *sizes,
        field=field,
    )


def function(name: str, body: list[str], result: str, kind: str = F) -> str:
    return (
        f'library {{ function {{ signature {{ name: "{name}" input_arg {{ name: "a" {F} }} '
        f'output_arg {{ name: "r" {kind} }} }} '
        f'{" ".join(body)} ret {{ key: "r" value: "{result}" }} }} }}'
    )


def call(name: str, callee: str, x: str, field: str = "node", **attrs: str) -> str:
    return node(
        name,
        "PartitionedCall",
        x,
        field=field,
        Tin=f"list {{ {F} }}",
        Tout=f"list {{ {F} }}",
        f=f'func {{ name: "{callee}" }}',
        **attrs,
    )


def layer(name: str, seed: int) -> str:
    return function(
        name,
        [
            weights("w", seed, 4, 4, field="node_def"),
            node("m", "MatMul", "a", "w:output:0", field="node_def", T=F),
            node("t", "AddV2", "m:product:0", "a", field="node_def", T=F),
            node("u", "Tanh", "t:z:0", field="node_def", T=F),
            node("i", "Identity", "u:y:0", field="node_def", T=F),
        ],
        "i:output:0",
    )


def feature_columns(n: int, source: Callable[[int], str] = "x{}".format) -> Lines:
    yield const("axis", I32, [0]) + const("one", I32, [1]) + const("miss", I64, [0])
    for i in range(n):
        if source(i).startswith("x"):
            yield fed(source(i), S, -1)
        yield node(f"t{i}", "HashTableV2", key_dtype=S, value_dtype=I64, shared_name=f's: "t{i}"')
        yield const(f"k{i}", S, [f"w{i}_{j}" for j in range(10)], 10) + const(
            f"v{i}", I64, list(range(10)), 10
        )
        yield node(f"init{i}", "LookupTableImportV2", f"t{i}", f"k{i}", f"v{i}", Tin=S, Tout=I64)
        yield node(f"id{i}", "LookupTableFindV2", f"t{i}", source(i), "miss", Tin=S, Tout=I64) + weights(
            f"e{i}", i, 10, 4
        )
        yield node(f"g{i}", "GatherV2", f"e{i}", f"id{i}", "axis", Tparams=F, Tindices=I64, Taxis=I32) + node(
            f"c{i}", "Identity", f"g{i}", T=F
        )
    yield node("init", "NoOp", *(f"^init{i}" for i in range(n)))
    yield node("y", "ConcatV2", *(f"c{i}" for i in range(n)), "one", T=F, N=f"i: {n}", Tidx=I32)


def parsed_columns(n: int) -> Lines:
    yield (
        fed("examples", S, -1)
        + const("none", S, [], 0)
        + const("keys", S, [f"f{i}" for i in range(n)], n)
        + const("blank", S, [""])
    )
    yield node(
        "p",
        "ParseExampleV2",
        "examples",
        "none",
        "none",
        "keys",
        "none",
        *["blank"] * n,
        Tdense="list { " + f"{S} " * n + "}",
        num_sparse="i: 0",
        dense_shapes="list { " + "shape {} " * n + "}",
        sparse_types="list {}",
        ragged_value_types="list {}",
        ragged_split_types="list {}",
    )
    yield from feature_columns(n, "p:{}".format)


def many_ends(n: int) -> Lines:
    for i in range(n):
        yield (
            fed(f"x{i}", F, -1, 4)
            + node(f"i{i}", "Identity", f"x{i}", T=F)
            + node(f"s{i}", "Sigmoid", f"i{i}", T=F)
            + node(f"y{i}", "Identity", f"s{i}", T=F)
        )


def many_calls(n: int, **attrs: str) -> Lines:
    yield fed("h0", F, -1, 4)
    for i in range(n):
        yield call(f"h{i + 1}", f"f{i}", f"h{i}", **attrs)
    yield from (layer(f"f{i}", i) for i in range(n))


def kept_calls(n: int) -> Lines:
    return many_calls(n, _noinline="b: true")


def nested_calls(n: int) -> Lines:
    yield fed("x", F, -1, 4) + call("y", f"f{n}", "x") + layer("f0", 0)
    for i in range(n):
        yield function(
            f"f{i + 1}",
            [call("c", f"f{i}", "a", "node_def"), node("t", "Tanh", "c:output:0", field="node_def", T=F)],
            "t:y:0",
        )


def ifs(n: int, is_constant: bool = False) -> Lines:
    yield fed("h0", F, -1, 4) + (const("p", B, ["true"]) if is_constant else fed("p", B))
    for i in range(n):
        yield node(
            f"h{i + 1}",
            "StatelessIf",
            "p",
            f"h{i}",
            Tcond=B,
            Tin=f"list {{ {F} }}",
            Tout=f"list {{ {F} }}",
            then_branch=f'func {{ name: "f{i}" }}',
            else_branch=f'func {{ name: "g{i}" }}',
        )
    yield from (layer(f"f{i}", i) + layer(f"g{i}", -i - 1) for i in range(n))


def constant_ifs(n: int) -> Lines:
    return ifs(n, True)


def switches(n: int, is_constant: bool = False) -> Lines:
    yield fed("h0", F, -1, 4) + (const("p", B, ["true"]) if is_constant else fed("p", B))
    for i in range(n):
        yield (
            node(f"p{i}", "Identity", "p", T=B)
            + node(f"s{i}", "Switch", f"h{i}", f"p{i}", T=F)
            + node(f"a{i}", "Identity", f"s{i}:1", T=F)
        )
        yield (
            node(f"t{i}", "Sin", f"a{i}", T=F)
            + node(f"e{i}", "Neg", f"s{i}", T=F)
            + node(f"m{i}", "Merge", f"e{i}", f"t{i}", T=F, N="i: 2")
            + node(f"h{i + 1}", "Identity", f"m{i}", T=F)
        )


def constant_switches(n: int) -> Lines:
    return switches(n, True)


def unrolled_rnn(n: int) -> Lines:
    yield (
        fed("x", F, -1, n, 16)
        + fed("h0", F, -1, 16)
        + weights("w", 1, 16, 16)
        + weights("b", 2, 16)
        + node("xs", "Unpack", "x", T=F, num=f"i: {n}", axis="i: 1")
    )
    for i in range(n):
        yield (
            node(f"r{i}", "Identity", "w", T=F)
            + node(f"m{i}", "MatMul", f"h{i}", f"r{i}", T=F)
            + node(f"b{i}", "AddV2", f"m{i}", "b", T=F)
        )
        yield node(f"a{i}", "AddV2", f"b{i}", f"xs:{i}", T=F) + node(f"h{i + 1}", "Tanh", f"a{i}", T=F)
    yield node("y", "Pack", *(f"h{i + 1}" for i in range(n)), T=F, N=f"i: {n}")


def reshapes(n: int) -> Lines:
    """Each target becomes a constant, which makes the next shape known."""
    yield (
        fed("h0", F, -1, 4) + const("zero", I32, [0], 1) + const("one", I32, [1], 1) + const("axis", I32, [0])
    )
    for i in range(n):
        yield (
            node(f"s{i}", "Shape", f"h{i}", T=F, out_type=I32)
            + node(f"b{i}", "Slice", f"s{i}", "zero", "one", T=I32, Index=I32)
            + const(f"d{i}", I32, [[2, 2], [1, 4]][i % 2], 2)
        )
        yield (
            node(f"c{i}", "ConcatV2", f"b{i}", f"d{i}", "axis", T=I32, N="i: 2", Tidx=I32)
            + node(f"r{i}", "Reshape", f"h{i}", f"c{i}", T=F, Tshape=I32)
            + node(f"h{i + 1}", "Sin", f"r{i}", T=F)
        )


def asserts(n: int) -> Lines:
    yield fed("h0", F) + const("big", F, [1e30])
    for i in range(n):
        yield node(f"l{i}", "Less", f"h{i}", "big", T=F) + node(
            f"a{i}", "Assert", f"l{i}", f"h{i}", T=f"list {{ {F} }}"
        )
        yield node(f"i{i}", "Identity", f"h{i}", f"^a{i}", T=F) + node(f"h{i + 1}", "Sin", f"i{i}", T=F)


def v1_loops(n: int) -> Lines:
    yield fed("h0", F) + const("one", F, [1]) + const("limit", F, [3])
    for i in range(n):
        frame = {"T": F, "frame_name": f's: "w{i}"'}
        yield (
            node(f"c{i}", "Sin", f"h{i}", T=F)
            + node(f"e{i}", "Enter", f"c{i}", **frame)
            + node(f"m{i}", "Merge", f"e{i}", f"n{i}", T=F, N="i: 2")
        )
        yield node(f"o{i}", "Enter", "one", is_constant="b: true", **frame) + node(
            f"k{i}", "Enter", "limit", is_constant="b: true", **frame
        )
        yield (
            node(f"l{i}", "Less", f"m{i}", f"k{i}", T=F)
            + node(f"p{i}", "LoopCond", f"l{i}")
            + node(f"s{i}", "Switch", f"m{i}", f"p{i}", T=F)
        )
        yield (
            node(f"i{i}", "Identity", f"s{i}:1", T=F)
            + node(f"a{i}", "AddV2", f"i{i}", f"o{i}", T=F)
            + node(f"n{i}", "NextIteration", f"a{i}", T=F)
        )
        yield node(f"x{i}", "Exit", f"s{i}", T=F) + node(f"h{i + 1}", "Identity", f"x{i}", T=F)


def nested_switches(n: int) -> Lines:
    """A long if-elif chain."""
    yield fed("h0", F)
    for i in range(n):
        yield (
            const(f"k{i}", F, [i / n]).replace("attr", f'input: "^h{i}" attr', 1)
            + node(f"p{i}", "Less", f"h{i}", f"k{i}", T=F)
            + node(f"s{i}", "Switch", f"h{i}", f"p{i}", T=F)
        )
        yield (
            node(f"t{i}", "Identity", f"s{i}:1", T=F)
            + node(f"a{i}", "Sin", f"t{i}", T=F)
            + node(f"h{i + 1}", "Identity", f"s{i}", T=F)
        )
        yield node(f"m{i}", "Merge", f"a{i}", f"m{i + 1}" if i + 1 < n else f"h{n}", T=F, N="i: 2")
    yield node("y", "Identity", "m0", T=F)


def one_callee(n: int) -> Lines:
    """One function, called everywhere and never inlined."""
    yield fed("h0", F, -1, 4)
    yield from (call(f"h{i + 1}", "f", f"h{i}", _noinline="b: true") for i in range(n))
    yield layer("f", 0)


def shape_changes(n: int) -> Lines:
    """For a pack with 'numerics: changes', which is written beside it."""
    yield fed("h0", F, -1, 4) + const("axis", I32, [0])
    for i in range(n):
        yield node(f"e{i}", "ExpandDims", f"h{i}", "axis", T=F, Tdim=I32) + node(
            f"h{i + 1}", "Sum", f"e{i}", "axis", T=F, Tidx=I32
        )


SHAPES: dict[str, tuple[Callable[[int], Lines], int]] = {
    f.__name__: (f, n)
    for f, n in (
        (feature_columns, 200),
        (parsed_columns, 200),
        (many_ends, 500),
        (many_calls, 300),
        (kept_calls, 300),
        (nested_calls, 19),
        (ifs, 200),
        (constant_ifs, 200),
        (switches, 500),
        (constant_switches, 500),
        (unrolled_rnn, 500),
        (reshapes, 300),
        (asserts, 500),
        (v1_loops, 200),
        (nested_switches, 200),
        (one_callee, 500),
        (shape_changes, 300),
    )
}


def flags_for(shape: str, scratch: Path) -> list[str]:
    """What `graft rewrite` needs to be told of it."""
    if shape == "shape_changes":
        pack = scratch / "keep.yaml"
        pack.write_text(
            "rules:\n"
            "  - {id: r, numerics: changes, match: 'y = ExpandDims(x, 0)', replace: 'y = Pack([x, x])'}\n"
        )
        return ["--rules", str(pack)]
    return ["--outputs=y", "--init=init"] if "columns" in shape else []


def graph_text(shape: str, times: int) -> str:
    lines, size = SHAPES[shape]
    head, marker, rest = "\n".join(lines(size * times)).partition("library { ")
    one_library = rest.replace("}\nlibrary { ", "").replace("}library { ", "")
    return head + marker + one_library + "\nversions { producer: 2000 }\n"


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    Path(sys.argv[3]).write_text(graph_text(sys.argv[1], int(sys.argv[2])))
