"""What a wheel must carry so that the program needs no more of the system than NumPy does."""

import json
import os
import platform
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

GLIBC = re.compile(r"(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|resolv|util|anl))\.so\.\d+")
#: Every manylinux system has these, and NumPy loads them too. Debian 12's own copies need glibc 2.36.
CPP_RUNTIME = ("libstdc++.so.6", "libgcc_s.so.1")
#: The newest symbol versions in the C++ runtime of GCC 11, which a system with glibc 2.34 has at least.
GCC_11 = {"GLIBCXX": (3, 4, 29), "CXXABI": (1, 3, 13), "GCC": (7, 0, 0)}
GLIBC_WITH_GCC_11 = 34


@dataclass(frozen=True)
class Bundle:
    program: Path
    #: By the name under which each is loaded. A wheel cannot hold links.
    libraries: dict[str, Path]
    licences: dict[str, Path]
    #: The wheel's platform tag.
    platform: str


def bundle_of(build: Path) -> Bundle:
    """From what cmake/Wheel.cmake leaves in a build directory."""
    inputs = json.loads((build / "wheel" / "inputs.json").read_text())
    libraries = needed_libraries(Path(inputs["program"]))
    program = build / "wheel" / "bin" / "graft"
    licences = debian_licences([*libraries.values(), *map(Path, inputs["compiled_in"])])
    libraries, glibc = carried_libraries(program, libraries)
    # A wheel without the licences is for this machine's own use, and indexes refuse the plain tag.
    system = f"manylinux_2_{glibc}" if licences else "linux"
    return Bundle(program, libraries, licences or {}, f"{system}_{platform.machine()}")


def output_of(*command: str | Path) -> str:
    environment = {**os.environ, "LC_ALL": "C"}
    return subprocess.run(command, capture_output=True, text=True, env=environment).stdout


def needed_libraries(binary: Path) -> dict[str, Path]:
    """Directly or through others."""
    found = dict(re.findall(r"^\s*(\S+) => (.+?)(?: \(0x\w+\))?$", output_of("ldd", binary), re.MULTILINE))
    if not found or "not found" in found.values():
        raise RuntimeError(f"cannot find the libraries that {binary} needs: {found}")
    return {name: Path(path) for name, path in found.items() if not GLIBC.fullmatch(Path(name).name)}


def carried_libraries(program: Path, needed: dict[str, Path]) -> tuple[dict[str, Path], int]:
    """Those of `needed` that a system may lack, and the N of the oldest glibc 2.N that then serves."""
    others = {name: path for name, path in needed.items() if name not in CPP_RUNTIME}
    versions = newest_versions([program, *others.values()])
    if all(versions.get(family, ()) <= newest for family, newest in GCC_11.items()):
        return others, max(versions["GLIBC"][1], GLIBC_WITH_GCC_11)
    return needed, newest_versions([program, *needed.values()])["GLIBC"][1]


def newest_versions(binaries: list[Path]) -> dict[str, tuple[int, ...]]:
    """Of the symbols that any of them needs, by family: {"GLIBC": (2, 34), "GLIBCXX": (3, 4, 29)}."""
    needs = output_of("objdump", "-p", *binaries).replace("GLIBC_ABI_DT_RELR", "GLIBC_2.36")
    found = re.findall(r"\b([A-Z]+)_(\d+(?:\.\d+)+)$", needs, re.MULTILINE)
    return dict(sorted((family, tuple(map(int, number.split(".")))) for family, number in found))


def debian_package(path: Path) -> str | None:
    # dpkg knows some files under /lib, which is a link to /usr/lib.
    real = str(path.resolve())
    owners = output_of("dpkg-query", "--search", real, real.removeprefix("/usr"))
    return re.split("[:,]", owners)[0] or None


def debian_licences(paths: list[Path]) -> dict[str, Path] | None:
    """Each package's copyright file, and the licence texts that those refer to. None if any is unknown."""
    if not shutil.which("dpkg-query"):
        return None
    packages = sorted({debian_package(path) or "" for path in paths})
    files = {f"{package}.txt": Path("/usr/share/doc", package, "copyright") for package in packages}
    if not all(file.exists() for file in files.values()):
        return None
    notices = "".join(file.read_text(errors="replace") for file in files.values())
    common = sorted(Path("/usr/share/common-licenses").iterdir())
    return files | {f"common-licenses/{text.name}": text for text in common if str(text) in notices}
