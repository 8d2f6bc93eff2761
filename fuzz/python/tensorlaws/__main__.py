"""The tensorlaws command: runs the C++ program that is bundled with the package."""

import os
import signal
import sys

from tensorlaws._hosting import PROGRAM


def main() -> None:
    os.environ["TENSORLAWS_OWN_PYTHON"] = sys.executable
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(PROGRAM, ["tensorlaws", *sys.argv[1:]])


if __name__ == "__main__":
    main()
