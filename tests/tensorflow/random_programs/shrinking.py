"""A smaller program that fails in the same way."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from .program import Block, Nest, Program, Statement, names_used


def shrink(program: Program, still_fails: Callable[[Program], bool], tries: int) -> Program:
    """Takes every simplification that keeps the failure, until none does or the tries are spent."""
    position, progressed = 0, False
    while tries > 0:
        candidate = next(islice(_simpler_programs(program), position, None), None)
        if candidate is None:
            if not progressed:
                break
            position, progressed = 0, False
            continue
        tries -= 1
        if still_fails(candidate):
            # Those before this position have just been tried, so they wait for the next pass.
            program, progressed = candidate, True
        else:
            position += 1
    return program


def _simpler_programs(program: Program) -> Iterator[Program]:
    for name in program.signatures:
        others = {other: block for other, block in program.signatures.items() if other != name}
        if calls := tuple(call for call in program.calls if call.signature != name):
            yield replace(program, signatures=others, calls=calls)
    for simplify in (_shorter_blocks, _plainer_blocks):
        for name, block in program.signatures.items():
            for simpler in simplify(block):
                yield replace(program, signatures=program.signatures | {name: simpler})
        used = set().union(*map(names_used, program.signatures.values()))
        for unused in (state for state in program.states if state.name not in used):
            yield replace(program, states=tuple(state for state in program.states if state != unused))
    if len(program.calls) > 3:  # A race needs a few chances to show.
        yield replace(program, calls=program.calls[: len(program.calls) // 2])


def _shorter_blocks(block: Block) -> Iterator[Block]:
    """The block without one statement, or with a body in the place of its nest. Outer ones come first."""
    for position in reversed(range(len(block))):
        yield _spliced(block, position, ())
    for position, statement in enumerate(block):
        if isinstance(statement, Nest):
            yield from (_spliced(block, position, body) for body in statement.bodies if body)
            yield from (_spliced(block, position, (nest,)) for nest in _within(statement, _shorter_blocks))


def _plainer_blocks(block: Block) -> Iterator[Block]:
    for position, statement in enumerate(block):
        yield from (_spliced(block, position, (plainer,)) for plainer in _plainer_statements(statement))


def _plainer_statements(statement: Statement) -> Iterator[Statement]:
    if isinstance(statement, Nest):
        if statement.op in ("noinline_call", "compiled_call"):
            yield replace(statement, op="call")
        if statement.selector != 1:
            yield replace(statement, selector=1)
        for result in statement.results:
            yield replace(statement, results=tuple(name for name in statement.results if name != result))
        yield from _within(statement, _plainer_blocks)
        return
    if statement.slow:
        yield replace(statement, slow=False)
    if any(isinstance(operand, str) for operand in statement.operands):
        yield replace(statement, operands=(1,) * len(statement.operands))


def _within(nest: Nest, simplify: Callable[[Block], Iterator[Block]]) -> Iterator[Nest]:
    for position, body in enumerate(nest.bodies):
        for simpler in simplify(body):
            yield replace(nest, bodies=(*nest.bodies[:position], simpler, *nest.bodies[position + 1 :]))


def _spliced(block: Block, position: int, statements: Block) -> Block:
    return (*block[:position], *statements, *block[position + 1 :])
