"""What a wheel must carry so that the program needs nothing of the system but glibc."""

import json
import os
import platform
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

GLIBC = re.compile(r"(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|resolv|util|anl))\.so\.\d+")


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
    libraries = {soname(Path(path)): Path(path) for path in inputs["loaded"]}
    for path in [inputs["program"], *inputs["loaded"]]:
        libraries |= needed_libraries(Path(path))
    program = build / "wheel" / "bin" / "graft"
    licences = debian_licences([*libraries.values(), *map(Path, inputs["compiled_in"])])
    # A wheel without the licences is for this machine's own use, and indexes refuse the plain tag.
    system = "manylinux_2_" + str(newest_glibc([program, *libraries.values()])) if licences else "linux"
    return Bundle(program, libraries, licences or {}, f"{system}_{platform.machine()}")


def output_of(*command: str | Path) -> str:
    environment = {**os.environ, "LC_ALL": "C"}
    return subprocess.run(command, capture_output=True, text=True, env=environment).stdout


def soname(library: Path) -> str:
    return str(re.findall(r"SONAME\s+(\S+)", output_of("objdump", "-p", library))[0])


def needed_libraries(binary: Path) -> dict[str, Path]:
    """Directly or through others."""
    found = dict(re.findall(r"^\s*(\S+) => (.+?)(?: \(0x\w+\))?$", output_of("ldd", binary), re.MULTILINE))
    if not found or "not found" in found.values():
        raise RuntimeError(f"cannot find the libraries that {binary} needs: {found}")
    return {name: Path(path) for name, path in found.items() if not GLIBC.fullmatch(Path(name).name)}


def newest_glibc(binaries: list[Path]) -> int:
    """The N of the newest glibc 2.N whose symbols any of them needs."""
    needs = output_of("objdump", "-p", *binaries).replace("GLIBC_ABI_DT_RELR", "GLIBC_2.36")
    return max(map(int, re.findall(r"\bGLIBC_2\.(\d+)", needs)))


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
