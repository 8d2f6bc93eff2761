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
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from tensorlaws import _engine
from tensorlaws._loading import target_for
from tensorlaws._ops import takes_programs
from tensorlaws._options import format_name, framework_in
from tensorlaws._program_call import Template
from tensorlaws._target import Function, Target, conventions_of

PROGRAM = Path(_engine.__file__).with_name("_native") / "tensorlaws"
# Where the engine expects its host, and a server of forks.
CHANNEL, FORK_SERVER = 3, 4

# The status that the engine reported if it got that far, its JSON report, and what it printed.
Outcome = tuple[int | None, bytes, bytes]
Progress = Callable[[str], None]
# Answers a question about a reference with JSON.
Tracer = Callable[[bytes], str]


@dataclass
class Hosted:
    """What the engine is to be run on."""

    function: Function
    # The function's name for the engine, without the options.
    head: str
    options: dict[str, Any]
    # Only with a reference.
    template: Template | None = None
    tracer: Tracer = lambda _question: ""

    def target(self) -> Target:
        return target_for(self.function, self.head.rpartition(":")[2], self.options, self.template)


def call_here(hosted: Hosted, command: list[str], progress: Progress, error: int) -> Outcome:
    """A crash or a hang is reported to the descriptor `error`."""
    target, arguments = hosted.target(), [str(PROGRAM), *command, "--hosted"]
    with python_backtraces(error):
        return _engine.host(target, arguments, error, progress, hosted.tracer)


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


def call_in_workers(hosted: Hosted, command: list[str], progress: Progress) -> Outcome:
    # Only on demand: `python -m tensorlaws._workers` must not find it imported already.
    from tensorlaws import _workers

    head, options = hosted.head, hosted.options
    if not takes_programs(options):
        conventions_of(hosted.function, head.rpartition(":")[2], options)
    framework = framework_in(options)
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
            hosted.target,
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

    return _engine.host_isolated(start, progress, hosted.tracer)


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
