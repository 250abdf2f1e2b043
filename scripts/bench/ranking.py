"""How often a search puts the right session first, or among the first five."""

from __future__ import annotations

import json
from dataclasses import replace

from context import HistoryBench
from history import Query
from process import Unavailable
from report import Target

# Each cutoff, and the percentage of queries that should be answered within it.
CUTOFFS = (("first", 1, 50), ("in the top five", 5, 76))


def top_five(bench: HistoryBench, query: Query) -> list[str]:
    search = bench.history.daybook(
        "search", "--in", "talk", "--json", "--limit", "5", "--", *query.text.split()
    )
    hits = replace(search, statuses=(0, 1)).output()
    return [json.loads(line)["externalId"] for line in hits.split("\n") if line]


def answered(queries: list[Query], results: list[list[str]], cutoff: int) -> list[bool]:
    return [
        any(session in query.sessions for session in found[:cutoff])
        for query, found in zip(queries, results)
    ]


def ranking(bench: HistoryBench) -> None:
    if not bench.queries:
        raise Unavailable("the history has no queries.jsonl")
    results = [top_five(bench, query) for query in bench.queries]
    for name, cutoff, goal in CUTOFFS:
        right = answered(bench.queries, results, cutoff)
        # The difficulty of generated queries is arbitrary, so they have no target.
        target = Target(goal, is_minimum=True) if bench.options.history else None
        for label, part, part_target in (
            (f"right session {name}", right, target),
            ("  odd queries", right[0::2], None),
            ("  even queries", right[1::2], None),
        ):
            if part:
                bench.report.row(
                    label,
                    f"{sum(part)}/{len(part)}",
                    "",
                    100 * sum(part) / len(part),
                    "%",
                    part_target,
                )
