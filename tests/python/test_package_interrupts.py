"""However Python ends, the program ends too and nothing is left."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from package_support import GRAPH, ROOT, isolated  # noqa: F401

import graft

# Reading a pipe that nobody writes keeps the program busy for as long as it takes.
WAITS_IN_THE_PROGRAM = f"graft.rewrite({GRAPH!r}, 'graph.pb', config='pipe.yaml')"
WAITS_IN_THE_REVIEW = f"""
def review(*paths):
    open('pipe.yaml').read()
graft._calls._TensorFlowReviewer = lambda audit: review
graft.rewrite({GRAPH!r}, 'served', tensorflow=True)
"""


def processes_that_name(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if os.fsencode(folder) in (process / "cmdline").read_bytes():
                found.append(int(process.name))
        except OSError:
            pass  # It has just ended.
    return found


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("code", [WAITS_IN_THE_PROGRAM, WAITS_IN_THE_REVIEW], ids=["program", "review"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda n: n.name)
def test_a_signal_to_python_alone(code, number, scratch):
    os.mkfifo("pipe.yaml")
    setup = "import graft, signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "python")}
    with subprocess.Popen([sys.executable, "-c", setup + code], env=environment) as python:
        with open("pipe.yaml", "w"):
            assert len(processes_that_name(scratch)) == 2
            python.send_signal(number)
            assert python.wait(20) == -number
            wait_until(lambda: not processes_that_name(scratch))
    assert os.listdir() == ["pipe.yaml"] and not os.listdir(scratch)


def test_a_program_that_is_killed_is_an_error(scratch):
    os.mkfifo("pipe.yaml")
    with ThreadPoolExecutor() as pool:
        call = pool.submit(graft.rewrite, GRAPH, config="pipe.yaml")
        with open("pipe.yaml", "w"):
            (program,) = processes_that_name(f"--\0{scratch}")
            os.kill(program, signal.SIGKILL)
            with pytest.raises(graft.Error, match="ended with signal 9"):
                call.result()


def test_a_no_is_not_lost_where_children_are_reaped():
    before = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        assert graft.verify(GRAPH, GRAPH).status == "equivalent"
        with pytest.raises(graft.Rejected):
            graft.verify(GRAPH, GRAPH.replace(b"Neg", b"Abs"))
        with pytest.raises(graft.BadInput):
            graft.rewrite(GRAPH, rules="absent")
    finally:
        signal.signal(signal.SIGCHLD, before)


def test_calls_from_several_threads():
    def scaled(scale):
        return graft.run(graft.rewrite(GRAPH, bind={"scale": scale}).graph_bytes(), {"x": -1})["y"]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(scaled, range(8))) == list(range(8))
