"""Makes each saved call of both models in TensorFlow, and judges each output of it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from .._arrays import read_npz
from . import _agreement as agreement
from ._saved_calls import Answer, Flags, Original, Result
from ._saved_feeds import Array, Arrays, CannotCompare, Record, read_index
from ._tally import Outcome, OutputTally, conclude, counted
from ._tensorflow_session import Rejection

REPEATED_RUNS = 16
NUDGED_RUNS = 8
MOST_VALUES_SHOWN = 12


class Difference(Exception):
    """The models differ. The message says where."""


@dataclass(frozen=True)
class Trial:
    """A call that the original took, after the `earlier` ones since it was loaded."""

    number: int
    call: Record
    earlier: tuple[Record, ...]
    expected: Answer


@dataclass(frozen=True)
class Output:
    name: str
    tally: OutputTally
    stated: agreement.OutputTolerance
    standard: agreement.OutputTolerance
    rounding: agreement.OutputRounding


class Trials:
    _index: Record
    _original: Original

    def __init__(self, feeds: Path) -> None:
        self._feeds = feeds
        self.count = 0
        self.max_error = 0.0
        self._rejections: dict[int, str] = {}

    def run(self, original: Path, result: Path, flags: Flags) -> tuple[Literal["equivalent", "partial"], str]:
        """Says what agreed and what was left, or raises Difference or CannotCompare."""
        self._index = read_index(self._feeds)
        if not self._index["calls"]:
            raise CannotCompare("graft found no input that the original takes. Give one with --feeds.")
        with closing(Original(original, self._feeds, self._index, flags)) as self._original:
            trials = list(self._accepted_calls())
            if not trials:
                cause = next(iter(self._rejections.values()))
                raise CannotCompare(f"In TensorFlow the original rejects every input: {cause}.")
            outputs = self._outputs(trials)
            with closing(self._loaded(result)) as loaded:
                try:
                    for trial in trials:
                        self._compare(loaded, trial, outputs[trial.call["entry_point"]])
                except Difference as difference:
                    if excuse := self._excuse():
                        raise CannotCompare(f"{excuse} {difference}") from None
                    raise
        return conclude([output.tally for entry in outputs for output in entry], self.count)

    def _excuse(self) -> str | None:
        """Why a difference would be no fault of the rewrite."""
        if rules := ", ".join(self._index["changing_rules"]):
            return f"The outputs may differ on purpose, under {rules}."
        if self._index["has_race"]:
            return "The original's outputs depend on the order of a read and a write, which is open."
        return None

    def _accepted_calls(self) -> Iterator[Trial]:
        earlier: tuple[Record, ...] = ()
        for number, call in enumerate(self._index["calls"]):
            earlier = earlier if call["continues"] else ()
            try:
                yield Trial(number, call, earlier, self._original.answer(call, bool(earlier)))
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

    def _outputs(self, trials: list[Trial]) -> list[list[Output]]:
        """By entry point."""
        rounding = read_npz(self._feeds / self._index["rounding_file"])
        return [
            [self._output(number, end["name"], trials, rounding) for end in entry["outputs"]]
            for number, entry in enumerate(self._index["entry_points"])
        ]

    def _output(self, entry: int, name: str, trials: list[Trial], rounding: Arrays) -> Output:
        own = [trial for trial in trials if trial.call["entry_point"] == entry]
        samples = [value for trial in own if (value := trial.expected[name]) is not None]
        entries = self._index["entry_points"]
        label = f"{entries[entry]['signature']}'s {name}" if len(entries) > 1 else name
        keys = {trial.number: f"{trial.number}/{name}" for trial in own}
        return Output(
            name,
            OutputTally(label, bool(samples), self._rejections.get(entry, "graft found no input for it")),
            agreement.OutputTolerance(self._index["tolerance"], samples),
            agreement.OutputTolerance(self._index["standard_tolerance"], samples),
            agreement.OutputRounding(
                {number: rounding[key] for number, key in keys.items() if key in rounding}
            ),
        )

    def _compare(self, result: Result, trial: Trial, outputs: list[Output]) -> None:
        self.count += 1
        try:
            answer = result.answer(trial.call, bool(trial.earlier))
        except Rejection as rejection:
            raise Difference(f"Only the result fails on {self._inputs(trial)}: {rejection}.") from None
        for output in outputs:
            output.tally.note(self._judge(trial, output, answer[output.name]), trial.call["draws"])

    def _judge(self, trial: Trial, output: Output, actual: Array | None) -> Outcome:
        expected, label = trial.expected[output.name], output.tally.label
        if expected is None:
            return Outcome.AGREED
        if actual is None:
            raise Difference(f"{label} has no value in the result.")
        rounding = output.rounding.bounds(trial.number, trial.call["stand_ins"], expected)
        fault = output.stated.disagreement(expected, actual, rounding)
        found = fault or output.standard.disagreement(expected, actual, rounding)
        if found and (doubt := self._doubt(trial, output, actual, found)):
            return doubt
        if not found and output.standard.disagreement(expected, actual, agreement.slight(rounding, expected)):
            return Outcome.UNSTABLE
        if fault or trial.call["ordinary"]:
            self.max_error = max(self.max_error, agreement.largest_error(expected, actual))
        if fault:
            raise Difference(f"{label}{fault.text}, on {self._inputs(trial)}.")
        if found:
            return Outcome.OVERLOOKED
        return Outcome.AGREED if _is_telling(expected, trial.call["outputs"][output.name]) else Outcome.EMPTY

    def _doubt(
        self, trial: Trial, output: Output, actual: Array, found: agreement.Disagreement
    ) -> Outcome | None:
        """Why a disagreement says nothing against the result."""
        if self._is_random(trial, output.name, output.standard):
            return Outcome.RANDOM
        in_graft = trial.call["outputs"][output.name]
        # Where a near tie changed the shape, graft could give no bounds.
        has_no_bounds = in_graft == "unstable" or (in_graft == "rounding" and found.beyond is None)
        return (
            Outcome.UNSTABLE
            if has_no_bounds or self._is_unstable(trial, output.name, actual, found)
            else None
        )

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

    def _inputs(self, trial: Trial) -> str:
        arrays = read_npz(self._feeds / trial.call["file"])
        shown = [_describe_input(name, array) for name, array in list(arrays.items())[:4]]
        shown += ["..."] if len(arrays) > len(shown) else []
        after = f", after {counted(len(trial.earlier), 'earlier call')}" if trial.earlier else ""
        return f"the feeds {trial.call['file']} ({', '.join(shown) or 'none'}){after}"


def _describe_input(name: str, array: Array) -> str:
    values = " ".join(np.array2string(array, separator=", ", formatter={"float_kind": str}).split())
    is_short = array.size <= MOST_VALUES_SHOWN and len(values) <= 12 * MOST_VALUES_SHOWN
    return f"{name} = {values}" if is_short else f"{name}: {agreement.describe_type(array)}"


def _is_telling(expected: Array, in_graft: str) -> bool:
    is_always_empty = expected.size == 0 and in_graft == "agreed"
    return is_always_empty or (agreement.shows_something(expected) and in_graft != "inconclusive")
