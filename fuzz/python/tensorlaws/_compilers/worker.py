"""The process in which a compiler runs, so that its crash or its hang is only a finding."""

import contextlib
import faulthandler
import importlib
import os
import re
import signal
import sys
import tempfile
import threading
import traceback
import warnings
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe
from types import ModuleType
from typing import Any, NoReturn, Self

from numpy.typing import NDArray

from tensorlaws import _errors
from tensorlaws._compilers.compilers import COMPILERS, Compiler
from tensorlaws._frameworks import converter, to_numpy
from tensorlaws._program_call import flattened
from tensorlaws._target import Unsupported

Arrays = list[NDArray[Any]]

# PyTorch's compiler and ONNX Runtime say it in their own ways.
UNSUPPORTED = re.compile(r"^raised (Unsupported|NotImplemented)\b|type is not supported")
MOST_LOG_BYTES = 2**14


@dataclass
class Stopped(Exception):
    """The compiler gave no result."""

    # "crash", "hang" or "unsupported".
    kind: str
    # What two stops with one cause have in common.
    cause: str
    message: str
    log: str = ""


def stop_of(error: Exception) -> tuple[str, str, str, str]:
    message = _errors.describe_raised(error)
    is_declared = isinstance(error, Unsupported | NotImplementedError)
    inner = type(getattr(error, "inner_exception", error)).__name__
    kind = "unsupported" if is_declared or UNSUPPORTED.search(message) else "crash"
    return kind, inner, message, traceback.format_exc()


def serve(parent: Connection, compiler: Compiler, device: str) -> NoReturn:
    """A request is a source to execute, or the inputs for its `run`."""
    faulthandler.enable(2)
    try:
        convert = converter(compiler.framework, device)
        for module in compiler.modules:
            importlib.import_module(module)
        if compiler.framework == "torch":
            turn_off_graph_caches()
    except Exception as error:
        parent.send(str(error))
        os._exit(1)
    parent.send("")
    names: dict[str, Any] = {}
    with contextlib.suppress(EOFError):
        while True:
            request = parent.recv()
            try:
                if isinstance(request, str):
                    forget_compiled()
                    names = vars(new_module())
                    names["compiler"] = compiler.function
                    exec(request, names)
                    parent.send((None, None))
                    continue
                # Unpickled arrays may be neither aligned nor writable.
                inputs = [convert(array.copy()) for array in request]
                outputs = [to_numpy(one, "an output") for one in flattened(names["run"](*inputs))]
                parent.send((None, (outputs, [to_numpy(one, "an input") for one in inputs])))
            except Exception as error:
                parent.send((stop_of(error), None))
    os._exit(0)


def new_module() -> ModuleType:
    """A compiler may import a function's module by its name, as PyTorch 2.9's does."""
    module = ModuleType("tensorlaws_program")
    sys.modules[module.__name__] = module
    return module


def forget_compiled() -> None:
    if dynamo := sys.modules.get("torch._dynamo"):
        dynamo.reset()


def turn_off_graph_caches() -> None:
    """A graph from the cache on disk would make a finding depend on earlier runs."""
    import torch._functorch.config
    import torch._inductor.config

    torch._inductor.config.fx_graph_cache = False
    torch._functorch.config.enable_autograd_cache = False


class Worker:
    def __init__(self, compiler: Compiler, device: str, timeout: float) -> None:
        self.compiler, self.device, self.timeout = compiler, device, timeout
        self.process: int | None = None

    def __enter__(self) -> Self:
        self.log = tempfile.TemporaryFile("a+b")
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
        self.log.close()

    def load(self, source: str) -> None:
        if self.process is None:
            self.start()
        self.log.truncate(0)
        self.ask(source)

    def run(self, inputs: Arrays) -> tuple[Arrays, Arrays]:
        """The outputs, and the inputs as they are afterwards."""
        answer: tuple[Arrays, Arrays] = self.ask(inputs)
        return answer

    def ask(self, request: object) -> Any:
        try:
            self.channel.send(request)
            if not self.channel.poll(self.timeout):
                self.stop()
                message = f"it gave no answer in {self.timeout:g} s"
                raise Stopped("hang", "", message, self.printed())
            stop, answer = self.channel.recv()
        except (EOFError, ConnectionError):
            status = self.stop()
            cause = signal.Signals(-status).name if status < 0 else f"exit status {status}"
            raise Stopped("crash", cause, f"it ended with {cause}", self.printed()) from None
        if stop:
            raise Stopped(*stop)
        return answer

    def printed(self) -> str:
        self.log.seek(0)
        return self.log.read()[-MOST_LOG_BYTES:].decode(errors="replace")

    def start(self) -> None:
        self.channel, theirs = Pipe()
        with warnings.catch_warnings(action="ignore"):
            self.process = os.fork()
        if not self.process:
            try:
                self.become_worker(theirs)
            finally:
                os._exit(1)
        theirs.close()
        try:
            error = self.channel.recv()
        except EOFError:
            error = f"its process did not start: {self.printed()}"
        if error:
            raise ValueError(f"{self.compiler.name}: {error}")

    def become_worker(self, parent: Connection) -> None:
        # Its own group, so that the processes which it starts end with it.
        os.setsid()
        self.channel.close()
        os.dup2(self.log.fileno(), 1)
        os.dup2(self.log.fileno(), 2)
        if self.compiler.function is None:
            # A new interpreter, since JAX and CUDA do not survive a fork.
            os.set_inheritable(parent.fileno(), True)
            arguments = [self.compiler.name, self.device, str(parent.fileno())]
            os.execv(sys.executable, [sys.executable, "-P", "-m", __name__, *arguments])
        sys.stdout = sys.stderr = os.fdopen(2, "w", buffering=1, errors="backslashreplace")
        # A fork breaks the pool that OpenMP keeps for this thread. A new thread gets its own.
        thread = threading.Thread(target=serve, args=(parent, self.compiler, self.device))
        thread.start()
        thread.join()

    def stop(self) -> int:
        """Its exit status, or the negative number of the signal that ended it."""
        if self.process is None:
            return 0
        process, self.process = self.process, None
        self.channel.close()
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process, signal.SIGKILL)
        return os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])


if __name__ == "__main__":
    if sys.argv[2].startswith("cpu"):
        os.environ["JAX_PLATFORMS"] = "cpu"
    serve(Connection(int(sys.argv[3])), COMPILERS[sys.argv[1]], sys.argv[2])
