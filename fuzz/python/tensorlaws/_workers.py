"""Imports a target's library once, and forks a worker whenever the engine asks for one."""

import contextlib
import importlib
import os
import socket
import struct
import sys
import traceback
from pathlib import Path
from typing import NoReturn

from tensorlaws import _engine
from tensorlaws._adapters import ADAPTERS
from tensorlaws._loading import load_target
from tensorlaws._options import parse_name
from tensorlaws._target import Target

CHANNEL = 3


def load(name: str) -> Target | str:
    try:
        return load_target(name)
    except Exception as error:
        ours = Path(__file__).parent
        frames = [
            frame
            for frame in traceback.extract_tb(error.__traceback__)
            if not Path(frame.filename).is_relative_to(ours) and "importlib" not in frame.filename
        ]
        if not frames:
            return f"{name}: {error}"
        return f"{name}: loading it raised {error!r}\n{''.join(traceback.format_list(frames))}"


def work(name: str, output: int, channel: int, memory: int) -> NoReturn:
    try:
        os.dup2(output, sys.stdout.fileno())
        os.dup2(output, sys.stderr.fileno())
        _engine.serve(lambda: load(name), channel, memory)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def fork_orphan() -> int:
    """Like os.fork, but forks twice, so that the engine adopts the child."""
    reader, writer = os.pipe()
    if middle := os.fork():
        os.close(writer)
        with open(reader) as pipe:
            child = int(pipe.read())
        os.waitpid(middle, 0)
        return child
    if child := os.fork():
        os.write(writer, str(child).encode())
        os._exit(0)
    os.close(reader)
    os.close(writer)
    return 0


def main(name: str) -> None:
    # Every core has a worker, so idle threads must not spin.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # Import only the library: a user's module may start threads, which a fork would lose. If this
    # fails, the worker reports why.
    with contextlib.suppress(Exception):
        head, options = parse_name(name)
        library = ADAPTERS[head].module if head in ADAPTERS else options["framework"]
        importlib.import_module(library)
    engine = socket.socket(fileno=CHANNEL)
    while descriptors := socket.recv_fds(engine, 1, 3)[1]:
        if not (child := fork_orphan()):
            engine.close()
            work(name, *descriptors)
        for descriptor in descriptors:
            os.close(descriptor)
        text = str(child).encode()
        engine.sendall(struct.pack("Q", len(text)) + text)


if __name__ == "__main__":
    main(sys.argv[1])
