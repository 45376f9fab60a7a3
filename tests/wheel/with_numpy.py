"""Run by scripts/check_wheel where only the wheel and NumPy are installed."""

import importlib.metadata
import importlib.util
import os
import platform
import re
import subprocess
from pathlib import Path

import numpy as np

import graft

CONVOLUTION = b"""
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "w" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
node {
  name: "y" op: "Conv2D" input: ["x", "w"]
  attr { key: "T" value { type: DT_FLOAT } }
  attr { key: "strides" value { list { i: [1, 1, 1, 1] } } }
  attr { key: "padding" value { s: "VALID" } }
}
"""
# What NumPy needs too.
SYSTEM = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s))\.so\.\d+")

assert importlib.util.find_spec("tensorflow") is None
version = importlib.metadata.version("graft-tf")
assert graft.__version__ == version
assert subprocess.check_output(["graft", "--version"], text=True) == f"graft {version}\n"

result = graft.rewrite(CONVOLUTION, "graph.pb", bind={"w": np.ones([3, 3, 64, 64])}, verify="off")
assert result.output.ops == {"Const": 1, "Conv2D": 1, "Placeholder": 1}, result
x = np.ones([1, 64, 64, 64], np.float32)
assert (graft.run("graph.pb", {"x": x})["y"] == 3 * 3 * 64).all()

np.save("x.npy", x)
package = Path(graft.__file__).resolve().parent
trace = subprocess.run(
    [package / "program/bin/graft", "run", "graph.pb", "--feed", "x=x.npy"],
    env={**os.environ, "LD_DEBUG": "libs"},
    capture_output=True,
    text=True,
    check=True,
).stderr
loaded = [Path(path) for path in re.findall(r"calling init: (.*)", trace)]
assert any(path.name.startswith("libmimalloc") for path in loaded), loaded
strangers = [path for path in loaded if package not in path.parents and not SYSTEM.fullmatch(path.name)]
assert not strangers, f"these come from the system: {strangers}"

# Ubuntu 22.04 and RHEL 9 can install what Debian 12, with its glibc 2.36, builds.
if platform.libc_ver() == ("glibc", "2.36"):
    tag = importlib.metadata.distribution("graft-tf").read_text("WHEEL")
    assert "manylinux_2_34" in tag, f"a newer symbol has come in; see objdump -T of the program\n{tag}"

licences = [file.name for file in importlib.metadata.files("graft-tf") if "licenses" in file.parts]
for library in ["LICENSE", "mimalloc", "protobuf", "stdc++", "eigen", "boost", "Apache-2.0"]:
    assert any(library in name for name in licences), f"no licence for {library} in {licences}"
