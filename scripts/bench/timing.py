"""Times commands alternately, so that other load on the machine affects them equally."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import median
from typing import Callable

from options import Options
from process import Pipeline

MIN_ROUNDS = 3
# One round of this length is enough, since noise averages out within it.
LONG_ROUND_SECONDS = 15


@dataclass(frozen=True)
class Case:
    pipeline: Pipeline
    # Runs before each sample, and is not timed.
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
    min_rounds = 1 if sum(first) > LONG_ROUND_SECONDS else MIN_ROUNDS
    order = list(zip(ready, samples))
    while (rounds := len(samples[0])) < options.runs:
        if rounds >= min_rounds and sum(map(sum, samples)) > options.seconds:
            break
        order.reverse()
        for case, taken in order:
            taken.append(case.sample())
    return [Timing(median(taken), len(taken)) for taken in samples]
