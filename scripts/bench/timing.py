"""Times commands in turn, so that whatever else the machine does falls on all of them."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import median
from typing import Callable

from options import Options
from process import Pipeline

FEWEST_ROUNDS = 3
# A round this long averages out its own noise.
LONG_ROUND_SECONDS = 15


@dataclass(frozen=True)
class Case:
    pipeline: Pipeline
    # Runs before each sample, off the clock.
    prepare: Callable[[], None] = lambda: None

    def sample(self) -> float:
        self.prepare()
        return self.pipeline.run()


@dataclass(frozen=True)
class Timing:
    seconds: float
    runs: int


def interleave(options: Options, *cases: Case | Pipeline) -> list[Timing]:
    """The median of each case. A first round warms the caches, and counts only if it is slow."""
    ready = [case if isinstance(case, Case) else Case(case) for case in cases]
    first = [case.sample() for case in ready]
    samples = [[seconds] if sum(first) > options.seconds else [] for seconds in first]
    fewest = 1 if sum(first) > LONG_ROUND_SECONDS else FEWEST_ROUNDS
    order = list(zip(ready, samples))
    while (rounds := len(samples[0])) < options.runs:
        if rounds >= fewest and sum(map(sum, samples)) > options.seconds:
            break
        order.reverse()
        for case, taken in order:
            taken.append(case.sample())
    return [Timing(median(taken), len(taken)) for taken in samples]
