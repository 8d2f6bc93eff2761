"""What an exception from a function under test means."""

import re
import traceback
from pathlib import Path

# PyTorch, its libraries, Triton and JAX each have their own class for it, or only RuntimeError.
OUT_OF_MEMORY = re.compile(
    r"out ?of ?memory|ALLOC(ATION)?_FAILED|RESOURCE_EXHAUSTED", re.IGNORECASE
)


def one_line(error: BaseException) -> str:
    return " ".join(str(error).split())[:300].encode(errors="replace").decode()


def place_of(error: BaseException) -> str:
    """The innermost line of its traceback outside any library, as " at mine.py:3"."""
    place = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        file = Path(frame.f_code.co_filename)
        is_ours = file.is_relative_to(Path(__file__).parent)
        if (
            file.name != "<string>"
            and not is_ours
            and not {"site-packages", "dist-packages"} & set(file.parts)
        ):
            place = f" at {file.name}:{line}"
    return place


def describe_raised(error: Exception) -> str:
    text = one_line(error)
    if isinstance(error, TypeError | AttributeError) and "numpy.ndarray" in text:
        text += " (the option framework chooses other tensors)"
    return f"raised {type(error).__name__}{place_of(error)}: {text}"


def is_out_of_memory(error: Exception) -> bool:
    return bool(OUT_OF_MEMORY.search(f"{type(error).__name__} {error}"))


def rejects_arguments(error: Exception) -> bool:
    """Whether a library raised it while it matched the arguments to a function's parameters."""
    is_about_arguments = isinstance(error, TypeError | RuntimeError) and "argument" in str(error)
    return is_about_arguments and not place_of(error)
