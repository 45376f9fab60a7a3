"""The command line."""

import argparse
import os
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import manifest
from .judge import Judge
from .report import report


def program(name: str) -> Path:
    if found := shutil.which(name):
        return Path(found).absolute()
    raise argparse.ArgumentTypeError(f"{name} is no program; build graft first")


def regex(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def command_line() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("measure_verifier", description="Measures graft's verifier by mutation.")
    steps = parser.add_subparsers(dest="step", required=True)
    make = steps.add_parser("make", help="write the mutants that TensorFlow shows to be wrong")
    judge = steps.add_parser("judge", help="score graft on them; exit 1 if a goal is missed")
    built = os.environ.get("GRAFT", str(Path(__file__).resolve().parents[2] / "build" / "graft"))
    for step in (make, judge):
        step.add_argument("folder", type=Path, metavar="DIR")
        step.add_argument(
            "--graft", type=program, default=built, metavar="PROGRAM", help="default: %(default)s"
        )
        step.add_argument(
            "--only", type=regex, default="", metavar="REGEX", help="as in models/top_items, or ^rules"
        )
    make.add_argument("--seed", type=int, default=0, help="picks the weights, inputs and mutations")
    judge.add_argument("--jobs", type=int, default=1, metavar="N", help="runs of graft at a time")
    judge.add_argument("--timeout", type=float, default=30, metavar="SECONDS", help="for one run of graft")
    return parser


def judge_all(options: argparse.Namespace) -> bool:
    listed = manifest.load(options.folder)
    mutants = [
        mutant
        for mutant in listed.mutants
        if options.only.search(mutant.id) or options.only.search(mutant.kind)
    ]
    controls = [control for control in listed.controls if options.only.search(control.id)]
    if not mutants and not controls:
        raise ValueError("there is nothing to judge")
    judge = Judge(options.graft, options.folder.absolute(), options.timeout)
    with ThreadPoolExecutor(options.jobs) as pool:
        outcomes = list(pool.map(judge.mutant, mutants))
        answers = dict(
            zip((control.id for control in controls), pool.map(judge.control, controls), strict=True)
        )
    return report(outcomes, answers, judge.folder)


def main() -> int:
    options = command_line().parse_args()
    if options.step == "make":
        from .make import make  # Only this step may import TensorFlow.

        make(options.folder, options.graft, options.seed, options.only)
        return 0
    try:
        return 0 if judge_all(options) else 1
    except (OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
