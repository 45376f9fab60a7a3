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
sys.path.insert(0, str(REFERENCE))


@pytest.fixture(scope="session")
def graft():
    """Runs graft, checks its exit code unless `expect` is None, and returns the finished process."""
    program = Path(os.environ.get("GRAFT", ROOT / "build" / "graft")).resolve()

    def run(*arguments, expect=0):
        done = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True, check=False)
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
