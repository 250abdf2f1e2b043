"""What a section is given."""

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
class Trial(Bench):
    """A history at one size, already imported. A section leaves it so."""

    history: World
    scale: int
    words: list[str]
    queries: list[Query]
