"""How graft's time and memory grow with the model, the pack and the checking."""

import sys
from collections.abc import Iterator
from pathlib import Path

from make_large_shape import SHAPES, flags_for
from measuring import REFERENCE, Bench, Cost, Row, Word, output_of

MOST_GROWTH = 15  # At ten times the size.


def slower(work: str, plain: Cost, burdened: Cost, goal: float) -> Row:
    ratio = burdened.seconds / plain.seconds
    times = f"{plain.seconds:.3g} to {burdened.seconds:.3g} s"
    return Row(work, "", times, f"{ratio:.2f}× the time", f"{goal:g}×", ratio <= goal)


def scaling(bench: Bench) -> Iterator[Row]:
    for kind in ("layers", "chain", "fan"):
        graphs = (bench.large_graph(kind, nodes) for nodes in (100_000, 1_000_000))
        small, large = bench.in_turns(
            *(bench.rewriting(each, "--verify", "off") for each in graphs), rounds=3
        )
        ratio = large.seconds / small.seconds
        yield Row(
            f"`{kind}`, 100,000 to 1,000,000 nodes",
            "",
            f"{small.seconds:.2f} to {large.seconds:.2f} s",
            f"{ratio:.1f}× the time, {large.peak_mib:.0f} MiB",
            f"{MOST_GROWTH}×, 2 GiB",
            ratio <= MOST_GROWTH and large.peak_mib <= 2048,
        )


def shapes(bench: Bench) -> Iterator[Row]:
    records: list[Word] = ["--audit", bench.scratch / "audit.json", "--report", bench.scratch / "report.html"]
    ways: dict[str, list[Word]] = {
        "`default`": [],
        "`inference`, audit and report": ["--rules=inference", *records],
    }
    for way, flags in ways.items():
        costs = {shape: costs_of_shape(bench, shape, flags) for shape in SHAPES}
        time, slowest = max(
            (large.cpu_seconds / small.cpu_seconds, shape) for shape, (small, large) in costs.items()
        )
        memory, largest = max(
            (large.peak_mib / small.peak_mib, shape) for shape, (small, large) in costs.items()
        )
        yield Row(
            f"The worst of {len(SHAPES)} shapes at ten times the size, {way}",
            "",
            "{:.3g} to {:.3g} s of CPU".format(*(cost.cpu_seconds for cost in costs[slowest])),
            f"{time:.1f}× the time (`{slowest}`), {memory:.1f}× the memory (`{largest}`)",
            f"{MOST_GROWTH}×",
            max(time, memory) <= MOST_GROWTH,
        )


def costs_of_shape(bench: Bench, shape: str, flags: list[Word]) -> list[Cost]:
    flags = [*flags_for(shape, bench.scratch), *flags]
    return bench.in_turns(
        *(bench.rewriting(shaped_graph(bench, shape, times), *flags) for times in (1, 10)), rounds=5
    )


def shaped_graph(bench: Bench, shape: str, times: int) -> Path:
    # In a process of its own, since a child's peak memory counts that of its parent.
    path = bench.scratch / f"{shape}-{times}.pbtxt"
    if not path.exists():
        output_of(sys.executable, REFERENCE / "make_large_shape.py", shape, times, path)
    return path


def checking(bench: Bench) -> Iterator[Row]:
    graph = bench.large_graph("layers", 100_000)
    plain, checked = bench.in_turns(
        bench.rewriting(graph, "--verify", "off"),
        bench.rewriting(graph, "--verify", "require", "--audit", bench.scratch / "audit.json"),
    )
    yield slower("`layers`, 100,000 nodes, verified and audited", plain, checked, 2)


def idle_pack(bench: Bench, count: int) -> Path:
    path = bench.scratch / f"idle-{count}.yaml"
    path.write_text(output_of(sys.executable, REFERENCE / "make_idle_rules.py", count))
    return path


def unmatched_pack(bench: Bench, count: int) -> Path:
    """Rules rooted at the ops that `layers` has most of, which fail on an inner op or on a number."""
    roots = ("Mul", "Sub", "AddV2", "Maximum")
    others = "Tanh Sin Cos Exp Log Abs Neg Relu Erf Sqrt Sigmoid Elu Softplus".split()
    lines = ["pack: idle", "version: 1.0.0", "imports: [default]", "rules:"]
    for i in range(count):
        inner = others[i // len(roots) % len(others)]
        lines += [
            f"  - id: idle-{i}",
            f"    match: y = {roots[i % len(roots)]}({inner}(x), {i + 2.5})",
            f"    where: x.rank == {i % 5}",
            "    replace: y = x",
        ]
    path = bench.scratch / "unmatched.yaml"
    path.write_text("\n".join(lines) + "\n")
    return path


def rules(bench: Bench) -> Iterator[Row]:
    command = bench.rewriting(bench.large_graph("layers", 100_000), "--verify", "off")
    plain, unmatched, idle = bench.in_turns(
        command,
        [*command, "--rules", unmatched_pack(bench, 500)],
        [*command, "--rules", idle_pack(bench, 500)],
    )
    yield slower("`layers` with 500 more rules that do not match", plain, unmatched, 1.5)
    yield slower("`layers` with 500 more rules that fail in five ways", plain, idle, 2)
    few, many = bench.in_turns(["lint", idle_pack(bench, 500)], ["lint", idle_pack(bench, 5000)])
    yield slower("`lint`, 500 to 5,000 rules that fail in five ways", few, many, MOST_GROWTH)
