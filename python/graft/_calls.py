"""One call of a command: from its arguments to a result, with warnings, or to an exception."""

from __future__ import annotations

import json
import sys
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from graft._arguments import command_line
from graft._arrays import read_npz
from graft._program import Reply, run_program, scratch_directory
from graft._records import Answer
from graft.errors import BY_EXIT_CODE, BadInput, GraftWarning
from graft.results import Diagnostic, Diff, Matches, Rewrite

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from graft.second_opinion import TensorFlowCheck

SomeAnswer = TypeVar("SomeAnswer", bound=Answer)


def for_text(command: str, arguments: Mapping[str, Any]) -> str:
    with scratch_directory() as scratch:
        reply = run_program(command_line(command, arguments, scratch), scratch)
    _conclude(reply, None)
    return reply.stdout


def for_answer(command: str, arguments: Mapping[str, Any], kind: type[SomeAnswer]) -> SomeAnswer:
    with scratch_directory() as scratch:
        reply = run_program(command_line(command, arguments, scratch), scratch)
    answer = kind(json.loads(reply.answer), reply.stdout) if reply.answer else None
    _conclude(reply, answer, no_is_an_answer=kind in (Diff, Matches))
    assert answer is not None
    return answer


def run(arguments: Mapping[str, Any]) -> dict[str, NDArray[Any]]:
    with scratch_directory() as scratch:
        reply = run_program(command_line("run", arguments, scratch), scratch)
        report = json.loads(reply.answer or "{}")
        stored = read_npz(scratch.path / "outputs.npz") if report else {}
    names = [output["name"] for output in report.get("outputs", [])]
    arrays = {name: stored[name] for name in names if name in stored}
    # With keep_going, exit code 1 only says that some outputs are missing.
    contradicts_shapes = bool(report.get("shape_check", {}).get("contradictions"))
    _conclude(reply, arrays if report else None, no_is_an_answer=not contradicts_shapes)
    return arrays


def rewrite(arguments: Mapping[str, Any]) -> Rewrite:
    if arguments["tensorflow"] not in (True, False):
        raise BadInput(f"tensorflow: expected True or False, not {arguments['tensorflow']!r}")
    with scratch_directory() as scratch:
        reviewer = _TensorFlowReviewer(scratch.path / "answer.json") if arguments["tensorflow"] else None
        reply = run_program(command_line("rewrite", arguments, scratch), scratch, reviewer)
        graph = scratch.read("result.pb") if (scratch.path / "result.pb").exists() else None
    result = None
    if reply.answer and BY_EXIT_CODE.get(reply.code) is not BadInput:
        check = reviewer.check if reviewer else None
        result = Rewrite(json.loads(reply.answer), reply.stdout, reply.answer, arguments["out"], graph, check)
    _conclude(reply, result)
    if arguments["profile"]:
        sys.stderr.write(reply.stderr)
    assert result is not None
    return result


class _TensorFlowReviewer:
    """Has TensorFlow run the original and a draft of the result, while the program waits to write it."""

    def __init__(self, audit: Path) -> None:
        try:
            import tensorflow  # noqa: F401
        except ImportError as error:
            raise BadInput(f"tensorflow=True needs TensorFlow, which cannot be imported: {error}") from error
        self.audit = audit
        self.check: TensorFlowCheck | None = None

    def __call__(self, original: Path, draft: Path, feeds: Path) -> tuple[int, str]:
        from graft.second_opinion import compare_in_tensorflow

        audit = json.loads(self.audit.read_bytes())
        check = self.check = compare_in_tensorflow(original, draft, feeds, audit)
        is_required = audit["options"].get("verify") == ["require"]
        codes = {"equivalent": 0, "partial": 3 if is_required else 0, "different": 1, "unverified": 3}
        return codes[check.status], f"TensorFlow {check.version} says {check.status}: {check.message}"


def _conclude(reply: Reply, result: Any, no_is_an_answer: bool = False) -> None:
    diagnostics = [Diagnostic(fields) for fields in reply.diagnostics]
    if reply.code != 0 and not (reply.code == 1 and no_is_an_answer):
        # The errors first. What follows, such as the summary, holds a culprit's reproducer.
        message = "\n".join(filter(None, (reply.stderr, reply.stdout))).rstrip()
        raise BY_EXIT_CODE[reply.code](message, diagnostics, result)
    for diagnostic in diagnostics:
        # Counted from here: the function above, its caller in commands.py, the user's line.
        warnings.warn(str(diagnostic), GraftWarning, stacklevel=4)
