"""`graft` on the path, and `python -m graft`: this process becomes the program."""

import os
import signal
import sys
from typing import NoReturn

from graft._program import program


def main() -> NoReturn:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program(), ["graft", *sys.argv[1:]])


if __name__ == "__main__":
    main()
