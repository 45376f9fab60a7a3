"""What the tests of the Python package share. They need only NumPy. GRAFT names the program."""

import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
RANKING = ROOT / "examples" / "ranking"
MODELS = ROOT / "tests" / "data" / "models"
WRONG_PACK = """
rules:
  - id: wrong
    match: y = Neg(a)
    replace: y = Abs(a)
    tests:
      - given: y = Neg(Placeholder(dtype=float32, shape=[8]))
        expect: unchanged
"""


def node(name, op, *inputs, dtype="DT_FLOAT"):
    key = "dtype" if op == "Placeholder" else "T"
    edges = "".join(f'input: "{tensor}" ' for tensor in inputs)
    return f'node {{ name: "{name}" op: "{op}" {edges}attr {{ key: "{key}" value {{ type: {dtype} }} }} }}\n'


#: y = -x * scale, through an Identity.
GRAPH = (
    node("x", "Placeholder")
    + node("scale", "Placeholder")
    + node("minus", "Neg", "x")
    + node("copy", "Identity", "minus")
    + node("y", "Mul", "copy", "scale")
).encode()


# Not in a conftest.py, which would hide the one that the TensorFlow tests import.
@pytest.fixture(autouse=True, name="scratch")
def isolated(tmp_path, tmp_path_factory, monkeypatch):
    """Each test runs in an empty directory, and must leave nothing in the temporary one."""
    folder = tmp_path_factory.mktemp("scratch")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    yield folder
    assert not list(folder.iterdir())
