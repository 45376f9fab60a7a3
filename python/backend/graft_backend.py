"""The PEP 517 backend of graft-tf. It needs only the standard library, so it works without an index.

GRAFT_BUILD_DIR names a build directory to use or to make, and GRAFT_CMAKE_FLAGS adds options for CMake.
"""

import base64
import hashlib
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path
from typing import Any

from graft_bundle import Bundle, bundle_of

ROOT = Path(__file__).resolve().parents[2]
VERSION = re.findall(r"project\(graft VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0]
STEM = f"graft_tf-{VERSION}"
METADATA = (
    f"""\
Metadata-Version: 2.1
Name: graft-tf
Version: {VERSION}
Summary: Rewrites TensorFlow graphs by YAML rules, and checks that the numbers did not change
License: Apache-2.0
Classifier: Operating System :: POSIX :: Linux
Classifier: Typing :: Typed
Requires-Python: >=3.10
Requires-Dist: numpy
Description-Content-Type: text/markdown

""".encode()
    + (ROOT / "README.md").read_bytes()
)
#: What building the wheel reads.
SOURCES = """CMakeLists.txt LICENSE README.md pyproject.toml benchmarks/inference.cpp
    cmake engine include proto python rules src""".split()


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: Any = None) -> str:
    """Lets pip find a conflict before the long build."""
    folder = Path(metadata_directory, f"{STEM}.dist-info")
    folder.mkdir()
    (folder / "METADATA").write_bytes(METADATA)
    return folder.name


def build_wheel(wheel_directory: str, config_settings: Any = None, metadata_directory: Any = None) -> str:
    build = Path(os.environ.get("GRAFT_BUILD_DIR", ROOT / "build")).resolve()
    if not (build / "build.ninja").exists() and not (build / "Makefile").exists():
        configure(build)
    cores = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(len(os.sched_getaffinity(0)))
    command = ["cmake", "--build", str(build), "--parallel", cores, "--target", "wheel_program"]
    subprocess.run(command, stdout=sys.stderr, check=True)
    bundle = bundle_of(build)
    wheel = Path(wheel_directory, f"{STEM}-py3-none-{bundle.platform}.whl")
    write_wheel(wheel, wheel_contents(bundle))
    return wheel.name


def build_sdist(sdist_directory: str, config_settings: Any = None) -> str:
    path = Path(sdist_directory, f"{STEM}.tar.gz")
    with tarfile.open(path, "w:gz") as archive:
        for name in SOURCES:
            archive.add(
                ROOT / name, f"{STEM}/{name}", filter=lambda e: None if "__pycache__" in e.name else e
            )
        entry = tarfile.TarInfo(f"{STEM}/PKG-INFO")
        entry.size = len(METADATA)
        archive.addfile(entry, io.BytesIO(METADATA))
    return path.name


def configure(build: Path) -> None:
    """Installs nothing: pip is not expected to touch the system."""
    flags = shlex.split(os.environ.get("GRAFT_CMAKE_FLAGS", ""))
    # Tests stay on in a checkout, whose build directory scripts/test uses too.
    if not (ROOT / "tests").exists():
        flags.append("-DGRAFT_BUILD_TESTS=OFF")
    command = ["cmake", "-S", str(ROOT), "-B", str(build), "-G", "Ninja", "-DGRAFT_UNITY=ON", *flags]
    if shutil.which("cmake") and subprocess.run(command, stdout=sys.stderr).returncode == 0:
        return
    # scripts/build would take it for a configured build.
    (build / "CMakeCache.txt").unlink(missing_ok=True)
    packages = " ".join((ROOT / "cmake" / "debian-packages.txt").read_text().split())
    sys.exit(
        "graft is built from C++, and a tool or a library is missing. On Debian, install them with\n\n"
        f"  sudo apt-get install {packages}\n\n"
        "and try again. A wheel, which scripts/make_wheel writes, needs none of them."
    )


def wheel_contents(bundle: Bundle) -> dict[str, bytes]:
    package = ROOT / "python" / "graft"
    info = f"{STEM}.dist-info"
    sources = sorted([*package.rglob("*.py"), package / "py.typed"])
    files = {str(path.relative_to(package.parent)): path for path in sources}
    files["graft/program/bin/graft"] = bundle.program
    files |= {f"graft/program/lib/{name}": path for name, path in bundle.libraries.items()}
    files[f"{info}/licenses/LICENSE"] = ROOT / "LICENSE"
    files |= {f"{info}/licenses/{name}": path for name, path in bundle.licences.items()}
    wheel = f"Wheel-Version: 1.0\nGenerator: graft\nRoot-Is-Purelib: false\nTag: py3-none-{bundle.platform}\n"
    return {name: path.read_bytes() for name, path in files.items()} | {
        f"{info}/METADATA": METADATA,
        f"{info}/WHEEL": wheel.encode(),
        f"{info}/entry_points.txt": b"[console_scripts]\ngraft = graft.__main__:main\n",
    }


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def write_wheel(path: Path, contents: dict[str, bytes]) -> None:
    record = f"{STEM}.dist-info/RECORD"
    lines = "".join(record_line(name, content) for name, content in contents.items()) + f"{record},,\n"
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (contents | {record: lines.encode()}).items():
            # With no date of its own, so that the same build gives the same wheel.
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name.startswith("graft/program/") else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    print(Path(sys.argv[1], build_wheel(sys.argv[1])))
