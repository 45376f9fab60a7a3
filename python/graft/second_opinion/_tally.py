"""Counts what came of each output, and concludes. What was not compared never counts as agreement."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum
from typing import Literal

from ._saved_feeds import CannotCompare

MOST_GAPS_SHOWN = 3


class Outcome(Enum):
    """Of one output in one call, as the end of a sentence about it."""

    AGREED = "agreed"
    RANDOM = "could not be compared, since the original gives other values on each run"
    OVERLOOKED = "differed by more than rounding, though within the tolerance that was asked for"
    UNSTABLE = "differed, but no more than rounding moves it"
    EMPTY = "was empty, saturated or not finite"


@dataclass
class OutputTally:
    label: str
    #: False for an op that is fetched only so that it runs.
    has_values: bool
    #: Why it was in no trial, should that be so.
    obstacle: str
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    _agreed_while_drawing: int = 0

    def note(self, outcome: Outcome, draws: bool) -> None:
        """Where a random output agrees although the call `draws` random numbers, that is chance."""
        self.outcomes[outcome] += 1
        if draws and outcome is Outcome.AGREED:
            self._agreed_while_drawing += 1
        if self.outcomes[Outcome.RANDOM]:
            self.outcomes[Outcome.AGREED] -= self._agreed_while_drawing
            self.outcomes[Outcome.RANDOM] += self._agreed_while_drawing
            self._agreed_while_drawing = 0

    def was_compared(self) -> bool:
        return self.has_values and self.outcomes[Outcome.AGREED] + self.outcomes[Outcome.OVERLOOKED] > 0

    def gap(self) -> str | None:
        """A sentence on why the output does not count as equivalent."""
        if not self.outcomes:
            return f"{self.label} was not compared, since the original took no call: {self.obstacle}."
        faults = [Outcome.RANDOM, Outcome.OVERLOOKED]
        if self.outcomes[Outcome.AGREED] <= self.outcomes[Outcome.UNSTABLE]:
            faults += [Outcome.UNSTABLE, Outcome.EMPTY]
        return " ".join(self.describe(fault) for fault in faults if self.outcomes[fault]) or None

    def describe(self, outcome: Outcome) -> str:
        trials = counted(sum(self.outcomes.values()), "trial")
        return f"In {self.outcomes[outcome]} of {trials} {self.label} {outcome.value}."


def conclude(outputs: list[OutputTally], trials: int) -> tuple[Literal["equivalent", "partial"], str]:
    """Raises CannotCompare if no value was compared."""
    gaps = [gap for output in outputs if (gap := output.gap())]
    message = " ".join(gaps[:MOST_GAPS_SHOWN])
    if len(gaps) > MOST_GAPS_SHOWN:
        message += f" {counted(len(gaps) - MOST_GAPS_SHOWN, 'more output')} fell short too."
    if not any(output.was_compared() for output in outputs):
        raise CannotCompare(message or "The model has no output with a value to compare.")
    if gaps:
        return "partial", message
    message = f"{counted(len(outputs), 'output')} agreed in {counted(trials, 'trial')}."
    shakiest = max(outputs, key=lambda output: output.outcomes[Outcome.UNSTABLE])
    if shakiest.outcomes[Outcome.UNSTABLE]:
        message += f" {shakiest.describe(Outcome.UNSTABLE)}"
    return "equivalent", message


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
