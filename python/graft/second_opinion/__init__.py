"""Has the user's own TensorFlow run the original and the result, on the inputs that graft saved.

_model_files reads a model, _tensorflow_session runs it, and _saved_calls makes the saved calls of it.
_trials judges each call, by _agreement's tolerance, and _tally concludes. graft's reading of the original
supplies names, inputs and bounds on rounding, but never a graph, a weight or an expected value.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ._saved_feeds import CannotCompare

Status = Literal["equivalent", "partial", "different", "unverified"]


@dataclass(frozen=True)
class TensorFlowCheck:
    """What TensorFlow says of a rewrite."""

    status: Status
    #: The calls that were made of both models.
    trials: int
    #: The largest absolute difference between floats, on inputs of ordinary size or on the one that differed.
    max_error: float
    #: TensorFlow's, and empty if it cannot be imported.
    version: str
    message: str


def compare_in_tensorflow(
    original: Path, result: Path, feeds: Path, audit: Mapping[str, Any]
) -> TensorFlowCheck:
    """`feeds` is the directory of `--save-feeds`, and `audit` the parsed audit of the same rewrite."""
    try:
        import tensorflow as tf
    except ImportError as error:
        return TensorFlowCheck("unverified", 0, 0.0, "", f"TensorFlow cannot be imported: {error}.")
    from ._trials import Difference, Trials

    trials = Trials(feeds)
    status: Status
    try:
        status, message = trials.run(original, result, audit["options"])
    except Difference as difference:
        status, message = "different", str(difference)
    except CannotCompare as obstacle:
        status, message = "unverified", str(obstacle)
    except (OSError, tf.errors.OpError) as error:
        status, message = "unverified", f"TensorFlow could not read what it needs: {error}."
    return TensorFlowCheck(status, trials.count, trials.max_error, tf.__version__, message)
