from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import NDArray

from tensorlaws._hosting import Outcome, Progress, Tracer
from tensorlaws._target import Target

def signatures() -> dict[str, tuple[list[str], list[str], list[str]]]: ...
def program_names() -> list[str]: ...
def refusal_due(op: str, tensors: Sequence[Any], arguments: dict[str, Any], /) -> str | None: ...
def evaluate(
    description: str, tensors: Sequence[Any], arguments: dict[str, Any], /
) -> NDArray[Any]: ...
def judge_output(
    description: str,
    tensors: Sequence[Any],
    arguments: dict[str, Any],
    output: Any,
    steps: float,
    /,
) -> tuple[str, int, int]: ...
def judge_program(
    description: str, program: str, inputs: list[NDArray[Any]], outputs: list[NDArray[Any]], /
) -> tuple[str, int, int, list[tuple[int, bool, float, float]]]: ...

class ProgramCases:
    def __init__(self, description: str, program: str, /) -> None: ...
    def draw(self, seed: int, number: int, /) -> tuple[list[bytes], float]: ...
    def judge(
        self, inputs: list[NDArray[Any]], outputs: list[NDArray[Any]], /
    ) -> tuple[tuple[int, int, float, float] | None, int, int]: ...
    def shrink(
        self, inputs: list[NDArray[Any]], still_fails: Callable[[list[bytes]], bool], /
    ) -> list[bytes]: ...
    def case_file(
        self,
        inputs: list[NDArray[Any]],
        target: str,
        kind: str,
        message: str,
        output: int,
        cell: int | None,
        origin: str,
        /,
    ) -> str: ...

def read_finding(file: str, /) -> dict[str, Any]: ...
def serve(load: Callable[[], Target | str], channel: int, memory: int, /) -> None: ...
def host(
    target: Target, command: list[str], error: int, progress: Progress, tracer: Tracer, /
) -> Outcome: ...
def host_isolated(
    start: Callable[[int, int, int], int], progress: Progress, tracer: Tracer, /
) -> Outcome: ...
