"""Arrays on their way to and from the program, as NumPy's files."""

from __future__ import annotations

import zipfile
from collections.abc import Mapping
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graft.errors import BadInput

if TYPE_CHECKING:
    from numpy.typing import NDArray


#: NumPy drops the zero bytes that end a string, so an archive holds the true lengths of NAME as NAME:lengths.
LENGTHS = ":lengths"


def write_npy(path: Path, value: Any) -> Path:
    import numpy

    array, lengths = _storable(value)
    if lengths is not None:
        raise BadInput("a string ends in a NUL byte, which only `feeds` and `weights` can carry")
    numpy.save(path, array, allow_pickle=False)
    return path


def write_npz(path: Path, values: Mapping[str, Any]) -> Path:
    import numpy

    # numpy.savez takes the names as keywords, so it cannot save one called "file".
    with zipfile.ZipFile(path, "w") as archive:
        for name, value in values.items():
            for key, array in _entries(name, value).items():
                with archive.open(key + ".npy", "w", force_zip64=True) as file:
                    numpy.save(file, array, allow_pickle=False)
    return path


def _entries(name: str, value: Any) -> dict[str, NDArray[Any]]:
    if not isinstance(name, str):
        raise BadInput(f"expected a name as the key, not {type(name).__name__}")
    try:
        array, lengths = _storable(value)
    except BadInput as error:
        raise BadInput(f"'{name}': {error}") from None
    return {name: array} if lengths is None else {name: array, name + LENGTHS: lengths}


def read_npz(path: Path) -> dict[str, NDArray[Any]]:
    """Strings become objects, as in TensorFlow, since only those keep a zero byte at the end."""
    import numpy

    with numpy.load(path) as archive:
        arrays: dict[str, NDArray[Any]] = dict(archive)
    for name in [name for name, array in arrays.items() if array.dtype.kind == "S"]:
        strings = arrays[name] = arrays[name].astype(object)
        if name + LENGTHS in arrays:
            for place, length in numpy.ndenumerate(arrays.pop(name + LENGTHS)):
                strings[place] = bytes(strings[place]).ljust(length, b"\0")
    return arrays


def _storable(value: Any) -> tuple[NDArray[Any], NDArray[Any] | None]:
    """An array that needs no pickle, and the lengths of its strings if it would lose any."""
    import numpy

    try:
        array = numpy.asarray(value)
    except (ValueError, TypeError, NotImplementedError) as error:
        raise BadInput(f"not an array: {error}") from None
    if numpy.ma.is_masked(value):
        raise BadInput("a tensor has no mask; call the array's filled()")
    if array.dtype.kind in "OSUT":
        return _byte_strings(numpy.asarray(value, dtype=object))
    if array.dtype.kind == "f" and isinstance(value, list | tuple) and (abs(array) >= 2.0**53).any():
        return _unrounded(array, numpy.asarray(value, dtype=object)), None
    return array.astype(numpy.float32) if array.dtype.name == "bfloat16" else array, None


def _unrounded(floats: NDArray[Any], objects: NDArray[Any]) -> NDArray[Any]:
    """NumPy makes floats of a list such as [2**63 + 1, 1], and so changes a hashed id."""
    import numpy

    if all(isinstance(item, Integral) and int(item) >= 0 for item in objects.flat):
        return objects.astype(numpy.uint64)
    for item, rounded in zip(objects.flat, floats.flat, strict=True):
        if isinstance(item, Integral) and int(item) != int(rounded):
            raise BadInput(f"NumPy would round {item} in this list; give an array of the type that you mean")
    return floats


def _byte_strings(objects: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any] | None]:
    import numpy

    items = [
        item.encode(errors="surrogateescape") if isinstance(item, str) else item for item in objects.flat
    ]
    for item in items:
        if not isinstance(item, bytes):
            raise BadInput(f"expected an array of numbers or of strings, but it holds {type(item).__name__}")
    strings = numpy.array(items, dtype=bytes).reshape(objects.shape)
    if not any(item.endswith(b"\0") for item in items):
        return strings, None
    return strings, numpy.array([len(item) for item in items], numpy.int64).reshape(objects.shape)
