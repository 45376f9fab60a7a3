"""Fixtures for the tests that judge graft in real TensorFlow.

GRAFT names the program. GRAFT_MODELS names a directory that keeps the reference models between runs.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # NCHW on a CPU needs it.

ROOT = Path(__file__).resolve().parents[2]
REFERENCE = ROOT / "scripts" / "reference"
PROGRAM = Path(os.environ.get("GRAFT", ROOT / "build" / "graft")).resolve()
sys.path.insert(0, str(REFERENCE))


@pytest.fixture(scope="session")
def graft():
    """Runs graft, checks its exit code unless `expect` is None, and returns the finished process."""

    def run(*arguments, expect=0):
        done = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True, check=False)
        assert expect in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}{done.stderr}"
        return done

    return run


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """The directory of reference models: NAME/ holds the model, feeds.npz and expected.npz."""
    folder = Path(os.environ.get("GRAFT_MODELS") or tmp_path_factory.mktemp("models"))
    made = folder / ".complete"
    if not made.exists():
        plain = {**os.environ, "TF_ENABLE_ONEDNN_OPTS": "0"}
        subprocess.run([sys.executable, REFERENCE / "make_models.py", folder], check=True, env=plain)
        made.touch()
    return folder


@pytest.fixture(scope="session")
def public():
    """Models written elsewhere, which are never copied into the project. GRAFT_PUBLIC_MODELS names them."""
    folder = os.environ.get("GRAFT_PUBLIC_MODELS")
    if not folder:
        pytest.skip("GRAFT_PUBLIC_MODELS is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def target_model(tmp_path_factory):
    """Builds a model of make_target_models.py, once, and returns its folder."""
    import make_target_models

    root = tmp_path_factory.mktemp("target_models")

    def folder_of(name):
        make_target_models.main(str(root), name)
        return root / name

    return folder_of


@pytest.fixture
def fate(tmp_path):
    """Rewrites the model in a folder for a target, and has the real consumer run it."""
    import targets

    def of(target, folder, source="model"):
        if targets.consumer_python(target) is None:
            pytest.skip(f"{target} cannot be installed")
        return targets.fate_in(target, PROGRAM, folder, tmp_path / f"{target}.pb", source)

    return of
