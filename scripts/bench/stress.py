"""Measures many sessions, and one huge session, against a tenth of the size under a memory cap."""

from __future__ import annotations

import os
from collections.abc import Mapping
from itertools import islice
from typing import Callable

import copies
import hook
from context import Bench
from generate import Session, small_session
from process import Failure, Pipeline
from report import MB, Target, duration, size
from text_generator import TextGenerator
from timing import Timing, interleave
from usage import Usage, measure, memory_limit
from world import World, bytes_under, lines_of

# Time must grow linearly with the input, and the hook must not slow down. Both limits leave room
# for the noise of a single run.
LINEAR = Target(1.25)
NO_SLOWER = 1.1
WORD = "function"

Commands = Mapping[str, Callable[[World], Pipeline]]


def compare(bench: Bench, name: str, large: Usage, small: Usage, size_ratio: float) -> None:
    growth = large.seconds / small.seconds / size_ratio
    times = duration(large.seconds), duration(small.seconds)
    bench.report.row(f"{name}, time per byte", *times, growth, "x", LINEAR, 1)


def compare_all(bench: Bench, large: World, small: World, commands: Commands) -> None:
    size_ratio = bytes_under(large.projects) / bytes_under(small.projects)
    longest = max(len(line) for path in large.transcripts() for line in lines_of(path))
    for name, command in commands.items():
        usages = []
        for world in (large, small):
            os.sync()
            usages.append(measure(command(world), bench.options.cap))
        compare(bench, name, usages[0], usages[1], size_ratio)
        bench.report.share("  peak / allowed", usages[0].peaks[0], memory_limit(longest), 100)


def many(bench: Bench) -> None:
    count = bench.options.many
    fewer = max(1, count // 10)
    bench.report.heading(
        f"{count:,} small sessions against {fewer:,}, capped at {bench.options.cap} MB"
    )
    generator = TextGenerator(bench.options.seed)
    with bench.world("many") as large, bench.world("fewer") as small, bench.world("none") as empty:
        for number in range(count):
            transcript = small_session(generator)
            for world in (large, small) if number < fewer else (large,):
                transcript.save(world.projects)
        large.backdate_sources()
        small.backdate_sources()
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
    transcript = Session(TextGenerator(bench.options.seed)).fill(min(5 * MB, total // 10))
    template = copies.make_template(b"".join(transcript.rows), [transcript.id, WORD])
    with bench.world("huge") as large, bench.world("tenth") as small:
        for world, length in ((large, total), (small, total // 10)):
            tables = islice(
                copies.shuffle_tables(bench.options.seed), max(0, round(length / len(template)) - 1)
            )
            with transcript.save(world.projects).open("ab") as file:
                file.writelines(template.translate(table) for table in tables)
            world.backdate_sources()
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
