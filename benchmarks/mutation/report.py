"""Prints what graft missed, its scores, and whether they meet the goals."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from .judge import NOT_REFUTED, REFUTED, Answer, Outcome

GOALS = {"different": 0.95, "not equivalent": 0.99, "test refutes": 0.90}
ALARMS = ("different", REFUTED, "error", "timeout")


@dataclass
class Share:
    count: int
    total: int

    def __str__(self) -> str:
        return f"{self.count / self.total:.1%}" if self.total else ""


def share(answers: Iterable[Answer | None], status: str, is_wanted: bool = True) -> Share:
    given = [answer for answer in answers if answer]
    return Share(sum((answer.status == status) == is_wanted for answer in given), len(given))


def scores(outcomes: list[Outcome]) -> dict[str, Share]:
    return {
        "different": share((o.verdict for o in outcomes), "different"),
        "not equivalent": share((o.verdict for o in outcomes), "equivalent", is_wanted=False),
        "reversed: different": share((o.reverse for o in outcomes), "different"),
        "reversed: not equivalent": share((o.reverse for o in outcomes), "equivalent", is_wanted=False),
        "test refutes": share((o.test for o in outcomes), REFUTED),
        "without tests": share((o.bare_test for o in outcomes), REFUTED),
    }


def groups(outcomes: list[Outcome]) -> Iterator[tuple[str, list[Outcome]]]:
    for kind in sorted({o.mutant.kind for o in outcomes}):
        yield kind, [o for o in outcomes if o.mutant.kind == kind]
    yield "All models", [o for o in outcomes if not o.mutant.pack]
    yield "All rules", [o for o in outcomes if o.mutant.pack]
    yield "Wrong only on unusual inputs", [o for o in outcomes if o.mutant.is_rare]
    yield "Total", outcomes


def table(outcomes: list[Outcome]) -> Iterator[str]:
    header = ["Kind".ljust(28), "Mutants", *scores([])]
    yield f"| {' | '.join(header)} |"
    yield f"|{'|'.join('-' * (len(title) + 2) for title in header)}|"
    for name, members in groups(outcomes):
        figures = zip((len(members), *scores(members).values()), header[1:], strict=True)
        yield f"| {name:28} | {' | '.join(str(figure).rjust(len(title)) for figure, title in figures)} |"


def survivors(outcome: Outcome, folder: Path) -> Iterator[str]:
    mutant = outcome.mutant
    witness = f"witness {mutant.witness} ({folder / mutant.witness_file}): {mutant.effect}"
    for label, answer in (
        ("survivor", outcome.verdict),
        ("reversed", outcome.reverse),
        ("test", outcome.test),
    ):
        if answer and answer.status not in ("different", REFUTED):
            change = f"{mutant.place}: {mutant.change}"
            yield " | ".join(
                [f"{label}: {answer.status}", mutant.id, mutant.kind, change, witness, answer.command]
            )


def tally(answers: Iterable[Answer]) -> str:
    return ", ".join(
        f"{count} {status}" for status, count in Counter(a.status for a in answers).most_common()
    )


def missed_goals(outcomes: list[Outcome], controls: dict[str, Answer]) -> Iterator[str]:
    for name, score in scores(outcomes).items():
        if score.count < GOALS.get(name, 0) * score.total:
            yield f"{name} is {score} ({score.count} of {score.total}), under {GOALS[name]:.0%}"
    if any(answer.status in ALARMS for answer in controls.values()):
        yield "there are false alarms"


def report(outcomes: list[Outcome], controls: dict[str, Answer], folder: Path) -> bool:
    """Whether every goal is met."""
    for line in sorted(line for outcome in outcomes for line in survivors(outcome, folder)):
        print(line)
    # A verifier that never commits itself would catch everything, so doubts about controls are listed too.
    for name, answer in controls.items():
        if answer.status not in ("equivalent", NOT_REFUTED):
            label = "false alarm" if answer.status in ALARMS else "doubt"
            print(f"{label}: {answer.status} | {name} | {answer.command}")
    print("", *table(outcomes), "", sep="\n")
    print(f"Mutants: {tally(outcome.verdict for outcome in outcomes)}")
    alarms = sum(answer.status in ALARMS for answer in controls.values())
    print(f"Controls: {alarms} false alarms in {len(controls)}; {tally(controls.values())}")
    missed = list(missed_goals(outcomes, controls))
    print(f"Missed: {'; '.join(missed)}" if missed else "All goals are met")
    return not missed
