"""Forks a worker whenever the engine asks for one. As a program, it serves a target by name."""

import contextlib
import faulthandler
import importlib
import os
import socket
import struct
import sys
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from tensorlaws import _engine
from tensorlaws._adapters import ADAPTERS
from tensorlaws._loading import load_target
from tensorlaws._options import framework_in, parse_name
from tensorlaws._target import Target

CHANNEL = 3

Load = Callable[[], Target]


def loaded(name: str, load: Load) -> Target | str:
    try:
        return load()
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


def work(name: str, load: Load, output: int, channel: int, memory: int) -> NoReturn:
    try:
        os.dup2(output, 1)
        os.dup2(output, 2)
        # Line by line, so that a crash loses nothing. A test runner may have replaced these.
        sys.stdout = sys.stderr = os.fdopen(2, "w", buffering=1, errors="backslashreplace")
        faulthandler.enable()
        _engine.serve(lambda: loaded(name, load), channel, memory)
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


def serve_forks(engine: socket.socket, name: str, load: Load, in_new_thread: bool) -> None:
    """A fork breaks the pool that OpenMP keeps for this thread. A new thread gets its own."""
    while descriptors := socket.recv_fds(engine, 1, 3)[1]:
        if not (child := fork_orphan()):
            engine.close()
            if not in_new_thread:
                work(name, load, *descriptors)
            thread = threading.Thread(target=work, args=(name, load, *descriptors))
            thread.start()
            thread.join()
        for descriptor in descriptors:
            os.close(descriptor)
        text = str(child).encode()
        engine.sendall(struct.pack("Q", len(text)) + text)


def import_before_forking(library: str, is_function: bool) -> None:
    """Only the library: a user's module may start threads, which a fork would lose."""
    # If this fails, the worker reports why.
    with contextlib.suppress(Exception):
        importlib.import_module(library)
        if library == "torch" and is_function:
            # Guarding its allocations needs this, which takes a second.
            importlib.import_module("torch._dynamo")


def main(name: str) -> None:
    # Every core has a worker, so idle threads must not spin.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # The first worker's JAX would take three quarters of the GPU's memory.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    with contextlib.suppress(TypeError):
        head, options = parse_name(name)
        if str(options.get("device", "cpu")).startswith("cpu"):
            os.environ["JAX_PLATFORMS"] = "cpu"
        library = ADAPTERS[head].module if head in ADAPTERS else framework_in(options)
        import_before_forking(library, head not in ADAPTERS)
    serve_forks(socket.socket(fileno=CHANNEL), name, lambda: load_target(name), in_new_thread=False)


if __name__ == "__main__":
    main(sys.argv[1])
