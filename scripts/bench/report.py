"""Prints the table, in 80 columns, a row at a time."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from process import Failure, Unavailable
from timing import Timing

MB = 1_000_000
WIDTH = 80


@dataclass(frozen=True)
class Target:
    bound: float
    is_minimum: bool = False

    def is_met(self, value: float) -> bool:
        return value >= self.bound if self.is_minimum else value <= self.bound

    def describe(self, unit: str) -> str:
        return f"{'>=' if self.is_minimum else '<='}{self.bound:.4g}{unit}"


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.2f} s"
    return f"{seconds * 1000:.{2 if seconds < 0.01 else 1}f} ms"


def size(count: float) -> str:
    if count < MB:
        return f"{count / 1000:.1f} kB"
    return f"{count / MB:.{1 if count < 1000 * MB else 0}f} MB"


class Report:
    def __init__(self) -> None:
        self.verdicts: Counter[str] = Counter()

    def heading(self, title: str) -> None:
        print(f"\n{title}")
        self._print("", "daybook", "baseline", "runs", "result", "target", "")

    def note(self, text: str) -> None:
        print(textwrap.fill(text, WIDTH, initial_indent="  ", subsequent_indent="    "), flush=True)

    def row(
        self,
        label: str,
        ours: str,
        theirs: str,
        result: float,
        unit: str,
        target: Target | None = None,
        runs: int | None = None,
    ) -> None:
        goal = verdict = ""
        if target:
            goal, verdict = target.describe(unit), "met" if target.is_met(result) else "MISSED"
            self.verdicts[verdict.lower()] += 1
        shown = f"{result:.{2 if abs(result) < 10 else 1}f}{unit}"
        self._print(label, ours, theirs, str(runs or ""), shown, goal, verdict)

    def ratio(self, label: str, ours: Timing, theirs: Timing, at_most: float | None = None) -> None:
        target = Target(at_most) if at_most else None
        times = duration(ours.seconds), duration(theirs.seconds)
        self.row(label, *times, ours.seconds / theirs.seconds, "x", target, ours.runs)

    def share(self, label: str, part: int, whole: int, at_most: float | None = None) -> None:
        """Bytes as a percentage of other bytes."""
        target = Target(at_most) if at_most else None
        self.row(label, size(part), size(whole), 100 * part / whole, "%", target)

    def counts(self, label: str, ours: int, theirs: int, whole: int) -> None:
        """Two scores out of the same whole, and the lead in percentage points."""
        self.row(
            label,
            f"{ours / whole:.1%}",
            f"{theirs / whole:.1%}",
            100 * (ours - theirs) / whole,
            " pt",
        )

    @contextmanager
    def section(self, name: str) -> Iterator[None]:
        """Reports a failed or skipped section, and lets the other sections run."""
        try:
            yield
        except (Unavailable, Failure) as error:
            verdict = "failed" if isinstance(error, Failure) else "skipped"
            self.verdicts[verdict] += 1
            self.note(f"{name} {verdict}: {error}")

    def close(self) -> None:
        kinds = ("met", "missed", "skipped", "failed")
        print("\n" + ", ".join(f"{self.verdicts[kind]} {kind}" for kind in kinds))

    @staticmethod
    def _print(
        label: str, ours: str, theirs: str, runs: str, result: str, goal: str, verdict: str
    ) -> None:
        line = f"{label:<30.30}{ours:>10}{theirs:>10}{runs:>5}{result:>9}{goal:>9} {verdict}"
        print(line.rstrip(), flush=True)
