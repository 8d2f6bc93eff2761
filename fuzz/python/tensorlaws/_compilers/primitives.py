"""Reads primitives.toml, and says what the names in a spelling stand for."""

import functools
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from random import Random

Shape = tuple[int, ...]

LANGUAGES = ("torch", "jax", "onnx")
# Neither an attribute nor a keyword's name.
NAME = re.compile(r"(?<![\w.'])[a-z]+\b(?![=('])")
CONSTANTS = (2.0, 0.5, -1.0, -2.0, 3.0, -0.5, -1.5, 1.0, 0.0)
# Their inputs are [batch, channels, length].
OF_SEQUENCES = ("pool", "convolution")


@dataclass(frozen=True)
class Spelling:
    kind: str
    primitive: str
    torch: str
    jax: str
    onnx: str

    def text(self, language: str) -> str:
        text: str = getattr(self, language)
        return text

    @functools.cached_property
    def roles(self) -> tuple[str, ...]:
        """Its operands beside `a`."""
        return tuple(name for name in ROLES if name in NAME.findall(self.torch))

    def takes(self, rank: int) -> bool:
        """PyTorch takes more ranks than the others do."""
        if self.primitive in OF_SEQUENCES:
            return rank == 3
        return rank > 0 or self.kind == "elementwise"


@functools.cache
def all_spellings() -> dict[str, list[Spelling]]:
    """By primitive."""
    kinds = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    return {
        primitive: [Spelling(kind, primitive, *texts) for texts in spellings]
        for kind, primitives in kinds.items()
        for primitive, spellings in primitives.items()
    }


def filled_in(text: str, values: Mapping[str, object]) -> str:
    return NAME.sub(lambda name: str(values.get(name[0], name[0])), text)


@dataclass(frozen=True)
class Role:
    """A further operand. Each function gets the shape of `a` first."""

    fits: Callable[[Shape, Shape], bool]
    # The shape of a new input, which may have one size that is given.
    new: Callable[[Shape, Random, int], Shape]


def broadcasts_with(a: Shape, other: Shape) -> bool:
    return all(x == y or 1 in (x, y) for x, y in zip(a[::-1], other[::-1], strict=False))


def broadcasts_to(a: Shape, other: Shape) -> bool:
    sizes = zip(a[::-1], other[::-1], strict=False)
    return len(other) <= len(a) and all(y in (1, x) for x, y in sizes)


def part_of(a: Shape, random: Random, _size: int) -> Shape:
    if random.random() < 0.3:
        return a
    # A bias, or a scale for each column.
    if random.random() < 0.3:
        return a[-1:]
    return tuple(random.choice((1, size, size)) for size in a[random.randint(0, len(a)) :])


def around(a: Shape, random: Random, size: int) -> Shape:
    if random.random() < 0.8:
        return part_of(a, random, size)
    return tuple(size if own == 1 else own for own in a) if 1 in a else (size, *(1 for _ in a))


def exactly(shape_of: Callable[[Shape], Shape]) -> Role:
    return Role(lambda a, other: other == shape_of(a), lambda a, _random, _size: shape_of(a))


ROLES = {
    "b": Role(broadcasts_with, around),
    "c": Role(broadcasts_with, around),
    "part": Role(broadcasts_to, part_of),
    "same": exactly(lambda a: a),
    "row": exactly(lambda a: a[-1:]),
    "square": exactly(lambda a: a[-1:] * 2),
    "matrix": Role(
        lambda a, other: other[-2:-1] == a[-1:],
        lambda a, random, size: (*a[:-2] * random.randint(0, 1), *a[-1:], size),
    ),
    "left": Role(
        lambda a, other: len(other) > 1 and other[-1:] == a[-2:][:1],
        lambda a, _random, size: (size, *a[-2:][:1]),
    ),
    "filters": Role(
        lambda a, other: len(other) == 3 and other[1:2] == a[1:2],
        lambda a, random, size: (size, *a[1:2], random.randint(1, 3)),
    ),
}


def draw_arguments(random: Random, rank: int) -> dict[str, object]:
    """All that any spelling may name, for an `a` of this rank."""
    order = random.sample(range(rank), rank)
    # With one axis the two are the same, which PyTorch refuses where it matters.
    first, second = (*order, *order, 0, 0)[:2]
    if random.random() < 0.3 and first != rank - 1:
        first, second = rank - 1, first
    start, stop = random.choice((0, 1, 1, 2, -2, -3)), random.choice((-1, 3, 2**20, 2**20))
    step, count = random.choice((1, 1, 2, 3)), random.randint(1, 3)
    cut = f"{start or ''}:{stop if stop < 2**20 else ''}{f':{step}' if step > 1 else ''}"
    low, high = sorted(random.sample(CONSTANTS, 2))
    swapped = {first: second, second: first}
    return {
        "d": random.choice((first, first - rank)),
        "e": random.choice((second, second - rank)),
        "keep": random.random() < 0.5,
        "order": random.sample(range(rank), rank),
        "swapped": [swapped.get(axis, axis) for axis in range(rank)],
        "transposed": [*range(rank - 2), rank - 1, rank - 2],
        "start": start,
        "stop": stop,
        "step": step,
        "cut": ":, " * first + cut,
        "place": random.choice((0, 1, -1, -2)),
        "near": random.choice((0, 0, 1, -1)),
        "n": count,
        "padding": [*[0] * (rank - 1), count, *[0] * (rank - 1), 1],
        "divisor": random.choice((2, 3, 4, -2, -3)),
        "k": random.choice(CONSTANTS),
        "p": random.choice((0.5, 1.0, 2.0)),
        "low": low,
        "high": high,
    }
