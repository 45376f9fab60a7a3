"""A program as plain data, and its text.

A signature computes on a few float32 scalars, its registers, and returns them all. Every register always has
a value, so a program stays valid when any statement is deleted.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

INPUTS = ("x", "y")
REGISTERS = ("a", "b", "c")  # They start as x, y and 1.
SLOTS = 3  # The length of a vector, and the number of keys of a table.

WRITES = ("assign", "assign_add", "scatter_add", "scatter_update", "insert", "remove")
ARITHMETIC = ("add", "subtract", "multiply", "maximum")
HARMLESS = ("identity", "times_one", "plus_zero", "reshape", "duplicate", "negate_twice", "check", "pin")

Dialect = Literal["TensorFlow 2", "TensorFlow 1, control flow v1", "TensorFlow 1, control flow v2"]
Kind = Literal["scalar", "vector", "static table", "mutable table"]
NestOp = Literal["call", "noinline_call", "compiled_call", "cond", "switch_case", "while_loop"]
Operand = str | int  # The name of a register, an input or a scalar variable; or else a constant.


@dataclass(frozen=True)
class State:
    """A variable or a table. A table's keys are the positions of its `values`."""

    name: str
    kind: Kind
    values: tuple[int, ...]
    reference: bool = False


@dataclass(frozen=True)
class Step:
    """One op. An op on a slot of a vector or a table takes the slot first, and a write its value last."""

    op: str
    operands: tuple[Operand, ...] = ()
    target: str | None = None
    state: str | None = None
    slow: bool = False


@dataclass(frozen=True)
class Nest:
    """A call, a branch or a loop. Its bodies see all registers, but only those in `results` come back out.

    `selector` picks the branch, or says how often the body runs. A loop reads it anew before each round.
    """

    op: NestOp
    selector: Operand
    bodies: tuple["Block", ...]
    results: tuple[str, ...]


Statement = Step | Nest
Block = tuple[Statement, ...]


@dataclass(frozen=True)
class Call:
    signature: str
    inputs: tuple[int, ...]

    def __str__(self) -> str:
        return f"{self.signature}({', '.join(map(str, self.inputs))})"


@dataclass(frozen=True)
class Program:
    dialect: Dialect
    states: tuple[State, ...]
    signatures: dict[str, Block]
    calls: tuple[Call, ...]

    def __str__(self) -> str:
        lines = [f"# {self.dialect}"]
        for state in self.states:
            lines.append(f"{state.name} = {'reference ' * state.reference}{state.kind} {list(state.values)}")
        for name, block in self.signatures.items():
            lines.append(f"def {name}({', '.join(INPUTS)}):")
            lines += _indented(["a, b, c = x, y, 1", *_lines(block), "return a, b, c"])
        return "\n".join([*lines, "; ".join(map(str, self.calls))])


def walk(block: Block) -> Iterator[Statement]:
    """The statements at every depth."""
    for statement in block:
        yield statement
        if isinstance(statement, Nest):
            for body in statement.bodies:
                yield from walk(body)


def names_used(block: Block) -> set[str]:
    """The states and the selectors that a block names."""
    names = (each.state if isinstance(each, Step) else each.selector for each in walk(block))
    return {name for name in names if isinstance(name, str)}


def states_written(block: Block) -> set[str]:
    return {each.state for each in walk(block) if isinstance(each, Step) and each.state and each.op in WRITES}


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines or ["pass"]]


def _lines(block: Block) -> list[str]:
    lines = []
    for each in block:
        if isinstance(each, Step):
            target = f"{each.target} = " if each.target else ""
            op = f"{each.state}.{each.op}" if each.state else each.op
            lines.append(f"{target}{op}({', '.join(map(str, each.operands))}){'  # slow' * each.slow}")
            continue
        lines.append(f"{', '.join(each.results) or '_'} = {each.op}({each.selector}):")
        for number, body in enumerate(each.bodies):
            label = [f"  branch {number}:"] if len(each.bodies) > 1 else []
            lines += label + _indented(_lines(body))
    return lines
