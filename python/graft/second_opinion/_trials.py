"""Compares what the two models answer in TensorFlow. A call that proves nothing never counts as agreement."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from . import _agreement as agreement
from ._saved_calls import Answer, Flags, Original, Result
from ._saved_feeds import Array, CannotCompare, Record, read_arrays, read_index
from ._tensorflow_session import Rejection

REPEATED_RUNS = 16
NUDGED_RUNS = 8
MOST_VALUES_SHOWN = 12

AGREED = "agreed"
# What else may come of an output in one call, as the end of a sentence about it.
RANDOM = "could not be compared, since the original gives other values on each run"
UNSTABLE = "differed, but no more than rounding moves it"
EMPTY = "was empty, saturated or not finite"


class Difference(Exception):
    """The models differ. The message says where."""


@dataclass(frozen=True)
class Trial:
    """A call that the original took, after the `earlier` ones since it was loaded."""

    call: Record
    earlier: tuple[Record, ...]
    expected: Answer


class Trials:
    _index: Record
    _original: Original

    def __init__(self, feeds: Path) -> None:
        self._feeds = feeds
        self.count = 0
        self.max_error = 0.0
        # By entry point and output.
        self._outcomes: defaultdict[tuple[int, str], Counter[str]] = defaultdict(Counter)
        self._tolerances: dict[tuple[int, str], agreement.OutputTolerance] = {}
        self._rejections: dict[int, str] = {}

    def run(self, original: Path, result: Path, flags: Flags) -> str:
        """Says what agreed, or raises Difference or CannotCompare."""
        self._index = read_index(self._feeds)
        if not self._index["calls"]:
            raise CannotCompare("graft found no input that the original takes. Give one with --feeds.")
        with closing(Original(original, self._feeds, self._index, flags)) as self._original:
            trials = list(self._accepted_calls())
            if not trials:
                cause = next(iter(self._rejections.values()))
                raise CannotCompare(f"In TensorFlow the original rejects every input: {cause}.")
            with closing(self._loaded(result)) as loaded:
                try:
                    self._compare(loaded, trials)
                except Difference as difference:
                    if excuse := self._excuse():
                        raise CannotCompare(f"{excuse} {difference}") from None
                    raise
        return self._conclusion()

    def _excuse(self) -> str | None:
        """Why a difference would be no fault of the rewrite."""
        if rules := ", ".join(self._index["changing_rules"]):
            return f"The outputs may differ on purpose, under {rules}."
        if self._index["has_race"]:
            return "The original's outputs depend on the order of a read and a write, which is open."
        return None

    def _accepted_calls(self) -> Iterator[Trial]:
        earlier: tuple[Record, ...] = ()
        for call in self._index["calls"]:
            earlier = earlier if call["continues"] else ()
            try:
                yield Trial(call, earlier, self._original.answer(call, bool(earlier)))
                earlier += (call,)
            except Rejection as rejection:
                self._rejections.setdefault(call["entry_point"], str(rejection))
                # It may have made some of its writes.
                earlier = ()

    def _loaded(self, result: Path) -> Result:
        try:
            return Result(result, self._feeds, self._index)
        except Rejection as rejection:
            raise Difference(f"TensorFlow loads the original, but not the result: {rejection}.") from None

    def _compare(self, result: Result, trials: list[Trial]) -> None:
        for trial in trials:
            self.count += 1
            try:
                answer = result.answer(trial.call, bool(trial.earlier))
            except Rejection as rejection:
                raise Difference(f"Only the result fails on {self._inputs(trial)}: {rejection}.") from None
            for name, actual in answer.items():
                key = trial.call["entry_point"], name
                self._outcomes[key][self._judge(trial, name, actual, self._tolerance(key, trials))] += 1

    def _tolerance(self, key: tuple[int, str], trials: list[Trial]) -> agreement.OutputTolerance:
        if key not in self._tolerances:
            values = [trial.expected[key[1]] for trial in trials if trial.call["entry_point"] == key[0]]
            samples = [value for value in values if value is not None]
            self._tolerances[key] = agreement.OutputTolerance(self._index["tolerance"], samples)
        return self._tolerances[key]

    def _judge(
        self, trial: Trial, name: str, actual: Array | None, tolerance: agreement.OutputTolerance
    ) -> str:
        expected, in_graft = trial.expected[name], trial.call["outputs"][name]
        if expected is None:
            return AGREED
        label = self._label(trial.call["entry_point"], name)
        if actual is None:
            raise Difference(f"{label} has no value in the result.")
        disagreement = tolerance.disagreement(expected, actual)
        if disagreement is not None:
            if self._is_random(trial, name, tolerance):
                return RANDOM
            if in_graft in ("rounding", "unstable") or self._is_unstable(trial, name, actual, disagreement):
                return UNSTABLE
        if disagreement is not None or trial.call["ordinary"]:
            self.max_error = max(self.max_error, agreement.largest_error(expected, actual))
        if disagreement is not None:
            raise Difference(f"{label}{disagreement.text}, on {self._inputs(trial)}.")
        is_always_empty = expected.size == 0 and in_graft == "agreed"
        is_telling = agreement.shows_something(expected) and in_graft != "inconclusive"
        return AGREED if is_telling or is_always_empty else EMPTY

    def _reruns(
        self, trial: Trial, name: str, count: int, change: Callable[[Array], Array]
    ) -> Iterator[Array]:
        for _ in range(count):
            try:
                for number, call in enumerate((*trial.earlier, trial.call)):
                    answer = self._original.answer(call, number > 0, change)
            except Rejection:
                continue
            yield np.asarray(answer[name])

    def _is_random(self, trial: Trial, name: str, tolerance: agreement.OutputTolerance) -> bool:
        expected = np.asarray(trial.expected[name])
        # It may be an initializer that draws.
        self._original.reload()
        reruns = self._reruns(trial, name, REPEATED_RUNS, lambda array: array)
        return any(tolerance.disagreement(expected, again) for again in reruns)

    def _is_unstable(self, trial: Trial, name: str, actual: Array, found: agreement.Disagreement) -> bool:
        """Whether the original itself moves as far when its inputs are rounded otherwise."""
        expected = np.asarray(trial.expected[name])
        random = np.random.default_rng(0)
        moved = np.zeros(expected.shape)
        for again in self._reruns(trial, name, NUDGED_RUNS, lambda array: agreement.nudged(array, random)):
            if found.beyond is None and agreement.describe_type(again) == agreement.describe_type(actual):
                return True
            if found.beyond is not None and again.shape == expected.shape:
                moved = np.maximum(moved, agreement.gaps(expected, again))
                if agreement.is_within_movement(expected, actual, found.beyond, moved):
                    return True
        return False

    def _conclusion(self) -> str:
        entries = enumerate(self._index["entry_points"])
        outputs = [(number, end["name"]) for number, entry in entries for end in entry["outputs"]]
        for key in outputs:
            self._check_agreed(*key)
        if not any(self._tolerances[key].has_samples for key in outputs):
            raise CannotCompare("The model has no output with a value to compare.")
        message = f"{_counted(len(outputs), 'output')} agreed in {_counted(self.count, 'trial')}."
        shakiest = max(outputs, key=lambda key: self._outcomes[key][UNSTABLE])
        if count := self._outcomes[shakiest][UNSTABLE]:
            return f"{message} In {count} of them {self._label(*shakiest)} {UNSTABLE}."
        return message

    def _check_agreed(self, number: int, name: str) -> None:
        outcomes, label = self._outcomes[number, name], self._label(number, name)
        if not outcomes:
            cause = self._rejections.get(number, "graft found no input for it")
            raise CannotCompare(f"{label} was not compared, since the original took no call: {cause}.")
        if outcomes[RANDOM] or outcomes[AGREED] <= outcomes[UNSTABLE]:
            reason = next(each for each in (RANDOM, UNSTABLE, EMPTY) if outcomes[each])
            raise CannotCompare(f"In {outcomes[reason]} of {sum(outcomes.values())} trials {label} {reason}.")

    def _label(self, number: int, name: str) -> str:
        entries = self._index["entry_points"]
        return f"{entries[number]['signature']}'s {name}" if len(entries) > 1 else name

    def _inputs(self, trial: Trial) -> str:
        arrays = read_arrays(self._feeds / trial.call["file"])
        shown = [_describe_input(name, array) for name, array in list(arrays.items())[:4]]
        shown += ["..."] if len(arrays) > len(shown) else []
        after = f", after {_counted(len(trial.earlier), 'earlier call')}" if trial.earlier else ""
        return f"the feeds {trial.call['file']} ({', '.join(shown) or 'none'}){after}"


def _describe_input(name: str, array: Array) -> str:
    values = " ".join(np.array2string(array, separator=", ", formatter={"float_kind": str}).split())
    is_short = array.size <= MOST_VALUES_SHOWN and len(values) <= 12 * MOST_VALUES_SHOWN
    return f"{name} = {values}" if is_short else f"{name}: {agreement.describe_type(array)}"


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
