"""Rewrites random TensorFlow programs with the program that GRAFT names, and has TensorFlow judge them."""

import argparse
import os
import shutil
import sys
import tempfile
import textwrap
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path

from .drawing import draw_program
from .judging import Judge, Outcome, Verdict, draw_trials
from .program import Program
from .shrinking import shrink
from .worker import Worker


@dataclass(frozen=True)
class Finding:
    seed: int
    program: Program
    verdict: Verdict

    def __str__(self) -> str:
        where = f" under {self.verdict.trial}" if self.verdict.trial else ""
        body = textwrap.indent(f"{self.verdict.detail}\n\n{self.program}", "    ")
        return f"seed {self.seed}: {self.verdict.outcome.value}{where}\n{body}\n"


def examine(seed: int, judge: Judge, tries: int, keep: Path | None) -> Finding:
    """Judges one seed's program, and shrinks it if it fails."""
    with tempfile.TemporaryDirectory(prefix="random-program-") as scratch:
        failing, attempt = Path(scratch, "failing"), Path(scratch, "attempt")
        program = draw_program(seed)
        verdict = judge.verdict(program, draw_trials(seed, program), failing)

        def still_fails(candidate: Program) -> bool:
            nonlocal verdict
            assert verdict.trial
            again = judge.verdict(candidate, [verdict.trial], attempt)
            if again.outcome is not verdict.outcome:
                return False
            verdict = again
            shutil.rmtree(failing)
            attempt.rename(failing)
            return True

        if not verdict.outcome.failed:
            return Finding(seed, program, verdict)
        program = shrink(program, still_fails, tries)
        finding = Finding(seed, program, verdict)
        if keep:
            (failing / "program.txt").write_text(str(finding))
            shutil.rmtree(keep / f"seed-{seed}", ignore_errors=True)
            shutil.copytree(failing, keep / f"seed-{seed}")
        return finding


def findings(graft: Path, options: argparse.Namespace) -> Iterator[Finding]:
    """Goes through the seeds until `count` programs are judged, or far too many could not be."""
    seeds = islice(count(options.seed), 2 * options.count + 10)
    judges = [Judge(graft, Worker()) for _ in range(options.jobs)]
    idle, wanted = list(judges), options.count
    busy: dict[Future[Finding], Judge] = {}
    try:
        with ThreadPoolExecutor(options.jobs) as threads:
            while True:
                for seed in islice(seeds, min(len(idle), wanted - len(busy))):
                    judge = idle.pop()
                    busy[threads.submit(examine, seed, judge, options.tries, options.keep)] = judge
                if not busy:
                    return
                for done in wait(busy, return_when=FIRST_COMPLETED).done:
                    idle.append(busy.pop(done))
                    wanted -= done.result().verdict.outcome.judged
                    yield done.result()
    finally:
        for judge in judges:
            judge.worker.close()


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive number")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="scripts/random_programs", description=__doc__)
    add = parser.add_argument
    add("count", nargs="?", type=_positive, default=100, help="how many programs to judge (default: 100)")
    add("--seed", type=int, default=0, metavar="N", help="the first seed (default: 0)")
    add("--jobs", type=_positive, default=1, metavar="N", help="how many to judge at once (default: 1)")
    add("--tries", type=_positive, default=60, metavar="N", help="tries to shrink a failure (default: 60)")
    add("--no-shrink", dest="tries", action="store_const", const=0, help="print failures as they were drawn")
    add("--keep", type=Path, metavar="DIR", help="keep each failure's original and result in DIR/seed-N")
    add("--verbose", action="store_true", help="also print the programs that could not be judged")
    return parser


def main(arguments: list[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    graft = shutil.which(os.environ.get("GRAFT", ""))
    if not graft:
        parser.error(f"GRAFT must name the graft program, and is '{os.environ.get('GRAFT', '')}'")

    started = time.monotonic()
    totals: Counter[Outcome] = Counter()
    for finding in findings(Path(graft).resolve(), options):
        outcome = finding.verdict.outcome
        totals[outcome] += 1
        if outcome.failed or (options.verbose and not outcome.judged):
            print(finding, flush=True)

    judged = sum(number for outcome, number in totals.items() if outcome.judged)
    counts = [
        ", ".join(f"{totals[outcome]} {outcome.value}" for outcome in Outcome if outcome.judged == side)
        for side in (True, False)
    ]
    print(f"{judged} judged in {time.monotonic() - started:.0f} s: {counts[0]}; not judged: {counts[1]}")
    return int(totals[Outcome.PASSED] != options.count)


if __name__ == "__main__":
    sys.exit(main())
