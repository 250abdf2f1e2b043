"""How often a search puts the right session first or in the top five, or shows the answer."""

from __future__ import annotations

import json
from dataclasses import replace

from context import HistoryBench
from history import Query
from process import Pipeline, Unavailable
from report import Target
from world import World

CUTOFFS = (("first", 1), ("in the top five", 5))
# A set of queries, the flags, and the percentage that should be answered within each cutoff.
ROWS = (
    ("recall", (), (80, 90)),
    ("pasted", (), (88, 98)),
    ("queries", (), (63, 81)),
    ("queries", ("--in", "talk"), (63, 81)),
)
ANSWER_BYTES = 4000
ANSWER_GOAL = 100 * 13 / 16


def search(world: World, text: str, *flags: str) -> Pipeline:
    """A search that may find nothing."""
    return replace(world.daybook("search", *flags, "--", text), statuses=(0, 1))


def top_five(bench: HistoryBench, query: Query, *flags: str) -> list[str]:
    hits = search(bench.history, query.text, "--json", "--limit", "5", *flags).output()
    return [json.loads(line)["externalId"] for line in hits.split("\n") if line]


def answered(queries: list[Query], results: list[list[str]], cutoff: int) -> list[bool]:
    return [
        any(session in query.sessions for session in found[:cutoff])
        for query, found in zip(queries, results)
    ]


def report(bench: HistoryBench, label: str, right: list[bool], goal: float) -> None:
    # The difficulty of generated queries is arbitrary, so they have no target.
    target = Target(goal, is_minimum=True) if bench.options.history else None
    for name, part, part_target in (
        (label, right, target),
        ("  odd queries", right[0::2], None),
        ("  even queries", right[1::2], None),
    ):
        if part:
            share = 100 * sum(part) / len(part)
            bench.report.row(name, f"{sum(part)}/{len(part)}", "", share, "%", part_target)


def ranking(bench: HistoryBench) -> None:
    if not bench.queries:
        raise Unavailable("the history has no queries.jsonl, recall.jsonl or pasted.jsonl")
    for name, flags, goals in ROWS:
        if queries := bench.queries.get(name):
            bench.report.note(" ".join([f"{name}.jsonl", *flags]))
            results = [top_five(bench, query, *flags) for query in queries]
            for (label, cutoff), goal in zip(CUTOFFS, goals):
                report(bench, f"right session {label}", answered(queries, results, cutoff), goal)
    budget = "--max-bytes", str(ANSWER_BYTES)
    shown = [
        query.answer in without_query(search(bench.history, query.text, *budget).output())
        for queries in bench.queries.values()
        for query in queries
        if query.answer
    ]
    report(bench, f"the answer in {ANSWER_BYTES} bytes", shown, ANSWER_GOAL)


def without_query(output: str) -> str:
    """The command that gives more repeats the query, which may hold the answer's words."""
    return output.partition("\n… more: ")[0]
