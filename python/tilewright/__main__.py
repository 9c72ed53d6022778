"""The `tilewright` command, which is a program inside the package."""

import os
import signal
import sys


def main() -> None:
    """Replaces this process with the program."""
    # Python ignores these signals, and the program would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(__file__), "bin", "tilewright")
    os.execv(program, ["tilewright", *sys.argv[1:]])


if __name__ == "__main__":
    main()
