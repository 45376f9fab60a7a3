"""Varies a test's graph, so that a rule with a condition less finds somewhere to go wrong."""

import ast
from collections.abc import Iterator
from itertools import zip_longest

import numpy as np

from .graph_editing import definition
from .neighbours import OTHER_TEXTS, neighbours
from .notation import changed, edits, expression, op_of, parse, unparse
from .seeds import shuffled

TYPES = ("float16", "float32", "float64", "int8", "uint8", "int32", "int64", "bool")
SETTINGS = {
    "data_format": ["'NCHW'"],
    "strides": ["[1, 2, 2, 1]", "[1, 1, 1, 1]"],
    "dilations": ["[1, 2, 2, 1]"],
    "epsilon": ["0.5"],
    "batch_dims": ["1"],
}


def with_setting(call: ast.Call, name: str, value: str) -> ast.Call:
    others = [keyword for keyword in call.keywords if keyword.arg != name]
    return changed(call, keywords=[*others, ast.keyword(name, expression(value))])


def other_calls(node: ast.AST) -> Iterator[ast.AST]:
    if not isinstance(node, ast.Call) or not op_of(node):
        return
    yield from (changed(node, func=ast.Name(op)) for op in neighbours(op_of(node)))
    for attribute in definition(op_of(node)).attr:
        is_switch = attribute.type == "bool" and not attribute.name.startswith("grad_")
        for value in ["true", "false"] if is_switch else SETTINGS.get(attribute.name, []):
            yield with_setting(node, attribute.name, value)


def other_words(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.Name) and node.id in TYPES:
        yield from map(ast.Name, TYPES)
    elif isinstance(node, ast.Name) and node.id in ("true", "false"):
        yield ast.Name("true" if node.id == "false" else "false")
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield from map(ast.Constant, OTHER_TEXTS.get(node.value, []))
    elif isinstance(node, ast.BinOp):
        yield from (changed(node, op=op) for op in (ast.Add(), ast.Sub(), ast.Mult(), ast.Div()))


def other_numbers(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.Constant) and isinstance(node.value, float):
        yield from map(ast.Constant, (0.0, -node.value, node.value * 2 + 0.5, 1e-4, 3e4))
    elif isinstance(node, ast.Constant) and isinstance(node.value, int):
        yield from map(ast.Constant, (node.value + 1, node.value - 1))


def other_lists(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.List) and node.elts:
        items = node.elts
        column: list[ast.expr] = [ast.List([item]) for item in items]
        for other in ([node], column, items[::-1], items[1:], [items[0], *items], [items[-1]] * len(items)):
            yield ast.List(list(other))
        yield items[0]


def other_shapes(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.keyword) and node.arg == "shape" and isinstance(node.value, ast.List):
        sizes = node.value.elts
        for axis in range(len(sizes)):
            for size in ("UNKNOWN__", "1", "2"):
                yield changed(node, value=ast.List([*sizes[:axis], expression(size), *sizes[axis + 1 :]]))


def one_change(given: str, rng: np.random.Generator) -> list[str]:
    """The sorts of change take turns, lest the many numbers crowd out the few attributes."""
    tree = parse(given)
    sorts = (other_calls, other_words, other_numbers, other_lists, other_shapes)
    varied = [shuffled(rng, (edited for edited, _, _ in edits(tree, sort))) for sort in sorts]
    return [unparse(edited) for turn in zip_longest(*varied) for edited in turn if edited]


def variations(given: str, rng: np.random.Generator, count: int) -> list[str]:
    """Up to `count` with one change, and a quarter as many with two."""
    single = one_change(given, rng)[:count]
    double = [
        text for first in single[: count // 4] for text in shuffled(rng, one_change(first, rng)[:5])[:1]
    ]
    return [text for text in dict.fromkeys(single + double) if text != unparse(parse(given))]
