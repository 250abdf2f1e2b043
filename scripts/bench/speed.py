"""The sections that time import, search and extract against plain tools."""

from __future__ import annotations

from process import Pipeline
from report import Target, duration
from timing import Case, interleave
from trial import Trial
from world import World


def grep(world: World, word: str) -> Pipeline:
    return world.tool("rg", "-i", "-c", word, world.projects)


def each_transcript(world: World, command: Pipeline) -> Pipeline:
    """find(1) passes the names, since a large history has more than fit in one command."""
    return world.tool(
        "find", world.projects, "-name", "*.jsonl", "-exec", *command.stages[0], "{}", "+"
    )


def first_import(trial: Trial) -> None:
    world = trial.history
    compress = each_transcript(world, world.tool("cat")) | world.tool("zstd", "-3", "-T1")
    ours, theirs = interleave(
        trial.options, Case(world.daybook("import"), world.drop_library), compress
    )
    trial.report.ratio("first import / cat | zstd", ours, theirs, 1.2)


def refresh(trial: Trial) -> None:
    world = trial.history
    ours, *greps = interleave(
        trial.options, world.daybook("import"), *(grep(world, word) for word in trial.words)
    )
    trial.report.ratio(
        "import, nothing new / rg", ours, min(greps, key=lambda timing: timing.seconds), 0.25
    )


def search(trial: Trial) -> None:
    world = trial.history
    all_target, talk_target = (0.5, 0.15) if trial.scale >= 10 else (0.8, 0.45)
    for word in trial.words:
        everywhere, talk, theirs = interleave(
            trial.options,
            world.daybook("search", word),
            world.daybook("search", "--in", "talk", word),
            grep(world, word),
        )
        trial.report.ratio(f"search {word} / rg", everywhere, theirs, all_target)
        trial.report.ratio("  --in talk", talk, theirs, talk_target)


def extract(trial: Trial) -> None:
    world = trial.history
    events = world.daybook("extract", world.projects)
    jq = each_transcript(world, world.tool("jq", "-c", ".type"))
    alone, redacted, theirs = interleave(
        trial.options, events, events | world.daybook("redact"), jq
    )
    times = duration(alone.seconds), duration(theirs.seconds)
    speedup = theirs.seconds / alone.seconds
    trial.report.row(
        "extract, times as fast as jq", *times, speedup, "x", Target(5, is_floor=True), alone.runs
    )
    trial.report.ratio("extract | redact / extract", redacted, alone, 2)
