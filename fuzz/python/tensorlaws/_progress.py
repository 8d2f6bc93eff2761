"""A line that says how far a long run is."""

import os
import sys
import time
from typing import Self

QUIET_SECONDS = 2


class ProgressLine:
    """Shown in a notebook, or if the descriptor `error` is a terminal, and cleared at the end."""

    def __init__(self, error: int) -> None:
        self.error = error
        self.start = time.monotonic()
        self.width = 0
        self.in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
        # pytest-xdist's workers share one terminal.
        self.in_terminal = os.isatty(error) and "PYTEST_XDIST_WORKER" not in os.environ

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.width:
            self.write("")

    def show(self, line: str) -> None:
        seconds = time.monotonic() - self.start
        if seconds >= QUIET_SECONDS:
            self.write(f" {seconds:.0f} s: {line}")

    def write(self, text: str) -> None:
        if self.in_notebook:
            print(f"\r{text:<{self.width}}", end="" if text else "\r", file=sys.stderr, flush=True)
        elif self.in_terminal:
            # Without wrapping, and back to where the cursor was: pytest has begun this line.
            os.write(self.error, f"\x1b7\x1b[?7l{text}\x1b[K\x1b[?7h\x1b8".encode())
        self.width = len(text)
