"""Sets up each history, and runs the chosen sections on it."""

from __future__ import annotations

import os
import platform
import shutil
import signal
import sys
import tempfile
from pathlib import Path
from typing import Callable, Mapping, TypeVar

import copies
import footprint
import history
import options
import speed
import stress
import words
from hook import hook
from long_line import long_line
from peers import peers
from process import Failure, Unavailable
from ranking import ranking
from report import Report, size
from trial import Bench, Trial
from world import bytes_under

AT_EVERY_SCALE: dict[str, Callable[[Trial], None]] = {
    "import": speed.first_import,
    "refresh": speed.refresh,
    "search": speed.search,
    "extract": speed.extract,
    "disk": footprint.disk,
    "memory": footprint.memory,
    "growth": footprint.growth,
}
# A copy's text answers no query, and other tools take minutes over the larger history.
ON_THE_ORIGINAL: dict[str, Callable[[Trial], None]] = {"ranking": ranking, "peers": peers}
WITHOUT_HISTORY: dict[str, Callable[[Bench], None]] = {
    "hook": hook,
    "many": stress.many,
    "huge": stress.huge,
    "line": long_line,
}

Given = TypeVar("Given", bound=Bench)


def run_sections(sections: Mapping[str, Callable[[Given], None]], given: Given) -> None:
    for name, section in sections.items():
        if name in given.options.only:
            with given.report.section(name):
                section(given)


def run_histories(bench: Bench) -> None:
    chosen = bench.options
    original = bench.world("history")
    queries = history.install(original, chosen)
    sought = chosen.words or words.choose(original.transcripts())
    original.settle()
    sessions = original.import_all()
    for scale in chosen.scale:
        world, sections = original, {**AT_EVERY_SCALE, **ON_THE_ORIGINAL}
        if scale > 1:
            if AT_EVERY_SCALE.keys().isdisjoint(chosen.only):
                break
            world, sections = bench.world(f"history-x{scale}"), AT_EVERY_SCALE
            copies.multiply(original, world, scale, sought, chosen.seed)
            world.settle()
        kept = world.import_all()
        if kept != scale * sessions:
            bench.report.note(
                f"{scale * sessions - kept} copies have no id of their own, and are versions."
            )
        name = "The history" if chosen.history else "A generated history"
        bench.report.heading(
            f"{name} x {scale}: {kept:,} sessions, {size(bytes_under(world.projects))}"
        )
        run_sections(
            sections, Trial(chosen, bench.report, bench.scratch, world, scale, sought, queries)
        )


def main() -> int:
    # A reader that leaves, or a kill, should still remove gigabytes of scratch.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    chosen = options.parse([*AT_EVERY_SCALE, *ON_THE_ORIGINAL, *WITHOUT_HISTORY])
    bench = Bench(chosen, Report(), Path(tempfile.mkdtemp(prefix="daybook-bench-")).resolve())
    try:
        os.chdir(bench.scratch)
        machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
        print(
            f"{machine}, load {os.getloadavg()[0]:.1f}. Times are medians; see daybook-bench(7).",
            flush=True,
        )
        if not WITHOUT_HISTORY.keys() >= set(chosen.only):
            run_histories(bench)
        run_sections(WITHOUT_HISTORY, bench)
        bench.report.close()
        return 1 if bench.report.verdicts["failed"] else 0
    except BrokenPipeError:
        # Or Python complains as it flushes on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
    except (Failure, Unavailable, OSError) as why:
        print(f"bench: {why}", file=sys.stderr)
        return 2
    finally:
        if chosen.keep:
            print(f"bench: kept {bench.scratch}", file=sys.stderr)
        else:
            shutil.rmtree(bench.scratch, ignore_errors=True)
