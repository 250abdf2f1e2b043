"""The command line."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
DRIVER = REPOSITORY / "scripts/daybook"


@dataclass(frozen=True)
class Options:
    history: Path | None
    programs: Path
    only: list[str]
    scale: list[int]
    words: list[str]
    runs: int
    seconds: int
    seed: int
    sessions: int
    many: int
    huge: int
    line: int
    long: int
    turns: int
    database: int
    cap: int
    keep: bool
    strict: bool


NUMBERS = [
    ("--runs", "N", 41, "the most rounds of a comparison"),
    ("--seconds", "N", 3, "after three rounds, stop at this time"),
    ("--seed", "N", 1, "the seed of all that is generated"),
    ("--sessions", "N", 138, "sessions in a generated history"),
    ("--many", "N", 20_000, "small sessions in 'many'"),
    ("--huge", "MB", 500, "the transcript in 'huge'; the full run is 5000"),
    ("--line", "MIB", 72, "the line in 'line'"),
    ("--long", "MB", 190, "the transcripts in 'turn' and 'images'"),
    ("--turns", "N", 70_000, "the turns in 'turns'"),
    ("--database", "MB", 2000, "the store in 'database'"),
    ("--cap", "MB", 1000, "the memory cap of many, huge and line"),
]


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def names(text: str) -> list[str]:
    return [name for name in text.split(",") if name]


def scales(text: str) -> list[int]:
    return sorted({positive(part) for part in text.split(",")})


def parse(sections: Sequence[str]) -> Options:
    parser = argparse.ArgumentParser(
        prog="scripts/bench/run",
        description="Measures daybook beside its baselines. See daybook-bench(7).",
    )
    add = parser.add_argument
    add("history", nargs="?", metavar="HISTORY", help="a folder of sessions; else one is generated")
    add("--only", type=names, default=list(sections), metavar="NAME,...", help=", ".join(sections))
    add(
        "--scale",
        type=scales,
        default=[1, 10],
        metavar="N,...",
        help="multiples of the history (1,10)",
    )
    add("--words", type=names, default=[], metavar="WORD,...", help="search for these")
    for flag, unit, default, meaning in NUMBERS:
        add(flag, type=positive, default=default, metavar=unit, help=f"{meaning} ({default})")
    add("--keep", action="store_true", help="leave the temporary folder, for a profiler")
    add("--strict", action="store_true", help="also fail if a section is skipped")
    arguments = parser.parse_args()

    for name in arguments.only:
        if name not in sections:
            parser.error(f"no section '{name}'; choose from {', '.join(sections)}")
    arguments.history = Path(arguments.history).resolve() if arguments.history else None
    programs = Path(os.environ.get("DAYBOOK_EXEC_PATH") or REPOSITORY / "target/release")
    if not (programs / "store").is_file():
        parser.error(f"no programs in {programs}; run make, or set DAYBOOK_EXEC_PATH")
    return Options(programs=programs.resolve(), **vars(arguments))
