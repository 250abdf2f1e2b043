"""How often a search puts the right session first, or among the first five."""

from __future__ import annotations

import json
from dataclasses import replace

from history import Query
from process import Unavailable
from report import Target
from trial import Trial

# Each cutoff, and the percentage of queries that should be answered within it.
CUTOFFS = (("first", 1, 50), ("in the top five", 5, 76))


def top_five(trial: Trial, query: Query) -> list[str]:
    search = trial.history.daybook(
        "search", "--in", "talk", "--json", "--limit", "5", "--", *query.text.split()
    )
    hits = replace(search, statuses=(0, 1)).output()
    return [json.loads(line)["externalId"] for line in hits.split("\n") if line]


def answered(queries: list[Query], results: list[list[str]], cutoff: int) -> list[bool]:
    return [
        any(session in query.sessions for session in found[:cutoff])
        for query, found in zip(queries, results)
    ]


def ranking(trial: Trial) -> None:
    if not trial.queries:
        raise Unavailable("the history has no queries.jsonl")
    results = [top_five(trial, query) for query in trial.queries]
    for name, cutoff, goal in CUTOFFS:
        right = answered(trial.queries, results, cutoff)
        # Made-up queries are only as hard as they were made, so they have no target.
        target = Target(goal, is_floor=True) if trial.options.history else None
        for label, part, aim in (
            (f"right session {name}", right, target),
            ("  odd queries", right[0::2], None),
            ("  even queries", right[1::2], None),
        ):
            if part:
                trial.report.row(
                    label, f"{sum(part)}/{len(part)}", "", 100 * sum(part) / len(part), "%", aim
                )
