"""The section that scores and times `why` and `blame`, in a repository rebuilt at another path."""

from __future__ import annotations

import difflib
import json
import os
from collections import Counter
from statistics import median

from checkout import Built, FileChange, build
from commits import read_commits
from context import HistoryBench
from process import Unavailable
from report import Target
from timing import Case, Timing, interleave
from world import World

TIMED_COMMITS = 100
TIMED_FILES = 5


def attribution(bench: HistoryBench) -> None:
    listing = bench.options.history and bench.options.history / "commits.jsonl"
    if not listing or not listing.is_file():
        raise Unavailable("the history has no commits.jsonl")
    folder = bench.scratch / "checkout"
    built = build(bench.history, read_commits(listing), folder)
    os.chdir(folder)
    try:
        time_commands(bench, built)
        score_why(bench, built)
        score_blame(bench, built)
    finally:
        os.chdir(bench.scratch)


def share(bench: HistoryBench, label: str, part: int, whole: int, target: Target) -> None:
    bench.report.row(label, f"{part:,}", f"{whole:,}", 100 * part / max(whole, 1), "%", target)


def time_commands(bench: HistoryBench, built: list[Built]) -> None:
    world = bench.history
    why = world.daybook("why", *(commit.id for commit in built[-TIMED_COMMITS:]))
    importing = Case(world.daybook("import"), world.delete_library)
    # An import comes before each `why`, whichever order they take turns in.
    first_import, ours = interleave(bench.options, importing, why)
    bench.report.ratio("why, 100 commits / import", ours, first_import, 5)

    # A blame that replays the sessions must at least extract them.
    changed = Counter((file.path, commit.source.root) for commit in built for file in commit.files)
    pairs = []
    for (path, root), _ in changed.most_common(TIMED_FILES):
        events = world.daybook("store", "list", "--root", root) | world.daybook("extract")
        pairs.append(interleave(bench.options, world.daybook("blame", path), events))
    blame, extract = (
        Timing(median(timing.seconds for timing in side), side[0].runs) for side in zip(*pairs)
    )
    bench.report.ratio("blame / extract of its root", blame, extract, 1 / 3)


def score_why(bench: HistoryBench, built: list[Built]) -> None:
    output = bench.history.daybook("why", "--json", *(commit.id for commit in built)).output()
    records = map(json.loads, output.splitlines())
    named = {
        (record["commit"], session["externalId"])
        for record in records
        for session in record["sessions"]
    }
    right = len(named & {(commit.id, commit.source.session) for commit in built})
    share(bench, "why: precision", right, len(named), Target(95, is_minimum=True))
    share(bench, "why: recall", right, len(built), Target(70, is_minimum=True))


def added_lines(file: FileChange) -> set[int]:
    before, after = file.before.split("\n"), file.after.split("\n")
    blocks = difflib.SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
    kept = {block.b + offset for block in blocks for offset in range(block.size)}
    return {index for index, line in enumerate(after) if index not in kept and line.strip()}


def authors(world: World, path: str) -> list[str | None]:
    records = map(json.loads, world.daybook("blame", "--json", path).output().splitlines())
    return [record["externalId"] for record in records for _ in record["lines"]]


def score_blame(bench: HistoryBench, built: list[Built]) -> None:
    """Blames each commit's files as they were then. The library also holds later sessions."""
    world, counts = bench.history, Counter[str]()
    for commit in built:
        world.tool("git", "checkout", "--quiet", commit.id).run()
        for file in commit.files:
            added, lines = added_lines(file), file.after.split("\n")
            for index, author in enumerate(authors(world, file.path)):
                is_own = author == commit.source.session
                if index in added:
                    counts["right" if is_own else "wrong" if author else "none"] += 1
                elif not file.is_revisited and lines[index].strip():
                    counts["older, taken" if is_own else "older"] += 1
    typed = counts["right"] + counts["wrong"] + counts["none"]
    older = counts["older"] + counts["older, taken"]
    share(bench, "blame: typed lines credited", counts["right"], typed, Target(95, is_minimum=True))
    share(bench, "  given to another session", counts["wrong"], typed, Target(1))
    share(bench, "  older lines taken", counts["older, taken"], older, Target(1))
