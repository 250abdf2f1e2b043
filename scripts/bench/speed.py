"""The sections that time import and extract against plain tools."""

from __future__ import annotations

from context import HistoryBench
from process import Pipeline
from report import Target, duration
from timing import Case, interleave
from world import World


def grep(world: World, word: str) -> Pipeline:
    return world.tool("rg", "-i", "-c", word, world.projects)


def each_transcript(world: World, command: Pipeline) -> Pipeline:
    """find(1) passes the names, since a large history has more than fit in one command."""
    return world.tool(
        "find", world.projects, "-name", "*.jsonl", "-exec", *command.stages[0], "{}", "+"
    )


def first_import(bench: HistoryBench) -> None:
    world = bench.history
    compress = each_transcript(world, world.tool("cat")) | world.tool("zstd", "-3", "-T1")
    ours, theirs = interleave(
        bench.options, Case(world.daybook("import"), world.delete_library), compress
    )
    bench.report.ratio("first import / cat | zstd", ours, theirs, 1.2)


def refresh(bench: HistoryBench) -> None:
    world = bench.history
    baselines = (grep(world, word) for word in bench.few_words)
    ours, *greps = interleave(bench.options, world.daybook("import"), *baselines)
    bench.report.ratio(
        "import, nothing new / rg", ours, min(greps, key=lambda timing: timing.seconds), 0.25
    )


def extract(bench: HistoryBench) -> None:
    world = bench.history
    events = world.daybook("extract", world.projects)
    jq = each_transcript(world, world.tool("jq", "-c", ".type"))
    alone, redacted, theirs = interleave(
        bench.options, events, events | world.daybook("redact"), jq
    )
    times = duration(alone.seconds), duration(theirs.seconds)
    speedup = theirs.seconds / alone.seconds
    bench.report.row(
        "extract, times as fast as jq", *times, speedup, "x", Target(5, is_minimum=True), alone.runs
    )
    bench.report.ratio("extract | redact / extract", redacted, alone, 2)
