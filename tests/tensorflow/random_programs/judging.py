"""The answers of graft's results against the original's."""

import hashlib
import random
import shutil
import subprocess
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from .building import save
from .drawing import Flags, draw_rewrites
from .program import Program, names_used, walk
from .running import Answer, Runtime, answers
from .worker import TaskFailed, Worker

_PLAINEST = Runtime(session=True, grappler=False)
_REPEATS = 6  # How often the original must give the expected answers before a result is blamed.
_PATIENCE_SECONDS = 300


class Outcome(Enum):
    PASSED = "passed"
    WRONG = "wrong"  # The result gives other answers.
    BROKEN = "broken"  # TensorFlow cannot load or run the result.
    CRASHED = "crashed"  # graft died or hung.
    REFUSED = "refused"  # graft exited with an error.
    UNSETTLED = "unsettled"  # The original itself varies or fails.
    UNBUILT = "unbuilt"  # TensorFlow cannot build the original.

    @property
    def judged(self) -> bool:
        return self not in (Outcome.UNSETTLED, Outcome.UNBUILT)

    @property
    def failed(self) -> bool:
        return self.judged and self is not Outcome.PASSED


@dataclass(frozen=True)
class Trial:
    """One rewrite, and where its result runs."""

    flags: Flags
    runtimes: tuple[Runtime, ...] = ()

    def __str__(self) -> str:
        return " ".join(self.flags) + "".join(f", in {runtime}" for runtime in self.runtimes)


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    detail: str = ""
    trial: Trial | None = None


def draw_trials(seed: int, program: Program) -> list[Trial]:
    """Divides the four runtimes between the two rewrites, so that each meets both loaders."""
    chance = random.Random(f"runtimes {seed}")
    in_session, in_load = (chance.sample([False, True], 2) for _ in range(2))
    runtimes = [(Runtime(True, a), Runtime(False, b)) for a, b in zip(in_session, in_load, strict=True)]
    if _needs_a_session(program):
        runtimes = [(Runtime(True, False), Runtime(True, True))] * 2
    return [Trial(*pair) for pair in zip(draw_rewrites(seed), runtimes, strict=True)]


def _needs_a_session(program: Program) -> bool:
    """tf.saved_model.load cannot run a loop that uses a reference variable."""
    statements = (each for block in program.signatures.values() for each in walk(block))
    loops = tuple(each for each in statements if each.op == "while_loop")
    return any(state.reference and state.name in names_used(loops) for state in program.states)


@dataclass(frozen=True)
class Judge:
    graft: Path
    worker: Worker

    def verdict(self, program: Program, trials: list[Trial], folder: Path) -> Verdict:
        """Stops at the first failure. `folder` is made anew, and ends up with `original` and `result`."""
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        original, result = folder / "original", folder / "result"
        try:
            self.worker.run(save, program, original)
        except TaskFailed as error:
            return Verdict(Outcome.UNBUILT, str(error))
        try:
            expected = self.worker.run(answers, original, _PLAINEST, program.calls)
        except TaskFailed as error:
            return Verdict(Outcome.UNSETTLED, f"the original fails in {_PLAINEST}: {error}")

        verdict = Verdict(Outcome.PASSED)
        seen: set[tuple[bytes, Runtime]] = set()
        for trial in trials:
            if failure := self._rewrite(original, result, trial.flags):
                return failure
            digest = _digest(result)
            for runtime in (runtime for runtime in trial.runtimes if (digest, runtime) not in seen):
                seen.add((digest, runtime))
                mismatch = self._mismatch(result, runtime, program, expected)
                if not mismatch:
                    continue
                where = Trial(trial.flags, (runtime,))
                repeats = (self._mismatch(original, runtime, program, expected) for _ in range(_REPEATS))
                doubt = next(filter(None, repeats), None)
                if not doubt:
                    return Verdict(mismatch.outcome, mismatch.detail, where)
                verdict = Verdict(Outcome.UNSETTLED, f"in the original, {doubt.detail}", where)
        return verdict

    def _rewrite(self, original: Path, result: Path, flags: Flags) -> Verdict | None:
        shutil.rmtree(result, ignore_errors=True)
        command = [str(self.graft), "rewrite", str(original), "-o", str(result), *flags]
        try:
            done = subprocess.run(command, capture_output=True, timeout=_PATIENCE_SECONDS, check=False)
        except subprocess.TimeoutExpired:
            return Verdict(Outcome.CRASHED, f"graft did not end in {_PATIENCE_SECONDS} s", Trial(flags))
        if done.returncode == 0:
            return None
        outcome = Outcome.REFUSED if done.returncode in (1, 2, 3) else Outcome.CRASHED
        said = (done.stdout + done.stderr).decode(errors="replace").strip()
        return Verdict(outcome, f"exit {done.returncode}: {said}", Trial(flags))

    def _mismatch(
        self, model: Path, runtime: Runtime, program: Program, expected: list[Answer]
    ) -> Verdict | None:
        try:
            actual = self.worker.run(answers, model, runtime, program.calls)
        except TaskFailed as error:
            return Verdict(Outcome.BROKEN, str(error))
        for number, (call, got, right) in enumerate(zip(program.calls, actual, expected, strict=True), 1):
            if got != right:
                return Verdict(Outcome.WRONG, f"call {number}, {call}, gives {got} instead of {right}")
        return None


def _digest(model: Path) -> bytes:
    digest = hashlib.sha256()
    for file in sorted(path for path in model.rglob("*") if path.is_file()):
        digest.update(bytes(file.relative_to(model)) + hashlib.sha256(file.read_bytes()).digest())
    return digest.digest()
