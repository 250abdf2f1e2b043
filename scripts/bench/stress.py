"""Very many sessions, and one very large one, each against a tenth of itself under a memory cap."""

from __future__ import annotations

import os
from itertools import islice
from typing import Callable, Mapping

import copies
import hook
from generate import Session, small_session
from process import Failure, Pipeline
from prose import Prose
from report import MB, Target, duration, size
from timing import Timing, interleave
from trial import Bench
from usage import Usage, allowance, measure
from world import World, bytes_under, lines_of

# "No faster than the bytes" and "no slower", with room for the noise of a single run.
LINEAR = Target(1.25)
NO_SLOWER = 1.1
WORD = "function"

Commands = Mapping[str, Callable[[World], Pipeline]]


def compare(bench: Bench, name: str, large: Usage, small: Usage, times_the_bytes: float) -> None:
    growth = large.seconds / small.seconds / times_the_bytes
    times = duration(large.seconds), duration(small.seconds)
    bench.report.row(f"{name}, time per byte", *times, growth, "x", LINEAR, 1)


def compare_all(bench: Bench, large: World, small: World, commands: Commands) -> None:
    times_the_bytes = bytes_under(large.projects) / bytes_under(small.projects)
    longest = max(len(line) for path in large.transcripts() for line in lines_of(path))
    for name, command in commands.items():
        usages = []
        for world in (large, small):
            os.sync()
            usages.append(measure(command(world), bench.options.cap))
        compare(bench, name, usages[0], usages[1], times_the_bytes)
        bench.report.share("  peak / allowed", usages[0].peaks[0], allowance(longest), 100)


def many(bench: Bench) -> None:
    count = bench.options.many
    fewer = max(1, count // 10)
    bench.report.heading(
        f"{count:,} small sessions against {fewer:,}, capped at {bench.options.cap} MB"
    )
    prose = Prose(bench.options.seed)
    with bench.world("many") as large, bench.world("fewer") as small, bench.world("none") as empty:
        for number in range(count):
            transcript = small_session(prose)
            for world in (large, small) if number < fewer else (large,):
                transcript.save(world.projects)
        large.settle()
        small.settle()
        commands: Commands = {
            "import": lambda world: world.daybook("import"),
            "search": lambda world: world.daybook("search", WORD),
        }
        compare_all(bench, large, small, commands)
        if (kept := large.import_all()) != count:
            raise Failure(f"the library lists {kept} of {count} sessions")
        search, refresh = interleave(
            bench.options, large.daybook("search", WORD), large.daybook("import")
        )
        bench.report.ratio("search / a quarter second", search, Timing(0.25, 1), 1)
        bench.report.ratio("  import, nothing new / search", refresh, search)
        hooks = interleave(bench.options, hook.later_prompt(large), hook.later_prompt(empty))
        bench.report.ratio("hook / with no sessions", hooks[0], hooks[1], NO_SLOWER)


def huge(bench: Bench) -> None:
    total = bench.options.huge * MB
    bench.report.heading(
        f"One transcript of {size(total)} against a tenth, capped at {bench.options.cap} MB"
    )
    transcript = Session(Prose(bench.options.seed)).fill(min(5 * MB, total // 10))
    stencil = copies.stencil(b"".join(transcript.rows), [transcript.id, WORD])
    with bench.world("huge") as large, bench.world("tenth") as small:
        for world, length in ((large, total), (small, total // 10)):
            tables = islice(
                copies.fillings(bench.options.seed), max(0, round(length / len(stencil)) - 1)
            )
            with transcript.save(world.projects).open("ab") as file:
                file.writelines(stencil.translate(table) for table in tables)
            world.settle()
        commands: Commands = {
            "import": lambda world: world.daybook("import"),
            "search": lambda world: world.daybook("search", WORD),
            "extract": lambda world: world.daybook("extract", world.projects),
            "store cat": lambda world: world.daybook("store", "cat", transcript.id),
        }
        compare_all(bench, large, small, commands)
        (
            commands["store cat"](large) | large.tool("cmp", "-", transcript.path(large.projects))
        ).run()
