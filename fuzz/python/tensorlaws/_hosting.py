"""Runs the engine, which is a child process, on a function of this process."""

import contextlib
import faulthandler
import fcntl
import os
import signal
import socket
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NoReturn

from tensorlaws import _engine
from tensorlaws._options import format_name
from tensorlaws._target import Function, FunctionTarget, conventions_of

PROGRAM = Path(_engine.__file__).with_name("_native") / "tensorlaws"
# Where the engine expects its host, and a server of forks.
CHANNEL, FORK_SERVER = 3, 4

# The status that the engine reported if it got that far, its JSON report, and what it printed.
Outcome = tuple[int | None, bytes, bytes]
Progress = Callable[[str], None]


def call_here(
    function: Function,
    head: str,
    options: dict[str, Any],
    command: list[str],
    progress: Progress,
    error: int,
) -> Outcome:
    """A crash or a hang is reported to the descriptor `error`."""
    target = FunctionTarget(function, head.rpartition(":")[2], options)
    with python_backtraces(error):
        return _engine.host(target, [str(PROGRAM), *command, "--hosted"], error, progress)


@contextlib.contextmanager
def python_backtraces(error: int) -> Iterator[None]:
    if faulthandler.is_enabled():
        yield
        return
    faulthandler.enable(error)
    try:
        yield
    finally:
        faulthandler.disable()


def call_in_workers(
    function: Function, head: str, options: dict[str, Any], command: list[str], progress: Progress
) -> Outcome:
    # Only on demand: `python -m tensorlaws._workers` must not find it imported already.
    from tensorlaws import _workers

    name = head.rpartition(":")[2]
    conventions_of(function, name, options)
    framework = options.get("framework", "numpy")
    # Once they have started, neither JAX nor CUDA works in a forked process.
    can_fork = framework != "jax" and options.get("device", "cpu").startswith("cpu")
    if not can_fork and head.startswith("<"):
        raise ValueError(
            "with JAX or a GPU, isolate=True imports the function in a new Python, "
            "so it must be defined at the top level of a module"
        )
    _workers.import_before_forking(framework if can_fork else "numpy", is_function=True)

    def serve_forks(engine: socket.socket) -> None:
        _workers.serve_forks(
            engine,
            format_name(head, options),
            lambda: FunctionTarget(function, name, options),
            in_new_thread=True,
        )

    def start(output: int, channel: int, hosts_end: int) -> int:
        with warnings.catch_warnings():
            # It warns of other threads, but the caller has asked for a fork.
            warnings.simplefilter("ignore")
            child = os.fork()
        if child:
            return child
        os.close(hosts_end)
        become_engine(command, output, channel, serve_forks if can_fork else None)

    return _engine.host_isolated(start, progress)


def become_engine(
    command: list[str],
    output: int,
    channel: int,
    serve_forks: Callable[[socket.socket], None] | None,
) -> NoReturn:
    """The server of forks must be the engine's child, so that the engine can adopt its workers."""
    try:
        # A Ctrl-C must not be taken for a worker's crash.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.dup2(output, 1)
        os.dup2(output, 2)
        warnings.filterwarnings("ignore", ".*fork")
        ours, engines = socket.socketpair()
        if serve_forks and os.fork() == 0:
            os.close(channel)
            engines.close()
            serve_forks(ours)
            os._exit(0)
        # By way of higher numbers, since one may have the other's.
        moved = [fcntl.fcntl(old, fcntl.F_DUPFD_CLOEXEC, 10) for old in (channel, engines.fileno())]
        for old, new in zip(moved, (CHANNEL, FORK_SERVER), strict=True):
            os.dup2(old, new)
        flags = ["--isolated", "--forked"] if serve_forks else ["--isolated"]
        environment = os.environ | {
            "TENSORLAWS_OWN_PYTHON": sys.executable,
            "PYTHONPATH": os.pathsep.join(sys.path),
        }
        os.execve(PROGRAM, [str(PROGRAM), *command, *flags], environment)
    except BaseException:
        os.write(2, traceback.format_exc().encode(errors="replace"))
    os._exit(2)
