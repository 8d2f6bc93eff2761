"""Draws programs, tries a compiler on them, and saves what fails."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import replace
from random import Random

from tensorlaws._compilers.finding import save
from tensorlaws._compilers.generate import draw_resizing
from tensorlaws._compilers.primitives import Spelling
from tensorlaws._compilers.program import Program, Resizing
from tensorlaws._compilers.rehearsal import Invalid
from tensorlaws._compilers.settings import Settings
from tensorlaws._compilers.shrink import Shrinker
from tensorlaws._compilers.specified import Specified
from tensorlaws._compilers.summary import Summary
from tensorlaws._compilers.trial import Call, Failing, first_failing
from tensorlaws._compilers.worker import Worker

CALLS = 12
# Those of a dynamic program are shared among this many choices of sizes.
SHAPES = 3
# A program whose first inputs leave more than this undecided is not worth compiling.
MOST_UNDECIDED = 0.3
MOST_DRAFTS = 20
MOST_REASONS = 8


class Run:
    def __init__(self, settings: Settings, worker: Worker) -> None:
        self.settings, self.worker = settings, worker
        self.generator = settings.generator()
        self.summary = Summary(
            settings.compiler.name, settings.dtype, settings.seed, list(self.generator.spellings)
        )
        # The kind and the spellings of each finding.
        self.found: list[tuple[str, frozenset[Spelling]]] = []

    def specify(self, program: Program) -> Specified:
        """Raises Invalid."""
        try:
            return Specified(program, self.settings)
        except Invalid:
            # Its last output may have no gradient, or a step may overwrite what that needs.
            return Specified(replace(program, has_gradients=False), self.settings)

    def draw(self, random: Random) -> Call:
        for _ in range(MOST_DRAFTS):
            with contextlib.suppress(Invalid):
                specified = self.specify(self.generator.draw(random))
                inputs, undecided = specified.draw(random.getrandbits(64), 0)
                if undecided <= MOST_UNDECIDED:
                    self.generator.note(specified.program)
                    return specified, inputs
        raise ValueError("these primitives give no program that can be judged")

    def shapes_of(self, first: Specified, random: Random) -> dict[Specified, Resizing]:
        """With each, what the first sizes became."""
        shapes: dict[Specified, Resizing] = {first: {size: size for size in first.program.sizes()}}
        for _ in range(3 * SHAPES if first.program.is_dynamic else 0):
            sizes = draw_resizing(first.program, random)
            with contextlib.suppress(Invalid):
                if len(shapes) < SHAPES:
                    other = Specified(first.program.resized(sizes), self.settings)
                    shapes[other] = sizes
        return shapes

    def try_program(self, number: int) -> None:
        summary, random = self.summary, Random(f"{self.settings.seed} {number}")
        first, inputs = self.draw(random)
        shapes = self.shapes_of(first, random)
        turns, seed = list(shapes) * CALLS, random.getrandbits(64)
        calls = [
            (first, inputs),
            *((turns[at], turns[at].draw(seed, at)[0]) for at in range(1, CALLS)),
        ]
        failing = first_failing(self.worker, first.program, calls)
        summary.programs += 1
        summary.calls += sum(one.calls for one in shapes)
        summary.cells += sum(one.cells for one in shapes)
        summary.undecided += sum(one.undecided for one in shapes)
        if failing is None:
            summary.met_pairs |= first.program.pairs()
        elif failing.fault.kind == "unsupported":
            reason = failing.fault.message
            is_listed = reason in summary.skips or len(summary.skips) < MOST_REASONS
            summary.skips[reason if is_listed else "unsupported for other reasons"] += 1
        elif any(
            kind == failing.fault.kind and spellings <= first.program.spellings()
            for kind, spellings in self.found
        ):
            summary.repeats += 1
        else:
            own = shapes[failing.specified]
            called = (sizes for one, sizes in shapes.items() if one.calls)
            earlier = tuple({own[size]: sizes[size] for size in own} for sizes in called)
            self.report(failing, earlier, number)

    def report(self, failing: Failing, earlier: tuple[Resizing, ...], number: int) -> None:
        steps = len(failing.specified.program.steps)
        origin = f"program {number + 1} of seed {self.settings.seed}, which had {steps} steps"
        shrinker = Shrinker(failing, self.worker, self.settings)
        try:
            if shrinker.reproduce(earlier):
                shrinker.shrink()
            elif failing.fault.kind == "hang":
                self.summary.skips["it timed out once, and not again"] += 1
                return
            else:
                origin += "; it did not fail again"
        except KeyboardInterrupt:
            self.keep(shrinker.best, origin)
            raise
        self.keep(shrinker.best, origin)

    def keep(self, failing: Failing, origin: str) -> None:
        settings = self.settings
        self.found.append((failing.fault.kind, failing.specified.program.spellings()))
        fault = failing.specified.checked_in_float64(failing.inputs, failing.fault)
        options = settings.target_options()
        self.summary.findings.append(
            save(replace(failing, fault=fault), settings.compiler, options, settings.out, origin)
        )


def run_programs(settings: Settings, show_progress: Callable[[str], None]) -> Summary:
    most_programs, seconds = settings.limits()
    end = time.monotonic() + seconds
    with Worker(settings.compiler, settings.device, settings.timeout) as worker:
        run = Run(settings, worker)
        summary = run.summary
        try:
            while summary.programs < most_programs:
                run.try_program(summary.programs)
                show_progress(f"{summary.programs:,} programs, {len(summary.findings)} findings")
                if time.monotonic() > end or (summary.findings and settings.fail_fast):
                    break
        except KeyboardInterrupt:
            summary.is_interrupted = True
    return summary
