"""Reads and writes graft's notation as Python syntax trees, and edits them one place at a time."""

import ast
import copy
import re
from collections.abc import Callable, Iterable, Iterator

# What Python lacks is spelt as a name: the notation, its stand-in, and the way back.
SPELLINGS = (
    (r"\?", "UNKNOWN__", r"UNKNOWN__", "?"),
    (r"\^(?=\w)", "after__", r"after__", "^"),
    (r"\bconst (?=\w)", "const__", r"const__", "const "),
    (r"(?<=\w)\.\.\.", "__rest", r"__rest", "..."),
    (r"(?<=[\])])\.\.\.", ".spread__", r"\.spread__", "..."),
    (r"(?<=[A-Za-z]):(?=\d)", "__port", r"__port", ":"),
    (r"(?<=\w)\|(?=[A-Z])", "__or__", r"__or__", "|"),
)
Alternatives = Callable[[ast.AST], Iterable[ast.AST]]


def parse(text: str) -> ast.Module:
    for written, stand_in, _, _ in SPELLINGS:
        text = re.sub(written, stand_in, text)
    return ast.parse(text.strip())


def expression(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def restore(text: str) -> str:
    for _, _, stand_in, written in SPELLINGS:
        text = re.sub(stand_in, written, text)
    return text


def unparse(tree: ast.AST) -> str:
    return restore(ast.unparse(ast.fix_missing_locations(tree)))


def op_of(node: ast.AST) -> str:
    """The op that a call builds or matches; empty for anything else."""
    is_call = isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
    name = ast.unparse(node).partition("(")[0] if is_call else ""
    return name if name.lstrip("_")[:1].isupper() else ""


def changed[Node: ast.AST](node: Node, **fields: object) -> Node:
    other = copy.copy(node)
    vars(other).update(fields)
    return other


def edits(node: ast.AST, alternatives: Alternatives) -> Iterator[tuple[ast.AST, ast.AST, ast.AST]]:
    """Each tree that differs in one place, with what stood there and what does now."""
    for other in alternatives(node):
        yield other, node, other
    for field, value in ast.iter_fields(node):
        if field in ("func", "targets"):
            continue
        for index, child in enumerate(value if isinstance(value, list) else [value]):
            for tree, old, new in edits(child, alternatives) if isinstance(child, ast.AST) else ():
                replaced = [*value[:index], tree, *value[index + 1 :]] if isinstance(value, list) else tree
                yield changed(node, **{field: replaced}), old, new
