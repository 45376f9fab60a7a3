"""Runs the program so that it never outlives Python. src/caller.h describes how the two talk."""

from __future__ import annotations

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graft.errors import BY_EXIT_CODE, BadInput, Error

PACKAGE = Path(__file__).resolve().parent

#: From the original, a draft of the result and the saved feeds, to an exit code and the reason for it.
Reviewer = Callable[[Path, Path, Path], tuple[int, str]]


def program() -> Path:
    """The wheel's own program. In a checkout, the one that GRAFT names, or else build/graft."""
    bundled = PACKAGE / "program" / "bin" / "graft"
    if bundled.exists():
        return bundled
    built = Path(os.environ.get("GRAFT", PACKAGE.parents[1] / "build" / "graft"))
    if not built.exists():
        raise Error(f"graft's program is not at {built}; install the wheel, or run 'scripts/build graft'")
    return built.resolve()


@dataclass(frozen=True)
class Reply:
    """All that one run of the program said."""

    code: int
    stdout: str
    stderr: str
    #: The JSON of the command's answer. Empty if it has none, or failed before it had one.
    answer: bytes
    diagnostics: list[Any]


@dataclass(frozen=True)
class Scratch:
    """A directory for the files of one call."""

    path: Path
    #: The directory stays while any process holds this descriptor.
    lease: int

    def new_path(self, name: str) -> Path:
        return Path(tempfile.mkdtemp(dir=self.path)) / name

    def read(self, name: str) -> bytes:
        file = self.path / name
        return file.read_bytes() if file.exists() else b""


@contextmanager
def scratch_directory() -> Iterator[Scratch]:
    path = Path(tempfile.gettempdir(), f"graft-{os.urandom(8).hex()}")
    command = [sys.executable, "-I", "-S", str(PACKAGE / "_sweeper.py"), str(path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as sweeper:
        assert sweeper.stdin is not None and sweeper.stdout is not None
        if not sweeper.stdout.read(1):
            raise Error(f"cannot make the scratch directory {path}")
        try:
            yield Scratch(path, sweeper.stdin.fileno())
        finally:
            # A process that was forked meanwhile holds the lease too, so its end cannot be waited for.
            shutil.rmtree(path, ignore_errors=True)
            sweeper.kill()


def run_program(words: Sequence[str], scratch: Scratch, reviewer: Reviewer | None = None) -> Reply:
    ours, theirs = socket.socketpair()
    with ours:
        ours.settimeout(None)
        with theirs:
            process = _start(words, scratch, theirs, asks_for_review=reviewer is not None)
        try:
            if reviewer is not None:
                _review(ours, reviewer)
            process.wait()
        finally:
            # The program removes its drafts on SIGTERM. One that waits for a review ends on the shutdown.
            process.terminate()
            ours.shutdown(socket.SHUT_RDWR)
            process.wait()
    return _reply(process.returncode, scratch)


def _start(
    words: Sequence[str], scratch: Scratch, line: socket.socket, asks_for_review: bool
) -> subprocess.Popen[bytes]:
    if any("\0" in word for word in words):
        raise BadInput("an argument holds a NUL character")
    line.settimeout(None)
    environment = {**os.environ, "GRAFT_CALLER": str(scratch.path)}
    if asks_for_review:
        environment["GRAFT_CALLER_REVIEWS"] = "1"
    with open(scratch.path / "stdout", "wb") as stdout, open(scratch.path / "stderr", "wb") as stderr:
        return subprocess.Popen(
            [program(), *words],
            stdin=line.fileno(),
            stdout=stdout,
            stderr=stderr,
            env=environment,
            pass_fds=[scratch.lease],
        )


def _review(line: socket.socket, reviewer: Reviewer) -> None:
    question = b""
    while question.count(b"\0") < 3:
        if not (more := line.recv(4096)):
            return  # The program ended without a result to review.
        question += more
    original, draft, feeds, _ = map(os.fsdecode, question.split(b"\0"))
    code, reason = reviewer(Path(original), Path(draft), Path(feeds))
    line.sendall(f"{code} {' '.join(reason.split())}\n".encode(errors="replace"))


def _reply(status: int, scratch: Scratch) -> Reply:
    stdout, stderr = (scratch.read(name).decode(errors="replace") for name in ("stdout", "stderr"))
    if status != 0 and status not in BY_EXIT_CODE:
        ending = f"signal {-status} ({signal.strsignal(-status)})" if status < 0 else f"exit code {status}"
        raise Error(f"graft's program ended with {ending}\n{stderr}".rstrip())
    # Python also reports 0 for a child whose status it missed, as when SIGCHLD is ignored.
    if not (code := status or scratch.read("exit_code")):
        raise Error(f"graft's program ended without an exit code\n{stderr}".rstrip())
    diagnostics = [json.loads(line) for line in scratch.read("diagnostics.jsonl").splitlines()]
    return Reply(int(code), stdout, stderr, scratch.read("answer.json"), diagnostics)
