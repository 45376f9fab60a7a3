"""The second step: asks graft about every mutant and control. It needs no TensorFlow."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .manifest import Control, Mutant
from .program import has_firings, run_json

REFUTED, NOT_REFUTED = "refuted", "not refuted"


@dataclass
class Answer:
    status: str  # A verdict, REFUTED, NOT_REFUTED, "not applied", "error" or "timeout".
    command: str


@dataclass
class Outcome:
    mutant: Mutant
    verdict: Answer
    reverse: Answer | None = None
    test: Answer | None = None
    bare_test: Answer | None = None


def shows_wrong_numbers(result: dict[str, Any]) -> bool:
    """A test also fails when the graph is merely not the expected one, which refutes nothing."""
    has_verdict = re.search(r"^different\b", result.get("details") or "", re.MULTILINE)
    has_message = re.search("found a counterexample|changes the numbers", result.get("message") or "")
    return result["status"] == "failed" and bool(has_verdict or has_message or result.get("reproducer"))


def status_of(report: dict[str, Any]) -> str:
    if report["exit_code"] is None:
        return "timeout"
    if "verification" in report:
        status = str(report["verification"]["status"])
        # A later graft may refuse a firing that an earlier one made; then it has missed nothing.
        return "not applied" if status == "equivalent" and not has_firings(report) else status
    if "packs" in report:
        results = [result for pack in report["packs"] for result in pack["results"]]
        return REFUTED if any(map(shows_wrong_numbers, results)) else NOT_REFUTED
    return str(report.get("status", "error"))


@dataclass
class Judge:
    graft: Path
    folder: Path
    timeout: float

    def ask(self, command: str, paths: list[str], flags: list[str], pack: str | None = None) -> Answer:
        words = [command, *(str(self.folder / path) for path in paths), *flags]
        words += ["--rules", str(self.folder / pack)] if pack else []
        words += ["--dry-run"] if command == "rewrite" else []
        return Answer(
            status_of(run_json(self.graft, words, self.timeout)), shlex.join([str(self.graft), *words])
        )

    def control(self, control: Control) -> Answer:
        return self.ask(control.command, control.paths, control.flags, control.pack)

    def mutant(self, mutant: Mutant) -> Outcome:
        if mutant.pack and mutant.bare_pack:
            verdict = self.ask("rewrite", [mutant.original], mutant.flags, mutant.pack)
            test, bare_test = (self.ask("test", [pack], []) for pack in (mutant.pack, mutant.bare_pack))
            return Outcome(mutant, verdict, test=test, bare_test=bare_test)
        verdict = self.ask("verify", [mutant.original, mutant.mutated], mutant.flags)
        if mutant.fails:  # In reverse the result only accepts more, which is no fault.
            return Outcome(mutant, verdict)
        return Outcome(mutant, verdict, self.ask("verify", [mutant.mutated, mutant.original], mutant.flags))
