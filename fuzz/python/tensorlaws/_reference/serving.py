"""Answers the engine's questions about a reference. The other side is engine/target/tracer.cpp."""

import json
from typing import Any

import torch

from tensorlaws._reference import running
from tensorlaws._reference.recorder import Untraceable, json_number
from tensorlaws._reference.reference import Reference, Rejected


def cannot_trace(label: str, error: Untraceable) -> str:
    return f"{label} cannot be traced: {error}"


def description_of(reference: Reference) -> dict[str, Any]:
    def dimension(name: str, allowed: range | list[int]) -> dict[str, Any]:
        if isinstance(allowed, range):
            return {"name": name, "least": allowed[0], "most": allowed[-1], "step": allowed.step}
        return {"name": name, "sizes": allowed}

    return {
        "label": reference.label,
        "dimensions": [dimension(*item) for item in reference.allowed.items()],
        "example": list(reference.first_sizes().values()),
    }


def answer_to(reference: Reference, asked: dict[str, Any], data: bytes) -> dict[str, Any]:
    if asked["ask"] == "describe":
        return description_of(reference)
    sizes = dict(zip(reference.allowed, asked["sizes"], strict=True))
    if asked["ask"] == "trace":
        return {"program": reference.trace(sizes)}
    wide, own = running.run(reference, sizes, data, asked["output"], asked["cell"])
    return {"float64": json_number(wide, torch.float32), "own": json_number(own, torch.float32)}


def answer(reference: Reference, question: bytes) -> str:
    line, _, data = question.partition(b"\n")
    try:
        return json.dumps(answer_to(reference, json.loads(line), data))
    except Rejected as error:
        return json.dumps({"rejected": str(error)})
    except Untraceable as error:
        return json.dumps({"error": cannot_trace(reference.label, error)})
