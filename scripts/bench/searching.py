"""The sections that time searches: for a word, for a sentence, and beside a writer."""

from __future__ import annotations

import fcntl
from dataclasses import replace
from statistics import median

import ranking
from context import HistoryBench
from process import Failure, Unavailable
from report import Target, duration
from speed import grep
from timing import Timing, interleave

# Each of the many comparisons gets at most this many rounds.
MAX_ROUNDS = 7
MAX_WAIT_SECONDS = 0.3

# A query, its time, and the baseline's.
Comparison = tuple[str, Timing, Timing]


def report(bench: HistoryBench, label: str, compared: list[Comparison], goal: float) -> None:
    """The median and the worst of the ratios."""
    ordered = sorted(compared, key=lambda row: row[1].seconds / row[2].seconds)
    _, ours, theirs = ordered[len(ordered) // 2]
    bench.report.ratio(f"{label}, median of {len(ordered)}", ours, theirs, goal)
    query, ours, theirs = ordered[-1]
    bench.report.ratio(f"  worst: {query}", ours, theirs)


def words(bench: HistoryBench) -> None:
    world = bench.history
    options = replace(bench.options, runs=min(bench.options.runs, MAX_ROUNDS))
    everywhere, talk = [], []
    for word in bench.words:
        ours, in_talk, theirs = interleave(
            options,
            world.daybook("search", word),
            ranking.search(world, word, "--in", "talk"),
            grep(world, word),
        )
        everywhere.append((word, ours, theirs))
        talk.append((word, in_talk, theirs))
    all_goal, talk_goal = (0.5, 0.15) if bench.scale >= 10 else (0.8, 0.45)
    report(bench, "a word / rg", everywhere, all_goal)
    report(bench, "--in talk / rg", talk, talk_goal)


def sentences(bench: HistoryBench) -> None:
    if not bench.queries:
        raise Unavailable("the history has no queries.jsonl, recall.jsonl or pasted.jsonl")
    world = bench.history
    options = replace(bench.options, runs=min(bench.options.runs, 3))
    baseline = grep(world, bench.words[len(bench.words) // 2])
    for name, queries in bench.queries.items():
        compared = []
        for query in queries:
            ours, theirs = interleave(options, ranking.search(world, query.text), baseline)
            compared.append((query.text, ours, theirs))
        report(bench, f"{name} / rg", compared, 1.5)


def beside_writer(bench: HistoryBench) -> None:
    """A source has changed, so the search wants the lock that this process holds."""
    world = bench.history
    search = world.daybook("search", bench.words[0])
    (alone,) = interleave(bench.options, search)
    expected = search.output()
    with world.lock.open("r+b") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        world.transcripts()[0].touch()
        if search.output() != expected:
            raise Failure("the search gave other hits while the library was locked")
        seconds = median(search.run() for _ in range(MAX_ROUNDS))
    world.backdate_sources()
    world.import_all()
    times = duration(seconds), duration(alone.seconds)
    waited, goal = seconds - alone.seconds, Target(MAX_WAIT_SECONDS)
    bench.report.row("a search's wait for a writer", *times, waited, " s", goal, MAX_ROUNDS)
