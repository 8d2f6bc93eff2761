"""Serves the reference that the command's --reference and its other options describe."""

import json
import socket
import struct
import sys
from collections import defaultdict

from tensorlaws import _errors
from tensorlaws._frameworks import import_library
from tensorlaws._hosting import CHANNEL, Tracer
from tensorlaws._loading import load_function

LENGTH = struct.Struct("Q")


def by_name(option: str, texts: list[str]) -> dict[str, str]:
    named = {name.strip(): value for name, _, value in (text.partition("=") for text in texts)}
    if len(named) < len(texts) or not all(named.values()):
        raise ValueError(f"each {option} must be NAME=VALUE, with a name of its own")
    return named


def sizes_in(text: str) -> object:
    try:
        return range(*map(int, text.split(":"))) if ":" in text else list(map(int, text.split(",")))
    except (ValueError, TypeError):
        raise ValueError(f"--size takes 64,128 or START:STOP:STEP, not {text!r}") from None


def tracer_for(arguments: list[str]) -> Tracer:
    import_library("torch")
    from tensorlaws._reference.options import declared_reference, tracer_of

    given = defaultdict(list)
    for option, _, value in (argument.partition("=") for argument in arguments):
        given[option].append(value)
    if not given["--input"]:
        raise ValueError("--reference needs an --input for each argument")
    ranges = by_name("--input-values", given["--input-values"])
    options = {
        "inputs": by_name("--input", given["--input"]),
        "sizes": {
            name: sizes_in(text) for name, text in by_name("--size", given["--size"]).items()
        },
        "values": {name: text.split(",") for name, text in ranges.items()},
        "grad": bool(given["--grad"]),
        "out_dtype": next(reversed(given["--out-dtype"]), None),
    }
    return tracer_of(declared_reference(load_function(given["--reference"][0]), options))


def refusing(error: Exception) -> Tracer:
    is_ours = isinstance(error, ValueError | TypeError | ImportError) and not _errors.place_of(
        error
    )
    text = str(error) if is_ours else f"loading the reference {_errors.describe_raised(error)}"
    return lambda _question: json.dumps({"error": text})


def main() -> None:
    try:
        tracer = tracer_for(sys.argv[1:])
    except Exception as error:
        tracer = refusing(error)
    engine = socket.socket(fileno=CHANNEL)
    with engine.makefile("rb") as questions:
        while length := questions.read(LENGTH.size):
            text = tracer(questions.read(*LENGTH.unpack(length))).encode()
            engine.sendall(LENGTH.pack(len(text)) + text)


if __name__ == "__main__":
    main()
