"""Arrays on their way to and from the program, as NumPy's files."""

from __future__ import annotations

import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from graft.errors import BadInput

if TYPE_CHECKING:
    from numpy.typing import NDArray


def write_npy(path: Path, value: Any) -> Path:
    with path.open("wb") as file:
        _write_array(file, value)
    return path


def write_npz(path: Path, arrays: Mapping[str, Any]) -> Path:
    # numpy.savez takes the names as keywords, so it cannot save one called "file".
    with zipfile.ZipFile(path, "w") as archive:
        for name, value in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                try:
                    _write_array(file, value)
                except BadInput as error:
                    raise BadInput(f"'{name}': {error}") from None
    return path


def read_arrays(path: Path, names: list[str]) -> dict[str, NDArray[Any]]:
    import numpy

    if path.suffix == ".npy":
        return {names[0]: numpy.load(path)}
    with numpy.load(path) as archive:
        return {name: archive[name] for name in names}


def _write_array(file: IO[bytes], value: Any) -> None:
    import numpy

    try:
        array = numpy.asarray(value)
    except (ValueError, TypeError, NotImplementedError) as error:
        raise BadInput(f"not an array: {error}") from None
    if array.dtype.kind in "OSUT":
        array = _byte_strings(numpy.asarray(value, dtype=object))
    elif array.dtype.name == "bfloat16":
        array = array.astype(numpy.float32)
    numpy.save(file, array, allow_pickle=False)


def _byte_strings(objects: NDArray[Any]) -> NDArray[Any]:
    """TensorFlow gives strings as arrays of objects, which NumPy would pickle."""
    import numpy

    items = [item.encode() if isinstance(item, str) else item for item in objects.flat]
    for item in items:
        if not isinstance(item, bytes):
            raise BadInput(f"expected an array of numbers or of strings, but it holds {type(item).__name__}")
        if item.endswith(b"\0"):
            raise BadInput("a string ends in a NUL byte, which NumPy's files cannot hold")
    return numpy.array(items, dtype=bytes).reshape(objects.shape)
