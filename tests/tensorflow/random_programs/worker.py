"""A process for TensorFlow, which may leak, hang or abort without taking the run with it."""

import gc
import logging
import multiprocessing
import os
import signal
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import TypeVar, cast

_Result = TypeVar("_Result")

_TASKS_PER_PROCESS = 300
_PATIENCE_SECONDS = 120

# A fork of a process that has only imported TensorFlow starts at once.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["tensorflow"])


class TaskFailed(Exception):
    """The task raised an exception, did not end, or ended its process."""


class Worker:
    def __init__(self) -> None:
        self._running: tuple[BaseProcess, Connection] | None = None
        self._tasks = 0

    def run(self, task: Callable[..., _Result], *arguments: object) -> _Result:
        if self._tasks >= _TASKS_PER_PROCESS:
            self.close()
        process, pipe = self._running or self._start()
        self._tasks += 1
        try:
            pipe.send((task, arguments))
            if not pipe.poll(_PATIENCE_SECONDS):
                self.close()
                raise TaskFailed(f"TensorFlow gave no answer in {_PATIENCE_SECONDS} s")
            result, error = pipe.recv()
        except (EOFError, ConnectionError):
            self.close()
            raise TaskFailed(f"TensorFlow's process ended with code {process.exitcode}") from None
        if error:
            raise TaskFailed(error)
        return cast(_Result, result)

    def close(self) -> None:
        """Ends the process. The next task starts another."""
        if self._running:
            process, pipe = self._running
            process.kill()
            process.join()
            pipe.close()
        self._running, self._tasks = None, 0

    def _start(self) -> tuple[BaseProcess, Connection]:
        ours, theirs = _PROCESSES.Pipe()
        process = _PROCESSES.Process(target=_serve, args=(theirs,), daemon=True)
        process.start()
        theirs.close()
        self._running = process, ours
        return self._running


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.disable(logging.ERROR)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # Grappler and XLA log whatever the level is set to.
    gc.freeze()  # Or else every full collection walks all of TensorFlow's modules.
    gc.set_threshold(50_000)
    while True:
        try:
            task, arguments = pipe.recv()
        except EOFError:
            return
        try:
            pipe.send((task(*arguments), None))
        except Exception as error:
            pipe.send((None, f"{type(error).__name__}: {_ends_of(str(error).strip())}"))


def _ends_of(message: str) -> str:
    """TensorFlow puts the cause before or after a long stack."""
    return message if len(message) <= 800 else f"{message[:300]}\n...\n{message[-500:]}"
