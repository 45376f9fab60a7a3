"""Does work in a forked process, because TensorFlow aborts on some wrong graphs.

The parent must never have run TensorFlow: its threads would be missing in the child.
"""

import multiprocessing
import os
import traceback
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection


def isolated[Item, Result](work: Callable[[Item], Result | None], items: Sequence[Item]) -> Iterator[Result]:
    """The results that are not None, in order. An item that kills the process has none."""
    done = 0
    while done < len(items):
        for result in until_crash(work, items[done:]):
            done += 1
            if result is not None:
                yield result
        done += 1


def until_crash[Item, Result](work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    ours, theirs = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(target=serve, args=(work, items, theirs), daemon=True)
    child.start()
    theirs.close()
    try:
        for _ in items:
            ours.send("next")  # On demand, since the caller may soon have enough.
            result, error = ours.recv()
            if error:
                raise RuntimeError(error)
            yield result
    except (EOFError, ConnectionError):
        return
    finally:
        child.kill()
        child.join()


def serve[Item](work: Callable[[Item], object], items: Sequence[Item], parent: Connection) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # Graphs print, and failing kernels log.
    for item in items:
        parent.recv()
        try:
            parent.send((work(item), None))
        except Exception:
            parent.send((None, traceback.format_exc()))
