"""Draws valid programs, and steers them to pairs of primitives that have not met yet."""

import contextlib
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from random import Random

from tensorlaws._compilers.primitives import ROLES, Shape, Spelling, all_spellings, draw_arguments
from tensorlaws._compilers.program import Pair, Program, Resizing, Step
from tensorlaws._compilers.rehearsal import Invalid, Rehearsal, Tensor, observable

MOST_STEPS = 30
# An error's bound grows faster through a backward pass.
MOST_STEPS_WITH_GRADIENTS = 10
# Larger numbers soon overflow float16, or drown what is added to them.
MOST_MAGNITUDE = 200

SHORT_SIZES = (2, 3, 4, 5, 6, 7, 8)
VECTOR_SIZES = (9, 12, 15, 16, 17, 24, 31, 32, 33, 48, 64, 65)
LONG_SIZES = (127, 128, 200, 257, 1025, 4100)

# Most rewrites are about these, and need a certain spelling or argument of both steps. So half of
# the programs have only these, whose pairs then meet many times.
COMMON = (
    *("negate", "relu", "clamp", "exp", "shift", "scale", "add", "subtract", "multiply", "divide"),
    *("cast", "copy", "transpose", "slice", "reshape", "pad", "sum", "mean", "max", "matmul"),
    "update",
)

# What compilers look for, to fuse it. Each step is a primitive and its operands: 0 is the value
# that the pattern is applied to, 1 the first step's result, and so on. Other operands are drawn.
PATTERNS = (
    "max 0, subtract 0 1, exp 2, sum 3, divide 3 4",
    "max 0, subtract 0 1, exp 2, sum 3, log 4, subtract 2 5",
    "mean 0, subtract 0 1, power 2, mean 3, rsqrt 4, multiply 2 5, multiply 6, add 7",
    "exp 0, sum 1, divide 1 2",
    "mean 0, subtract 0 1, power 2, mean 3, shift 4, sqrt 5, divide 2 6, multiply 7, add 8",
    "power 0, mean 1, rsqrt 2, multiply 0 3, multiply 4",
    "matmul 0, scale 1, softmax 2, matmul 3",
    "matmul 0, add 1, relu 2",
    "scale 0, matmul 1, add 2, gelu 3",
    "transpose 0, matmul 1, transpose 2",
    "multiply 0, matmul 1, multiply 2",
    "transpose 0, sum 1",
    "sigmoid 0, multiply 0 1, multiply 2",
    "expand 0, add 1, sum 2",
    "transpose 0, reshape 1, slice 2, transpose 3",
)


@dataclass
class Generator:
    # By primitive: those that may be used.
    spellings: Mapping[str, list[Spelling]]
    # The same for programs with gradients. Empty if there are to be none.
    differentiable: Mapping[str, list[Spelling]]
    dtype: str
    drawn_pairs: Counter[Pair] = field(default_factory=Counter)
    # Counted apart, or a pair that patterns often have would never come in another spelling.
    chosen_common_pairs: Counter[Pair] = field(default_factory=Counter)

    def draw(self, random: Random) -> Program:
        has_gradients = bool(self.differentiable) and random.random() < 0.2
        draft = Draft(random, self.differentiable if has_gradients else self.spellings)
        primitives, counts = list(draft.spellings), self.drawn_pairs.copy()
        common = [name for name in COMMON if name in primitives]
        if common and random.random() < 0.5:
            primitives, counts = common, self.chosen_common_pairs
        most = MOST_STEPS_WITH_GRADIENTS if has_gradients else MOST_STEPS
        count = random.randint(2, most)
        # With few primitives, a value may have no consumer that fits.
        for _ in range(20 * count):
            if len(draft.steps) >= count:
                break
            chance = random.random()
            if chance < 0.07:
                draft.add_pattern(most)
            elif chance < 0.12 and draft.steps:
                draft.add_twin()
            else:
                draft.add_step(primitives, counts)
        program = draft.finish(self.dtype)
        return replace(program, has_gradients=has_gradients, is_dynamic=random.random() < 1 / 3)

    def note(self, program: Program) -> None:
        """Later programs prefer other pairs than this one has."""
        self.drawn_pairs.update(program.pairs())


def draw_resizing(program: Program, random: Random) -> Resizing:
    """Different sizes stay different, and even ones even."""
    sizes: dict[int, int] = {}
    for size in program.sizes():
        near = (size + change for change in (-2, 0, 2, 4, 10, 16) if size + change > 1)
        free = [other for other in near if other not in sizes.values()]
        sizes[size] = random.choice(free or [max(sizes.values()) + 2])
    return sizes


class Draft:
    def __init__(self, random: Random, spellings: Mapping[str, list[Spelling]]) -> None:
        self.random, self.spellings = random, spellings
        self.rehearsal = Rehearsal()
        self.inputs: dict[str, Shape] = {}
        self.steps: dict[str, Step] = {}
        # Values that no step has read since they were last written.
        self.unread: dict[str, None] = {}
        # Compilers use several threads only for large tensors.
        is_large = random.random() < 0.1
        self.most_elements = 2**15 if is_large else 2**11
        # Few sizes, so that values often fit each other, and a wrong axis gives no error.
        self.sizes = [*random.choices(SHORT_SIZES, k=2), random.choice(VECTOR_SIZES)]
        if random.random() < 0.3:
            self.sizes = [random.choice(SHORT_SIZES[1:])] * 3
        self.sizes += [random.choice(LONG_SIZES)] * 2 * is_large + [1] * (random.random() < 0.2)
        while True:
            shape = tuple(random.choices(self.sizes, k=random.choice((1, 2, 2, 2, 3, 3, 3, 4))))
            if 1 < math.prod(shape) <= self.most_elements // 2:
                break
        self.add_inputs({"x0": self.rehearsal.normal(shape)})

    def add_inputs(self, tensors: Mapping[str, Tensor]) -> None:
        self.inputs |= {name: tuple(tensor.shape) for name, tensor in tensors.items()}
        self.rehearsal.values |= tensors

    def add_step(self, primitives: list[str], counts: Counter[Pair]) -> None:
        """Prefers the primitive whose pair with the producer has the least count, and counts it."""
        random = self.random
        # Results that were reduced to a few numbers would hide most of what follows them.
        names = [name for name, value in self.rehearsal.values.items() if value.numel() > 3]
        unread = [name for name in self.unread if name in names or random.random() < 0.3]
        first = random.choice(unread if unread and random.random() < 0.75 else names or ["x0"])
        producer = self.steps[first].spelling.primitive if first in self.steps else ""
        primitives = random.sample(primitives, len(primitives))
        primitives.sort(key=lambda one: counts[producer, one] if producer else 0)
        # Two steps of one primitive are often merged.
        if producer and random.random() < 0.1:
            primitives.insert(0, producer)
        for primitive in primitives[:8]:
            for _ in range(4):
                spellings = self.spellings[primitive]
                spelling = spellings[0] if random.random() < 0.3 else random.choice(spellings)
                with contextlib.suppress(Invalid):
                    self.add(spelling, {"a": first}, {})
                    counts[producer, primitive] += 1
                    return

    def add_twin(self) -> None:
        """An earlier step again, or nearly: a compiler may take it for a common subexpression."""
        step = self.random.choice(list(self.steps.values()))
        operands = dict(step.operands)
        if "b" in operands and self.random.random() < 0.5:
            operands["a"], operands["b"] = operands["b"], operands["a"]
        is_same = self.random.random() < 0.4 and operands == step.operands
        with contextlib.suppress(Invalid):
            self.add(step.spelling, operands, step.arguments if is_same else {})

    def add_pattern(self, most_steps: int) -> None:
        lines = [line.split() for line in self.random.choice(PATTERNS).split(", ")]
        names = [self.random.choice(list(self.unread or self.inputs))]
        rank = len(self.rehearsal.shape(names[0]))
        axis = self.random.choice((-1, self.random.randrange(max(rank, 1))))
        with contextlib.suppress(Invalid):
            for primitive, *places in lines[: most_steps - len(self.steps)]:
                spelling = all_spellings()[primitive][0]
                if spelling not in self.spellings.get(primitive, ()):
                    return
                operands = {r: names[int(at)] for r, at in zip("ab", places, strict=False)}
                # A near miss must not be fused as if it were the pattern.
                is_usual = spelling.kind == "reduction" and self.random.random() < 0.6
                self.add(spelling, operands, {"d": axis, "keep": True} if is_usual else {})
                names.append(next(reversed(self.steps)))

    def add(
        self, spelling: Spelling, given: Mapping[str, str], fixed: Mapping[str, object]
    ) -> None:
        """Draws the operands and arguments that are not given. Raises Invalid."""
        shape = self.rehearsal.shape(given["a"])
        operands, new_inputs = dict(given), dict[str, Tensor]()
        for role in (role for role in spelling.roles if role not in given):
            operands[role] = self.draw_operand(role, operands, new_inputs)
        arguments = {**draw_arguments(self.random, len(shape)), **fixed}
        step = Step(f"v{len(self.steps)}", spelling, operands, arguments, len(shape))
        result = self.rehearsal.result_of(step, new_inputs)
        if spelling.kind != "in_place" and not self.is_useful(result):
            raise Invalid
        self.add_inputs(new_inputs)
        self.rehearsal.keep(step, result)
        self.steps[step.name] = step
        for name in operands.values():
            self.unread.pop(name, None)
        if spelling.kind == "in_place":
            self.unread[self.random.choice(self.rehearsal.aliases(step.name))] = None
        self.unread[step.name] = None

    def draw_operand(
        self, role: str, operands: Mapping[str, str], new_inputs: dict[str, Tensor]
    ) -> str:
        first = self.rehearsal.shape(operands["a"])
        fitting = [
            name
            for name, value in self.rehearsal.values.items()
            if ROLES[role].fits(first, tuple(value.shape))
            and (name not in operands.values() or self.random.random() < 0.15)
        ]
        if fitting and self.random.random() < 0.65:
            return self.random.choice([name for name in fitting if name in self.unread] or fitting)
        shape = ROLES[role].new(first, self.random, self.random.choice(self.sizes))
        if math.prod(shape) > 2 * self.most_elements:
            raise Invalid
        name = f"x{len(self.inputs) + len(new_inputs)}"
        new_inputs[name] = self.rehearsal.normal(shape)
        return name

    def is_useful(self, result: Tensor) -> bool:
        if result.numel() > self.most_elements:
            return False
        least, most = map(float, result.aminmax())
        # A constant hides all that came before it, but compilers do fold such steps.
        is_constant = least == most and result.numel() > 1 and self.random.random() < 0.9
        return least >= -MOST_MAGNITUDE and most <= MOST_MAGNITUDE and not is_constant

    def finish(self, dtype: str) -> Program:
        # Another output splits a fusion, and shows a fault that later steps would hide.
        outputs = [
            name for name in self.steps if name in self.unread or self.random.random() < 0.15
        ]
        outputs = observable(outputs, self.inputs, self.rehearsal)
        return Program(dtype, self.inputs, tuple(self.steps.values()), tuple(outputs))
