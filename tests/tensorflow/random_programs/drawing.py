"""The program and the rewrites that a seed stands for."""

import random
from dataclasses import dataclass, replace
from typing import TypeVar

from .program import (
    ARITHMETIC,
    HARMLESS,
    INPUTS,
    REGISTERS,
    SLOTS,
    Block,
    Call,
    Dialect,
    Kind,
    Nest,
    NestOp,
    Operand,
    Program,
    State,
    Statement,
    Step,
)

Flags = tuple[str, ...]
_Choice = TypeVar("_Choice")

_OTHER_PACKS = ("compat", "strip-debug", "strip-devices", "fuse-cpu")
_DIALECTS: dict[Dialect, int] = {
    "TensorFlow 2": 6,
    "TensorFlow 1, control flow v1": 2,
    "TensorFlow 1, control flow v2": 2,
}
_KINDS: dict[Kind, int] = {"scalar": 4, "vector": 4, "static table": 1, "mutable table": 2}
_READS: dict[Kind, dict[str, int]] = {
    "scalar": {"read": 8, "shape": 1},
    "vector": {"gather": 6, "read": 2, "shape": 1},
    "static table": {"lookup": 4, "size": 1},
    "mutable table": {"lookup": 3, "size": 1},
}
_WRITES: dict[Kind, dict[str, int]] = {
    "scalar": {"assign": 1, "assign_add": 2},
    "vector": {"assign": 1, "assign_add": 2, "scatter_add": 2, "scatter_update": 1},
    "mutable table": {"insert": 3, "remove": 1},
}
_NESTS: dict[NestOp, int] = {
    "call": 3,
    "noinline_call": 2,
    "compiled_call": 1,
    "cond": 5,
    "switch_case": 2,
    "while_loop": 4,
}
_MOST_NESTS = 4  # Tracing, saving and loading their bodies takes most of a program's time.
_DEEPEST = 3
_CALLS = 12


def draw_program(seed: int) -> Program:
    return _Drawing(seed).program()


def draw_rewrites(seed: int) -> list[Flags]:
    """The flags of each run of `graft rewrite`."""
    chance = random.Random(f"rewrites {seed}")
    packs = [("--rules", "default"), ("--rules", "inference", "--rules", chance.choice(_OTHER_PACKS))]
    return [(*flags, "--no-freeze") if chance.random() < 0.25 else flags for flags in packs]


def _usable(state: State, within: NestOp) -> bool:
    """A function cannot take a reference variable, and XLA has no tables."""
    if state.reference:
        return not within.endswith("call")
    return within != "compiled_call" or not state.kind.endswith("table")


@dataclass(frozen=True)
class _Scope:
    states: tuple[State, ...]
    depth: int = 0


class _Drawing:
    """Favours the register and the state that were used last, since faults need statements that interact."""

    def __init__(self, seed: int) -> None:
        self.chance = random.Random(seed)
        self.dialect = self.weighted(_DIALECTS)
        self.states = tuple(self.state(number) for number in range(self.chance.randint(2, 4)))
        self.writable = [
            state
            for state in self.states
            if state.kind in _WRITES and (state is self.states[0] or self.sometimes(0.6))
        ]
        self.last_state = self.states[0]
        self.last_register = REGISTERS[0]
        self.nests_left = _MOST_NESTS

    def sometimes(self, probability: float) -> bool:
        return self.chance.random() < probability

    def weighted(self, weights: dict[_Choice, int]) -> _Choice:
        return self.chance.choices(list(weights), list(weights.values()))[0]

    def state(self, number: int) -> State:
        kind = self.weighted({k: weight for k, weight in _KINDS.items() if number or k in _WRITES})
        is_table = kind.endswith("table")
        length = {"scalar": 1, "vector": SLOTS}.get(kind, SLOTS - 1)  # A table lacks one key.
        values = tuple(self.chance.randrange(10) for _ in range(length))
        reference = not is_table and self.dialect == "TensorFlow 1, control flow v1" and self.sometimes(0.5)
        return State(f"{'t' if is_table else 'v'}{number}", kind, values, reference)

    def program(self) -> Program:
        scope = _Scope(self.states)
        signatures = {"f": self.block(scope, self.chance.randint(2, 4))}
        if self.sometimes(0.5):
            signatures["g"] = self.block(scope, self.chance.randint(1, 3))
        if self.sometimes(0.3):
            observed = zip(self.writable, REGISTERS, strict=False)
            signatures["h"] = tuple(replace(self.read(state), target=target) for state, target in observed)
        names = [*signatures, *self.chance.choices(["f", *signatures], k=_CALLS - len(signatures))]
        self.chance.shuffle(names)
        calls = tuple(Call(name, tuple(self.chance.randrange(12) for _ in INPUTS)) for name in names)
        return Program(self.dialect, self.states, signatures, calls)

    def block(self, scope: _Scope, length: int) -> Block:
        return tuple(statement for _ in range(length) for statement in self.statements(scope))

    def statements(self, scope: _Scope) -> list[Statement]:
        if self.nests_left and scope.depth < _DEEPEST and self.sometimes(0.25 if scope.depth else 0.4):
            return self.nest_among_effects(scope)
        if self.sometimes(0.7):
            return self.effect(scope, writes=self.sometimes(0.5))
        if self.sometimes(0.5):
            return [Step(self.chance.choice(ARITHMETIC), (self.operand(), self.operand()), self.target())]
        return [Step(self.chance.choice(HARMLESS), (self.operand(),), self.target())]

    def nest_among_effects(self, scope: _Scope) -> list[Statement]:
        if self.last_state in scope.states and self.last_state in self.writable and self.sometimes(0.6):
            return self.chain(scope, self.last_state)
        before = self.effect(scope, writes=self.sometimes(0.2)) if self.sometimes(0.6) else []
        nest = self.nest(scope)
        after = self.effect(scope, writes=self.sometimes(0.4)) if self.sometimes(0.5) else []
        return [*before, nest, *after]

    def chain(self, scope: _Scope, state: State) -> list[Statement]:
        """Effects before, in and after a nest, beside a value that passes through it.

        The value's data edges then double the control edges that order the effects, but do not replace them.
        """
        before = replace(self.read(state), slow=self.sometimes(0.8))
        passing = self.last_register
        nest = self.nest(scope)
        if _usable(state, nest.op):
            spare = self.chance.choice([name for name in REGISTERS if name != passing])
            bodies = []
            for body in nest.bodies:
                inside = self.write(state) if self.sometimes(0.8) else replace(self.read(state), target=spare)
                kept = tuple(each for each in body[:1] if isinstance(each, Nest) or each.target != passing)
                bodies.append((inside, *kept, *body[1:]))
            nest = replace(nest, bodies=tuple(bodies), results=tuple(sorted({*nest.results, passing})))
        if self.sometimes(0.4):
            return [before, nest]
        after = self.write(state) if self.sometimes(0.5) else self.read(state)
        if after.target == passing:
            after = replace(after, target=self.target())
        return [before, nest, replace(after, operands=(passing,) * len(after.operands), slow=False)]

    def nest(self, scope: _Scope) -> Nest:
        self.nests_left -= 1
        op = self.weighted(_NESTS)
        selector = self.chance.choice((1, 1, 1, 2)) if op.endswith("call") else self.selector(scope)
        inner = _Scope(tuple(state for state in scope.states if _usable(state, op)), scope.depth + 1)
        flowing_in = self.last_register
        lengths = [self.chance.randint(1, 2)]
        lengths += [self.chance.randint(0, 1) for _ in range({"cond": 1, "switch_case": 2}.get(op, 0))]
        self.chance.shuffle(lengths)
        bodies = tuple(self.block(inner, length) for length in lengths)
        likely = (flowing_in, self.last_register)
        results = tuple(name for name in REGISTERS if self.sometimes(0.8 if name in likely else 0.3))
        if results:
            self.last_register = self.chance.choice(results)
        return Nest(op, selector, bodies, results)

    def selector(self, scope: _Scope) -> Operand:
        scalars = [state.name for state in scope.states if state.kind == "scalar"]
        if scalars and self.sometimes(0.35):
            return self.chance.choice(scalars)
        choices: list[Operand] = [*INPUTS, *INPUTS, self.last_register, self.chance.randrange(4)]
        return self.chance.choice(choices)

    def effect(self, scope: _Scope, writes: bool) -> list[Statement]:
        """A read or a write, or nothing if the scope has no state for it."""
        states = [state for state in scope.states if not writes or state in self.writable]
        if not states:
            return []
        if self.last_state not in states or self.sometimes(0.3):
            self.last_state = self.chance.choice(states)
        return [self.write(self.last_state) if writes else self.read(self.last_state)]

    def read(self, state: State) -> Step:
        op = self.weighted(_READS[state.kind])
        operands = (self.operand(),) if op in ("gather", "lookup") else ()
        slow = state in self.writable and self.sometimes(0.5)
        return Step(op, operands, self.target(), state.name, slow)

    def write(self, state: State) -> Step:
        op = self.weighted(_WRITES[state.kind])
        operands = tuple(self.operand() for _ in range(1 if op in ("assign", "assign_add", "remove") else 2))
        return Step(op, operands, None, state.name, self.sometimes(0.3))

    def operand(self) -> Operand:
        if self.sometimes(0.3):
            return self.last_register
        choices: list[Operand] = [*REGISTERS, *INPUTS, *self.chance.sample(range(1, 8), 3)]
        return self.chance.choice(choices)

    def target(self) -> str:
        others = [name for name in REGISTERS if name != self.last_register]
        self.last_register = self.chance.choice(others if self.sometimes(0.7) else REGISTERS)
        return self.last_register
