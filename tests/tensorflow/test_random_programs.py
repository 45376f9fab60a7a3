"""A handful of random programs, and proof that their judge can fail. scripts/random_programs runs more."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest
from random_programs.__main__ import examine, main
from random_programs.drawing import draw_program
from random_programs.judging import Judge, Outcome
from random_programs.program import walk
from random_programs.worker import TaskFailed, Worker

GRAFT = Path(os.environ.get("GRAFT", Path(__file__).resolve().parents[2] / "build" / "graft")).resolve()

SUBTRACTS_INSTEAD_OF_ADDING = """
import pathlib, shutil, sys
graph = pathlib.Path(shutil.copytree(sys.argv[2], sys.argv[4]), "saved_model.pb")
graph.write_bytes(graph.read_bytes().replace(b"AssignAddVariableOp", b"AssignSubVariableOp"))
"""


@pytest.fixture(scope="module")
def worker() -> Iterator[Worker]:
    worker = Worker()
    yield worker
    worker.close()


def false_graft(folder: Path, source: str) -> Path:
    program = folder / "graft"
    program.write_text(f"#!{sys.executable}\n{source}")
    program.chmod(0o755)
    return program


@pytest.mark.parametrize("seed", [2, 4, 37, 83, 110, 135, 2712])
def test_a_rewritten_program_gives_the_same_answers(worker: Worker, seed: int) -> None:
    finding = examine(seed, Judge(GRAFT, worker), tries=0, keep=None)
    assert finding.verdict.outcome is Outcome.PASSED, str(finding)


def test_a_wrong_result_is_caught_shrunk_and_kept(worker: Worker, tmp_path: Path) -> None:
    judge = Judge(false_graft(tmp_path, SUBTRACTS_INSTEAD_OF_ADDING), worker)
    finding = examine(36, judge, tries=10, keep=tmp_path)
    assert finding.verdict.outcome is Outcome.WRONG
    before, after = (
        [statement.op for block in program.signatures.values() for statement in walk(block)]
        for program in (draw_program(36), finding.program)
    )
    assert "assign_add" in after
    assert len(after) <= 2 < len(before)
    assert {path.name for path in (tmp_path / "seed-36").iterdir()} == {"original", "result", "program.txt"}


def test_a_refusal_fails_the_run(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    monkeypatch.setenv("GRAFT", str(false_graft(tmp_path, "raise SystemExit('not this one')")))
    assert main(["1", "--seed", "36", "--no-shrink"]) == 1
    printed = capsys.readouterr().out
    assert "seed 36: refused" in printed
    assert "not this one" in printed
    assert "1 refused" in printed.splitlines()[-1]


def test_a_worker_outlives_its_process(worker: Worker) -> None:
    with pytest.raises(TaskFailed, match="ended with code 9"):
        worker.run(os._exit, 9)
    assert worker.run(abs, -1) == 1
