"""Sets up each history, and runs the chosen sections on it."""

from __future__ import annotations

import os
import platform
import shutil
import signal
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Callable, TypeVar

import copies
import footprint
import history
import options
import searching
import speed
import stress
import words
import years
from attribution import attribution
from context import Bench, HistoryBench
from database import database
from hook import hook
from long_line import long_line
from peers import peers
from process import Failure, Unavailable
from ranking import ranking
from report import Report, size
from stops import stops
from world import bytes_under

AT_EVERY_SCALE: dict[str, Callable[[HistoryBench], None]] = {
    "import": speed.first_import,
    "refresh": speed.refresh,
    "search": searching.words,
    "extract": speed.extract,
    "disk": footprint.disk,
    "memory": footprint.memory,
    "growth": footprint.growth,
}
# The queries do not match the shuffled copies, and other tools take minutes on a larger history.
ON_THE_ORIGINAL: dict[str, Callable[[HistoryBench], None]] = {
    "ranking": ranking,
    "sentences": searching.sentences,
    "locked": searching.beside_writer,
    "peers": peers,
    "attribution": attribution,
}
WITHOUT_HISTORY: dict[str, Callable[[Bench], None]] = {
    "hook": hook,
    "stops": stops,
    "many": stress.many,
    "huge": stress.huge,
    "line": long_line,
    "turn": years.turn,
    "turns": years.turns,
    "images": years.images,
    "forks": years.forks,
    "database": database,
}

Context = TypeVar("Context", bound=Bench)


def run_sections(sections: Mapping[str, Callable[[Context], None]], bench: Context) -> None:
    for name, section in sections.items():
        if name in bench.options.only:
            with bench.report.section(name):
                section(bench)


def run_histories(bench: Bench) -> None:
    settings = bench.options
    original = bench.world("history")
    queries = history.install(original, settings)
    search_words = settings.words or words.choose(original.transcripts(), settings.seed)
    original.backdate_sources()
    sessions = original.import_all()
    for scale in settings.scale:
        world, sections = original, {**AT_EVERY_SCALE, **ON_THE_ORIGINAL}
        if scale > 1:
            if AT_EVERY_SCALE.keys().isdisjoint(settings.only):
                break
            world, sections = bench.world(f"history-x{scale}"), AT_EVERY_SCALE
            copies.multiply(original, world, scale, search_words, settings.seed)
            world.backdate_sources()
        kept = world.import_all()
        if kept != scale * sessions:
            bench.report.note(
                f"{scale * sessions - kept} copies repeat an id, and were stored as versions."
            )
        name = "The history" if settings.history else "A generated history"
        bench.report.heading(
            f"{name} x {scale}: {kept:,} sessions, {size(bytes_under(world.projects))}"
        )
        run_sections(
            sections,
            HistoryBench(
                settings, bench.report, bench.scratch, world, scale, search_words, queries
            ),
        )


def main() -> int:
    # Treat SIGTERM as an interrupt, so that gigabytes of scratch files are still removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    settings = options.parse([*AT_EVERY_SCALE, *ON_THE_ORIGINAL, *WITHOUT_HISTORY])
    bench = Bench(settings, Report(), Path(tempfile.mkdtemp(prefix="daybook-bench-")).resolve())
    try:
        os.chdir(bench.scratch)
        machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
        print(
            f"{machine}, load {os.getloadavg()[0]:.1f}. Times are medians; see daybook-bench(7).",
            flush=True,
        )
        if not WITHOUT_HISTORY.keys() >= set(settings.only):
            run_histories(bench)
        run_sections(WITHOUT_HISTORY, bench)
        bench.report.close()
        verdicts = bench.report.verdicts
        return 1 if verdicts["failed"] or (settings.strict and verdicts["skipped"]) else 0
    except BrokenPipeError:
        # Otherwise Python reports an error when it flushes stdout at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
    except (Failure, Unavailable, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 2
    finally:
        if settings.keep:
            print(f"bench: kept {bench.scratch}", file=sys.stderr)
        else:
            shutil.rmtree(bench.scratch, ignore_errors=True)
