"""An exception for each of the program's exit codes but 0."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graft.results import Diagnostic


class Error(Exception):
    """The base of graft's exceptions. It is raised itself only when the program could not run to its end."""

    def __init__(self, message: str, diagnostics: Sequence[Diagnostic] = (), result: Any = None) -> None:
        super().__init__(message)
        self.diagnostics = list(diagnostics)
        #: What the function would have returned, if the program got that far. Otherwise None.
        self.result = result


class Rejected(Error):
    """Exit code 1: results differ, a test, a check or a baseline failed, or the rules did not end."""


class BadInput(Error):
    """Exit code 2: bad usage or bad input."""


class NotVerified(Error):
    """Exit code 3: verification was required, and equivalence could not be fully checked."""


class GraftWarning(UserWarning):
    """A warning of the program."""


BY_EXIT_CODE: dict[int, type[Error]] = {1: Rejected, 2: BadInput, 3: NotVerified}
