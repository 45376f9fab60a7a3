"""Rewrites TensorFlow graphs by YAML rules, and checks that the numbers did not change.

    result = graft.rewrite(model, out="graph.pb", rules=["inference"])
    result.verdict.status

Each function runs the `graft` program, so graft's protobuf never meets TensorFlow's in one process.
"""

# commands.py is generated from the program's table of flags. Each of its functions hands its arguments to
# _calls.py, which has _arguments.py spell them as a command line and _program.py run it. results.py is what
# comes back. TensorFlow and NumPy are imported only where a value of theirs is handled.

from graft import results as results
from graft.commands import *  # noqa: F403
from graft.errors import BadInput as BadInput
from graft.errors import Error as Error
from graft.errors import GraftWarning as GraftWarning
from graft.errors import NotVerified as NotVerified
from graft.errors import Rejected as Rejected
from graft.results import Rewrite as Rewrite
from graft.results import Verdict as Verdict

__version__ = "0.2.0"
