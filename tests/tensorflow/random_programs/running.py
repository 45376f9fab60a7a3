"""A SavedModel's answers to a series of calls, from its saved state."""

from dataclasses import dataclass
from pathlib import Path

import tensorflow as tf
from tensorflow.python.eager import context

from .program import INPUTS, Call

v1 = tf.compat.v1

Answer = dict[str, object]

_THREADS = 2  # With one, ops that have lost their order still run in a fixed one.


@dataclass(frozen=True)
class Runtime:
    session: bool
    grappler: bool

    def __str__(self) -> str:
        loader = "a Session" if self.session else "tf.saved_model.load"
        return f"{loader} with Grappler {'on' if self.grappler else 'off'}"


def answers(model: Path, runtime: Runtime, calls: tuple[Call, ...]) -> list[Answer]:
    return (_in_session if runtime.session else _loaded)(model, runtime.grappler, calls)


def _in_session(model: Path, grappler: bool, calls: tuple[Call, ...]) -> list[Answer]:
    config = v1.ConfigProto(intra_op_parallelism_threads=1)
    config.session_inter_op_thread_pool.add(num_threads=_THREADS)
    config.graph_options.rewrite_options.disable_meta_optimizer = not grappler
    config.graph_options.rewrite_options.min_graph_nodes = -1
    with tf.Graph().as_default(), v1.Session(config=config) as session:
        signatures = v1.saved_model.load(session, ["serve"], str(model)).signature_def

        def answer(call: Call) -> Answer:
            ends = signatures[call.signature]
            feeds = {ends.inputs[key].name: value for key, value in zip(INPUTS, call.inputs, strict=True)}
            outputs = session.run({key: end.name for key, end in ends.outputs.items()}, feeds)
            return {key: outputs[key].tolist() for key in sorted(outputs)}

        return [answer(call) for call in calls]


def _loaded(model: Path, grappler: bool, calls: tuple[Call, ...]) -> list[Answer]:
    # Tables and reference variables live in the eager context under their names, where the next model
    # would find them.
    context._reset_context()
    tf.config.threading.set_inter_op_parallelism_threads(_THREADS)
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.optimizer.set_experimental_options(
        {"disable_meta_optimizer": not grappler, "min_graph_nodes": -1}
    )
    loaded = tf.saved_model.load(str(model))

    def answer(call: Call) -> Answer:
        feeds = {key: tf.constant(float(value)) for key, value in zip(INPUTS, call.inputs, strict=True)}
        outputs = loaded.signatures[call.signature](**feeds)
        return {key: outputs[key].numpy().tolist() for key in sorted(outputs)}

    return [answer(call) for call in calls]
