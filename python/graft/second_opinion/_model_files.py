"""Finds and parses a model's files with TensorFlow's own code, and none of graft's."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tensorflow as tf
from google.protobuf import message, text_format  # type: ignore[import-untyped, unused-ignore]
from tensorflow.core.protobuf import meta_graph_pb2, saved_model_pb2

from ._saved_feeds import CannotCompare

INIT_SIGNATURE = "__saved_model_init_op"
INIT_COLLECTIONS = ("saved_model_main_op", "legacy_init_op")
CHECKPOINT_ENDING = re.compile(r"\.(meta|index|data-\d+-of-\d+)$")


@dataclass(frozen=True)
class ModelFiles:
    meta_graph: Any
    checkpoint: str | None
    # The directory of a SavedModel, and None for any other model.
    directory: Path | None = None

    def own_initializers(self) -> list[str]:
        """What a loader of SavedModels runs."""
        if self.directory is None:
            return []
        if INIT_SIGNATURE in self.meta_graph.signature_def:
            return [self.meta_graph.signature_def[INIT_SIGNATURE].outputs[INIT_SIGNATURE].name]
        collections = self.meta_graph.collection_def
        return [collections[key].node_list.value[0] for key in INIT_COLLECTIONS if key in collections][:1]

    def asset_paths(self) -> dict[str, str]:
        """By the tensor that a loader feeds."""
        if self.directory is None:
            return {}
        assets = list(self.meta_graph.asset_file_def)
        if not assets and "saved_model_assets" in self.meta_graph.collection_def:
            packed = self.meta_graph.collection_def["saved_model_assets"].any_list.value
            assets = [meta_graph_pb2.AssetFileDef.FromString(each.value) for each in packed]
        return {each.tensor_info.name: str(self.directory / "assets" / each.filename) for each in assets}


def read_model(path: Path, tags: str | None = None, checkpoint: str | None = None) -> ModelFiles:
    """`tags` and `checkpoint` are as the flags of those names give them."""
    file = _graph_file(path)
    content = file.read_bytes()
    given = (_checkpoint_prefix(Path(checkpoint)) or checkpoint) if checkpoint else None
    for graph_def in _readings(content, tf.compat.v1.GraphDef):
        if _has_nodes(graph_def):
            return ModelFiles(meta_graph_pb2.MetaGraphDef(graph_def=graph_def), given)
    for saved_model in _readings(content, saved_model_pb2.SavedModel):
        if any(_has_nodes(each.graph_def) for each in saved_model.meta_graphs):
            own = _checkpoint_prefix(file.parent / "variables" / "variables")
            return ModelFiles(_tagged(saved_model, tags), given or own, file.parent)
    for meta_graph in _readings(content, meta_graph_pb2.MetaGraphDef):
        if _has_nodes(meta_graph.graph_def):
            return ModelFiles(
                meta_graph,
                given or _checkpoint_prefix(file.with_suffix("")) or _checkpoint_prefix(file.parent),
            )
    raise CannotCompare(f"TensorFlow reads {file} as no GraphDef, SavedModel or MetaGraph.")


def _graph_file(path: Path) -> Path:
    if path.is_file() and not CHECKPOINT_ENDING.search(path.name):
        return path
    candidates = [path / "saved_model.pb", path / "saved_model.pbtxt"]
    if path.is_dir():
        versions = [each for each in path.iterdir() if each.name.isdecimal() and each.is_dir()]
        if versions:
            latest = max(versions, key=lambda each: int(each.name))
            candidates += [latest / each.name for each in candidates]
    prefix = _checkpoint_prefix(path)
    candidates += [Path(f"{prefix}.meta")] if prefix else []
    for candidate in [*candidates, path]:
        if candidate.is_file():
            return candidate
    raise CannotCompare(f"TensorFlow finds no model at {path}.")


def _checkpoint_prefix(path: Path) -> str | None:
    if path.is_dir():
        only = list(path.glob("*.index"))
        latest: str | None = tf.train.latest_checkpoint(str(path))
        return latest or (_checkpoint_prefix(only[0]) if len(only) == 1 else None)
    prefix = CHECKPOINT_ENDING.sub("", str(path))
    return prefix if Path(f"{prefix}.index").is_file() or Path(prefix).is_file() else None


def _readings(content: bytes, kind: Any) -> Iterator[Any]:
    """The content as this kind of message, if it is that in binary or in text."""
    try:
        yield kind.FromString(content)
    except message.DecodeError:
        pass
    try:
        yield text_format.Parse(content.decode("utf-8-sig"), kind())
    except (UnicodeDecodeError, text_format.ParseError):
        pass


def _has_nodes(graph_def: Any) -> bool:
    # Bytes of another message may well parse, but not into nodes that are all named.
    return bool(graph_def.node) and all(
        node.name and node.op and node.op.isprintable() for node in graph_def.node
    )


def _tagged(saved_model: Any, tags: str | None) -> Any:
    if tags is None and len(saved_model.meta_graphs) == 1:
        return saved_model.meta_graphs[0]
    wanted = {"serve"} if tags is None else {tag.strip() for tag in tags.split(",")} - {""}
    for meta_graph in saved_model.meta_graphs:
        if set(meta_graph.meta_info_def.tags) == wanted:
            return meta_graph
    raise CannotCompare(f"TensorFlow finds no meta graph with the tags {sorted(wanted)}.")
