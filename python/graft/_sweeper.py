"""A process that makes a scratch directory and removes it, since a Python that is killed cannot.

The caller and the program both hold the other end of standard input, so it closes when both are gone.
"""

import os
import signal
import sys


def main(directory: str) -> None:
    # These often go to a whole process group.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, signal.SIG_IGN)
    os.mkdir(directory, 0o700)
    try:
        os.write(1, b"ready")
        os.read(0, 1)
    finally:
        import shutil  # Slow to import, so not while the caller waits for the directory.

        shutil.rmtree(directory, ignore_errors=True)


if __name__ == "__main__":
    main(sys.argv[1])
