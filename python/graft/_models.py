"""Writes a model that is in memory to a file that the program can read."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

from graft.errors import BadInput


def write_model(path: Path, model: Any) -> Path:
    if hasattr(model, "SerializeToString"):
        model = model.SerializeToString()
    if isinstance(model, bytes | bytearray | memoryview):
        file = path.with_suffix(".pb")
        file.write_bytes(model)
        return file
    if _is_instance(model, "keras", "Model") and hasattr(sys.modules["keras"], "ops"):
        export = _export_keras_3
    elif _is_instance(model, "tf_keras", "Model") or _is_instance(model, "keras", "Model"):
        export = _export_keras_2
    elif _is_instance(model, "tensorflow", "types", "experimental", "ConcreteFunction"):
        export = _export_function
    else:
        hint = "; call its get_concrete_function()" if hasattr(model, "get_concrete_function") else ""
        raise BadInput(
            "expected a path, bytes, a GraphDef, a concrete function or a Keras model, "
            f"not {type(model).__name__}{hint}"
        )
    try:
        export(model, str(path))
    except Exception as error:
        raise BadInput(f"TensorFlow cannot export it: {error}") from error
    return path


def _is_instance(value: Any, module: str, *names: str) -> bool:
    """Imports nothing: there can be no instance of a class whose module is not loaded."""
    found: Any = sys.modules.get(module)
    for name in names:
        found = getattr(found, name, None)
    return isinstance(found, type) and isinstance(value, found)


def _export_keras_3(model: Any, path: str) -> None:
    import keras
    import tensorflow as tf

    def spec_of(tensor: Any) -> Any:
        return tf.TensorSpec(tensor.shape, tensor.dtype, name=tensor.name)

    # Left to itself, Keras gives a scalar input such as is_training a batch dimension, and then fails.
    has_scalar = any(tensor.shape == () for tensor in getattr(model, "inputs", None) or [])
    signature = [keras.tree.map_structure(spec_of, model.input)] if has_scalar else None
    model.export(path, verbose=False, input_signature=signature)


def _export_keras_2(model: Any, path: str) -> None:
    import tensorflow as tf

    # TensorFlow would save it without a signature, and so without its computation.
    if model.save_spec() is None:
        raise ValueError("the model's inputs are not known; call it once first")
    tf.saved_model.save(model, path)


def _export_function(model: Any, path: str) -> None:
    import tensorflow as tf

    owner = tf.Module()
    owner.variables_used = list(model.variables)
    # No public attribute leads from a table's handle to the table. tf.saved_model.save reads this one too.
    tables = [getattr(handle, "_parent_trackable", lambda: None)() for handle in model.captured_inputs]
    owner.tables_used = [table for table in tables if table is not None]
    tf.saved_model.save(owner, path, signatures=model)
