"""The arguments of a benchmark section."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from history import Query
from options import Options
from report import Report
from world import World


@dataclass(frozen=True)
class Bench:
    options: Options
    report: Report
    scratch: Path

    def world(self, name: str) -> World:
        return World(self.scratch / name, self.options)


@dataclass(frozen=True)
class HistoryBench(Bench):
    """Adds a history at one scale. It is already imported, and a section must leave it imported."""

    history: World
    scale: int
    words: list[str]
    # Each set of queries, by its name.
    queries: dict[str, list[Query]]

    @property
    def few_words(self) -> list[str]:
        """Three of the words, for comparisons that are slow or that the word hardly affects."""
        return self.words[:: max(1, len(self.words) // 3)]
