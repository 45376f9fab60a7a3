"""Makes the saved calls of either model in TensorFlow, the original under what the user stated of it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from .._arrays import read_npz
from ._model_files import ModelFiles, read_model
from ._saved_feeds import Array, Arrays, CannotCompare, Record
from ._tensorflow_session import ModelSession, Rejection, node_name

Answer = Mapping[str, "Array | None"]
Flags = Mapping[str, Sequence[str]]

# After these flags, a key of the result need not be that key of the original.
KEY_CHANGING_FLAGS = ("outputs", "add-output", "rename-key", "signatures")
# After these, the result may do without inputs that a call in the original still takes.
INPUT_DROPPING_FLAGS = ("inputs", "outputs", "signatures", "bind")


class CalledModel:
    """One side, "original" or "result". Where it has the keys, its signatures say what is fed and fetched."""

    def __init__(self, side: str, files: ModelFiles, feeds: Path, index: Record, has_keys: bool) -> None:
        self._feeds = feeds
        self._index = index
        self._is_fresh = False
        self._signatures = files.meta_graph.signature_def
        self._inputs, self._outputs = (
            [self._tensors(entry, ends, side, has_keys) for entry in index["entry_points"]]
            for ends in ("inputs", "outputs")
        )
        stated = index[side]
        self._session = ModelSession(
            files,
            [name for names in self._inputs + self._outputs for name in names.values()],
            stated["initializers"],
            _stated_values(stated, feeds),
            stated.get("restored", {}),
        )
        for outputs in self._outputs:
            self._session.check_can_fetch(outputs.values())
        self.reload()

    def answer(
        self, call: Record, continues: bool, change: Callable[[Array], Array] = lambda array: array
    ) -> Answer:
        """Raises Rejection. Unless it `continues`, a model with state is loaded anew first."""
        if self._index["has_state"] and not continues and not self._is_fresh:
            self.reload()
        self._is_fresh = False
        arrays = {name: change(array) for name, array in read_npz(self._feeds / call["file"]).items()}
        number = call["entry_point"]
        return self._session.run(self._feeds_for(number, arrays), self._outputs[number])

    def reload(self) -> None:
        self._session.start_afresh()
        self._is_fresh = True

    def close(self) -> None:
        self._session.close()

    def _feeds_for(self, number: int, arrays: Arrays) -> Arrays:
        return {tensor: arrays[name] for name, tensor in self._inputs[number].items() if name in arrays}

    def _tensors(self, entry: Record, ends: str, side: str, has_keys: bool) -> dict[str, str]:
        """By the name that the index gives each end."""
        tensors = {end["name"]: end[side] for end in entry[ends] if end[side] is not None}
        if has_keys and entry["signature"] in list(self._signatures):
            keyed = getattr(self._signatures[entry["signature"]], ends)
            tensors.update({key: info.name for key, info in keyed.items() if key in tensors and info.name})
        return tensors


class Result(CalledModel):
    def __init__(self, path: Path, feeds: Path, index: Record) -> None:
        files = read_model(path)
        super().__init__("result", files, feeds, index, has_keys=True)
        if files.directory is not None:
            self._check_signatures_are_whole()

    def _check_signatures_are_whole(self) -> None:
        for number, entry in enumerate(self._index["entry_points"]):
            signature = entry["signature"] or "serving_default"
            keys = self._signatures[signature].outputs if signature in self._signatures else {}
            for name, tensor in self._outputs[number].items():
                if self._session.gives_tensor(tensor) and not {name, name.rpartition("/")[0]} & set(keys):
                    raise Rejection(f"its signature '{signature}' has no output '{name}'")


class Original(CalledModel):
    def __init__(self, path: Path, feeds: Path, index: Record, flags: Flags) -> None:
        if "import" in flags:
            raise CannotCompare("With --import, no file holds the joined original for TensorFlow to run.")
        tags, checkpoint = (",".join(flags[key]) if key in flags else None for key in ("tags", "checkpoint"))
        has_keys = not any(flag in flags for flag in KEY_CHANGING_FLAGS)
        self._fills_inputs = any(flag in flags for flag in INPUT_DROPPING_FLAGS)
        files = read_model(path, tags, checkpoint)
        if "inputs" in flags:
            _allow_any_shape(
                files, [end["original"] for entry in index["entry_points"] for end in entry["inputs"]]
            )
        try:
            super().__init__("original", files, feeds, index, has_keys)
        except Rejection as error:
            raise CannotCompare(f"TensorFlow does not load the original: {error}.") from error
        if has_keys:
            self._check_no_output_is_left_out()

    def _check_no_output_is_left_out(self) -> None:
        for number, entry in enumerate(self._index["entry_points"]):
            names = self._outputs[number]
            if entry["signature"] not in list(self._signatures):
                continue
            for key in self._signatures[entry["signature"]].outputs:
                if key not in names and f"{key}/0" not in names:
                    raise CannotCompare(f"TensorFlow finds an output '{key}' that graft did not compare.")

    def _feeds_for(self, number: int, arrays: Arrays) -> Arrays:
        for end in self._index["entry_points"][number]["inputs"]:
            if "repeated_for" in end:
                arrays[end["name"]] = arrays[end["name"]][:1].repeat(len(arrays[end["repeated_for"]]), axis=0)
        feeds = super()._feeds_for(number, arrays)
        return {**self._dropped_inputs(feeds), **feeds} if self._fills_inputs else feeds

    def _dropped_inputs(self, feeds: Arrays) -> Arrays:
        """Any value will do for them. If one does bear on an output, the models differ, and rightly."""
        rows = next((len(array) for array in feeds.values() if np.ndim(array) > 0), 1)
        fed = set(map(node_name, feeds))
        names = [info.name for signature in self._signatures.values() for info in signature.inputs.values()]
        return {
            name: self._session.zeros_for(name, rows)
            for name in names
            if name and node_name(name) not in fed and self._session.needs_feed(name)
        }


def _allow_any_shape(files: ModelFiles, inputs: list[str]) -> None:
    """`--inputs` may give a Placeholder other sizes, on which the original must then be tried too."""
    names = set(map(node_name, inputs))
    for node in files.meta_graph.graph_def.node:
        if node.op == "Placeholder" and node.name in names:
            for attr in ("shape", "_output_shapes"):
                if attr in node.attr:
                    del node.attr[attr]


def _stated_values(stated: Record, feeds: Path) -> Arrays:
    values = stated.get("values", [])
    for value in values:
        if value["function"] is not None:
            raise CannotCompare(
                f"TensorFlow cannot be given a value for '{value['tensor']}', "
                f"which lies in the function '{value['function']}'."
            )
    arrays = read_npz(feeds / stated["values_file"]) if values else {}
    return {value["tensor"]: arrays[value["array"]] for value in values}
