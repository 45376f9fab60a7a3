"""The ways in which one place of a rule is made wrong."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from .graph_editing import definition
from .neighbours import OTHER_TEXTS, nearby_numbers, neighbours
from .notation import Alternatives, changed, edits, expression, op_of, parse, unparse
from .rules import Rule

Trees = Iterator[ast.AST]
OTHER_OPERATORS = {
    ast.Add: (ast.Sub, ast.Mult),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Div, ast.Add),
    ast.Div: (ast.Mult,),
}
LOOSER = {ast.Eq: (ast.LtE, ast.GtE), ast.Gt: (ast.GtE,), ast.Lt: (ast.LtE,)}
OTHER_FUNCTIONS = {"all": "any", "any": "all"}
# For a replacement that merely forwards a tensor, and so has no op to change.
STRAY_OPS = ("Abs({})", "Minimum({}, 100)", "Maximum({}, -20)")


@dataclass
class RuleMutation:
    kind: str
    part: str  # match, where or replace.
    change: str
    rule: Rule


def without[Item](items: list[Item], index: int) -> list[Item]:
    return items[:index] + items[index + 1 :]


def weaker_conditions(node: ast.AST) -> Trees:
    if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
        for index in range(len(node.values)):
            rest = without(node.values, index)
            yield rest[0] if len(rest) == 1 else changed(node, values=rest)
    elif isinstance(node, ast.Compare):
        yield from (changed(node, ops=[op()]) for op in LOOSER.get(type(node.ops[0]), ()))


def weaker_patterns(node: ast.AST) -> Trees:
    if not isinstance(node, ast.Call) or not op_of(node):
        return
    for index, keyword in enumerate(node.keywords):
        yield changed(node, keywords=without(node.keywords, index))
        if isinstance(keyword.value, ast.Name):  # It may tie two nodes' attributes together.
            freed = changed(keyword, value=ast.Name("_"))
            yield changed(node, keywords=[*without(node.keywords, index), freed])
    for op in neighbours(op_of(node).split("__or__")[0]):
        yield changed(node, func=ast.Name(f"{op_of(node)}__or__{op}"))


def freed_operands(node: ast.AST) -> Trees:
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        yield from (ast.Name("const___any"), ast.Name("_"))
    elif isinstance(node, ast.Name) and node.id.startswith("const__"):
        yield ast.Name(node.id.removeprefix("const__"))


def swapped_operands(node: ast.AST) -> Trees:
    if isinstance(node, ast.BinOp):
        yield changed(node, left=node.right, right=node.left)
    elif isinstance(node, ast.IfExp):
        yield changed(node, body=node.orelse, orelse=node.body)
    elif isinstance(node, ast.Call):
        for i in range(len(node.args) - 1):
            yield changed(node, args=[*node.args[:i], node.args[i + 1], node.args[i], *node.args[i + 2 :]])


def other_ops(node: ast.AST) -> Trees:
    if isinstance(node, ast.BinOp):
        yield from (changed(node, op=op()) for op in OTHER_OPERATORS.get(type(node.op), ()))
        yield from (node.left, node.right)
    elif isinstance(node, ast.UnaryOp):
        yield node.operand
    elif isinstance(node, ast.IfExp):
        yield from (node.body, node.orelse)
    elif isinstance(node, ast.Call):
        name = ast.unparse(node.func)
        others = [OTHER_FUNCTIONS[name]] if name in OTHER_FUNCTIONS else neighbours(name)
        yield from (changed(node, func=ast.Name(other)) for other in others)
        yield from node.args[:1]


def stray_ops(node: ast.AST) -> Trees:
    if isinstance(node, ast.Assign) and isinstance(node.value, ast.Name):
        yield from (changed(node, value=expression(op.format(node.value.id))) for op in STRAY_OPS)


def other_attributes(node: ast.AST) -> Trees:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield from map(ast.Constant, OTHER_TEXTS.get(node.value, []))
    elif isinstance(node, ast.Attribute) and node.attr == "op":
        yield from map(ast.Constant, ("Relu", "Relu6", "Elu"))
    elif isinstance(node, ast.Call) and (known := definition(op_of(node))):
        yield from (changed(node, keywords=without(node.keywords, i)) for i in range(len(node.keywords)))
        for name in (attribute.name for attribute in known.attr if attribute.type == "bool"):
            others = [keyword for keyword in node.keywords if keyword.arg != name]
            for value in ("true", "false"):
                yield changed(node, keywords=[ast.keyword(name, ast.Name(value)), *others])


def other_constants(node: ast.AST) -> Trees:
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        yield from map(ast.Constant, nearby_numbers(node.value))


def other_names(node: ast.AST, names: list[str]) -> Trees:
    if isinstance(node, ast.Name) and node.id in names:
        yield from (ast.Name(name) for name in names if name != node.id)


def names_read(rule: Rule) -> list[str]:
    """The names of the pattern that the replacement uses, which are easily mixed up."""

    def names(key: str) -> set[str]:
        nodes = [node for text in rule.texts(key) for node in ast.walk(parse(text))]
        read = [node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)]
        return {name.removeprefix("const__") for name in read if name.islower()}

    return sorted(names("match") & names("replace") - {"true", "false"})


def edited(rule: Rule, kind: str, part: str, alternatives: Alternatives) -> Iterator[RuleMutation]:
    texts = rule.texts(part)
    for index, text in enumerate(texts):
        for tree, old, new in edits(parse(text), alternatives):
            mutant = rule.with_texts(part, [*texts[:index], unparse(tree), *texts[index + 1 :]])
            yield RuleMutation(kind, part, f"{unparse(old)} -> {unparse(new)}", mutant)


def rule_mutations(rule: Rule) -> Iterator[RuleMutation]:
    clauses = rule.texts("where")
    for index, clause in enumerate(clauses):
        mutant = rule.with_texts("where", without(clauses, index))
        yield RuleMutation("drop-condition", "where", f"without {unparse(parse(clause))}", mutant)
    yield from edited(rule, "drop-condition", "where", weaker_conditions)
    yield from edited(rule, "loosen-pattern", "match", weaker_patterns)
    yield from edited(rule, "loosen-pattern", "match", freed_operands)
    yield from edited(rule, "swap-operands", "match", swapped_operands)
    yield from edited(rule, "swap-operands", "replace", swapped_operands)
    yield from edited(rule, "change-op", "replace", other_ops)
    yield from edited(rule, "add-op", "replace", stray_ops)
    yield from edited(rule, "change-attribute", "replace", other_attributes)
    yield from edited(rule, "change-constant", "replace", other_constants)
    yield from edited(rule, "change-operand", "replace", partial(other_names, names=names_read(rule)))
